package rodscreen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/session"
)

// load opens the start URL in the world's first tab, and lets it settle.
func (w *world) load(ctx context.Context, url string) error {
	a, err := w.visit(ctx, url)
	defer a.stopTracing()
	if err != nil {
		return err
	}
	// A page that loads and then hangs or crashes is for the first frame to show.
	_ = a.settle(ctx)
	return w.lost(ctx)
}

// visit returns once the start URL's document has arrived. The caller ends the
// act, which is never nil, with stopTracing.
func (w *world) visit(ctx context.Context, url string) (*act, error) {
	a := &act{Action: session.Action{Kind: session.Navigate, Value: url}, world: w, tab: w.activeTab(), trace: &trace{}, opening: true}
	if url == "" || url == blankURL {
		return a, nil
	}
	_, err := a.carryOut(ctx, false)
	if errors.As(err, new(session.Miss)) {
		return a, fmt.Errorf("the start page: %v; check the URL, and that its server is running", err) //nolint:errorlint // this is no Miss
	} else if err == nil {
		// The blank page is no place to go back to.
		a.tab.root.Start(w.screen.life, proto.PageResetNavigationHistory{})
	}
	return a, err
}

func (a *act) navigate(parent context.Context) (string, error) {
	w, t := a.world, a.tab
	ctx := parent
	if status := t.status(); status.closed || status.dialog != nil {
		return "", w.explain(ctx, t, status.obstacle())
	} else if !status.crashed {
		var done func()
		ctx, done = w.responsive(parent, t)
		defer done()
	}
	w.mu.Lock()
	a.trace.expectNavigation()
	w.mu.Unlock()
	switch a.Value {
	case "reload":
		return "Reloaded.", a.sendNavigation(ctx, proto.PageReload{})
	case "back", "forward":
		return a.travel(ctx)
	}
	result, err := a.goTo(ctx)
	switch {
	case isDialog(err):
		return "Started to navigate to " + a.Value + ".", err
	case err != nil:
		return "", err
	case result.ErrorText != "" && !result.IsDownload:
		_ = a.settle(ctx) // let the error page arrive, so that the next frame shows it
		return "", missf("%s could not be loaded: %s", a.Value, describeNetError(result.ErrorText))
	}
	return "Navigated.", nil
}

func (a *act) travel(ctx context.Context) (string, error) {
	history, err := proto.PageGetNavigationHistory{}.Call(a.tab.root.In(ctx))
	if err != nil {
		return "", err
	}
	to := history.CurrentIndex + 1
	if a.Value == "back" {
		to = history.CurrentIndex - 1
	}
	if to < 0 || to >= len(history.Entries) {
		return "", missf("this tab has no page to go %s to", a.Value)
	}
	// A user's own tab may have local files and the browser's settings in its history.
	if url := history.Entries[to].URL; !strings.HasPrefix(url, "http") && url != blankURL {
		return "", missf("the page to go %s to is not a web page", a.Value)
	}
	return "Went " + a.Value + ".", a.sendNavigation(ctx, proto.PageNavigateToHistoryEntry{EntryID: history.Entries[to].ID})
}

func describeNetError(code string) string {
	for part, meaning := range map[string]string{
		"NAME_NOT_RESOLVED": "the host's name is unknown", "CONNECTION_REFUSED": "nothing listens there",
		"TUNNEL_CONNECTION_FAILED": "the host cannot be reached",
		"TIMED_OUT":                "the host did not answer", "EMPTY_RESPONSE": "the server gave no answer", "ERR_CERT_": "its certificate is not trusted",
		"ERR_SSL_": "it does not speak HTTPS properly", "BLOCKED_BY_CLIENT": "the request was refused",
		"ABORTED": "the request was refused or had no page for an answer", "TOO_MANY_REDIRECTS": "it redirects in a loop",
		"INVALID_AUTH_CREDENTIALS": "it asks for a user name and password (HTTP 401), which cannot be given here",
		"UNSAFE_PORT":              "browsers refuse that port", "HTTP_RESPONSE_CODE_FAILURE": "the server answered with an error and no page",
	} {
		if strings.Contains(code, part) {
			return meaning + " (" + code + ")"
		}
	}
	return code
}

func (a *act) answerDialog(ctx context.Context) (string, error) {
	dialog := a.tab.status().dialog
	if dialog == nil {
		return "", session.Miss("no alert, confirm or prompt is open; a dialog that is part of the page is closed by clicking its buttons")
	}
	answer := proto.PageHandleJavaScriptDialog{Accept: a.Value == "accept", PromptText: cmp.Or(a.Answer, dialog.Default)}
	if answer.Accept && dialog.Type == "beforeunload" {
		a.world.mu.Lock()
		a.trace.expectNavigation()
		a.world.mu.Unlock()
	}
	if err := a.send(ctx, a.tab.root.Session, answer); err != nil {
		return "", err
	}
	a.note("The dialog closed.")
	if answer.Accept {
		return "Accepted " + describeDialog(dialog) + ".", nil
	}
	return "Dismissed " + describeDialog(dialog) + ".", nil
}

func describeDialog(dialog *session.PageDialog) string {
	if dialog.Type == "beforeunload" {
		return "the beforeunload dialog, which asks whether to leave the page"
	}
	return fmt.Sprintf("the %s dialog %s", dialog.Type, quote(dialog.Message))
}

func (a *act) wait(ctx context.Context) (string, error) {
	if a.Until == "" {
		seconds := a.Number(1)
		return fmt.Sprintf("Waited %gs.", seconds), sleep(ctx, time.Duration(seconds*float64(time.Second)))
	}
	limit := time.Duration(a.Number(10) * float64(time.Second))
	for {
		t, err := a.world.front(ctx)
		if err != nil {
			return "", err
		}
		calm, done := a.world.responsive(ctx, t)
		page, err := t.read(calm)
		done()
		switch {
		case err == nil && page.Shows(a.Until):
			return quote(a.Until) + " is on the page.", nil
		case err != nil && !isRefusal(err) && t.status().awaited == "":
			return "", a.world.rescue(ctx, t, err)
		case a.world.holding(a.started):
			a.heldAt = time.Now()
		case a.waited(a.started) >= limit:
			return "", missf("%s did not appear within %s", quote(a.Until), limit)
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return "", err
		}
	}
}
