package tape

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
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
	// skipsFrames leaves out the wait for a drawn frame, where a page shows no need of one.
	skipsFrames bool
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

	// The parts are under mu too.
	responder *responder
	scripts   *pageScripts
	load      *pageLoad

	// activity counts what the page has done; changed fires when it, or anything above, changes.
	activity int
	changed  broadcast.Signal
}

// NewPlayer returns a player whose clock stands at start.
func NewPlayer(recording *Recording, undone *Undone, start Time, skipsPolls bool) *Player {
	p := &Player{recording: recording, undone: undone, skipsPolls: skipsPolls, cursor: start, window: Window{From: start, To: start}}
	p.responder = &responder{player: p, streams: map[string]*playedStream{}}
	p.scripts = &pageScripts{player: p, hosts: map[scriptHost]bool{}}
	p.load = &pageLoad{
		player: p, dialogs: map[proto.TargetSessionID]bool{}, loading: map[proto.PageFrameID]bool{}, inFlight: map[proto.NetworkRequestID]bool{},
	}
	return p
}

// Connect gives the player its context, which it serves until life ends.
func (p *Player) Connect(life context.Context, link Link) {
	p.life, p.link = life, link
	go p.responder.answerWhenStalled()
}

// touch counts an event of the page's, and wakes those who wait for one. It needs mu.
func (p *Player) touch() {
	p.activity++
	p.changed.Notify()
}

// ServeBlanks answers every document with an empty one, until the next Enter.
func (p *Player) ServeBlanks() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blank = true
}

// SkipFrames sets whether Play may leave out the wait for a drawn frame.
func (p *Player) SkipFrames(skip bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.skipsFrames = skip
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
	for _, document := range p.scripts.upcoming(false) {
		wanted += fmt.Sprint(document.ID, document.Born <= p.window.To)
	}
	stale := wanted != p.scripts.installed
	p.scripts.installed = wanted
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

// TakeMisses returns the requests that were not on the tape, since the last call.
func (p *Player) TakeMisses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	misses := p.misses
	p.misses = nil
	return misses
}
