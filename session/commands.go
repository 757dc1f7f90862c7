package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Send implements [Controller].
func (s *Session) Send(ctx context.Context, command Command) error {
	if command.Verb == Quit {
		s.quit()
		select {
		case <-s.ended:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.life.Err() != nil {
		return errOver
	}
	agent, err := s.agentFor(command.Model)
	if err != nil {
		return err
	}
	switch command.Verb {
	case Approve, Veto, AskAgain:
		return s.respond(ctx, command, agent)
	case Edit:
		if err := command.checkAction(); err != nil {
			return err
		}
		return s.respond(ctx, command, nil)
	case Continue:
		if command.ID != "" {
			return s.respond(ctx, command, nil)
		}
		return s.resume(command.Verb)
	case Resume:
		return s.resume(command.Verb)
	case Pause:
		return s.recordThen("pause", func() { s.paused, s.continuing = s.recording.Status == RunLive, false })
	case Say:
		if strings.TrimSpace(command.Text) == "" {
			return errors.New("an instruction needs some text")
		}
		return s.recordThen("say: "+command.Text, func() { s.instruct(command.Text) })
	case SetBreak, ClearBreak:
		return s.setBreakpoint(command)
	case Note:
		return s.addNote(command)
	case Rewind:
		if err := s.canRewindTo(s.record(), command.Step); err != nil {
			return err
		}
		return s.redirect(ctx, func(stops int) error { return s.rewindTo(command, agent, stops) })
	case TakeOver:
		if err := command.checkAction(); err != nil {
			return err
		}
		return s.redirect(ctx, func(stops int) error { return s.takeOver(*command.Action, stops) })
	}
	return fmt.Errorf("unknown command %q", command.Verb)
}

func (c Command) checkAction() error {
	if c.Action == nil {
		return fmt.Errorf("%s needs an action", c.Verb)
	}
	return c.Action.Validate()
}

func (s *Session) agentFor(model string) (Agent, error) {
	if model == "" {
		return nil, nil
	}
	if s.config.NewAgent == nil {
		return nil, errors.New("this run cannot switch to another model")
	}
	return s.config.NewAgent(model)
}

// recordThen records what the operator did, and applies it under mu.
func (s *Session) recordThen(what string, apply func()) error {
	if err := s.commitEvent(Event{Kind: EventOperator, Text: what}); err != nil {
		return err
	}
	s.update(apply)
	return nil
}

// resume takes effect before it is recorded, so that a stop that comes during
// the commit is never undone by it.
func (s *Session) resume(verb Verb) error {
	var err error
	s.unlatch(func() {
		if s.phase == StateRewinding && !s.stopped {
			err = errors.New("a rewind is under way; wait for it or stop it")
			return
		}
		if verb == Continue && !s.stopped {
			s.stepping, s.continuing = false, true
		}
		s.leaveStop()
		s.paused, s.notice = false, ""
		if s.phase == StatePaused {
			s.phase = StateObserving
		}
	})
	if err != nil {
		return err
	}
	return s.commitEvent(Event{Kind: EventOperator, Text: string(verb)})
}

// redirect runs a job that moves the path, at the next step boundary. The job
// is told how many stops there had been when it was sent.
func (s *Session) redirect(ctx context.Context, run func(stops int) error) error {
	s.mu.Lock()
	held, stops := s.phase == StateActing && !s.stopped && s.blockedOnOperator(), s.stops
	s.mu.Unlock()
	if held {
		return errors.New("the step that is running waits for your answer on a request; approve or veto that first")
	}
	return s.submit(ctx, &job{run: func() error { return run(stops) }, redirects: true})
}

func (s *Session) setBreakpoint(command Command) error {
	breakpoint, err := ParseBreakpoint(string(command.Breakpoint))
	if err != nil {
		return err
	}
	if command.Verb == ClearBreak && !locked(s, func() bool { return slices.Contains(s.breakpoints, breakpoint) }) {
		return fmt.Errorf("there is no breakpoint %q; `tabstep ctl status` lists those that are set", breakpoint)
	}
	return s.recordThen(fmt.Sprintf("%s %s", command.Verb, breakpoint), func() {
		s.breakpoints = slices.DeleteFunc(slices.Clone(s.breakpoints), func(other Breakpoint) bool { return other == breakpoint })
		if command.Verb == SetBreak {
			s.breakpoints = append(s.breakpoints, breakpoint)
		}
	})
}

func (s *Session) addNote(command Command) error {
	step := s.record().Step(command.Step)
	if step == nil {
		return s.record().noStep(command.Step)
	}
	if strings.TrimSpace(command.Text) == "" {
		return errors.New("a note needs some text")
	}
	note := Event{Kind: EventNote, Step: step.ID, Branch: step.Branch, At: time.Now(), Text: command.Text}
	return s.commit(Change{Events: []Event{note}}, nil)
}
