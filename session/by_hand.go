package session

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// GestureSource is a [Screen] with a window in which a person can act. See [Config.ByHand].
type GestureSource interface {
	// Gestures reports, in order, what a person does in the window from now until
	// ctx ends. It holds their clicks back, for the session to carry out as steps.
	Gestures(ctx context.Context) <-chan Gesture
}

// Gesture is one thing that a person did in the browser's window.
type Gesture struct {
	// Happened is when it began to reach the page. It is zero if it was held back.
	Happened time.Time
	// Describe returns it as an action, with its target if it has happened. It
	// counts as one of the Screen's methods, which are called one at a time.
	Describe func(ctx context.Context) (Action, *Target, error)
}

// followGestures makes a step of each gesture, until the run ends.
func (s *Session) followGestures(gestures <-chan Gesture) {
	for {
		select {
		case gesture := <-gestures:
			if err := s.takeGesture(gesture); err != nil && s.life.ctx.Err() == nil {
				text := s.secrets.mask().Text(fmt.Sprintf("what you did in the window did not become a step: %v", err))
				s.journal.log.add(Event{Kind: EventNotice, Text: text})
				s.state.update(func(st *liveState) { st.notice = text })
			}
		case <-s.life.ctx.Done():
			return
		}
	}
}

func (s *Session) takeGesture(gesture Gesture) error {
	heldBack := gesture.Happened.IsZero()
	if heldBack && s.state.run().stopped {
		return errors.New("the run is stopped")
	}
	return s.redirect(s.life.ctx, func(stopCount int) error {
		action, target, err := gesture.Describe(s.life.ctx)
		switch {
		case err != nil:
			return declined{err}
		case !heldBack:
			return s.loop.manual.recordHappened(action, target, gesture.Happened)
		case s.state.run().stopped: // unlike a take-over, a click does not lift a stop
			return errInterrupted
		}
		return s.loop.manual.takeOver(action, stopCount)
	})
}

// recordHappened makes a step of what a person has done already, and leaves the run paused.
func (m *manualSteps) recordHappened(action Action, target *Target, at time.Time) error {
	if m.state.recording().Status != RunLive {
		if err := m.followUps.reopenTask(); err != nil {
			return err
		}
	}
	m.state.apply(pauseRequested)
	m.secrets.learnOpened(action, m.page.frame)
	a := m.path.newAttempt(nil, Proposal{Action: action})
	step := &a.step
	step.Target, step.DecidedBy, step.Status, step.Started = target, Observed, OK, at
	// Steps must not overlap on the tape.
	if m.page.frame.At.After(at) {
		step.Started = m.page.frame.At
	}
	if kind := m.inputs.secretKind(target); kind != "" && action.entersLiteralText() {
		m.preparer.hideTyped(a, target, kind)
	}
	m.inputs.expect(step)
	m.journal.log.startStep(step.ID)
	after, err := m.page.observe(m.life.ctx)
	if err != nil {
		return err
	}
	step.Changed, step.Result = Changed(m.page.frame.Picture, after.Picture), a.editNote()+"It was seen only afterwards."
	m.guards.reset()
	return m.executor.finish(a, guardVerdict{}, after)
}
