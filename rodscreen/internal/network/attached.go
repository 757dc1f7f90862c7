package network

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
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

// Attachment describes a browser that someone else started.
type Attachment struct {
	// Endpoint is its DevTools address.
	Endpoint string
	// FreshContext is set if the run leaves the user's own context alone.
	FreshContext bool
}

// attachedBrowser is what has been found out about an attached browser, in which the user
// may have tabs of their own.
type attachedBrowser struct {
	// reachesProxy is set if a context of ours could use our proxy.
	reachesProxy bool
	// cookies are the user's when the run began. They stay off the tape.
	cookies json.RawMessage
}

func (b *Browser) probe(ctx context.Context, attached Attachment) *attachedBrowser {
	found := &attachedBrowser{reachesProxy: b.sharesLoopback(ctx, attached.Endpoint)}
	notice := withoutProxy
	if !attached.FreshContext {
		var jar struct{ Cookies json.RawMessage }
		_ = b.conn.Browser().Call(ctx, "Storage.getCookies", nil, &jar) // a rewind would report them as missing
		found.cookies = jar.Cookies
	} else if found.reachesProxy {
		notice = withoutPreferences
	}
	b.gate.Log(session.Event{Kind: session.EventNotice, Text: notice})
	return found
}

// CopyUserCookies gives a rebuilt context the cookies that the user's own began with, if the run began there.
func (b *Browser) CopyUserCookies(ctx context.Context, to proto.BrowserBrowserContextID) error {
	if b.attached == nil || b.attached.cookies == nil {
		return nil
	}
	return b.conn.Browser().Call(ctx, "Storage.setCookies", struct {
		Cookies json.RawMessage               `json:"cookies"`
		Context proto.BrowserBrowserContextID `json:"browserContextId"`
	}{b.attached.cookies, to}, nil)
}

// sharesLoopback reports whether an attached browser shares our loopback
// interface. A forwarded port looks local, so only a trial can tell.
func (b *Browser) sharesLoopback(ctx context.Context, cdpURL string) bool {
	endpoint, err := chrome.ParseEndpoint(cdpURL)
	if err != nil {
		return false
	}
	if address, _ := netip.ParseAddr(endpoint.Hostname()); !address.IsLoopback() && endpoint.Hostname() != "localhost" {
		return false
	}
	if port, err := strconv.ParseUint(endpoint.Port(), 10, 16); err == nil {
		b.own.Add(uint16(port))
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
	return b.visitThrough(ctx, trial.URL(), "http://trial"+netgate.LocalDomain+"/") == nil && reached.Load()
}

func (b *Browser) visitThrough(ctx context.Context, proxy, url string) error {
	browser := b.conn.Browser().In(ctx)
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
	_, err = proto.PageNavigate{URL: url}.Call(b.conn.Session(attached.SessionID).In(ctx))
	return err
}

// NoteVisit remembers that the context has shown a page of the URL's origin.
func (c *Context) NoteVisit(address string) { c.origins.Store(originOf(address), true) }

// Visited reports whether NoteVisit was called for the URL's origin.
func (c *Context) Visited(address string) bool {
	_, visited := c.origins.Load(originOf(address))
	return visited
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}
