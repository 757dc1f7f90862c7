package script

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

func write(t *testing.T, run *runtest.Run, path []*session.Step) (script, warnings string) {
	t.Helper()
	var out strings.Builder
	if err := Write(t.Context(), &out, &run.Recording, path, run, func(warning string) { warnings += warning }); err != nil {
		return err.Error(), warnings
	}
	parsed, err := agent.ParseScript("exported", []byte(out.String()))
	if err != nil || parsed.URL != run.URL {
		t.Fatalf("the script does not start at %q (%v):\n%s", run.URL, err, &out)
	}
	return strings.Replace(out.String(), `,"start_url":"`+run.URL+`"`, "", 1), warnings
}

func TestOnlyThePathThatWorkedIsWritten(t *testing.T) {
	run := runtest.Load(runtest.Sample("run1"))
	const want = `[
  {"action":"type","selector":"#name","value":"Ada","reason":"it comes next"},
  {"action":"type","name":"City","role":"textbox","value":"London","reason":"it comes next"},
  {"action":"type","selector":"#quantity","value":"1"},
  {"action":"click","selector":"#order","reason":"it comes next"},
  {"action":"done","value":"Order 1042 placed","reason":"it comes next"}
]
`
	if script, warnings := write(t, run, run.Line(2)); script != want || warnings != "" {
		t.Errorf("%s%s", script, warnings)
	}
	if script, _ := write(t, run, run.Steps[1:2]); !strings.Contains(script, "no step on this branch that worked") {
		t.Error(script)
	}
}

func TestEachActionIsPlacedInTheMostLastingWay(t *testing.T) {
	box := session.Box{X: 10, Y: 20, Width: 100, Height: 40}
	page := &session.Frame{ID: 1, URL: "http://shop.test:8123/cart", Elements: []session.Element{
		{Ref: "E0", Role: "button", Name: "Add"}, {Ref: "E1", Role: "button", Name: "add"}, {Ref: "E2", Role: "button", Name: "Bin"},
	}}
	run := runtest.Load(session.Change{Run: &session.Run{URL: "http://shop.test:8123/"}, Frames: []*session.Frame{page}})
	on := func(role, name, selector string) *session.Target {
		return &session.Target{Element: session.Element{Role: role, Name: name, Box: box}, Selector: selector}
	}
	inRow := func(row, selector string) *session.Target {
		target := on("button", "Add", selector)
		target.Row, target.Nth = row, 1
		return target
	}
	for _, test := range []struct {
		action       string
		target       *session.Target
		want, caveat string
	}{
		{`"click","target":"E2"`, on("button", "Bin", "li:nth-of-type(2)"), `"click","name":"Bin","role":"button"`, ""},
		{`"click","target":"E0"`, on("button", "Add", "li:nth-of-type(2)"), `"click","name":"Add","role":"button"`, "fail rather than guess"},
		{`"click","target":"E0"`, inRow("Taxes", "li:nth-of-type(2)"), `"click","name":"Add","role":"button","row":"Taxes"`, ""},
		{`"click","target":"E0"`, inRow("Taxes", "#add-2"), `"click","name":"Add","role":"button","row":"Taxes"`, ""},
		{`"click","target":"E0"`, inRow("Taxes", "#add-taxes"), `"click","selector":"#add-taxes"`, ""},
		{`"click","selector":"li:nth-child(2) b"`, inRow("Taxes", ""), `"click","name":"Add","role":"button","row":"Taxes"`, ""},
		{`"click","target":"E0"`, on("canvas", "", "canvas:nth-of-type(2)"), `"click","selector":"canvas:nth-of-type(2)"`, "by its position"},
		{`"click","target":"E0"`, on("canvas", "", ""), `"click","x":60,"y":40`, "by its position"},
		{`"click","target":"E9"`, on("link", "A long na…", ""), `"click","name":"A long na…","role":"link"`, ""},
		{`"click","x":11,"y":22`, on("button", "Bin", "#bin"), `"click","selector":"#bin"`, ""},
		{`"click","x":11,"y":22`, on("slider", "Price", "#price"), `"click","x":11,"y":22`, ""},
		{`"click","selector":".mine"`, on("button", "Bin", "#bin"), `"click","selector":".mine"`, ""},
		{`"type","value":"{{PIN}}"`, on("textbox", "PIN", "#pin"), `"type","value":"{{PIN}}"`, "export PIN, and run it with --secret PIN"},
		{`"type","value":"Bearer {{KEY}}, {{name}}"`, nil, `"type","value":"Bearer {{KEY}}, {{name}}"`, "export KEY, and"},
		{`"dialog","value":"accept","answer":"{{PIN}}"`, nil, `"dialog","value":"accept","answer":"{{PIN}}"`, "--secret PIN"},
		{`"type","target":"E7","value":"a"`, nil, "", "left out"},
		{`"left_click_drag","target":"E0","to":{"target":"E2"}`, on("button", "Add", "#a"), `"left_click_drag","selector":"#a","to":{"name":"Bin","role":"button"}`, ""},
		{`"navigate","value":"http://shop.test:8123/pay?a=1&b"`, nil, `"navigate","value":"/pay?a=1&b"`, ""},
		{`"navigate","value":"http://shop.test:8123//other.test"`, nil, `"navigate","value":"http://shop.test:8123//other.test"`, ""},
		{`"navigate","value":"http://other.test/"`, nil, `"navigate","value":"http://other.test/"`, ""},
		{`"read_page"`, nil, "", ""},
	} {
		action, err := session.ParseAction([]byte(`{"action":` + test.action + `}`))
		if err != nil {
			t.Fatal(err)
		}
		script, warnings := write(t, run, []*session.Step{{ID: 1, Status: session.OK, Before: 1, Action: action, Target: test.target}})
		if test.want != "" && script != "[\n  {\"action\":"+test.want+"}\n]\n" || test.want == "" && !strings.Contains(script, "no step") ||
			!strings.Contains(warnings, test.caveat) || test.caveat == "" && warnings != "" {
			t.Errorf("%s became %s %s", test.action, script, warnings)
		}
	}
}

func TestIdleRepeatsAndInterruptedStepsAreLeftOut(t *testing.T) {
	var path []*session.Step
	for _, status := range []session.Status{session.OK, session.OK, session.NoEffect, session.NoEffect, session.Unknown} {
		path = append(path, &session.Step{ID: session.StepID(len(path) + 1), Status: status, Action: session.Action{Kind: session.Click, Selector: "#more"}})
	}
	script, warnings := write(t, runtest.Load(session.Change{Run: &session.Run{}}), path)
	if strings.Count(script, "#more") != 3 || !strings.Contains(warnings, "step 5 (click #more) was interrupted") {
		t.Errorf("%s%s", script, warnings)
	}
}

func TestAnInterruptedStepWhoseWriteWasSentStays(t *testing.T) {
	run := runtest.Load(session.Change{Run: &session.Run{}})
	run.Writes = []session.Event{{Kind: session.EventWrite, Step: 1}}
	save := &session.Step{ID: 1, Status: session.Unknown, Action: session.Action{Kind: session.Click, Selector: "#save"}}
	if script, warnings := write(t, run, []*session.Step{save}); !strings.Contains(script, "#save") || warnings != "" {
		t.Errorf("%s%s", script, warnings)
	}
}
