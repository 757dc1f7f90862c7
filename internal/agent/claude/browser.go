package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

// browserInput is the fields of all members of the browser toolset.
type browserInput struct {
	sharedInput
	TabID       string          `json:"tab_id"`
	URL         string          `json:"url"`
	Target      *browserTarget  `json:"target"`
	From        *browserTarget  `json:"from"`
	Modifiers   string          `json:"modifiers"`
	Value       json.RawMessage `json:"value"`
	Filter      string          `json:"filter"`
	Depth       int             `json:"depth"`
	Ref         string          `json:"ref"`
	Query       string          `json:"query"`
	Paths       []string        `json:"paths"`
	DocumentIDs []string        `json:"document_ids"`
}

type browserTarget struct {
	Type string   `json:"type"`
	Ref  string   `json:"ref"`
	X    *float64 `json:"x"`
	Y    *float64 `json:"y"`
}

func browserAction(pointer *computer.Pointer, member string, raw json.RawMessage) (session.Action, error) {
	input, err := computer.Decode[browserInput](raw)
	if err != nil {
		return session.Action{}, err
	}
	action := session.Action{Kind: kindOf(member), Tab: input.TabID}
	if err := aimInBrowser(pointer, &action, input); err != nil {
		return action, err
	}
	switch action.Kind {
	case session.Navigate:
		action.Value = strings.TrimSpace(input.URL)
		if word := strings.ToLower(action.Value); (session.Action{Kind: session.Navigate, Value: word}).IsHistory() {
			action.Value = word
		}
		err = required("url", action.Value)
	case session.FormInput:
		action.Value, err = formValue(input.Value)
	case session.ReadPage:
		action.Filter, action.Depth, action.Target = input.Filter, input.Depth, refOf(input.Ref)
	case session.Find:
		action.Value, err = input.Query, required("query", input.Query)
	case session.Upload:
		if action.Paths = input.Paths; len(input.DocumentIDs) > 0 {
			err = errors.New("file_upload has no configured document allowlist")
		}
	case session.SwitchTab, session.CloseTab:
		err = required("tab_id", input.TabID)
	case session.NewTab, session.ListTabs:
		action.Tab = ""
	default:
		err = fillShared(pointer, &action, input.sharedInput, limits{seconds: 30, notches: 10})
	}
	return action, err
}

func aimInBrowser(pointer *computer.Pointer, action *session.Action, input browserInput) error {
	if isClick(action.Kind) {
		action.Modifiers = input.Modifiers
	} else {
		switch action.Kind {
		case session.Hover, session.Drag, session.MouseDown, session.MouseUp, session.MouseMove,
			session.Scroll, session.ScrollTo, session.FormInput, session.Upload:
		default:
			if input.Target != nil { // typing at the focus instead would hit another field
				return errors.New(`it takes no "target"`)
			}
			return nil
		}
	}
	place, err := readTarget(pointer, "target", input.Target)
	if action.Kind != session.Drag {
		computer.Aim(action, place)
		return err
	}
	from, errFrom := readTarget(pointer, "from", input.From)
	computer.Aim(action, from)
	action.To = &place
	return cmp.Or(errFrom, err)
}

func readTarget(pointer *computer.Pointer, field string, target *browserTarget) (session.Place, error) {
	switch {
	case target == nil:
	case target.Type == "ref" && target.Ref != "":
		return session.Place{Target: refOf(target.Ref)}, nil
	case target.Type == "coordinate" && target.X != nil && target.Y != nil:
		return pointer.Place(*target.X, *target.Y)
	}
	return session.Place{}, fmt.Errorf(`%q must be {"type":"ref","ref":…} or {"type":"coordinate","x":…,"y":…}`, field)
}

func refOf(ref string) string { return strings.ToUpper(strings.Trim(ref, " []")) }

func required(field, value string) error {
	if value == "" {
		return fmt.Errorf("%q is required", field)
	}
	return nil
}

func formValue(raw json.RawMessage) (string, error) {
	if len(raw) == 0 || strings.ContainsRune("n{[", rune(raw[0])) {
		return "", errors.New(`"value" must be a string, a number or a boolean`)
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	return text, nil
}
