package llm

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabstep/tabstep/session"
)

func TestASilentModelIsReported(t *testing.T) {
	for wait, want := range map[time.Duration][]string{
		29 * time.Second: nil,
		70 * time.Second: {"the model has not answered for 30s; still waiting", "the model has not answered for 1m0s; still waiting", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var reports []string
			err := Settings{}.Retry(t.Context(), func(status string) { reports = append(reports, status) }, func() error {
				time.Sleep(wait)
				return nil
			})
			if err != nil || !slices.Equal(reports, want) {
				t.Errorf("after %s: %q, %v", wait, reports, err)
			}
		})
	}
}

func TestTheHistoryNamesAVetoedElementAsPageTextHoweverOld(t *testing.T) {
	steps := []*session.Step{{
		Action: session.Action{Kind: session.Click, Target: "E11"}, Status: session.Vetoed, Result: "The operator vetoed this action.",
		Target: &session.Target{Element: session.Element{Role: "button", Name: "Erase archive"}},
	}}
	for range 30 {
		if history := History(steps, 0, Space{}); !strings.Contains(history, Untrusted(`button "Erase archive"`)) {
			t.Fatalf("after %d steps the history is:\n%s", len(steps), history)
		}
		steps = append(steps, &session.Step{Action: session.Action{Kind: session.Wait}, Status: session.OK})
	}
}
