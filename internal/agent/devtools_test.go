package agent_test

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

const recording = `{"title": "Sign up", "steps": [
 {"type": "setViewport", "width": 900.0, "height": "600", "deviceScaleFactor": 1, "isMobile": false},
 {"type": "navigate", "url": "chrome://new-tab-page/"},
 {"type": "navigate", "url": "http://shop.test/", "assertedEvents": [{"type": "navigation", "url": "http://shop.test/"}]},
 {"type": "click", "target": "main", "selectors": [["aria/Name"], ["#name"], ["xpath///*[@id=\"name\"]"]], "offsetX": 4, "offsetY": 9},
 {"type": "change", "value": "张三", "selectors": ["aria/Name[role=\"textbox\"]"]},
 {"type": "keyDown", "key": "Control"}, {"type": "keyDown", "key": "a"}, {"type": "keyUp", "key": "a"},
 {"type": "click", "button": "secondary", "selectors": [["my-host", "pierce/.inner"]]},
 {"type": "keyUp", "key": "Control"}, {"type": "keyDown", "key": "Process"}, {"type": "keyDown", "key": " "},
 {"type": "scroll", "y": 500}, {"type": "scroll", "y": 200},
 {"type": "doubleClick", "selectors": ["xpath///*[@id=\"list\"]/li[2]/a"]},
 {"type": "hover", "selectors": ["text/More"]},
 {"type": "waitForElement", "selectors": ["#thanks", "text/Thank you"], "timeout": 2000},
 {"type": "waitForElement", "selectors": ["#thanks"]},
 {"type": "emulateNetworkConditions", "download": 1, "upload": 1, "latency": 1},
 {"type": "close", "target": "http://shop.test/help"}
]}`

func TestRecorderFileBecomesAScript(t *testing.T) {
	parsed := script(t, recording)
	if parsed.Title != "Sign up" || parsed.URL != "http://shop.test/" || parsed.Width != 900 || parsed.Height != 600 {
		t.Errorf("got %q, %q, %dx%d", parsed.Title, parsed.URL, parsed.Width, parsed.Height)
	}
	var got []string
	for _, action := range parsed.Actions {
		got = append(got, (&session.Step{Action: action}).Headline())
	}
	want := `navigate http://shop.test/
click #name
type "张三" in textbox "Name"
press ctrl+a
right_click ctrl .inner
press Space
scroll down 500
scroll down -300
double_click [id="list"] > li:nth-of-type(2) > a
hover "More"
wait until "Thank you"
scroll_to #thanks
wait 0s
switch_tab tab http://shop.test/help
close_tab`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestRecordedStepsFitThePage(t *testing.T) {
	field := session.Element{Ref: "E4", Role: "textbox", Name: "Name"}
	for want, frame := range map[string]*session.Frame{
		"navigate http://shop.test/": {URL: "http://other.test/"},
		"click E4":                   {URL: "http://shop.test/", Elements: []session.Element{field}},
		"click #name":                {URL: "http://shop.test/", Elements: []session.Element{field, field}},
	} {
		turn, err := script(t, recording).Next(t.Context(), session.Situation{Frame: frame})
		if err != nil {
			t.Fatal(err)
		}
		if got := (&session.Step{Action: turn.Proposals[0].Action}).Headline(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecordedStepsThatCannotRunAreRefused(t *testing.T) {
	for step, want := range map[string]string{
		`{"type": "customStep", "name": "pay"}`:                            `type "customStep" cannot be run`,
		`{"type": "click", "selectors": ["xpath///a[contains(., 'x')]"]}`:  "none of its selectors",
		`{"type": "waitForElement", "selectors": ["a"], "visible": false}`: "write it as waitForExpression",
		`{"type": "setViewport", "width": 1, "height": 1}`:                 "the viewport cannot change",
		`{"type": "navigate"}`:                                             "navigate needs a URL",
		`{"type": "scroll", "y": "far"}`:                                   "not a Recorder step",
	} {
		_, err := agent.ParseScript("r.json", []byte(strings.Replace(recording, "\n]}", ",\n"+step+"]}", 1)))
		if err == nil {
			t.Fatalf("%s was accepted", step)
		}
		modeltest.Contains(t, err.Error(), "r.json: line 17: step 21 of the recording", want)
	}
}

func TestARecordedStepKeepsItsFrameTimeoutAndDevice(t *testing.T) {
	parsed := script(t, `{"timeout": 15000, "steps": [
	 {"type": "setViewport", "width": 390, "height": 844, "deviceScaleFactor": 3, "isMobile": true, "hasTouch": true},
	 {"type": "click", "selectors": ["#a"]}, {"type": "click", "selectors": ["#a"], "frame": [1, 0], "timeout": 500}]}`)
	if device := parsed.Device; !device.Mobile || !device.Touch || device.Scale != 3 {
		t.Errorf("the device is %+v", device)
	}
	if top, inner := parsed.Actions[0], parsed.Actions[1]; top.Frame != "top" || top.Timeout != 15 || inner.Frame != "1.0" || inner.Timeout != 0.5 {
		t.Errorf("the actions are %+v", parsed.Actions)
	}
}

func TestAFileMayHoldASingleRecordedStep(t *testing.T) {
	const step = `{"type": "click", "selectors": [["#a"]], "offsetX": 2, "offsetY": 2}`
	for _, file := range []string{step, `{"title": "one", "steps": [` + step + `]}`} {
		if parsed := script(t, file); len(parsed.Actions) != 1 || parsed.Actions[0].Selector != "#a" {
			t.Errorf("%s gave %+v", file, parsed.Actions)
		}
	}
}

func TestOnlyTheFirstActionMayGiveTheStartURL(t *testing.T) {
	const start, click = `{"action": "click", "name": "Add", "start_url": "http://shop.test/"}`, `{"action": "click", "name": "Buy"}`
	if parsed := script(t, start+click); parsed.URL != "http://shop.test/" || len(parsed.Actions) != 2 {
		t.Errorf("got %q and %+v", parsed.URL, parsed.Actions)
	}
	if _, err := agent.ParseScript("s.json", []byte(click+"\n"+start)); err == nil || !strings.Contains(err.Error(), `line 2: "start_url" belongs`) {
		t.Errorf("a later start URL gave %v", err)
	}
}
