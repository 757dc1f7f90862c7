package rodscreen

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/session"
)

// bodyBuffer is how much of recent bodies the browser keeps for the tape, for each tab or frame.
const bodyBuffer = 64 << 20

// line is the network as one browser context has it: live, through a proxy of
// its own, or played from the tape.
type line struct {
	net   *netState
	world *world
	proxy *netgate.Proxy
	// proxied is unset if the browser does not use the proxy.
	proxied bool
	latch   netgate.Latch
	taper   *taper
	life    context.Context
	end     context.CancelFunc
	// player is set from Restore until the page goes live.
	player atomic.Pointer[player]
	// origins are those of the documents that the context has asked for.
	origins sync.Map

	mu       sync.Mutex
	targets  map[proto.TargetSessionID]*lineTarget
	tabs     map[proto.PageFrameID]bool
	outgoing map[proto.FetchRequestID]*outgoing
	stopped  bool // input is refused
	pausing  bool // scripts are, or are about to be, paused
}

// lineTarget is a tab, a frame in another process, or a worker.
type lineTarget struct {
	chrome.Session
	tab      *tab // nil for a worker that no tab owns
	worker   bool
	paused   bool            // in the debugger
	starting bool            // a worker that has yet to get the tape's script
	script   *chrome.Pending // the call that installed the tape's script
}

// newLine opens a line, which is cut off from the network if it has a player.
func (n *netState) newLine(player *player) (*line, error) {
	l := &line{
		net: n, targets: map[proto.TargetSessionID]*lineTarget{}, tabs: map[proto.PageFrameID]bool{},
		outgoing: map[proto.FetchRequestID]*outgoing{},
	}
	l.life, l.end = context.WithCancel(n.life)
	l.taper = newTaper(l)
	if player != nil {
		player.line = l
		l.player.Store(player)
		l.latch.Shut()
	}
	var err error
	l.proxy, err = netgate.Listen(netgate.Config{
		Admit: n.gate.AdmitHost, Latch: &l.latch, Own: &n.own, Route: n.route,
		Refused: func(request netgate.Request, reason error) {
			n.gate.Log(session.Event{Kind: session.EventRefused, Method: request.Method, URL: request.URL, Text: reason.Error()})
		},
		Local: func(request *http.Request, reply io.Writer) {
			if player := l.player.Load(); player != nil {
				player.serveStream(request, reply)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, l)
	return l, nil
}

// seal ends the line: what is held is dropped, and so is all that follows.
func (l *line) seal() {
	l.end()
	l.proxy.Seal()
	l.mu.Lock()
	for _, request := range l.outgoing {
		l.net.fail(request.paused, proto.NetworkErrorReasonAborted)
	}
	l.mu.Unlock()
	if player := l.player.Swap(nil); player != nil {
		player.abandon()
	}
}

// prepare takes charge of a peer, unless it has already. It does not block.
func (l *line) prepare(p *peer) {
	target := &lineTarget{Session: p.Session, tab: p.tab, worker: !p.rendersPage()}
	l.net.mu.Lock()
	prepared := l.net.sessions[p.ID] != nil
	l.net.sessions[p.ID], l.net.frames[proto.PageFrameID(p.targetID)] = l, l
	l.net.mu.Unlock()
	if prepared {
		return
	}

	network := map[string]any{"maxPostDataSize": 1}
	if l.taper.on && !target.worker {
		// Without this a page's body is gone as soon as the page redirects itself.
		network["enableDurableMessages"], network["maxTotalBufferSize"] = true, bodyBuffer
	}
	target.StartRaw(l.life, "Network.enable", network)
	// A busy page cannot start its debugger, so a stop needs it running already.
	target.Start(l.life, proto.DebuggerEnable{MaxScriptsCacheSize: new(0.0)})
	target.Start(l.life, proto.DebuggerSetBreakpointsActive{Active: false})

	script := l.pageScript(target.worker)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.targets[p.ID], l.tabs[proto.PageFrameID(p.targetID)] = target, p.kind == "page"
	if script != "" {
		target.Start(l.life, proto.RuntimeAddBinding{Name: pageBinding})
		if target.starting = target.worker; !target.worker {
			l.install(target, script)
		}
	}
	if l.pausing || target.starting {
		target.Start(l.life, proto.DebuggerPause{})
	}
}

func (l *line) forget(id proto.TargetSessionID) {
	l.mu.Lock()
	delete(l.targets, id)
	l.mu.Unlock()
	l.net.mu.Lock()
	delete(l.net.sessions, id)
	l.net.mu.Unlock()
	if player := l.player.Load(); player != nil {
		player.forget(id)
	}
}

func (l *line) allTargets() []*lineTarget {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.targets))
}

// holding reports whether a request made after since waits for the operator.
func (w *world) holding(since time.Time) bool {
	l := w.net.line
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, request := range l.outgoing {
		if request.held && !request.began.Before(since) {
			return true
		}
	}
	return false
}

// netEvent holds the fields that the line reads, of any event.
type netEvent struct {
	session proto.TargetSessionID
	method  string

	RequestID   proto.NetworkRequestID `json:"requestId"`
	FrameID     proto.PageFrameID      `json:"frameId"`
	Type        string                 `json:"type"`
	Disposition string                 `json:"disposition"`
	Timestamp   float64                `json:"timestamp"`
	WallTime    float64                `json:"wallTime"`
	URL         string                 `json:"url"`
	Data        []byte                 `json:"data"`
	DataLength  int                    `json:"dataLength"`
	StatusCode  int                    `json:"statusCode"`
	Headers     map[string]string      `json:"headers"`
	Request     struct {
		URL string `json:"url"`
	} `json:"request"`
	Response struct {
		Opcode      int               `json:"opcode"`
		PayloadData string            `json:"payloadData"`
		Headers     map[string]string `json:"headers"`
	} `json:"response"`
	Name    string                          `json:"name"`
	Payload string                          `json:"payload"`
	Context proto.RuntimeExecutionContextID `json:"executionContextId"`
}

// ProtoEvent lets the event decode itself as whatever it is.
func (e *netEvent) ProtoEvent() string { return e.method }

// notice handles an event of one of the line's targets. It does not block.
func (l *line) notice(raw chrome.Event) {
	switch raw.Method {
	case "Debugger.paused", "Debugger.resumed":
		l.followDebugger(raw.Session, raw.Method == "Debugger.paused")
		return
	case "Debugger.scriptParsed", "Runtime.consoleAPICalled", "Network.requestWillBeSentExtraInfo", "Network.webSocketFrameSent":
		return
	}
	event := &netEvent{session: raw.Session, method: raw.Method}
	if !raw.As(event) {
		return
	}
	if event.FrameID != "" {
		l.net.claim(event.FrameID, l)
	}
	if player := l.player.Load(); player != nil {
		player.notice(event)
		return
	}
	switch event.method {
	case "Network.webSocketCreated":
		l.admitSocket(event.URL)
	case "Network.loadingFailed":
		l.giveUp(event.RequestID)
	}
	if l.taper.on && l.life.Err() == nil {
		l.taper.notice(event)
	}
}
