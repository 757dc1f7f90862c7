package recorder

import (
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// The store picks problems in SQL, and must agree with Event.IsProblem.
func TestTheFirstProblemOfEachStepIsInTheOutline(t *testing.T) {
	t.Parallel()
	run, want := liveRun("run1"), []session.Event{}
	for i, event := range []session.Event{
		{Kind: session.EventRequest, Status: 399},
		{Kind: session.EventRequest, Status: 400},
		{Kind: session.EventRequest, Text: "net::ERR_CONNECTION_REFUSED"},
		{Kind: session.EventRequest, Text: "net::ERR_ABORTED"},
		{Kind: session.EventRequest, Text: "net::ERR_BLOCKED_BY_CLIENT.Inspector"},
		{Kind: session.EventConsole, Text: "error: net::ERR_FAILED", Level: session.LevelError},
		{Kind: session.EventConsole, Text: "error: Uncaught TypeError", Level: session.LevelUncaught},
		{Kind: session.EventWrite, Status: 500},
	} {
		event.Step = session.StepID(i)
		if event.IsProblem() {
			want = append(want, event)
		}
		later := event
		later.URL = "later"
		run.Events = append(run.Events, event, later)
	}
	library := openLibrary(t, t.TempDir())
	record(t, library, run)
	got, _ := openView(t, library, "run1").Snapshot()
	if runtest.Same(t, "the problems", got.Problems, want); len(want) != 3 {
		t.Errorf("%d problems", len(want))
	}
}
