package session

import (
	"cmp"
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
		s.latch.quit()
		select {
		case <-s.life.ended:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.life.cause() != nil {
		return errOver
	}
	agent, err := s.agentFor(command.Model)
	if err != nil {
		return err
	}
	switch command.Verb {
	case Approve, Veto, AskAgain, Answer:
		return s.questions.respond(ctx, command, agent)
	case Edit:
		if command.Body == nil || command.Action != nil {
			if err := command.checkAction(); err != nil {
				return err
			}
		}
		return s.questions.respond(ctx, command, nil)
	case Forget:
		return s.forget(command.ID)
	case Continue:
		if command.ID != "" {
			return s.questions.respond(ctx, command, nil)
		}
		return s.resume(command.Verb)
	case Resume:
		return s.resume(command.Verb)
	case Pause:
		return s.recordThen("pause", func(st *liveState) { st.apply(pauseRequested) })
	case Say:
		if strings.TrimSpace(command.Text) == "" {
			return errors.New("an instruction needs some text")
		}
		if s.state.recording().Status != RunLive {
			return s.redirect(ctx, func(int) error { return s.loop.followUps.startTask(command.Text) })
		}
		return s.recordThen("say: "+command.Text, func(st *liveState) { st.briefing.instruct(command.Text) })
	case SetBreak, ClearBreak:
		return s.setBreakpoint(command)
	case Note:
		return s.addNote(command)
	case Rewind:
		if screen, limited := s.config.Screen.(rewindPointer); limited {
			command.Step = screen.RewindPoint(new(s.state.recording()), command.Step)
		}
		if err := s.config.canRewindTo(s.state.recording(), command.Step); err != nil {
			return err
		}
		return s.redirect(ctx, func(stopCount int) error { return s.loop.rewinder.rewind(command, agent, stopCount) })
	case NewestCookies:
		return s.submit(ctx, &job{run: func() error { return s.loop.page.goingLive.useNewestCookies() }})
	case TakeOver:
		if err := command.checkAction(); err != nil {
			return err
		}
		return s.redirect(ctx, func(stopCount int) error { return s.loop.manual.takeOver(*command.Action, stopCount) })
	}
	return fmt.Errorf("unknown command %q", command.Verb)
}

func (c Command) checkAction() error {
	if c.Action == nil {
		return fmt.Errorf("%s needs an action", c.Verb)
	}
	if c.Action.Kind == Ask {
		return errors.New("ask is for the agent; to tell it something, give an instruction")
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

// recordThen records what the operator did, and then applies it.
func (s *Session) recordThen(what string, apply func(*liveState)) error {
	if err := s.journal.commitEvent(Event{Kind: EventOperator, Text: what}); err != nil {
		return err
	}
	s.state.update(apply)
	return nil
}

// resume takes effect before it is recorded, so that a stop that comes during
// the commit is never undone by it.
func (s *Session) resume(verb Verb) error {
	var err error
	s.latch.update(func(st *liveState) {
		if st.run.phase == StateRewinding && !st.run.stopped {
			err = errRewinding
			return
		}
		st.notice = ""
		if verb == Continue {
			st.apply(continued)
		} else {
			st.apply(resumed)
		}
	})
	if err != nil {
		return err
	}
	return s.journal.commitEvent(Event{Kind: EventOperator, Text: string(verb)})
}

// redirect runs a job that moves the path, at the next step boundary. The job
// is given the number of stops so far, so that a later stop can cancel it.
func (s *Session) redirect(ctx context.Context, run func(stopCount int) error) error {
	var held bool
	var stopCount int
	s.state.with(func(st *liveState) {
		held, stopCount = st.run.phase == StateActing && !st.run.stopped && st.questions.blocksLoop(), st.run.stopCount
	})
	if held {
		return errors.New("the step that is running waits for your answer on a request; approve or veto that first")
	}
	return s.submit(ctx, &job{run: func() error { return run(stopCount) }, redirects: true})
}

func (s *Session) setBreakpoint(command Command) error {
	breakpoint, err := ParseBreakpoint(string(command.Breakpoint))
	if err != nil {
		return err
	}
	set := read(s.state, func(st *liveState) []Breakpoint { return st.breakpoints })
	if command.Verb == ClearBreak && !slices.Contains(set, breakpoint) {
		return fmt.Errorf("there is no breakpoint %q; those that are set: %s", breakpoint, choices(set, func(b Breakpoint) string { return string(b) }))
	}
	return s.recordThen(fmt.Sprintf("%s %s", command.Verb, breakpoint), func(st *liveState) {
		st.breakpoints = slices.DeleteFunc(slices.Clone(st.breakpoints), func(other Breakpoint) bool { return other == breakpoint })
		if command.Verb == SetBreak {
			st.breakpoints = append(st.breakpoints, breakpoint)
		}
	})
}

// choices lists what a command could have named, for its error.
func choices[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	return cmp.Or(shorten(strings.Join(names, ", ")), "none")
}

func (s *Session) addNote(command Command) error {
	step := s.state.recording().Step(command.Step)
	if step == nil {
		return s.state.recording().noStep(command.Step)
	}
	if strings.TrimSpace(command.Text) == "" {
		return errors.New("a note needs some text")
	}
	note := Event{Kind: EventNote, Step: step.ID, Branch: step.Branch, At: time.Now(), Text: command.Text}
	return s.journal.commit(Change{Events: []Event{note}}, nil)
}
