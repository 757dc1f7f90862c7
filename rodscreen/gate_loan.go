package rodscreen

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/session"
)

const (
	// unloadWait is how long closed pages have to try their last requests, which
	// must fail before interception ends if no proxy stands behind it.
	unloadWait = 300 * time.Millisecond

	withoutProxy = "With --cdp the browser does not go through tabstep's proxy: WebSockets, prefetch and WebRTC are not " +
		"checked against the policy, and a stop cannot hold a request that is already under way."
	withoutPreferences = "With --cdp, prefetch and WebRTC can bypass the policy unless the browser's profile turns them off."
)

// loan is what the gate knows of a browser that someone else started, and in
// which they may have tabs of their own.
type loan struct {
	// reachesProxy is set if a context of ours could use our proxy.
	reachesProxy bool
	// cookies are the user's when the run began. They stay off the tape.
	cookies json.RawMessage
	// workerOrigins maps the target ids of shared and service workers to their origins.
	workerOrigins sync.Map
	// newTabs holds the target ids of the tabs that were opened during the run.
	newTabs sync.Map
}

func (n *netState) borrow(ctx context.Context, options Options) *loan {
	l := &loan{reachesProxy: n.sharesLoopback(ctx, options.CDP)}
	notice := withoutProxy
	if !options.FreshContext {
		var jar struct{ Cookies json.RawMessage }
		_ = n.conn.Browser().Call(ctx, "Storage.getCookies", nil, &jar) // a rewind would report them as missing
		l.cookies = jar.Cookies
	} else if l.reachesProxy {
		notice = withoutPreferences
	}
	n.gate.Log(session.Event{Kind: session.EventNotice, Text: notice})
	return l
}

// lendCookies gives a rebuilt context the cookies that the user's own began with.
func (l *loan) lendCookies(ctx context.Context, w *world) error {
	if l == nil || l.cookies == nil {
		return nil
	}
	return w.screen.conn.Browser().Call(ctx, "Storage.setCookies", struct {
		Cookies json.RawMessage               `json:"cookies"`
		Context proto.BrowserBrowserContextID `json:"browserContextId"`
	}{l.cookies, w.id}, nil)
}

// sharesLoopback reports whether a borrowed browser shares our loopback
// interface. A forwarded port looks local, so only a trial can tell.
func (n *netState) sharesLoopback(ctx context.Context, cdpURL string) bool {
	endpoint, err := chrome.ParseEndpoint(cdpURL)
	if err != nil {
		return false
	}
	if address, _ := netip.ParseAddr(endpoint.Hostname()); !address.IsLoopback() && endpoint.Hostname() != "localhost" {
		return false
	}
	if port, err := strconv.ParseUint(endpoint.Port(), 10, 16); err == nil {
		n.own.Add(uint16(port))
	}
	var reached atomic.Bool
	trial, err := netgate.Listen(netgate.Config{Local: func(_ *http.Request, reply io.Writer) {
		reached.Store(true)
		_, _ = io.WriteString(reply, "HTTP/1.1 204 No Content\r\n\r\n")
	}})
	if err != nil {
		return false
	}
	defer trial.Close()
	return n.visitThrough(ctx, trial.URL(), "http://trial"+netgate.LocalDomain+"/") == nil && reached.Load()
}

func (n *netState) visitThrough(ctx context.Context, proxy, url string) error {
	browser := n.conn.Browser().In(ctx)
	made, err := proto.TargetCreateBrowserContext{ProxyServer: proxy, DisposeOnDetach: true}.Call(browser)
	if err != nil {
		return err
	}
	defer func() { _ = proto.TargetDisposeBrowserContext{BrowserContextID: made.BrowserContextID}.Call(browser) }()
	tab, err := proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: made.BrowserContextID}.Call(browser)
	if err != nil {
		return err
	}
	attached, err := proto.TargetAttachToTarget{TargetID: tab.TargetID, Flatten: true}.Call(browser)
	if err != nil {
		return err
	}
	_, err = proto.PageNavigate{URL: url}.Call(n.conn.Session(attached.SessionID).In(ctx))
	return err
}

func (l *loan) noteTarget(attached *proto.TargetAttachedToTarget) {
	switch info := attached.TargetInfo; {
	case l == nil:
	case info.Type == "service_worker" || info.Type == "shared_worker":
		l.workerOrigins.Store(info.TargetID, originOf(info.URL))
	case info.Type == "page" && attached.WaitingForDebugger:
		l.newTabs.Store(info.TargetID, true)
	}
}

// closeOpenedTabs closes the run's own tabs in the user's context, which cannot be
// disposed of. Left open, they would wake and go on sending when the run ends.
func (w *world) closeOpenedTabs(ctx context.Context) {
	if w.id != "" {
		return
	}
	for _, t := range w.allTabs() {
		if _, opened := w.screen.net.loan.newTabs.Load(t.root.targetID); opened && t.status().driven {
			w.screen.conn.Browser().Start(ctx, proto.TargetCloseTarget{TargetID: t.root.targetID})
		}
	}
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}

// armUsersTabs puts behind the gate those of the user's tabs that the run has
// touched or opened, and the workers that serve their sites. The rest are left alone.
func (w *world) armUsersTabs() {
	if w.id != "" {
		return
	}
	l := w.net.line
	var ours []*peer
	w.mu.Lock()
	for _, p := range w.peers {
		if p.tab != nil && (p.tab.driven || w.trace != nil && slices.Contains(w.trace.opened, p.tab)) {
			ours = append(ours, p)
			l.origins.Store(originOf(p.tab.url), true)
		}
	}
	for _, p := range w.peers {
		origin, _ := l.net.loan.workerOrigins.Load(p.targetID)
		if _, visited := l.origins.Load(origin); visited {
			ours = append(ours, p)
		}
	}
	for frame, t := range w.frames {
		if t != nil && t.driven {
			defer l.net.claim(frame, l)
		}
	}
	w.mu.Unlock()
	for _, p := range ours {
		l.prepare(p)
	}
}

// linger lets the requests of a context that has just been closed arrive and fail.
func (l *line) linger() {
	if !l.proxied && l.world != nil && l.world.id != "" {
		time.Sleep(unloadWait)
	}
}

// handOnStranger lets our pages report their newest frames before it concludes
// that a request is from one of the user's own tabs.
func (n *netState) handOnStranger(paused *pausedRequest) {
	var calls []*chrome.Pending
	for _, l := range n.allLines() {
		if l.life.Err() != nil {
			continue
		}
		for _, target := range l.allTargets() {
			// A page behind a dialog answers nothing, and has reported all that it has. This call
			// changes nothing, and is one of the few that reach a busy or a navigating page.
			if target.tab == nil || target.tab.status().dialog == nil {
				calls = append(calls, target.WithTimeout(answerWait).Start(l.life, proto.DebuggerSetBreakpointsActive{Active: false}))
			}
		}
	}
	answered := true
	for _, call := range calls {
		answered = !errors.Is(call.Wait(nil), chrome.ErrTimeout) && answered
	}
	n.conn.Flush(context.Background())
	n.mu.Lock()
	l, known := n.frames[paused.FrameID]
	if !known && answered {
		n.frames[paused.FrameID] = nil
	}
	n.mu.Unlock()
	switch {
	case l != nil:
		l.intercept(paused)
	case !known && !answered:
		// It may be ours, and then it must not pass unjudged.
		n.fail(paused, proto.NetworkErrorReasonAborted)
	default:
		n.send(proto.FetchContinueRequest{RequestID: paused.RequestID})
	}
}
