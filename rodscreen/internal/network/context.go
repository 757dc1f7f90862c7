package network

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// bodyBuffer is how much of recent bodies the browser keeps for the tape, for each tab or frame.
const bodyBuffer = 64 << 20

// Context is the network of one browser context: live, through a proxy of its own,
// or played from the tape.
type Context struct {
	browser *Browser
	config  ContextConfig
	proxy   *netgate.Proxy
	// proxied is unset if the browser cannot be made to use the proxy.
	proxied  bool
	latch    netgate.Latch
	requests *requestGate
	messages *messageGate
	sockets  *socketLog
	recorder *tape.Recorder
	life     context.Context
	end      context.CancelFunc
	// player is set until a rebuilt page goes live.
	player atomic.Pointer[tape.Player]
	// live is set from then on.
	live atomic.Pointer[tape.Live]
	// origins are those of the documents that the context has asked for.
	origins sync.Map

	mu      sync.Mutex
	targets map[proto.TargetSessionID]*attachedTarget
	tabs    map[proto.PageFrameID]bool
	stopped bool // input is refused
	pausing bool // scripts are, or are about to be, paused
}

// ContextConfig describes a browser context to its network.
type ContextConfig struct {
	// Existing is set for the user's own context, whose proxy cannot be set.
	Existing bool
	// Player, if not nil, answers every request in place of the network until Thaw.
	Player *tape.Player
	// ReleaseInput lets go of held keys and buttons at a freeze, and returns the calls unanswered.
	ReleaseInput func(context.Context) []*chrome.Pending
}

// Target is a tab, a frame in another process, or a worker.
type Target struct {
	chrome.Session
	TargetID    proto.TargetTargetID
	Tab, Worker bool
	// HasDialog reports whether a dialog blocks the target. It is called under no lock.
	HasDialog func() bool
}

// attachedTarget is an attached target. Its own fields are under the context's mu.
type attachedTarget struct {
	Target
	paused   bool            // in the debugger
	starting bool            // a worker that has yet to get the tape's script
	script   *chrome.Pending // the call that installed the tape's script
}

// NewContext opens the network for a browser context that is about to be made.
func (b *Browser) NewContext(config ContextConfig) (*Context, error) {
	c := &Context{
		browser: b, config: config, proxied: !config.Existing && (b.attached == nil || b.attached.reachesProxy),
		targets: map[proto.TargetSessionID]*attachedTarget{}, tabs: map[proto.PageFrameID]bool{},
	}
	c.life, c.end = context.WithCancel(b.life)
	c.requests = &requestGate{context: c, outgoing: map[proto.FetchRequestID]*outgoing{}, writes: map[proto.NetworkRequestID]Write{}}
	c.messages = newMessageGate(c)
	c.sockets = &socketLog{context: c, urls: map[proto.NetworkRequestID]string{}}
	c.recorder = tape.NewRecorder(c.life, b.conn, b.gate)
	if config.Player != nil {
		config.Player.Connect(c.life, tape.Link{Conn: b.conn, Network: playback{c}, Recorder: c.recorder, Proxied: c.proxied})
		c.player.Store(config.Player)
		c.latch.Shut()
	}
	var err error
	c.proxy, err = netgate.Listen(netgate.Config{
		Admit: b.gate.AdmitHost, Latch: &c.latch, Own: &b.own, Route: b.route,
		Refused: func(request netgate.Request, reason error) {
			b.gate.Log(session.Event{Kind: session.EventRefused, Method: request.Method, URL: request.URL, Text: reason.Error()})
		},
		Local: func(request *http.Request, reply io.Writer) {
			if player := c.player.Load(); player != nil {
				player.ServeStream(request, reply)
			}
		},
	})
	if err != nil {
		c.end()
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.contexts = append(b.contexts, c)
	return c, nil
}

// UseProxy sends the context that request creates through the proxy, where the browser can reach it.
func (c *Context) UseProxy(request *proto.TargetCreateBrowserContext) {
	if c.proxied {
		request.ProxyServer, request.ProxyBypassList = c.proxy.URL(), proxyBypass
	}
}

// Taping reports whether the run keeps a tape.
func (c *Context) Taping() bool { return c.recorder.Enabled }

// Record writes an entry to the run's tape.
func (c *Context) Record(entry tapeformat.Entry) { c.recorder.Write(entry) }

// MarkObserved notes on the tape that a frame was read, and waits a moment for bodies that are being copied.
func (c *Context) MarkObserved() {
	if c.recorder.Enabled && c.player.Load() == nil {
		c.recorder.Write(tapeformat.Entry{Kind: tapeformat.KindObserved, At: tapeformat.Now()})
		c.recorder.Flush()
	}
}

// Close ends the context's network. disposed says that the browser no longer has the context.
func (c *Context) Close(disposed bool) {
	c.Seal()
	if !c.proxied && !c.config.Existing {
		time.Sleep(unloadWait)
	}
	if disposed {
		if oldest := c.browser.retire(c); oldest != nil {
			oldest.proxy.Close()
		}
	}
}

// Seal fails the requests that are held, and all that follow.
func (c *Context) Seal() {
	c.end()
	c.proxy.Seal()
	c.requests.failAll()
	if player := c.player.Swap(nil); player != nil {
		player.Abandon()
	}
}

// Attach puts a target behind the gate and on the tape, unless it is already. It does not block.
func (c *Context) Attach(described Target) {
	target := &attachedTarget{Target: described}
	c.browser.mu.Lock()
	prepared := c.browser.sessions[target.ID] != nil
	c.browser.sessions[target.ID], c.browser.frames[proto.PageFrameID(target.TargetID)] = c, c
	c.browser.mu.Unlock()
	if prepared {
		return
	}

	network := map[string]any{"maxPostDataSize": 1}
	if c.recorder.Enabled && !target.Worker {
		// Without this a page's body is gone as soon as the page redirects itself.
		network["enableDurableMessages"], network["maxTotalBufferSize"] = true, bodyBuffer
	}
	target.StartRaw(c.life, "Network.enable", network)
	// A busy page cannot start its debugger, so a stop needs it running already.
	target.Start(c.life, proto.DebuggerEnable{MaxScriptsCacheSize: new(0.0)})
	target.Start(c.life, proto.DebuggerSetBreakpointsActive{Active: false})

	c.messages.attach(described)
	script := c.pageScript(target.Worker)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.targets[target.ID], c.tabs[proto.PageFrameID(target.TargetID)] = target, target.Tab
	if script != "" {
		target.Start(c.life, proto.RuntimeAddBinding{Name: tape.Binding})
		if target.starting = target.Worker; !target.Worker {
			c.install(target, script)
		}
	}
	if c.pausing || target.starting {
		target.Start(c.life, proto.DebuggerPause{})
	}
}

func (c *Context) forget(id proto.TargetSessionID) {
	c.messages.forget(id)
	c.mu.Lock()
	delete(c.targets, id)
	c.mu.Unlock()
	c.browser.mu.Lock()
	delete(c.browser.sessions, id)
	c.browser.mu.Unlock()
	if player := c.player.Load(); player != nil {
		player.Forget(id)
	}
}

func (c *Context) allTargets() []*attachedTarget {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.targets))
}

// Holding reports whether a request or a message made after since waits for the operator.
func (c *Context) Holding(since time.Time) bool {
	return c.requests.holding(since) || c.messages.holding(since)
}

// handleEvent handles an event of one of the context's targets. It does not block.
func (c *Context) handleEvent(raw chrome.Event) {
	switch raw.Method {
	case "Debugger.paused", "Debugger.resumed":
		c.followDebugger(raw.Session, raw.Method == "Debugger.paused")
		return
	case "Debugger.scriptParsed", "Runtime.consoleAPICalled", "Network.requestWillBeSentExtraInfo":
		return
	}
	if c.messages.handleEvent(raw) {
		return
	}
	event := intercept.ParseEvent(raw)
	if event == nil {
		return
	}
	if event.FrameID != "" {
		c.Claim(event.FrameID)
	}
	if player := c.player.Load(); player != nil {
		player.HandleEvent(event)
		return
	}
	if live := c.live.Load(); live != nil {
		live.Repeats.HandleEvent(raw)
		live.Reconnection.HandleEvent(event)
	}
	c.sockets.handleEvent(event)
	switch event.Method {
	case "Network.webSocketCreated":
		c.requests.admitSocket(event.URL)
	case "Network.loadingFailed":
		c.requests.cancel(event.RequestID)
	}
	if c.recorder.Enabled && c.life.Err() == nil {
		c.recorder.HandleEvent(event)
	}
}

// playback is a context's network as its player sees it.
type playback struct{ context *Context }

func (p playback) ReinstallScripts() { p.context.reinstallScripts() }

func (p playback) DetachPlayer(live *tape.Live) {
	p.context.live.Store(live)
	p.context.player.Store(nil)
}

func (p playback) Send(paused *intercept.Request, tapeID string) {
	p.context.requests.send(paused, tapeID)
}

func (p playback) AnySession() (chrome.Session, bool) {
	targets := p.context.allTargets()
	if len(targets) == 0 {
		return chrome.Session{}, false
	}
	notWorker := slices.IndexFunc(targets, func(target *attachedTarget) bool { return !target.Worker })
	return targets[max(notWorker, 0)].Session, true
}

// intercept decides what becomes of a paused request. It does not block.
func (c *Context) intercept(paused *intercept.Request) {
	c.mu.Lock()
	paused.TopLevel = paused.Type == "Document" && c.tabs[paused.FrameID]
	c.mu.Unlock()
	if !c.proxied && paused.Type == "Document" {
		c.NoteVisit(paused.Request.URL)
	}
	player := c.player.Load()
	switch {
	case c.life.Err() != nil:
		paused.Fail(proto.NetworkErrorReasonAborted)
	case strings.HasPrefix(paused.Request.URL, "chrome") && paused.Type != "Document":
		// The browser's own parts, such as its PDF viewer, which no page can name.
		paused.Proceed()
	case paused.Answered():
		go c.requests.receive(paused)
	case player != nil && player.Serve(paused):
	case c.mayRepeat(paused):
		go c.sendUnlessRepeat(paused)
	default:
		c.requests.send(paused, "")
	}
}
