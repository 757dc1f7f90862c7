package session

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// liveTurn is a turn whose proposals are becoming steps.
type liveTurn struct {
	*Turn
	// seen is the frame that the agent decided on.
	seen         *Frame
	instructions []string
	// recorded is set once the turn is committed. That waits for its first
	// step, when a password in its reply is known to be one.
	recorded bool
	secrets  []Secret
}

type agentAnswer struct {
	turn *Turn
	err  error
}

// takeTurn asks the agent and runs what it proposes.
func (s *Session) takeTurn() error {
	situation := s.situation()
	answer, interruption := s.think(situation)
	if answer.err == nil && (answer.turn == nil || len(answer.turn.Proposals) == 0) {
		answer.err = errors.New("the agent proposed no action")
	}
	if answer.err != nil {
		if answer.turn != nil {
			if err := s.commit(Change{Turns: []*Turn{answer.turn}}, spend(answer.turn.Usage)); err != nil {
				return err
			}
		}
		if interruption != nil {
			return interruption
		}
		return s.agentFailed(answer.err)
	}
	s.update(func() {
		s.notice, s.rewind = "", nil
		s.instructions, s.notices = s.instructions[len(situation.Instructions):], s.notices[len(situation.Notices):]
	})
	turn := &liveTurn{Turn: answer.turn, seen: situation.Frame, instructions: situation.Instructions}
	turn.secrets = s.secrets.learnAhead(turn.Proposals, situation.Frame)
	return s.runProposals(turn, interruption)
}

func (s *Session) situation() Situation {
	situation := Situation{
		Frame: s.secrets.mask().Frame(s.frame), Secrets: s.secrets.givenNames(), Reader: struct{ Reader }{s},
		Report: func(status string) { s.update(func() { s.notice = s.secrets.mask().Text(status) }) },
	}
	s.update(func() {
		s.noticeRefusals()
		s.phase = StateThinking
		situation.Task, situation.Path, situation.Attended = s.recording.Task, s.recording.Path(s.head), s.attended()
		situation.Instructions = mapped(s.instructions, s.secrets.mask().Text)
		situation.Notices = mapped(s.notices, s.secrets.mask().Text)
	})
	return situation
}

// think calls the agent while the loop stays open to commands. It returns what
// the agent said and, apart from that, what interrupted the wait.
func (s *Session) think(situation Situation) (answer agentAnswer, interruption error) {
	work := s.currentWork()
	ctx, cancel := context.WithCancel(work)
	defer cancel()
	agent, began, answered := s.agent, time.Now(), make(chan struct{})
	go func() {
		defer close(answered)
		defer func() {
			if fault := recover(); fault != nil {
				answer.err = fmt.Errorf("the agent crashed: %v", fault)
			}
		}()
		answer.turn, answer.err = agent.Next(ctx, situation)
	}()
	_, interruption = s.await(func() bool { return false }, answered)
	cancel()
	<-answered
	if answer.turn != nil {
		s.lastTurn++
		answer.turn = new(*answer.turn)
		answer.turn.ID, answer.turn.Frame = s.lastTurn, situation.Frame.ID
		answer.turn.At, answer.turn.Latency = began, time.Since(began)
	}
	if interruption == nil && answer.err != nil && work.Err() != nil {
		interruption = s.orInterrupted(work, answer.err)
	}
	return answer, interruption
}

func spend(usage Usage) func(*Run) {
	if usage == (Usage{}) {
		return nil
	}
	return func(run *Run) { run.Usage = run.Usage.Plus(usage) }
}

func (s *Session) agentFailed(err error) error {
	switch {
	case errors.Is(err, ErrFinished):
		status, checks, checkErr := s.runChecks()
		if checkErr != nil {
			return checkErr
		}
		return s.settle(status, summarize("", checks), checks)
	case errors.Is(err, ErrUnavailable) || locked(s, s.attended):
		return s.needHuman(err.Error())
	case s.config.Linger:
		s.logEvent(Event{Kind: EventNotice, Text: err.Error()})
		return s.pause(err.Error())
	}
	return err
}

// runProposals makes a step of every proposal, whatever happens: once one does
// not succeed, or the loop is interrupted, the rest are skipped.
func (s *Session) runProposals(turn *liveTurn, interruption error) error {
	for i, proposal := range turn.Proposals {
		attempt := s.newAttempt(turn, proposal)
		if interruption == nil {
			interruption = s.runProposal(attempt)
		}
		if !attempt.step.Status.Finished() {
			if err := s.abandon(attempt); err != nil {
				return err
			}
		}
		if interruption != nil || attempt.step.endsTurn() {
			if err := s.skip(turn, turn.Proposals[i+1:]); err != nil {
				return err
			}
			break
		}
	}
	return interruption
}

// endsTurn reports whether the turn's later actions rest on something that did not happen.
func (s *Step) endsTurn() bool {
	return !s.Status.Succeeded() || s.Action.Kind == Done || s.Proposed != nil && s.Proposed.Kind != s.Action.Kind
}

// abandon withdraws a step that the loop was pulled away from.
func (s *Session) abandon(attempt *attempt) error {
	if s.nextJob != nil {
		return s.reject(attempt, Withdrawn, ByOperator, "Not executed: the operator stepped in.")
	}
	return s.reject(attempt, Withdrawn, ByAuto, "Not executed: the run ended first.")
}

func (s *Session) skip(turn *liveTurn, proposals []Proposal) error {
	for _, proposal := range proposals {
		if err := s.reject(s.newAttempt(turn, proposal), Skipped, ByAuto, "Not executed: an earlier action in this turn failed."); err != nil {
			return err
		}
	}
	return nil
}
