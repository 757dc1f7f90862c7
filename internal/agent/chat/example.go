package chat

import (
	"encoding/json"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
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
		reply, err := json.Marshal(replyFor(action))
		if err != nil {
			return nil, nil, err
		}
		replies = append(replies, string(reply))
	}
	var settings llm.Settings
	return prompt(settings, newForm(settings, view, situation.Frame), situation, memory{}), replies, nil
}

// formReply is an action with its reason first, and its places as the form has them.
type formReply struct {
	Reason string          `json:"reason"`
	Kind   session.Kind    `json:"action"`
	Target json.RawMessage `json:"target,omitempty"`
	session.Action
	To json.RawMessage `json:"to,omitempty"`
}

func replyFor(action session.Action) formReply {
	reply := formReply{Reason: action.Reason, Kind: action.Kind, Action: action}
	if action.Target != "" || action.X != nil {
		reply.Target = placeJSON(session.Place{Target: action.Target, X: action.X, Y: action.Y})
		reply.X, reply.Y = nil, nil
	}
	if action.To != nil {
		reply.To = placeJSON(*action.To)
	}
	return reply
}

func placeJSON(place session.Place) json.RawMessage {
	if place.Target != "" && place == (session.Place{Target: place.Target}) {
		return json.RawMessage(plainjson.Text(place.Target))
	}
	return json.RawMessage(plainjson.Text(place))
}
