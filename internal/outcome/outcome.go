// Package outcome holds what the viewer, the report and the commands all say of how a run went.
package outcome

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// OperatorAgent is the agent's name in a run that has none.
const OperatorAgent = "operator"

// Summary returns the run's summary, for a place that also lists its checks: a
// failed check is left out of it, so that it is said once.
func Summary(run *session.Recording) string {
	if !ChecksFailed(run) {
		return run.Summary
	}
	if last := run.Step(run.Tip(run.Branch)); last != nil && last.Action.Kind == session.Done && last.Action.Value != "" {
		return "the agent said: " + last.Action.Value
	}
	return ""
}

// ChecksFailed reports whether any of the run's checks did not pass.
func ChecksFailed(run *session.Recording) bool {
	return slices.ContainsFunc(run.Checks, func(check session.Check) bool { return !check.Passed })
}

// RepeatsChecks reports whether a step's result only says again that the run's checks failed.
func RepeatsChecks(run *session.Recording, step *session.Step) bool {
	return step.Action.Kind == session.Done && step.Status == session.OK && ChecksFailed(run) && step.ID == run.Tip(run.Branch)
}

// FailedStep returns the step at which a run that ended badly is to open, or 0.
func FailedStep(run *session.Recording) session.StepID {
	if run.Status != session.RunFailed && run.Status != session.RunNeedsHuman && run.Status != session.RunInterrupted {
		return 0
	}
	var last session.StepID
	for step := run.Step(run.Tip(run.Branch)); step != nil; step = run.Step(step.Parent) {
		switch {
		case step.Status == session.Skipped || step.Status == session.Withdrawn:
		// An imported test goes on to clean up after it has failed.
		case run.Backend != "import" || step.Status == session.Failed:
			return step.ID
		default:
			last = max(last, step.ID)
		}
	}
	return last
}

// Problem describes one of [session.Recording.Problems] in a line.
func Problem(event session.Event) string {
	switch {
	case event.Kind == session.EventConsole:
		first, _, _ := strings.Cut(strings.TrimPrefix(event.Text, "error: "), "\n")
		return first
	case event.Status != 0:
		return fmt.Sprintf("HTTP %d from %s %s", event.Status, event.Method, event.URL)
	}
	return fmt.Sprintf("%s %s failed: %s", event.Method, event.URL, event.Text)
}

// Problems returns each step's problem in words, by the step's id.
func Problems(run *session.Recording) map[session.StepID]string {
	problems := make(map[session.StepID]string, len(run.Problems))
	for _, event := range run.Problems {
		problems[event.Step] = Problem(event)
	}
	return problems
}
