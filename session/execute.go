package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// execute dispatches a step that may run, observes, and records the result.
func (s *Session) execute(a *attempt) error {
	work := s.currentWork()
	baseline, err := s.lastLook(a)
	if err != nil {
		return err
	}
	if a.step.Action.Kind == Done {
		return s.finishTask(a)
	}
	if err := s.orInterrupted(work, work.Err()); err != nil {
		return err
	}
	a.step.Status, a.step.Started = Running, time.Now()
	err = s.commitStep(a, stepCommit{publish: func() {
		s.noticeRefusals()
		s.phase, s.started, s.log.pageEvents = StateActing, a.step.ID, 0
	}})
	if err != nil {
		return err
	}
	if work.Err() != nil {
		return s.reject(a, Withdrawn, ByOperator, "Not executed: the operator stopped the run first.")
	}
	outcome, err := s.screen.Do(work, a.order)
	miss, missed := errors.AsType[Miss](err)
	if err != nil && (!missed || work.Err() != nil) {
		return s.finishInterrupted(a, s.orInterrupted(work, err))
	}
	s.enter(StateObserving)
	after, err := s.capture(s.life, s.screen.Observe)
	if err != nil {
		return s.finishInterrupted(a, err)
	}
	return s.finish(a, s.judge(a, outcome, miss, baseline, after), after)
}

// lastLook returns the page as it is just before the dispatch, having checked
// that it is still what the operator approved.
func (s *Session) lastLook(a *attempt) (*Frame, error) {
	select {
	case <-a.proposal.Withdraw:
		return nil, takenBack()
	default:
	}
	if err := s.thaw(); err != nil {
		return nil, err
	}
	if a.step.DecidedBy != ByOperator || a.step.Manual {
		return s.frame, nil
	}
	now, err := s.look()
	if err != nil {
		return nil, err
	}
	return now, s.recheck(a, now)
}

// judge sets the step's status and result from all that followed the action.
func (s *Session) judge(a *attempt, outcome Outcome, miss Miss, baseline, after *Frame) guardVerdict {
	step, kind := &a.step, a.step.Action.Kind
	step.Changed = Changed(baseline.Picture, after.Picture)
	moved := step.Changed
	if len(outcome.Restless) > 0 {
		moved = changedOutside(baseline.Picture, after.Picture, outcome.Restless)
	}
	repainted := moved > s.guards.NoChange
	refusals := locked(s, s.takeRefusals)

	sentences := slices.Concat([]string{sentence(string(miss)), outcome.Text}, outcome.Effects, describeRefusals(refusals))
	if repainted && !kind.reads() {
		sentences = append(sentences, percent(step.Changed)+" of the picture changed.")
	}
	switch {
	case slices.ContainsFunc(refusals, func(r refusal) bool { return r.topLevel }) && !kind.Passive():
		step.Status = Blocked
	case miss != "":
		step.Status = Failed
	case after.Problem != "" && baseline.Problem == "":
		step.Status = Failed
	case kind.Passive() || kind == JavaScript || repainted || len(outcome.Effects)+len(refusals) > 0:
		step.Status = OK
	default:
		step.Status = NoEffect
		sentences = append(sentences, "Nothing changed on the page.")
	}
	if outcome.Busy {
		sentences = append(sentences, "The page was still busy when the wait for it ended.")
	}
	if !strings.Contains(string(miss), after.Problem) {
		sentences = append(sentences, sentence("The page cannot be read: "+after.Problem))
	}

	var stuck guardVerdict
	if !kind.Passive() && !step.Manual {
		page := after.fingerprint()
		stuck = s.guards.note(guardStep{
			action: step.Action.signature(), page: page, missed: !step.Status.Succeeded(),
			changed: step.Status == OK && (repainted || page != baseline.fingerprint()),
		})
	}
	separator := " "
	if kind.reads() {
		separator = "\n"
	}
	step.Result = a.editNote() + joinNonEmpty(separator, sentences...) + stuck.advice()
	return stuck
}

// reads reports whether the kind's result is content rather than a report.
func (k Kind) reads() bool { return k.Passive() && k != Wait || k == JavaScript }

// finish commits an executed step with the frame that followed it.
func (s *Session) finish(a *attempt, stuck guardVerdict, after *Frame) error {
	a.step.After, a.step.URL, a.step.Ended = after.ID, after.URL, time.Now()
	if err := s.commitStep(a, stepCommit{after: after, publish: s.sendToBackground}); err != nil {
		return err
	}
	return s.enforceGuard(stuck)
}

// finishInterrupted records a step that a stop or a lost screen cut short.
func (s *Session) finishInterrupted(a *attempt, cause error) error {
	why := "The operator stopped the run"
	if !errors.Is(cause, errUnwind) && !errors.Is(cause, errQuit) {
		why = fmt.Sprintf("The run broke off (%v)", cause)
	}
	a.step.Status = Unknown
	a.step.Result = a.editNote() + why + " in the middle of this action. It may have taken effect in part or in full: look at the page before you repeat it."
	if errors.Is(cause, errUnwind) {
		if after := s.lookAtStoppedPage(); after != nil {
			a.step.Changed = Changed(s.frame.Picture, after.Picture)
			return s.finish(a, guardVerdict{}, after)
		}
	}
	a.step.URL, a.step.Ended = s.frame.URL, time.Now()
	if err := s.commitStep(a, stepCommit{publish: s.sendToBackground}); err != nil {
		return err
	}
	return cause
}
