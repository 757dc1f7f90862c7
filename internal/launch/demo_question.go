package launch

import (
	"context"
	"slices"

	"github.com/tabstep/tabstep/session"
)

// demoNameField is the shop's field that the demo asks the operator about.
const demoNameField = "Full name"

// WithDemoQuestion makes the demo's agent ask whose name goes on the order, and
// type the answer. It is for a run with someone there to answer.
func WithDemoQuestion(demo Agent) Agent {
	demo.Agent = askingDemo{demo.Agent}
	return demo
}

type askingDemo struct{ session.Agent }

func (d askingDemo) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	turn, err := d.Agent.Next(ctx, situation)
	if err != nil || turn.Proposals[0].Action.Name != demoNameField {
		return turn, err
	}
	action := &turn.Proposals[0].Action
	asked := slices.IndexFunc(situation.Path, func(step *session.Step) bool {
		return step.Action.Kind == session.Ask && step.Status != session.Withdrawn
	})
	if asked < 0 {
		ask := session.Action{Kind: session.Ask, Value: "Who should sign for the parcel?", Reason: "The shop wants the name of whoever will be at the door."}
		return &session.Turn{Proposals: []session.Proposal{{Action: ask}}}, nil
	}
	if answer := situation.Path[asked]; answer.Status == session.OK {
		action.Value, action.Reason = answer.Note, "This is the name that you gave me."
	}
	return turn, nil
}
