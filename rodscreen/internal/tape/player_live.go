package tape

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// PrepareToGoLive finds out what going live will involve. Call it once the tape has
// been played. It returns the writes, as "METHOD URL", that will fail for want of an answer.
func (p *Player) PrepareToGoLive(ctx context.Context) (unanswered []string) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	calls := map[scriptHost]*chrome.Pending{}
	p.mu.Lock()
	for _, request := range p.responder.waiting {
		// This reads the answers too, which Thaw must not wait for.
		if exchange := request.exchange; p.undone.answerTo(exchange) == nil && isWrite(exchange.Method) {
			unanswered = append(unanswered, exchange.Method+" "+exchange.URL)
		}
	}
	for in := range p.scripts.hosts {
		if !p.load.blocked() {
			calls[in] = p.scripts.call(ctx, in, "openSockets")
		}
	}
	p.mu.Unlock()

	var sockets []*openSocket
	for in, call := range calls {
		var answer struct{ Result struct{ Value []*openSocket } }
		_ = call.Wait(&answer) // the sockets of a page that does not answer get new connections unseen
		for _, socket := range answer.Result.Value {
			socket.host, sockets = in, append(sockets, socket)
		}
	}
	slices.SortFunc(sockets, func(a, b *openSocket) int { return cmp.Compare(a.URL, b.URL) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets = sockets
	return unanswered
}

// NoteCookies keeps cookies, a JSON list, that the page has been given on its way to going live.
func (p *Player) NoteCookies(cookies []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.newCookies = cookies
}

// Live is what goes on looking after a rebuilt page once its player has stopped.
type Live struct {
	Repeats      *Repeats
	Reconnection *Reconnection
}

// GoLive hands the context over to the network. Nothing leaves until the context is thawed.
func (p *Player) GoLive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	now, recorder := tapeformat.Now(), p.link.Recorder
	recorder.Write(Entry{Kind: tapeformat.KindResumed, At: now, Played: p.cursor, Body: p.newCookies})
	p.link.Network.DetachPlayer(&Live{
		Repeats:      newRepeats(recorder, p.undone),
		Reconnection: &Reconnection{player: p, sockets: p.sockets, opening: map[proto.NetworkRequestID]string{}},
	})
	p.link.Network.ReinstallScripts()
	for in := range p.scripts.hosts {
		dropped := []int{}
		for _, socket := range p.sockets {
			if socket.host == in && socket.dropped() {
				dropped = append(dropped, socket.ID)
				recorder.Write(Entry{Kind: tapeformat.KindSignal, ID: socket.TapeID, At: now, Signal: "dropped"})
			}
		}
		p.scripts.call(p.life, in, "goLive", dropped)
	}
	for _, request := range p.responder.waiting {
		p.responder.handOver(request)
	}
	for _, stream := range p.responder.streams {
		stream.handOver(recorder)
	}
	p.responder.waiting = nil
	p.touch()
}

// handOver ends the wait of a request that was under way at the step. Without a
// recorded answer only a GET is sent: a write may have reached its server the first time.
func (r *responder) handOver(request *playedRequest) {
	p := r.player
	paused, exchange, recorder := request.paused, request.exchange, p.link.Recorder
	id := exchange.ID
	if exchange.undone {
		id = "" // it is not on this path's tape yet
	}
	write := isWrite(exchange.Method)
	if answer := p.undone.answerTo(exchange); answer != nil && (write || !exchange.undone) {
		recorder.answerFromTape(paused, id, answer)
	} else if !write && (exchange.Failure == "" || exchange.undone) {
		p.link.Network.Send(paused, id)
	} else {
		recorder.Write(Entry{
			Kind: tapeformat.KindResponse, ID: cmp.Or(id, recorder.prefix+string(paused.RequestID)), At: tapeformat.Now(),
			Request: new(requestOf(paused)), Failure: string(paused.Refusal()),
		})
		paused.Fail(paused.Refusal())
	}
}

// Abandon fails what is waiting, or the end of interception would send it.
func (p *Player) Abandon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	for _, request := range p.responder.waiting {
		request.paused.Fail(proto.NetworkErrorReasonAborted)
	}
	p.responder.waiting = nil
	p.touch()
}
