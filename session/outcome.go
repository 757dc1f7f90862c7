package session

import (
	"errors"
	"fmt"
	"time"
)

// needHuman pauses the run for the operator, or ends it if there is none.
func (s *Session) needHuman(why string) error {
	s.logEvent(Event{Kind: EventNotice, Text: why})
	if !locked(s, s.attended) {
		if err := s.settle(RunNeedsHuman, why, nil); err != nil {
			return err
		}
		return errUnwind
	}
	return s.pause(why)
}

func (s *Session) pause(why string) error {
	err := s.commit(Change{}, nil)
	s.update(func() { s.paused, s.continuing, s.notice = true, false, s.secrets.mask().Text(why) })
	return err
}

// settle records the run's outcome.
func (s *Session) settle(status RunStatus, summary string, checks []Check) error {
	err := s.commit(Change{}, outcome(status, summary, checks))
	s.update(func() { s.paused = false })
	return err
}

func outcome(status RunStatus, summary string, checks []Check) func(*Run) {
	return func(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = status, summary, checks, time.Now() }
}

// revive makes a finished run live again.
func revive(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = RunLive, "", nil, time.Time{} }

// conclude records why the run ended, unless it already has its outcome.
func (s *Session) conclude(cause, closeErr error) error {
	if closeErr != nil {
		s.logEvent(Event{Kind: EventNotice, Text: fmt.Sprintf("closing the screen: %v", closeErr)})
	}
	var failure error
	var edit func(*Run)
	if !errors.Is(cause, errQuit) && !errors.Is(cause, errOver) {
		failure = cause
	}
	switch {
	case s.record().Status != RunLive:
	case failure != nil:
		edit = outcome(RunFailed, failure.Error(), nil)
	default:
		edit = outcome(RunStopped, errQuit.Error(), nil)
	}
	if err := s.commit(Change{}, edit); failure == nil {
		failure = err
	}
	if failure != nil {
		failure = maskedError{s.secrets.mask().Text(failure.Error()), failure}
	}
	s.update(func() {
		s.live, s.paused, s.queue, s.phase = false, false, nil, StateDone
		if failure != nil {
			s.phase, s.recording.Status, s.recording.Summary = StateFailed, RunFailed, failure.Error()
		} else if s.recording.Status == RunStopped {
			s.phase = StateStopped
		}
		s.notice = s.recording.Summary
	})
	return failure
}

// maskedError keeps an error's identity and hides the secrets in its text.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// finishTask runs the checks, and records the done step and the outcome as one.
func (s *Session) finishTask(a *attempt) error {
	s.enter(StateObserving)
	status, checks, err := s.runChecks()
	if err != nil {
		return err
	}
	after, err := s.capture(s.life, s.screen.Observe)
	if err != nil {
		return err
	}
	step := &a.step
	step.Status, step.After, step.URL, step.Ended = OK, after.ID, after.URL, time.Now()
	summary := summarize(step.Action.Value, checks)
	step.Result = a.editNote() + joinNonEmpty(" ", "Done.", summary)
	return s.commitStep(a, stepCommit{after: after, edit: outcome(status, summary, checks), publish: func() { s.paused = false }})
}

func (s *Session) runChecks() (RunStatus, []Check, error) {
	status := RunDone
	var checks []Check
	for _, check := range s.config.Checks {
		result, err := s.check(check)
		if err != nil {
			return "", nil, err
		}
		if !result.Passed {
			status = RunNeedsHuman
		}
		checks = append(checks, result)
	}
	return status, checks, nil
}

// summarize gives the agent's answer and the checks that contradict it.
func summarize(answer string, checks []Check) string {
	parts := []string{answer}
	for _, check := range checks {
		if !check.Passed {
			parts = append(parts, joinNonEmpty(": ", fmt.Sprintf("the check for %s %s failed", check.Kind, quote(check.Want)), check.Detail))
		}
	}
	return joinNonEmpty("; ", parts...)
}
