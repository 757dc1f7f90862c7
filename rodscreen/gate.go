package rodscreen

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

const (
	// proxyBypass makes Chromium send loopback addresses to its proxy too.
	proxyBypass = "<-loopback>"
	// answerWait bounds a call to a page that may be busy or blocked by a dialog.
	answerWait = 5 * time.Second
	// retiredLines is how many lines keep their ports after their contexts have
	// gone, since the browser takes a moment to end a context's connections.
	retiredLines = 4
)

// netState stands between a browser and everything outside it. It intercepts
// the requests of the whole browser and hands each to the line of its context.
type netState struct {
	// route replaces the system's resolver and dialler in tests.
	route netgate.Route
	own   netgate.Ports

	// These are set while the screen opens.
	gate session.Gate
	idle *netgate.Proxy // a dead end for the browser's own traffic
	life context.Context
	end  context.CancelFunc
	conn *chrome.Conn
	loan *loan // nil for a browser that we launched

	mu       sync.Mutex
	frozen   bool
	live     *line
	lines    []*line // oldest first
	retired  []*line // those of them whose context has gone
	sessions map[proto.TargetSessionID]*line
	frames   map[proto.PageFrameID]*line // nil for a frame that is someone else's
}

// worldNet is a world's end of the network.
type worldNet struct{ line *line }

// prepareGate returns the arguments that a launched browser needs.
func (s *Screen) prepareGate() (browserArgs []string, err error) {
	n := &s.net
	n.gate, n.sessions, n.frames = s.gate, map[proto.TargetSessionID]*line{}, map[proto.PageFrameID]*line{}
	n.life, n.end = context.WithCancel(context.Background())
	if n.idle, err = netgate.Listen(netgate.Config{Own: &n.own}); err != nil {
		return nil, err
	}
	return []string{"--proxy-server=" + n.idle.URL(), "--proxy-bypass-list=" + proxyBypass}, nil
}

// joinGate tells the gate about its browser. Events read what it sets, so it must come before them.
func (s *Screen) joinGate(ctx context.Context) {
	n := &s.net
	n.conn = s.conn
	if s.attached() {
		n.loan = n.borrow(ctx, s.options)
	}
}

func (s *Screen) startGate(ctx context.Context) error {
	if err := (proto.FetchEnable{}).Call(s.conn.Browser().In(ctx)); err != nil {
		return fmt.Errorf("intercept the browser's requests: %w", err)
	}
	return nil
}

// shutGate fails every held request and every later one, for good. It returns
// once the browser has taken that in: the end of interception would send them.
func (s *Screen) shutGate(ctx context.Context) {
	s.net.end()
	for _, l := range s.net.allLines() {
		l.seal()
	}
	_, _ = proto.BrowserGetVersion{}.Call(s.conn.Browser().In(ctx)) // a dead browser sends nothing either
}

// closeGate frees the ports, once the browser is gone.
func (s *Screen) closeGate() {
	if s.net.idle == nil {
		return
	}
	s.net.end()
	for _, l := range s.net.allLines() {
		l.proxy.Close()
	}
	s.net.idle.Close()
}

// prepareContext gives a world its line. request is nil for the user's own
// context in an attached browser, whose proxy cannot be set.
func (w *world) prepareContext(_ context.Context, request *proto.TargetCreateBrowserContext) error {
	n := &w.screen.net
	if w.net.line == nil {
		l, err := n.newLine(nil)
		if err != nil {
			return err
		}
		w.net.line = l
		l.taper.write(tape.Entry{Kind: tape.KindStorage, At: tape.Now(), Body: w.screen.storage})
		defer n.makeLive(l)
	}
	l := w.net.line
	l.world = w
	if l.proxied = request != nil && (n.loan == nil || n.loan.reachesProxy); l.proxied {
		request.ProxyServer, request.ProxyBypassList = l.proxy.URL(), proxyBypass
	}
	return nil
}

func (n *netState) makeLive(l *line) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.live = l; n.frozen {
		l.freeze()
	}
}

// closeLine ends a world's line. gone says that the browser no longer has its context.
func (w *world) closeLine(gone bool) {
	l := w.net.line
	if l == nil {
		return
	}
	l.seal()
	l.linger()
	if gone {
		if oldest := l.net.retire(l); oldest != nil {
			oldest.proxy.Close()
		}
	}
}

// retire returns the line that it has forgotten to make room for l, if any.
func (n *netState) retire(l *line) (oldest *line) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.retired = append(n.retired, l); len(n.retired) <= retiredLines {
		return nil
	}
	oldest = n.retired[0]
	n.retired = slices.Delete(n.retired, 0, 1)
	n.lines = slices.DeleteFunc(n.lines, func(other *line) bool { return other == oldest })
	for frame, owner := range n.frames {
		if owner == oldest {
			n.frames[frame] = l // any sealed line fails its requests
		}
	}
	return oldest
}

func (w *world) beforeOrder(context.Context, session.Order) error {
	w.armUsersTabs()
	return nil
}

// observed makes the tape whole up to now, as far as that takes only a moment.
func (w *world) observed() {
	w.armUsersTabs()
	if l := w.net.line; l.taper.on && l.player.Load() == nil {
		l.taper.write(tape.Entry{Kind: tape.KindObserved, At: tape.Now()})
		l.taper.flush()
	}
}

func (p *peer) arm(context.Context) {
	if p.world.id == "" {
		p.world.armUsersTabs()
	} else {
		p.world.net.line.prepare(p)
	}
}

func (n *netState) allLines() []*line {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.lines)
}

func (s *Screen) gateEvent(event chrome.Event, _ *peer) {
	n := &s.net
	var (
		paused   pausedRequest
		attached proto.TargetAttachedToTarget
		detached proto.TargetDetachedFromTarget
	)
	switch {
	case event.Session == "" && event.As(&paused):
		paused.at = tape.Now()
		n.handOn(&paused)
	case event.As(&attached):
		n.loan.noteTarget(&attached)
	case event.As(&detached):
		if l := n.lineOfSession(detached.SessionID); l != nil {
			l.forget(detached.SessionID)
		}
	default:
		if l := n.lineOfSession(event.Session); l != nil {
			l.notice(event)
		}
	}
}

func (n *netState) lineOfSession(id proto.TargetSessionID) *line {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.sessions[id]
}

// claim notes whose a frame or worker is. That is kept after it has gone, since
// its last requests come later still.
func (n *netState) claim(frame proto.PageFrameID, l *line) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.frames[frame] = l
}

// lineOfFrame returns the newest open line for a frame that is not known yet,
// unless the browser may have other users.
func (n *netState) lineOfFrame(frame proto.PageFrameID) (l *line, known bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if l, known = n.frames[frame]; known || n.loan != nil {
		return l, known
	}
	for _, l := range slices.Backward(n.lines) {
		if l.life.Err() == nil {
			return l, true
		}
	}
	return nil, true
}

// handOn never blocks. Requests are taken in the order in which they came.
func (n *netState) handOn(paused *pausedRequest) {
	l, known := n.lineOfFrame(paused.FrameID)
	switch {
	case !known:
		go n.handOnStranger(paused)
	case l != nil:
		l.intercept(paused)
	case n.loan != nil:
		n.send(proto.FetchContinueRequest{RequestID: paused.RequestID})
	default:
		n.fail(paused, proto.NetworkErrorReasonAborted)
	}
}

// send answers a paused request. An error only means that its page has given it up.
func (n *netState) send(answer proto.Request) *chrome.Pending {
	return n.conn.Browser().Start(context.Background(), answer)
}

func (n *netState) fail(paused *pausedRequest, reason proto.NetworkErrorReason) {
	n.send(proto.FetchFailRequest{RequestID: paused.RequestID, ErrorReason: reason})
}
