package program

import (
	"context"
	"sync"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/session"
)

// sharedScreen is a browser that the program can drive too.
type sharedScreen interface {
	session.Screen
	session.Restorer
	session.Watcher
	session.Drainer
	guest.Host
}

// screen lets the program give the input of its own steps. The operator's own
// steps, and those that the operator edits, are done by the browser as in any run.
type screen struct {
	*run
	browser sharedScreen
	pending *pendingStep
	end     func()
	forking bool

	// stopping orders Freeze, Thaw and the change of instance.
	stopping sync.Mutex
	frozen   bool
}

// Open starts the program, unless a fork is about to do so on the rebuilt page.
func (s *screen) Open(ctx context.Context, _ string, gate session.Gate) error {
	s.gate = gate
	if err := s.browser.Open(ctx, "", gate); err != nil || s.forking {
		return err
	}
	in, err := s.start(s.browser.Guest(), nil)
	if err != nil {
		return err
	}
	s.adopt(in)
	in.log.goLive()
	return nil
}

func (s *screen) Observe(ctx context.Context) (*session.Frame, error) {
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	frame, err := s.browser.Observe(ctx)
	if err == nil {
		s.pending.setFrame(frame)
	}
	return frame, err
}

func (s *screen) Watch(ctx context.Context) (<-chan struct{}, func(context.Context) (*session.Frame, error)) {
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	changes, peek := s.browser.Watch(ctx)
	return changes, func(ctx context.Context) (*session.Frame, error) {
		s.screenUse.Lock()
		defer s.screenUse.Unlock()
		return peek(ctx)
	}
}

func (s *screen) Drain(ctx context.Context) []session.Request { return s.browser.Drain(ctx) }

// Locate finds the program's own element by its node, since a name may fit several.
func (s *screen) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	step := s.pending.get()
	switch {
	case step == nil || step.sent || step.in != s.instance() || action.Kind != step.offered.Kind || action.Place().String() != step.offered.Place().String():
		return s.browser.Locate(ctx, action)
	case !step.located:
		step.located = true
		return step.target, nil
	}
	return step.locate(ctx, action)
}

func (s *screen) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	now, _ := s.controller.Snapshot()
	step, recorded := s.pending.get(), now.Step(order.Step)
	if step == nil || recorded.Call != step.call || recorded.Proposed != nil {
		return s.browser.Do(ctx, order)
	}
	var done *session.Action
	send := func(ctx context.Context, await guest.Await) (session.Action, error) {
		step.sent = true
		step.done()
		action, err := step.sender(order.Action.Value)(ctx, await)
		if done = new(s.redacted(action)); action.Value == step.action.Value {
			action.Value = order.Action.Value // with its secrets filled in, as the field has it
		}
		done.Reason = step.reason
		return action, err
	}
	if step.first.observed {
		send = nil
	}
	step.in.pages.Delegate(func(context.Context, session.Order) (session.Order, guest.Send, error) { return order, send, nil })
	defer step.in.pages.Delegate(nil)
	outcome, err := s.browser.Do(ctx, order)
	outcome.Action = done
	return outcome, err
}

func (s *screen) Check(ctx context.Context, check session.Check) (session.Check, error) {
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	return s.browser.Check(ctx, check)
}

func (s *screen) Freeze() {
	s.stopping.Lock()
	defer s.stopping.Unlock()
	s.frozen = true
	if in := s.instance(); in != nil {
		in.freeze()
	}
	s.browser.Freeze()
}

func (s *screen) Thaw(ctx context.Context) error {
	s.stopping.Lock()
	defer s.stopping.Unlock()
	if err := s.browser.Thaw(ctx); err != nil {
		return err
	}
	s.frozen = false
	if in := s.instance(); in != nil {
		in.thaw()
	}
	return nil
}

// adopt makes in the run's program, frozen if the screen is.
func (s *screen) adopt(in *instance) {
	s.stopping.Lock()
	if s.frozen {
		in.freeze()
	} else {
		in.thaw()
	}
	old := s.swapInstance(in)
	s.stopping.Unlock()
	if old != nil {
		old.close()
	}
}

func (s *screen) Close() error {
	s.end()
	return s.browser.Close()
}

// RewindPoint is called by the session before a rewind.
func (s *screen) RewindPoint(recording *session.Recording, step session.StepID) session.StepID {
	return guest.RewindPoint(recording, step)
}
