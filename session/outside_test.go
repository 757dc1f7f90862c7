package session_test

import (
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

func TestARewindToAnObservedStepListsWhatItSentBeforeItWasAStep(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for decider, want := range map[session.Decider]int{session.Observed: 1, session.ByAuto: 0} {
		recording := session.Recording{
			Branches: []session.Branch{{ID: 1}},
			Steps: []*session.Step{
				{ID: 1, Branch: 1, Started: at(1), Ended: at(3)},
				{ID: 2, Parent: 1, Branch: 1, Started: at(5), DecidedBy: decider},
			},
			Writes: []session.Event{{Step: 1, Branch: 1, At: at(2)}, {Step: 1, Branch: 1, At: at(4)}},
		}
		if got := recording.WritesUndoneBy(2); len(got) != want {
			t.Errorf("decided by %s: got %v, want %d writes", decider, got, want)
		}
	}
}
