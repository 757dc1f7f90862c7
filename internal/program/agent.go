package program

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// unliftedLimit is how long a step waits in a program that has loaded no preload.
// The libraries give up after 30 s, and a call that is released later still lands.
const unliftedLimit = 25 * time.Second

// pendingStep is the gesture that is with the session, shared by the agent and the screen.
type pendingStep struct {
	mu   sync.Mutex
	step *offeredStep
	// frame is the newest observation.
	frame *session.Frame
}

// offeredStep is a gesture as the session knows it.
type offeredStep struct {
	*gesture
	call, reason string
	// offered is the gesture's action with placeholders for secrets.
	offered session.Action
	// located is set once the session has been given the target, and sent once the input has begun.
	located, sent bool
	// done ends what watches the program meanwhile.
	done func()
}

func (p *pendingStep) get() *offeredStep {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.step
}

func (p *pendingStep) swap(step *offeredStep) (old *offeredStep) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, p.step = p.step, step
	return old
}

func (p *pendingStep) setFrame(frame *session.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frame = frame
}

// shows reports whether the newest observation has the gesture's target where it is now.
func (p *pendingStep) shows(g *gesture) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.action.Tab != "" || p.frame == nil {
		return false
	}
	if g.action.Kind == session.Dialog {
		return p.frame.Dialog != nil
	}
	return g.target == nil || slices.ContainsFunc(p.frame.Elements, func(e session.Element) bool { return e.Ref == g.target.Ref && e.Box == g.target.Box })
}

// agent proposes what the program is about to do.
type agent struct {
	*run
	pending *pendingStep
	// recorded is the instance whose model call is the session's newest turn, and reason that call's.
	recorded *instance
	reason   string
	sawModel bool
}

// Next implements [session.Agent].
func (a *agent) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	in := a.instance()
	in.log.goLive()
	a.concludeLast(ctx, in, situation)
	in.models.setSettled(true)
	defer in.models.setSettled(false)
	for {
		woken := in.changed.Next()
		now, changed := a.controller.Snapshot()
		exited := in.exited()
		// A call is recorded with the action that follows it, unless none will.
		least := 2
		if exited || now.Pausing || in.models.isWaiting() {
			least = 1
		}
		if call := in.models.takeUnrecorded(least); call != nil {
			return a.turnOf(in, call), session.ErrNoAction
		}
		if now.Pausing {
			return nil, session.ErrNoAction
		}
		g, err := in.nextGesture(ctx, a.HoldScripts)
		switch {
		case err != nil:
			return nil, err
		case g != nil:
			return a.propose(in, g)
		case exited:
			return nil, a.outcome(in)
		}
		select {
		case <-woken:
		case <-changed:
		case <-in.process.Exited():
		case <-ctx.Done():
			// The run may be ending, and the call's cost must not be lost.
			if call := in.models.takeUnrecorded(1); call != nil {
				return a.turnOf(in, call), ctx.Err()
			}
			return nil, ctx.Err()
		}
	}
}

// nextGesture returns the next gesture with its target, or nil if the queue has
// none. It refuses what repeats a refused one.
func (in *instance) nextGesture(ctx context.Context, holdScripts bool) (*gesture, error) {
	for {
		g, err := in.take(ctx, holdScripts)
		if g == nil {
			return nil, err
		}
		in.screenUse.Lock()
		err = g.name(ctx)
		in.screenUse.Unlock()
		if ctx.Err() != nil {
			g.putBack()
			return nil, context.Cause(ctx)
		}
		if err != nil { // the element is gone, and the browser would have said the same
			g.first.Throws = false
			g.refuse(ctx, err.Error())
		} else if text, refused := in.refusedBefore(g); refused {
			g.refuse(ctx, text)
		} else {
			return g, nil
		}
	}
}

// concludeLast tells the program of a step that was not executed as it asked.
func (a *agent) concludeLast(ctx context.Context, in *instance, situation session.Situation) {
	last := a.pending.swap(nil)
	if last != nil {
		last.done()
	}
	if len(situation.Instructions) > 0 {
		in.log.notice("a program cannot be given instructions; only the note of a veto reaches it")
	}
	if last == nil || last.in != in || last.sent || last.first.observed {
		return
	}
	path := append(slices.Clip(situation.Path), nil)
	at := slices.IndexFunc(situation.Path, func(step *session.Step) bool { return step.Call == last.call })
	if at < 0 || staysHeld(path[at], path[at+1]) {
		last.putBack()
		return
	}
	text := strings.Join(append([]string{refusal(path[at])}, situation.Instructions...), " ")
	in.vetoes.remember(last.gesture, text)
	last.refuse(ctx, text)
}

func (a *agent) turnOf(in *instance, call *modelproxy.Call) (turn *session.Turn) {
	turn, a.reason = in.models.turn(call)
	a.recorded, a.sawModel = in, true
	return turn
}

func (a *agent) propose(in *instance, g *gesture) (*session.Turn, error) {
	in.models.dropTape()
	turn := &session.Turn{Continued: a.recorded == in}
	if call := in.models.takeUnrecorded(1); call != nil {
		turn = a.turnOf(in, call)
		if in.models.hasUnrecorded() {
			g.putBack()
			return turn, session.ErrNoAction
		}
	} else if !turn.Continued {
		a.reason = ""
	}
	step := &offeredStep{gesture: g, call: guest.NewStepCall(in.models.causeID()), reason: a.reason, offered: a.redacted(g.action)}
	step.offered.Reason = a.reason
	if g.action.Kind == session.Type && !g.first.KnownText {
		step.offered.Reason = strings.TrimSpace(a.reason + " (The program types key by key, so its text is known only afterwards.)")
	}
	in.models.awaitTaped()
	step.done = g.watchClient()
	a.pending.swap(step)
	turn.Proposals = []session.Proposal{{
		Action: step.offered, Call: step.call, Withdraw: g.withdrawn, Observed: g.first.observed, PageChanged: !a.pending.shows(g),
	}}
	return turn, nil
}

// watchClient withdraws the gesture when the program can no longer be waiting for it.
func (g *gesture) watchClient() (stop func()) {
	if g.first.observed {
		return func() {}
	}
	g.in.queue.hold(g)
	stopWatching := context.AfterFunc(g.first.client.ctx, g.withdraw)
	limit := time.AfterFunc(unliftedLimit, func() {
		if !g.in.folder.Preloaded() {
			g.in.log.notice(fmt.Sprintf("the program's time-outs cannot be lifted, so a step that waits for %s is withdrawn", unliftedLimit))
			g.withdraw()
		}
	})
	return func() {
		stopWatching()
		limit.Stop()
	}
}

func (r *run) redacted(action session.Action) session.Action {
	action.Value, action.Answer = r.redactor.Redact(action.Value), r.redactor.Redact(action.Answer)
	return action
}

// outcome returns the error that ends the run as the program ended.
func (a *agent) outcome(in *instance) error {
	in.reported.Store(true)
	code := in.process.ExitCode()
	if !in.reached.Load() {
		return session.AgentFailure(fmt.Sprintf("the program ended with exit code %d and never reached tabstep's browser, so nothing that it did was supervised; "+
			"launch Chromium from Node.js or Python, or connect to $TABSTEP_CDP_URL", code))
	}
	if !a.sawModel && in.models.arrivals() == 0 {
		in.log.notice("no model call was seen; if the program makes any, let its SDK take the address from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL")
	}
	if code != 0 {
		return session.AgentFailure(fmt.Sprintf("the program ended with exit code %d", code))
	}
	return session.ErrFinished
}
