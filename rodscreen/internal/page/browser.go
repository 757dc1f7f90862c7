package page

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/network"
	"github.com/tabstep/tabstep/session"
)

// Options are the screen's options that bear on its pages.
type Options struct {
	Width, Height int
	Headful       bool
	// Attached is set for a browser that someone else started.
	Attached    bool
	Pinned      bool
	DownloadDir string
	PageTimeout time.Duration
	Settings    session.BrowserSettings
}

// Browser keeps track of a browser's contexts, and gives each its events.
type Browser struct {
	Conn    *chrome.Conn
	Options Options
	// Mac says that the browser runs on macOS, which we need not.
	Mac bool
	// Life ends when the screen closes, and bounds the calls that nobody waits for.
	Life    context.Context
	network *network.Browser
	log     func(session.Event)
	// cursor belongs to the goroutine that drives the screen.
	cursor     cursor
	screencast screencast

	mu       sync.Mutex
	contexts []*Context
}

// NewBrowser starts to follow the browser's events, and passes them on to its network.
func NewBrowser(life context.Context, conn *chrome.Conn, intercepted *network.Browser, options Options, userAgent string, log func(session.Event)) *Browser {
	b := &Browser{Conn: conn, Options: options, Mac: strings.Contains(userAgent, "Macintosh"), Life: life, network: intercepted, log: log}
	conn.Listen(b.route)
	return b
}

// AttachTargets reports the tabs and workers that exist, and all later ones, to their contexts.
func (b *Browser) AttachTargets(ctx context.Context) error {
	err := b.Conn.Browser().Call(ctx, "Target.setAutoAttach", autoAttach("page", "service_worker", "shared_worker"), nil)
	b.Conn.Flush(ctx)
	return err
}

// Contexts returns the contexts that have not been disposed of.
func (b *Browser) Contexts() []*Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.contexts)
}

// route hands each of the browser's events to the context that it belongs to.
func (b *Browser) route(event chrome.Event) {
	source := b.targetOf(event.Session)
	if source == nil && event.Session != "" {
		return
	}
	b.network.HandleEvent(event)
	var (
		attached proto.TargetAttachedToTarget
		detached proto.TargetDetachedFromTarget
	)
	switch {
	case event.As(&attached):
		b.attach(&attached, source)
	case event.As(&detached):
		if gone := b.targetOf(detached.SessionID); gone != nil {
			gone.Context.forget(gone)
		}
	case source != nil:
		source.handleEvent(event)
	default:
		b.handleDownload(event)
	}
}

func (b *Browser) targetOf(id proto.TargetSessionID) *Target {
	for _, c := range b.Contexts() {
		c.mu.Lock()
		found := c.targets[id]
		c.mu.Unlock()
		if found != nil {
			return found
		}
	}
	return nil
}

// contextOf returns the context with that id. In an attached browser, every context that
// is not ours is the user's.
func (b *Browser) contextOf(id proto.BrowserBrowserContextID) *Context {
	var users *Context
	for _, c := range b.Contexts() {
		switch c.ID {
		case id:
			return c
		case "":
			users = c
		}
	}
	return users
}

func (b *Browser) attach(attached *proto.TargetAttachedToTarget, parent *Target) {
	link := b.Conn.Session(attached.SessionID)
	c := b.contextOf(attached.TargetInfo.BrowserContextID)
	if parent != nil {
		c = parent.Context
	}
	if c != nil {
		if target := c.register(link, attached, parent); target != nil {
			target.setUp(b.Life)
			target.putBehindGate()
		}
	}
	if attached.WaitingForDebugger {
		link.Start(b.Life, proto.RuntimeRunIfWaitingForDebugger{})
	}
}
