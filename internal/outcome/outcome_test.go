package outcome

import (
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

func TestFailedStep(t *testing.T) {
	for _, test := range []struct {
		status  session.RunStatus
		backend string
		last    session.Status
		want    session.StepID
	}{
		{session.RunDone, "cdp", session.OK, 0},
		{session.RunStopped, "cdp", session.OK, 0},
		{session.RunNeedsHuman, "cdp", session.OK, 8},
		{session.RunInterrupted, "cdp", session.Withdrawn, 7},
		{session.RunFailed, "import", session.OK, 5},
	} {
		run := runtest.Load(runtest.Sample("run1"))
		run.Status, run.Backend, run.Steps[7].Status = test.status, test.backend, test.last
		if got := FailedStep(&run.Recording); got != test.want {
			t.Errorf("%+v: step %d", test, got)
		}
	}
}
