package session

import (
	"strings"
	"testing"
)

func TestRowsFramesAndDropsAreParsed(t *testing.T) {
	for written, want := range map[string]string{
		`"click", "name": "Delete", "role": "button", "row": "Taxes"`:        `click button "Delete" in row "Taxes"`,
		`"click", "role": "checkbox", "row": "Milk", "frame": 0`:             `click checkbox in row "Milk"`,
		`"drag", "name": "A", "to": {"name": "B", "dx": 4}, "drop": "After"`: `left_click_drag "A" to after "B"`,
		`"click", "row": "Taxes"`:                                            `add "name", "role" or "selector"`,
		`"click", "name": "A", "frame": "ads"`:                               `give top, or a frame's position`,
		`"click", "name": "A", "timeout": 5000`:                              `"timeout" is in seconds`,
		`"drag", "name": "A", "to": {"x": 1, "y": 2}, "drop": "before"`:      `with an element in "to"`,
		`"drag", "name": "A", "to": {"name": "B"}, "drop": "under"`:          `before or after in "drop"`,
		`"click", "name": "A", "dx": 3`:                                      `unknown field "dx"`,
	} {
		action, err := ParseAction([]byte(`{"action": ` + written + `}`))
		got := (&Step{Action: action}).Headline()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", written, got, want)
		}
	}
}

func TestTreesOfAnotherFormatAreComparedByTheirControls(t *testing.T) {
	save, list := Element{Role: "button", Name: "Save"}, Element{Role: "clickable", Name: "Ann Bob"}
	recorded := &Frame{Tree: "as it was written then", Elements: []Element{{Role: "button", Name: "\u200fSave"}, list}}
	for want, elements := range map[Fidelity][]Element{
		FidelityExact:    {save, {Role: "clickable", Name: "Ann"}, {Role: "textbox", Name: "Editor"}},
		FidelityDiverged: {save, {Role: "button", Name: "Undo"}},
	} {
		found := finding{fidelity: FidelityExact}
		found.compareTrees(recorded, &Frame{Tree: "as it is written now", TreeFormat: "2", Elements: elements})
		if found.fidelity != want {
			t.Errorf("%v is %s (%v), want %s", elements, found.fidelity, found.differences, want)
		}
	}
}
