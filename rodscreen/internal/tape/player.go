package tape

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// documentsAhead is how many documents beyond the window a page's script is
// given: a dialog can keep the next script from arriving in time.
const documentsAhead = 4

var (
	//go:embed js/clock.js
	clockScript string
	//go:embed js/sockets.js
	socketsScript string
	//go:embed js/inherited.js
	inheritedScript string
)

// Link is what connects a player to its browser context.
type Link struct {
	Conn     *chrome.Conn
	Network  Network
	Recorder *Recorder
	// Proxied is set if the context uses our proxy, through which bodies can be streamed.
	Proxied bool
}

// Network is what a player asks of the context that it serves. No method blocks.
type Network interface {
	// ReinstallScripts gives every tab and frame the present page script.
	ReinstallScripts()
	// DetachPlayer sends later requests to the network instead of the player.
	DetachPlayer(*Live)
	// Send passes a request on to the gate. tapeID is its name on the tape.
	Send(paused *intercept.Request, tapeID string)
	// AnySession returns the session of a page, or else of a worker.
	AnySession() (chrome.Session, bool)
}

// Player answers a browser context's requests from the tape, on a clock of its own.
type Player struct {
	// connect sets these, before the context has a page.
	link Link
	life context.Context

	mu        sync.Mutex
	recording *Recording
	undone    *Undone
	// skipsPolls lets the player leave out polls that brought nothing new. skips are
	// those stretches of the window, and skipped counts all so far.
	skipsPolls bool
	skips      []Window
	skipped    int
	// blank is set while every document is answered with an empty one.
	blank bool
	// sockets and newCookies are for going live.
	sockets    []*openSocket
	newCookies []byte
	// window is the stretch being played, and cursor how far the playing has come.
	window Window
	cursor Time
	over   bool // gone live, or abandoned
	misses []string
	// installed describes the documents in the script that the tabs now have.
	installed string

	waiting []*playedRequest
	streams map[string]*playedStream // by host name

	hosts    map[scriptHost]bool
	dialogs  map[proto.TargetSessionID]bool
	loading  map[proto.PageFrameID]bool
	inFlight map[proto.NetworkRequestID]bool
	// activity counts what the page has done; changed fires when it, or anything above, changes.
	activity int
	changed  broadcast.Signal
}

// scriptHost is a document or worker that runs the tape's script.
type scriptHost struct {
	session proto.TargetSessionID
	context proto.RuntimeExecutionContextID
}

// NewPlayer returns a player whose clock stands at start.
func NewPlayer(recording *Recording, undone *Undone, start Time, skipsPolls bool) *Player {
	return &Player{
		recording: recording, undone: undone, skipsPolls: skipsPolls, cursor: start, window: Window{From: start, To: start},
		streams: map[string]*playedStream{}, hosts: map[scriptHost]bool{}, dialogs: map[proto.TargetSessionID]bool{},
		loading: map[proto.PageFrameID]bool{}, inFlight: map[proto.NetworkRequestID]bool{},
	}
}

// Connect gives the player its context, which it serves until life ends.
func (p *Player) Connect(life context.Context, link Link) {
	p.life, p.link = life, link
	go p.answerWhenStalled()
}

// touch counts an event of the page's, and wakes those who wait for one. It needs mu.
func (p *Player) touch() {
	p.activity++
	p.changed.Notify()
}

// upcoming returns the documents or workers that may start now. A worker may
// start late, since nothing waits for it. It needs mu.
func (p *Player) upcoming(workers bool) []*Document {
	documents, ahead := []*Document{}, 0
	for _, document := range p.recording.Documents {
		if p.blank || document.Taken || document.Born < p.window.From && !workers || strings.HasPrefix(document.Name, "worker ") != workers {
			continue
		}
		if document.Born > p.window.To {
			if ahead++; ahead > documentsAhead {
				break
			}
		}
		documents = append(documents, document)
	}
	return documents
}

// PageScript returns the script that gives a new document or worker its recorded clock.
func (p *Player) PageScript(worker bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	table, _ := json.Marshal(struct { // all of it was read from JSON
		Documents []*Document `json:"documents"`
		Gaps      []Gap       `json:"gaps"`
		Window
	}{p.upcoming(worker), append([]Gap{}, p.recording.Gaps...), p.window})
	return tapeCall(fmt.Sprintf("{source: %s, sockets: %s, inherited: %s, ...%s}", clockScript, socketsScript, inheritedScript, table))
}

// ServeBlanks answers every document with an empty one, until the next Enter.
func (p *Player) ServeBlanks() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blank = true
}

// Skipped returns how many stretches of polls have been left out.
func (p *Player) Skipped() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.skipped
}

// Cursor returns the time that has been played up to.
func (p *Player) Cursor() Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cursor
}

// Enter starts on the stretch from the cursor to a time.
func (p *Player) Enter(to Time) {
	p.mu.Lock()
	p.window = Window{From: p.cursor, To: max(to, p.cursor)}
	if p.blank = false; p.skipsPolls {
		p.skips = p.recording.skipPolls(p.window)
		p.skipped += len(p.skips)
	}
	wanted := "documents "
	for _, document := range p.upcoming(false) {
		wanted += fmt.Sprint(document.ID, document.Born <= p.window.To)
	}
	stale := wanted != p.installed
	p.installed = wanted
	p.mu.Unlock()
	if stale {
		p.link.Network.ReinstallScripts()
	}
}

// Extend moves the end of the window on.
func (p *Player) Extend(to Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.window.To = max(p.window.To, to)
}

// HandleEvent follows what the page is doing.
func (p *Player) HandleEvent(event *intercept.Event) {
	if event.Method == "Runtime.bindingCalled" {
		p.handleReport(event)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Method {
	case "Network.requestWillBeSent":
		if strings.HasPrefix(event.Request.URL, "http") {
			p.inFlight[event.RequestID] = true
		}
	case "Network.responseReceived":
		// A fetch may never read its body; the page's script waits for one that does.
		if event.Type == "Fetch" || p.streamOf(event.RequestID) != nil {
			delete(p.inFlight, event.RequestID)
		}
	case "Network.dataReceived":
		if stream := p.streamOf(event.RequestID); stream != nil {
			stream.unread -= event.DataLength
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		delete(p.inFlight, event.RequestID)
		p.drop(event.RequestID)
	case "Page.frameStartedLoading", "Page.frameRequestedNavigation":
		if event.Disposition == "" || event.Disposition == "currentTab" {
			p.loading[event.FrameID] = true
		}
	case "Page.frameStoppedLoading", "Page.frameDetached":
		delete(p.loading, event.FrameID)
	case "Page.javascriptDialogOpening":
		p.dialogs[event.Session] = true
	case "Page.javascriptDialogClosed":
		delete(p.dialogs, event.Session)
	case "Runtime.executionContextDestroyed":
		delete(p.hosts, scriptHost{event.Session, event.Context})
	case "Runtime.executionContextsCleared":
		p.forgetHosts(event.Session)
	default:
		return
	}
	p.touch()
}

// Forget drops what is known of a target that has gone.
func (p *Player) Forget(id proto.TargetSessionID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetHosts(id)
	delete(p.dialogs, id)
	p.touch()
}

// forgetHosts needs mu.
func (p *Player) forgetHosts(id proto.TargetSessionID) {
	for known := range p.hosts {
		if known.session == id {
			delete(p.hosts, known)
		}
	}
}

// handleReport takes a report from the page's script.
func (p *Player) handleReport(event *intercept.Event) {
	var report struct {
		Hello  string `json:"hello"`
		Socket int    `json:"socket"`
		URL    string `json:"url"`
	}
	if event.Name != Binding || json.Unmarshal([]byte(event.Payload), &report) != nil {
		return
	}
	from := scriptHost{event.Session, event.Context}
	switch {
	case report.Hello != "":
		if p.claimDocument(from, report.Hello) {
			p.link.Network.ReinstallScripts()
		}
	case report.Socket != 0:
		p.mu.Lock()
		defer p.mu.Unlock()
		socket := p.recording.TakeSocket(report.URL, p.window)
		if socket == nil {
			socket = &Socket{}
			p.misses = append(p.misses, "GET "+report.URL)
		}
		p.callScript(p.life, from, "answerSocket", report.Socket, socket.ID, socket.Signals)
		p.touch()
	}
}

// claimDocument reports whether a later document could mistake this one's readings for its own.
func (p *Player) claimDocument(from scriptHost, id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts[from] = true
	p.touch()
	i := slices.IndexFunc(p.recording.Documents, func(document *Document) bool { return document.ID == id })
	if i < 0 {
		return false
	}
	claimed := p.recording.Documents[i]
	claimed.Taken = true
	return slices.ContainsFunc(p.upcoming(false), func(other *Document) bool {
		return other.Name == claimed.Name && other.Born <= p.window.To
	})
}

// callScript calls a function of the tape's script in one document or worker.
func (p *Player) callScript(ctx context.Context, in scriptHost, function string, arguments ...any) *chrome.Pending {
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // they are plain data
	return p.link.Conn.Session(in.session).WithTimeout(PatientWait).Start(ctx, proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("globalThis[Symbol.for(%q)].%s(...%s)", Binding, function, encoded),
		ContextID:  in.context, AwaitPromise: true, ReturnByValue: true,
	})
}

// TakeMisses returns the requests that were not on the tape, since the last call.
func (p *Player) TakeMisses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	misses := p.misses
	p.misses = nil
	return misses
}
