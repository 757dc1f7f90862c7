package launch

import (
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestTheDemoAsksOnceAndTypesTheAnswer(t *testing.T) {
	for status, want := range map[session.Status]string{session.OK: "Grace Hopper", session.Vetoed: "Ada Lovelace"} {
		demo, err := Demo(BackendCDP)
		if err != nil {
			t.Fatal(err)
		}
		demo = WithDemoQuestion(demo)
		var path []*session.Step
		var asks int
		var typed string
		for turn, err := demo.Next(t.Context(), session.Situation{}); err == nil; turn, err = demo.Next(t.Context(), session.Situation{Path: path}) {
			proposal := turn.Proposals[0]
			step := &session.Step{Action: proposal.Action, Call: proposal.Call, Status: session.OK}
			if step.Action.Kind == session.Ask {
				step.Status, step.Note, asks = status, "Grace Hopper", asks+1
			} else if step.Action.Name == demoNameField {
				typed = step.Action.Value
			}
			path = append(path, step)
		}
		if asks != 1 || typed != want {
			t.Errorf("after an answer that was %s: asked %d times and typed %q, want %q", status, asks, typed, want)
		}
	}
}
