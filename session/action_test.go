package session_test

import (
	"encoding/json"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestActionsAreReadAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		`{"Action": "Click", "x": "90", "y": 139.6, "target": null, "name": ""}`:  `{"action":"click","x":90,"y":140}`,
		`{"action": "click", "x": 0, "y": 0}`:                                     `{"action":"click","x":0,"y":0}`,
		`{"action": "left-click", "target": "[e7]"}`:                              `{"action":"click","target":"E7"}`,
		`{"action": "type", "target": 0, "text": 12345678901234567890}`:           `{"action":"type","target":"E0","value":"12345678901234567890"}`,
		`{"action": "type", "text": " 张三 "}`:                                      `{"action":"type","value":" 张三 "}`,
		`{"action": "navigate", "url": " Back "}`:                                 `{"action":"navigate","value":"back"}`,
		`{"action": "scroll", "value": "Up"}`:                                     `{"action":"scroll","direction":"up"}`,
		`{"action": "scroll", "value": "-300px"}`:                                 `{"action":"scroll","value":"-300"}`,
		`{"action": "wait", "duration": 0.5}`:                                     `{"action":"wait","value":"0.5"}`,
		`{"action": "form_input", "selector": "#a", "value": false}`:              `{"action":"form_input","selector":"#a","value":"false"}`,
		`{"action": "dialog", "value": "Accept", "text": "Ada"}`:                  `{"action":"dialog","value":"accept","answer":"Ada"}`,
		`{"action": "switch_tab", "value": "t2"}`:                                 `{"action":"switch_tab","tab":"t2"}`,
		`{"action": "drag", "target": "E1", "to": {"name": "Bin", "role": null}}`: `{"action":"left_click_drag","target":"E1","to":{"name":"Bin"}}`,
		`{"action": "done"}`:                                                      `{"action":"done"}`,
	} {
		for _, text := range []string{written, want} {
			if got, err := json.Marshal(action(t, text)); err != nil || string(got) != want {
				t.Errorf("%s read as %s, %v", text, got, err)
			}
		}
	}
}

func TestABadActionsErrorNamesTheFix(t *testing.T) {
	for written, want := range map[string]string{
		`null`:                                                 "JSON object",
		`{"action": "click"`:                                   "not valid JSON",
		`{"target": "E0"}`:                                     `"action" is missing`,
		`{"action": "clik"}`:                                   "use one of click, type",
		`{"action": "click"}`:                                  "click needs an element",
		`{"action": "click", "x": 3}`:                          `both "x" and "y"`,
		`{"action": "type", "tagret": "a"}`:                    `unknown field "tagret"`,
		`{"action": "wait", "value": -1}`:                      "0 to 300 seconds",
		`{"action": "click", "x": "NaN", "y": 1}`:              `"x" must be a number`,
		`{"action": "click", "target": "E1", "selector": "a"}`: "one way only",
		`{"action": "type", "value": "a", "text": "b"}`:        "keep one",
		`{"action": "type", "value": {"a": 1}}`:                "a string or a number",
	} {
		if _, err := session.ParseAction([]byte(written)); err == nil {
			t.Errorf("%s was accepted", written)
		} else {
			wantText(t, err.Error(), want)
		}
	}
}

func TestTheHeadlineNamesTheRealElement(t *testing.T) {
	step := session.Step{
		Action: *action(t, `{"action": "click", "target": "E3", "reason": "open the help"}`),
		Target: &session.Target{Element: session.Element{Role: "button", Name: "Delete account"}},
	}
	if got, want := step.Headline(), `click button "Delete account"`; got != want {
		t.Errorf("Headline = %q, want %q", got, want)
	}
}
