package session

import (
	"fmt"
	"time"
)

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
