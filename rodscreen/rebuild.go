package rodscreen

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

// documentsAhead is how many documents beyond the window a page's script is
// given: a dialog can keep the next script from arriving in time.
const documentsAhead = 4

var (
	//go:embed rebuild_clock.js
	clockScript string
	//go:embed rebuild_sockets.js
	socketsScript string
)

// player serves a line from the tape, on a clock of its own.
type player struct {
	line *line

	mu   sync.Mutex
	reel *tape.Reel
	// window is the stretch being played, and cursor how far the playing has come.
	window tape.Window
	cursor tape.Time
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
	// activity counts what the page has done; changed closes when it, or anything above, changes.
	activity int
	changed  chan struct{}
}

// scriptHost is a document or worker that runs the tape's script.
type scriptHost struct {
	session proto.TargetSessionID
	context proto.RuntimeExecutionContextID
}

func newPlayer(reel *tape.Reel) *player {
	return &player{
		reel: reel, streams: map[string]*playedStream{}, hosts: map[scriptHost]bool{}, dialogs: map[proto.TargetSessionID]bool{},
		loading: map[proto.PageFrameID]bool{}, inFlight: map[proto.NetworkRequestID]bool{}, changed: make(chan struct{}),
	}
}

// stir needs mu.
func (p *player) stir() {
	p.activity++
	close(p.changed)
	p.changed = make(chan struct{})
}

// upcoming returns the documents or workers that may start now. A worker may
// start late, since nothing waits for it. It needs mu.
func (p *player) upcoming(workers bool) []*tape.Document {
	documents, ahead := []*tape.Document{}, 0
	for _, document := range p.reel.Documents {
		if document.Taken || document.Born < p.window.From && !workers || strings.HasPrefix(document.Name, "worker ") != workers {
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

func (p *player) pageScript(worker bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	table, _ := json.Marshal(struct { // all of it was read from JSON
		Documents []*tape.Document `json:"documents"`
		Gaps      []tape.Gap       `json:"gaps"`
		tape.Window
	}{p.upcoming(worker), append([]tape.Gap{}, p.reel.Gaps...), p.window})
	return tapeCall(fmt.Sprintf("{source: %s, sockets: %s, ...%s}", clockScript, socketsScript, table))
}

// enter starts on the stretch from the cursor to a time.
func (p *player) enter(to tape.Time) {
	p.mu.Lock()
	p.window = tape.Window{From: p.cursor, To: max(to, p.cursor)}
	var wanted string
	for _, document := range p.upcoming(false) {
		wanted += fmt.Sprint(document.ID, document.Born <= p.window.To)
	}
	stale := wanted != p.installed
	p.installed = wanted
	p.mu.Unlock()
	if stale {
		p.line.reinstall()
	}
}

// extend moves the end of the window on.
func (p *player) extend(to tape.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.window.To = max(p.window.To, to)
}

// notice follows what the page is doing.
func (p *player) notice(event *netEvent) {
	if event.method == "Runtime.bindingCalled" {
		p.hear(event)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.method {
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
		p.dialogs[event.session] = true
	case "Page.javascriptDialogClosed":
		delete(p.dialogs, event.session)
	case "Runtime.executionContextDestroyed":
		delete(p.hosts, scriptHost{event.session, event.Context})
	case "Runtime.executionContextsCleared":
		p.forgetHosts(event.session)
	default:
		return
	}
	p.stir()
}

func (p *player) forget(id proto.TargetSessionID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetHosts(id)
	delete(p.dialogs, id)
	p.stir()
}

// forgetHosts needs mu.
func (p *player) forgetHosts(id proto.TargetSessionID) {
	for known := range p.hosts {
		if known.session == id {
			delete(p.hosts, known)
		}
	}
}

// hear takes a report from the page's script.
func (p *player) hear(event *netEvent) {
	var report struct {
		Hello  string `json:"hello"`
		Socket int    `json:"socket"`
		URL    string `json:"url"`
	}
	if event.Name != pageBinding || json.Unmarshal([]byte(event.Payload), &report) != nil {
		return
	}
	from := scriptHost{event.session, event.Context}
	switch {
	case report.Hello != "":
		if p.welcome(from, report.Hello) {
			p.line.reinstall()
		}
	case report.Socket != 0:
		p.mu.Lock()
		defer p.mu.Unlock()
		var signals []tape.Signal
		if socket := p.reel.TakeSocket(report.URL, p.window); socket != nil {
			signals = socket.Signals
		} else {
			p.misses = append(p.misses, "GET "+report.URL)
		}
		p.control(p.line.life, from, "answerSocket", report.Socket, signals)
		p.stir()
	}
}

// welcome reports whether a later document could mistake this one's readings for its own.
func (p *player) welcome(from scriptHost, id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts[from] = true
	p.stir()
	i := slices.IndexFunc(p.reel.Documents, func(document *tape.Document) bool { return document.ID == id })
	if i < 0 {
		return false
	}
	claimed := p.reel.Documents[i]
	claimed.Taken = true
	return slices.ContainsFunc(p.upcoming(false), func(other *tape.Document) bool {
		return other.Name == claimed.Name && other.Born <= p.window.To
	})
}

// control calls a function of the tape's script in one document or worker.
func (p *player) control(ctx context.Context, in scriptHost, function string, arguments ...any) *chrome.Pending {
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // they are plain data
	return p.line.net.conn.Session(in.session).WithTimeout(patientWait).Start(ctx, proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("globalThis[Symbol.for(%q)].%s(...%s)", pageBinding, function, encoded),
		ContextID:  in.context, AwaitPromise: true, ReturnByValue: true,
	})
}

func (p *player) takeMisses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	misses := p.misses
	p.misses = nil
	return misses
}

// goLive hands the line over to the network. The latch is still shut.
func (p *player) goLive() {
	l := p.line
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	l.taper.write(tape.Entry{Kind: tape.KindResumed, At: tape.Now(), Played: p.cursor})
	l.player.Store(nil)
	l.reinstall()
	for in := range p.hosts {
		p.control(l.life, in, "goLive")
	}
	for _, request := range p.waiting {
		p.handOver(request)
	}
	for _, stream := range p.streams {
		stream.handOver(l.taper)
	}
	p.waiting = nil
	p.stir()
}

// abandon fails what is waiting, or the end of interception would send it.
func (p *player) abandon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	for _, request := range p.waiting {
		p.line.net.fail(request.paused, proto.NetworkErrorReasonAborted)
	}
	p.waiting = nil
	p.stir()
}
