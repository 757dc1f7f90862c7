package tape

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

const (
	// stallWait is how long a load may show no progress before it is taken as over.
	stallWait = 2 * time.Second
	// requestWait is how long the page has to make a request that the tape
	// expects, and requestWaits how often one window waits in vain.
	requestWait  = 500 * time.Millisecond
	requestWaits = 2
	// answerWait bounds a call to a page that may be busy.
	answerWait = 5 * time.Second
	// restLimit bounds the wait, at one moment, for a page that never rests.
	restLimit = 15 * time.Second
)

// moment is a time at which the network did something.
type moment struct {
	at       Time
	exchange *Exchange
	request  bool // the exchange began; otherwise its answer, or a part of it, arrived
	// cookies, in place of an exchange, are what an earlier rewind gave the page as it went live.
	cookies json.RawMessage
}

// Play moves the clock to the end of the window. It stops wherever the network
// did something, and lets the page take that in. paint asks for a drawn frame
// at the end; without it, one is drawn only if anything happened.
func (p *Player) Play(ctx context.Context, paint bool) error {
	p.mu.Lock()
	moments, end, before := p.moments(), p.window.To, p.activity
	p.mu.Unlock()
	if paint {
		if err := p.runUntilIdle(ctx, false); err != nil {
			return err
		}
	}
	patience := requestWaits
	for _, moment := range moments {
		if moment.cookies != nil {
			p.giveCookies(ctx, moment.cookies)
			continue
		}
		if !p.matters(moment) {
			continue
		}
		if err := p.advanceTo(ctx, moment.at); err != nil {
			return err
		}
		if moment.request && patience > 0 && !p.awaitRequest(ctx, moment.exchange) {
			patience--
		}
	}
	p.mu.Lock()
	paint = paint || p.activity != before
	p.cursor = end
	p.responder.deliver()
	p.mu.Unlock()
	return p.runUntilIdle(ctx, paint)
}

// Leap moves the cursor to the end of a window in which nothing happened.
func (p *Player) Leap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cursor = p.window.To
}

// moments returns those of the window, in order. It needs mu.
func (p *Player) moments() []moment {
	var moments []moment
	add := func(at Time, exchange *Exchange, request bool) {
		if p.cursor < at && at <= p.window.To {
			moments = append(moments, moment{at: at, exchange: exchange, request: request})
		}
	}
	for _, gap := range p.recording.Gaps {
		if len(gap.cookies) > 0 && p.cursor < gap.To && gap.To <= p.window.To {
			moments = append(moments, moment{at: gap.To, cookies: gap.cookies})
		}
	}
	for _, exchange := range p.recording.Exchanges {
		add(exchange.At, exchange, true)
		add(exchange.Answered, exchange, false)
		if exchange.Scripted() && exchange.Ended != exchange.Answered {
			for _, chunk := range exchange.Chunks {
				add(chunk.At, exchange, false)
			}
			add(exchange.Ended, exchange, false)
		}
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return moments
}

func (p *Player) giveCookies(ctx context.Context, cookies json.RawMessage) {
	if target, found := p.link.Network.AnySession(); found {
		// A failure shows as a difference in the cookies.
		_ = target.Call(ctx, "Network.setCookies", map[string]json.RawMessage{"cookies": cookies}, nil)
	}
}

// matters reports whether the page is waiting for a moment, or is behind it.
func (p *Player) matters(m moment) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.request {
		return m.exchange.Uses == 0 && !m.exchange.Static()
	}
	for _, stream := range p.responder.streams {
		if stream.exchange == m.exchange {
			return m.at > p.cursor
		}
	}
	return slices.ContainsFunc(p.responder.waiting, func(request *playedRequest) bool { return request.exchange == m.exchange })
}

// advanceTo fires the timers that came before a time, and then what the network did at it.
func (p *Player) advanceTo(ctx context.Context, at Time) error {
	if _, err := p.Tick(ctx, at, false); err != nil {
		return err
	}
	p.mu.Lock()
	p.cursor = max(p.cursor, at)
	p.responder.deliver()
	p.mu.Unlock()
	return p.runUntilIdle(ctx, false)
}

// awaitRequest gives a page that is behind the tape real time to catch up.
func (p *Player) awaitRequest(ctx context.Context, exchange *Exchange) bool {
	made := func() bool { return exchange.Uses > 0 || len(p.load.dialogs) > 0 }
	if exchange.Type == "Ping" || exchange.Type == "CSPViolationReport" || p.await(ctx, 0, made) {
		return true
	}
	// It may be waiting for the end of an animation, or for layout.
	if p.runUntilIdle(ctx, true) != nil || !p.await(ctx, requestWait, made) {
		return false
	}
	return p.runUntilIdle(ctx, false) == nil
}

// await reports whether holds, which is called under mu, came true in time.
func (p *Player) await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		p.mu.Lock()
		held, changed := holds(), p.changed.Next()
		p.mu.Unlock()
		if held {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// runUntilIdle returns when the page has done all that it can do by the cursor's time.
func (p *Player) runUntilIdle(ctx context.Context, paint bool) error {
	for deadline := time.Now().Add(restLimit); time.Now().Before(deadline); {
		before, cursor := p.load.await(ctx)
		more, err := p.Tick(ctx, cursor, paint)
		if err != nil || !more && p.await(ctx, 0, func() bool { return p.activity == before }) {
			return err
		}
	}
	return nil
}

// HoldsNavigation reports whether a tab has asked for a page that is not due yet.
func (p *Player) HoldsNavigation(tab proto.PageFrameID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.responder.waiting, func(request *playedRequest) bool {
		return request.paused.TopLevel && request.paused.FrameID == tab
	})
}

// Tick moves the clock of every document and worker to a time, and reports
// whether any has more to do by then.
func (p *Player) Tick(ctx context.Context, to Time, paint bool) (more bool, err error) {
	calling, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	calls := map[scriptHost]*chrome.Pending{}
	p.mu.Lock()
	if !p.load.blocked() {
		for in := range p.scripts.hosts {
			calls[in] = p.scripts.call(calling, in, "advance", p.window, p.skips, to, paint, p.skipsFrames)
		}
	}
	p.mu.Unlock()
	go func() {
		if p.await(calling, answerWait, p.load.blocked) {
			cancel()
		}
	}()
	for in, call := range calls {
		var answer proto.RuntimeEvaluateResult
		err := call.Wait(&answer)
		if errors.Is(err, chrome.ErrClosed) {
			return false, err
		}
		if refusal, refused := errors.AsType[*cdp.Error](err); refused && refusal.Message == cdp.ErrCtxNotFound.Message {
			p.mu.Lock()
			delete(p.scripts.hosts, in)
			p.mu.Unlock()
		}
		more = more || err == nil && answer.Result.Value.Bool()
	}
	p.link.Conn.Flush(ctx)
	return more, ctx.Err()
}
