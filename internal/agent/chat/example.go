package chat

import (
	"encoding/json"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Example returns the prompt that a model with the default settings gets in a
// situation, and for each action the reply that proposes it. It is for training
// data, and does not use the situation's Reader.
func Example(situation session.Situation, actions ...session.Action) (parts []session.Part, replies []string, err error) {
	view, err := viewOptions{observe: observeBoth}.view(situation.Frame, false)
	if err != nil {
		return nil, nil, err
	}
	for _, action := range actions {
		action = llm.MovePoints(action, view.space.ToModel)
		if action.Kind == session.SwitchTab || action.Kind == session.CloseTab { // as the prompt describes them
			action.Value, action.Tab = action.Tab, ""
		}
		reply, err := json.Marshal(struct {
			Reason string `json:"reason"`
			session.Action
		}{action.Reason, action})
		if err != nil {
			return nil, nil, err
		}
		replies = append(replies, string(reply))
	}
	var settings llm.Settings
	return prompt(settings, newForm(settings, view, situation.Frame), situation, memory{}), replies, nil
}
