package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/tars"
	"github.com/tabstep/tabstep/session"
)

const (
	maxChecklistLength = 2000
	maxThinkingLength  = 600
)

// decision is what a usable reply says. Its points are in viewport pixels.
type decision struct {
	actions   []session.Action
	checklist string
}

// readDecision returns what the reply states, or a complaint for the model. It
// reads other spellings of the same thing, and guesses nothing.
func readDecision(answered Reply, space llm.Space) (decision, error) {
	if answered.Cut {
		return decision{}, errors.New("it was cut off at the limit on output tokens, so think less and be brief")
	}
	read := readJSON
	if tars.Matches(answered.Answer) {
		read = readTARS
	}
	decided, err := read(answered.Answer, space)
	if err != nil {
		return decision{}, err
	}
	for i, action := range decided.actions {
		decided.actions[i].Reason = cmp.Or(strings.TrimSpace(action.Reason), llm.Clip(answered.Thinking, maxThinkingLength))
	}
	return decided, nil
}

func readTARS(answer string, space llm.Space) (decision, error) {
	thought, calls, err := tars.Parse(answer)
	if err != nil {
		return decision{}, err
	}
	if len(calls) > 1 {
		return decision{}, errors.New("the reply is not exactly one action")
	}
	var decided decision
	for _, proposal := range calls[0].Propose(&computer.Pointer{Space: space}, thought) {
		if proposal.Problem != "" {
			return decision{}, errors.New(strings.TrimSuffix(proposal.Problem, "."))
		}
		proposal.Action.Reason = thought
		decided.actions = append(decided.actions, proposal.Action)
	}
	return decided, nil
}

func readJSON(answer string, space llm.Space) (decision, error) {
	fields, err := llm.FindObject(answer)
	if err != nil {
		return decision{}, err
	}
	checklist := checklistText(fields["checklist"])
	delete(fields, "checklist")
	for _, alias := range []string{"thought", "thinking", "reasoning"} {
		if !given(fields["reason"]) && given(fields[alias]) {
			fields["reason"] = fields[alias]
		}
		delete(fields, alias)
	}
	for _, alias := range []string{"coordinate", "point", "point_2d"} {
		var pair []json.RawMessage
		if json.Unmarshal(fields[alias], &pair) == nil && len(pair) == 2 && !given(fields["x"]) && !given(fields["y"]) {
			fields["x"], fields["y"] = pair[0], pair[1]
			delete(fields, alias)
		}
	}
	flattenPlaces(fields)
	object, err := json.Marshal(fields)
	if err != nil {
		return decision{}, err
	}
	action, err := session.ParseAction(object)
	if err != nil {
		return decision{}, err
	}
	action = llm.MovePoints(withoutUnusedFields(action), func(point image.Point) image.Point {
		if !space.Contains(point) {
			err = fmt.Errorf("%v is off the screenshot, where x runs to %d and y to %d", point, space.Model.X, space.Model.Y)
		}
		return space.ToViewport(point)
	})
	return decision{actions: []session.Action{action}, checklist: llm.Clip(checklist, maxChecklistLength)}, err
}

// withoutUnusedFields clears what the action's kind ignores. The schema requires
// every field, and a small model fills them all in; a click would then be shown
// to the operator with a value and a place to drop.
func withoutUnusedFields(action session.Action) session.Action {
	if action.Kind != session.Drag {
		action.To = nil
	}
	if action.Kind != session.Scroll {
		action.Direction = ""
	}
	if action.Kind != session.ReadPage && action.Kind != session.PageText {
		action.Offset = 0
	}
	switch action.Kind {
	case session.Click, session.DoubleClick, session.RightClick, session.Hover, session.Drag, session.ReadPage, session.PageText:
		action.Value = ""
	case session.Find, session.Wait, session.Navigate, session.NewTab, session.SwitchTab, session.CloseTab,
		session.Dialog, session.JavaScript, session.Ask, session.Fail, session.Done:
		computer.Aim(&action, session.Place{})
	}
	return action
}

// flattenPlaces rewrites the form's "target" and "to" as an action has them.
func flattenPlaces(fields map[string]json.RawMessage) {
	var point map[string]json.RawMessage
	if json.Unmarshal(fields["target"], &point) == nil && len(point) == 2 && given(point["x"]) && given(point["y"]) &&
		!given(fields["x"]) && !given(fields["y"]) {
		fields["x"], fields["y"] = point["x"], point["y"]
		delete(fields, "target")
	}
	if to := string(fields["to"]); strings.HasPrefix(to, `"`) {
		fields["to"] = json.RawMessage(`{"target":` + to + "}")
	}
}

func given(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// checklistText reads a text or a list of texts, and keeps any other shape as JSON.
func checklistText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	var items []string
	if json.Unmarshal(value, &items) == nil {
		return strings.Join(items, "\n")
	}
	return string(value)
}
