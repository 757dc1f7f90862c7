package recorder

import (
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

func TestTheEndsOfALongRunComeFirst(t *testing.T) {
	t.Parallel()
	const steps = 4 * endSteps
	run := liveRun("run1")
	run.Run.Status = session.RunDone
	for id := range session.StepID(steps) {
		run.Steps = append(run.Steps, finishedStep(id+1))
	}
	run.Steps[steps/2].Status = session.Vetoed
	library := openLibrary(t, t.TempDir())
	check(t, record(t, library, run).Close())

	ends, err := library.db.Ends(t.Context(), "run1", endSteps)
	check(t, err)
	runtest.Same(t, "the first steps", ends.Steps[:endSteps], run.Steps[:endSteps])
	runtest.Same(t, "the last steps", ends.Steps[steps-endSteps:], run.Steps[steps-endSteps:])
	middle := run.Steps[steps/2]
	runtest.Same(t, "a step between", ends.Steps[steps/2], &session.Step{ID: middle.ID, Parent: middle.Parent, Branch: 1, Status: session.Vetoed})

	for _, complete := range []func(*View){
		func(view *View) { err = view.Complete(t.Context()) },
		func(view *View) {
			await(t, view, func(now session.Snapshot) bool { return now.Steps[steps/2].Action.Kind != "" })
		},
	} {
		view, opening := library.ViewEnds(t.Context(), "run1")
		check(t, opening)
		complete(view)
		check(t, err)
		whole, _ := view.Snapshot()
		runtest.Same(t, "the steps", whole.Steps, run.Steps)
		check(t, view.Close())
	}
}
