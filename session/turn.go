package session

import "errors"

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

// turnRunner asks the agent for a turn, and makes a step of each of its proposals.
type turnRunner struct {
	*services
	page      *livePage
	scheduler *scheduler
	outcomes  *outcomes
	agent     *currentAgent
	path      *stepPath
	steps     *stepRunner
}

// takeTurn asks the agent and runs what it proposes.
func (r *turnRunner) takeTurn() error {
	situation := r.situation()
	answer, interruption := r.agent.think(situation, r.scheduler)
	if answer.err == nil && (answer.turn == nil || len(answer.turn.Proposals) == 0) {
		answer.err = errors.New("the agent proposed no action")
	}
	if answer.err != nil {
		if answer.turn != nil {
			if err := r.journal.commit(Change{Turns: []*Turn{answer.turn}}, spend(answer.turn.Usage)); err != nil {
				return err
			}
		}
		if interruption != nil {
			return interruption
		}
		return r.agentFailed(answer.err)
	}
	r.state.update(func(st *liveState) {
		st.notice, st.rewind = "", nil
		st.briefing.delivered(situation)
	})
	turn := &liveTurn{Turn: answer.turn, seen: situation.Frame, instructions: situation.Instructions, recorded: answer.turn.Continued}
	turn.secrets = r.inputs.learnAhead(turn.Proposals, situation.Frame)
	return r.runProposals(turn, interruption)
}

func (r *turnRunner) situation() Situation {
	situation := Situation{
		Frame: r.secrets.mask().Frame(r.page.frame), Secrets: r.secrets.givenNames(), Reader: struct{ Reader }{r.config.Recorder},
		Report: func(status string) { r.state.update(func(st *liveState) { st.notice = r.secrets.mask().Text(status) }) },
	}
	r.state.update(func(st *liveState) {
		st.briefing.noticeRefusals()
		st.apply(startedThinking)
		situation.Task, situation.Path, situation.Attended = st.recording.OnBranch(0).Task, st.recording.Path(r.path.head), st.run.attended()
		st.briefing.fill(&situation, r.secrets.mask())
	})
	return situation
}

func spend(usage Usage) func(*Run) {
	if usage == (Usage{}) {
		return nil
	}
	return func(run *Run) { run.Usage = run.Usage.Plus(usage) }
}

func (r *turnRunner) agentFailed(err error) error {
	switch failure, failed := errors.AsType[AgentFailure](err); {
	case errors.Is(err, ErrNoAction):
		return nil
	case failed:
		return r.outcomes.record(RunFailed, joinNonEmpty("; ", string(failure), r.page.unsentWrites()), nil)
	case errors.Is(err, ErrFinished) && r.followUpUntouched():
		return r.outcomes.record(RunNeedsHuman, "the agent has no more actions, and did nothing for the new task", nil)
	case errors.Is(err, ErrFinished):
		if err := r.scheduler.awaitHeldWrites(); err != nil {
			return err
		}
		unsent := r.page.unsentWrites()
		status, checks, checkErr := r.page.runChecks()
		if checkErr != nil {
			return checkErr
		}
		return r.outcomes.record(status, joinNonEmpty("; ", summarize("", checks), unsent), checks)
	case errors.Is(err, ErrUnavailable) || r.state.run().attended():
		return r.outcomes.needHuman(err.Error())
	case r.config.Linger:
		r.journal.log.add(Event{Kind: EventNotice, Text: err.Error()})
		return r.outcomes.pause(err.Error())
	}
	return err
}

// followUpUntouched reports whether no step has been taken since the operator gave a new task.
func (r *turnRunner) followUpUntouched() bool {
	recording := r.state.recording()
	var earlier Branch
	if last := recording.Step(r.path.head); last != nil {
		earlier = recording.branch(last.Branch)
	}
	return recording.branch(recording.Branch).Task != earlier.Task
}

// runProposals makes a step of every proposal, whatever happens: once one does
// not succeed, or the loop is interrupted, the rest are skipped.
func (r *turnRunner) runProposals(turn *liveTurn, interruption error) error {
	for i, proposal := range turn.Proposals {
		attempt := r.path.newAttempt(turn, proposal)
		if interruption == nil {
			interruption = r.steps.run(attempt)
		}
		if !attempt.step.Status.Finished() {
			if err := r.abandon(attempt); err != nil {
				return err
			}
		}
		if interruption != nil || attempt.step.endsTurn() {
			if err := r.skip(turn, turn.Proposals[i+1:]); err != nil {
				return err
			}
			break
		}
	}
	return interruption
}

// endsTurn reports whether the turn's later actions rest on something that did not happen.
func (s *Step) endsTurn() bool {
	return !s.Status.Succeeded() || s.Action.Kind.endsTask() || s.Proposed != nil && s.Proposed.Kind != s.Action.Kind
}

// abandon withdraws a step that the loop was pulled away from.
func (r *turnRunner) abandon(attempt *attempt) error {
	if attempt.proposal.Observed {
		return r.path.reject(attempt, Unknown, Observed, "This had happened already, and the run was interrupted before the page was looked at.")
	}
	if r.scheduler.redirected() {
		return r.path.reject(attempt, Withdrawn, ByOperator, "Not executed: the operator stepped in.")
	}
	return r.path.reject(attempt, Withdrawn, ByAuto, "Not executed: the run ended first.")
}

func (r *turnRunner) skip(turn *liveTurn, proposals []Proposal) error {
	for _, proposal := range proposals {
		if err := r.path.reject(r.path.newAttempt(turn, proposal), Skipped, ByAuto, "Not executed: an earlier action in this turn failed."); err != nil {
			return err
		}
	}
	return nil
}
