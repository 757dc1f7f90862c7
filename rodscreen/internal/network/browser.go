package network

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/heartbeat"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/session"
)

const (
	// proxyBypass makes Chromium send loopback addresses to its proxy too.
	proxyBypass = "<-loopback>"
	// retiredContexts is how many closed contexts keep their ports, since the
	// browser takes a moment to end a context's connections.
	retiredContexts = 4
)

// Browser intercepts the requests of a whole browser, and hands each to the
// [Context] that owns its frame.
type Browser struct {
	gate       session.Gate
	route      netgate.Route
	own        netgate.Ports
	deadEnd    *netgate.Proxy // drops the browser's own traffic
	heartbeats heartbeat.Set
	life       context.Context
	end        context.CancelFunc

	// Connect sets these, before any event is handled.
	conn     *chrome.Conn
	attached *attachedBrowser // nil for a browser that we launched

	mu       sync.Mutex
	contexts []*Context // oldest first
	retired  []*Context // those of them that the browser has disposed of
	sessions map[proto.TargetSessionID]*Context
	frames   map[proto.PageFrameID]*Context // nil for a frame of the user's own
}

// NewBrowser prepares the network for a browser that is yet to start. The zero
// route uses the system's resolver and dialler.
func NewBrowser(gate session.Gate, route netgate.Route) (*Browser, error) {
	b := &Browser{gate: gate, route: route, sessions: map[proto.TargetSessionID]*Context{}, frames: map[proto.PageFrameID]*Context{}}
	var err error
	if b.deadEnd, err = netgate.Listen(netgate.Config{Own: &b.own}); err != nil {
		return nil, err
	}
	b.life, b.end = context.WithCancel(context.Background())
	return b, nil
}

// NoteStep says that a step is about to act.
func (b *Browser) NoteStep() { b.heartbeats.StopLearning() }

// DeadEndURL is the address of the proxy that drops the browser's own traffic.
func (b *Browser) DeadEndURL() string { return b.deadEnd.URL() }

// LaunchArgs returns the arguments that a launched browser needs.
func (b *Browser) LaunchArgs() []string {
	return []string{"--proxy-server=" + b.DeadEndURL(), "--proxy-bypass-list=" + proxyBypass}
}

// Connect names the browser. attached is nil for one that we launched. It must
// return before the first call of HandleEvent.
func (b *Browser) Connect(ctx context.Context, conn *chrome.Conn, attached *Attachment) {
	b.conn = conn
	if attached != nil {
		b.attached = b.probe(ctx, *attached)
	}
}

// Intercept makes the browser pause every request from now on.
func (b *Browser) Intercept(ctx context.Context) error {
	if err := (proto.FetchEnable{}).Call(b.conn.Browser().In(ctx)); err != nil {
		return fmt.Errorf("intercept the browser's requests: %w", err)
	}
	return nil
}

// Seal fails every held request and every later one, for good. It returns once
// the browser has taken that in, because ending interception would send them.
func (b *Browser) Seal(ctx context.Context) {
	b.end()
	for _, c := range b.allContexts() {
		c.Seal()
	}
	_, _ = proto.BrowserGetVersion{}.Call(b.conn.Browser().In(ctx)) // a dead browser sends nothing either
}

// Close frees the ports. Call it once the browser is gone.
func (b *Browser) Close() {
	b.end()
	for _, c := range b.allContexts() {
		c.proxy.Close()
	}
	b.deadEnd.Close()
}

// retire notes that the browser has disposed of a context. It returns the
// context that it has forgotten to make room, if any.
func (b *Browser) retire(c *Context) (oldest *Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.retired = append(b.retired, c); len(b.retired) <= retiredContexts {
		return nil
	}
	oldest = b.retired[0]
	b.retired = slices.Delete(b.retired, 0, 1)
	b.contexts = slices.DeleteFunc(b.contexts, func(other *Context) bool { return other == oldest })
	for frame, owner := range b.frames {
		if owner == oldest {
			b.frames[frame] = c // any sealed context fails its requests
		}
	}
	return oldest
}

func (b *Browser) allContexts() []*Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.contexts)
}

// HandleEvent takes each of the browser's events, in order. It does not block.
func (b *Browser) HandleEvent(event chrome.Event) {
	var detached proto.TargetDetachedFromTarget
	if paused := intercept.ParseRequest(b.conn, event); paused != nil {
		b.dispatch(paused)
	} else if event.As(&detached) {
		if c := b.contextOfSession(detached.SessionID); c != nil {
			c.forget(detached.SessionID)
		}
	} else if c := b.contextOfSession(event.Session); c != nil && event.Method != "Target.attachedToTarget" {
		c.handleEvent(event)
	}
}

func (b *Browser) contextOfSession(id proto.TargetSessionID) *Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sessions[id]
}
