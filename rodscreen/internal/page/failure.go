package page

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// The reasons why a page cannot answer.
var (
	ErrDialog  = errors.New("a dialog is open")
	ErrCrashed = errors.New("the page has crashed; navigate to reload, or to another URL")
	ErrTabGone = errors.New("the tab has closed")
)

// Health notices when a context's pages cannot answer, and explains the calls that failed.
type Health struct {
	context *Context
	// crashed ends when a renderer of the context first crashes.
	crashed   context.Context
	noteCrash context.CancelFunc
	// interrupt ends the operation under way when its page can no longer answer. It is under Context.mu.
	interrupt context.CancelCauseFunc
}

func newHealth(c *Context) *Health {
	h := &Health{context: c}
	h.crashed, h.noteCrash = context.WithCancel(context.Background())
	return h
}

// UntilCrash returns a context that ends, with [ErrCrashed], when any page or frame here crashes.
func (h *Health) UntilCrash(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	if h.crashed.Err() != nil {
		cancel(ErrCrashed)
	}
	stop := context.AfterFunc(h.crashed, func() { cancel(ErrCrashed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// WhileResponsive returns a context that ends, with the cause, as soon as the tab
// opens a dialog, crashes or closes. Calls to it would otherwise hang.
func (h *Health) WhileResponsive(ctx context.Context, t *Tab) (context.Context, func()) {
	c := h.context
	ctx, cancel := context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	outer := h.interrupt
	h.interrupt = func(cause error) {
		if t.Obstacle() != nil {
			cancel(t.Obstacle())
		} else if errors.Is(cause, ErrDialog) {
			cancel(cause) // a dialog blocks every tab that shares its renderer
		}
		if outer != nil {
			outer(cause)
		}
	}
	if cause := t.Obstacle(); cause != nil {
		cancel(cause)
	}
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		h.interrupt = outer
		cancel(nil)
	}
}

func (h *Health) interrupted(cause error) {
	if h.interrupt != nil {
		h.interrupt(cause)
	}
}

// Fatal returns the error that ends the caller's operation whatever the page
// does: its own context's, or the browser's death.
func (h *Health) Fatal(ctx context.Context) error {
	select {
	case <-h.context.Browser.Conn.Done():
		return chrome.ErrClosed
	default:
		return ctx.Err()
	}
}

// Explain turns the failure of a call to a tab into a Miss, unless the screen is lost.
func (h *Health) Explain(ctx context.Context, t *Tab, err error) error {
	c := h.context
	if err == nil {
		return nil
	}
	c.Browser.Conn.Flush(ctx)
	if lost := h.Fatal(ctx); lost != nil {
		return lost
	}
	var miss session.Miss
	status := t.Status()
	switch {
	case errors.As(err, &miss):
		return miss
	case status.Dialog != nil:
		return Missf("%s is open; answer it first, with the dialog action and accept or dismiss", DescribeDialog(status.Dialog))
	case status.Closed && c.Browser.Options.Pinned:
		return session.Miss("the bound page was closed")
	case status.Obstacle() != nil:
		return session.Miss(status.Obstacle().Error())
	case status.PendingURL != "":
		return Missf("the page is still waiting for %s", status.PendingURL)
	case errors.Is(err, chrome.ErrTimeout):
		return Missf("the page is not responding: it has been busy for %s", c.Browser.Options.PageTimeout)
	}
	slog.Debug("a call to the page failed", "error", err)
	return session.Miss("the page changed before that could be done; look at it again")
}

// ExplainAndRecover is Explain, and also ends a script that hangs the page, so that the run can go on.
func (h *Health) ExplainAndRecover(ctx context.Context, t *Tab, err error) error {
	explained := h.Explain(ctx, t, err)
	if status := t.Status(); !errors.Is(err, chrome.ErrTimeout) || status.Obstacle() != nil || status.PendingURL != "" || h.context.Network.Frozen() {
		return explained
	}
	const grace = time.Second
	stopped := false
	for _, target := range t.renderers() {
		if errors.Is(target.WithTimeout(grace).Start(ctx, proto.PageGetFrameTree{}).Wait(nil), chrome.ErrTimeout) {
			stopped = target.WithTimeout(3*grace).Start(ctx, proto.RuntimeTerminateExecution{}).Wait(nil) == nil || stopped
		}
	}
	if stopped {
		return Missf("%v. Its script was stopped; reload if it no longer works", explained)
	}
	return explained
}

// Missf formats a [session.Miss].
func Missf(format string, arguments ...any) error {
	return session.Miss(fmt.Sprintf(format, arguments...))
}

// IsDialog reports whether a dialog kept the page from answering.
func IsDialog(err error) bool { return errors.Is(err, ErrDialog) }

// DescribeNetError explains one of Chromium's net::ERR_ codes.
func DescribeNetError(code string) string {
	for part, meaning := range map[string]string{
		"NAME_NOT_RESOLVED": "the host's name is unknown", "CONNECTION_REFUSED": "nothing listens there",
		"TUNNEL_CONNECTION_FAILED": "the host cannot be reached",
		"TIMED_OUT":                "the host did not answer", "EMPTY_RESPONSE": "the server gave no answer", "ERR_CERT_": "its certificate is not trusted; the operator can trust one with --ca-cert",
		"ERR_SSL_": "it does not speak HTTPS properly", "BLOCKED_BY_CLIENT": "the request was refused",
		"ABORTED": "the request was refused or had no page for an answer", "TOO_MANY_REDIRECTS": "it redirects in a loop",
		"INVALID_AUTH_CREDENTIALS": "it asks for a user name and password (HTTP 401), and none that it accepts was given; they go in the URL, as in http://USER:PASSWORD@HOST/",
		"UNSAFE_PORT":              "browsers refuse that port", "HTTP_RESPONSE_CODE_FAILURE": "the server answered with an error and no page",
	} {
		if strings.Contains(code, part) {
			return meaning + " (" + code + ")"
		}
	}
	return code
}

// DescribeDialog names a dialog within a sentence.
func DescribeDialog(dialog *session.PageDialog) string {
	if dialog.Type == "beforeunload" {
		return "the beforeunload dialog, which asks whether to leave the page"
	}
	return fmt.Sprintf("the %s dialog %s", dialog.Type, Quote(dialog.Message))
}
