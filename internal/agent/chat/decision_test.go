package chat

import (
	"encoding/json"
	"fmt"
	"image"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func read(content string) string {
	var answered Reply
	answered.Thinking, answered.Answer = llm.SplitThinking(content)
	decided, err := readDecision(answered, llm.Space{Viewport: image.Pt(2000, 500), Model: image.Pt(1000, 1000)})
	if err != nil {
		return "refused: " + err.Error()
	}
	var headlines []string
	for _, action := range decided.actions {
		headlines = append(headlines, (&session.Step{Action: action}).Headline())
	}
	return strings.Join(headlines, ", ") + " because " + decided.actions[0].Reason
}

func TestRepliesAsModelsWriteThem(t *testing.T) {
	const click, wait = `{"reason":"r","action":"click","target":"E1"}`, `{"reason":"r","action":"wait"}`
	for _, c := range [][2]string{
		{"I type {{PIN}} later.\n```json\n" + click + "\n```\nDone.", "click E1 because r"},
		{"<think>maybe " + wait + "</think>" + click, "click E1 because r"},
		{"maybe " + wait + "</think>" + click, "click E1 because r"},
		{"<think>so</think>" + `{"action":"wait","x":null}`, "wait 1s because so"},
		{"[" + click + "]" + click, "click E1 because r"},
		{`{"reason":"r","action":"type","value":"</think>{}"}`, `type "</think>{}" because r`},
		{`{"thought":"t","action":"left_click","coordinate":[500,1000]}`, "click (1000, 499) because t"},
		{`{"reason":"r","action":"drag","x":1,"y":2,"to":{"target":null,"x":10,"y":20}}`, "left_click_drag (2, 1) to (20, 10) because r"},
		{`{"reason":"r","action":"click","target":"E0","value":"Shop","direction":"up","offset":0,"to":"E1"}`, "click E0 because r"},
		{`{"reason":"r","action":"find","target":"E0","value":"42","direction":"down","offset":1,"to":{"x":1001,"y":1}}`, "find 42 because r"},
		{"Thought: go\nAction: click(point='<point>100 200</point>')", "click (200, 100) because go"},
		{"Action: drag(start_box='<|box_start|>(1,2)<|box_end|>', end_box='(10,20)')", "left_click_drag (2, 1) to (20, 10) because "},
		{"Thought: t\nAction: type(content='it\\'s {\"a\": 1}\\n')", `type "it's {"a": 1}", press Enter because t`},
		{"Thought: t\nAction: hotkey(key='ctrl a')", "press ctrl+a because t"},
		{"Thought: t\nAction: finished(content='ok')", "done ok because t"},

		{"<think>I could " + click, "refused: the reply holds no JSON"},
		{click + " or rather " + wait, "refused: the reply holds several"},
		{`{"rejected":` + click + `,"action":`, "refused: the reply is not valid JSON"},
		{`{'rejected':` + click + `}`, "refused: the reply is not valid JSON"},
		{`{"action":"wait","ACTION":"done"}`, `refused: "action" is given twice`},
		{`{"action":"click","target":"E1","x":5,"y":5}`, "refused: point in one way only"},
		{`{"action":"click","x":1001,"y":5}`, "refused: (1001,5) is off the screenshot"},
		{"Action: click(point='1 2')\nAction: click(point='3 4')", "refused: the reply is not exactly one action"},
		{"Action: click(start_box='(1,2,3)')", `refused: The action "click" is not valid: start_box needs two numbers`},
	} {
		if got := read(c[0]); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// noise is what a confused model writes around and into its answer. None of it states an action.
func noise() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"{", "}", "[", "]", `"`, ":", ",", "\n", " ", "```", "```json", "<think>", "</think>", "null",
		`{"note":"x"}`, `"action"`, "click", "{{PIN}}", "Action: ", "Thought: ", "\x00", "\xff", `\`, "张"})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(list []string) string { return strings.Join(list, "") })
}

func TestNoReplyBecomesAnActionThatItDidNotState(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		stated := session.Action{Kind: session.Type, Target: "E" + strconv.Itoa(rapid.IntRange(0, 99).Draw(t, "ref")), Value: rapid.StringN(1, 8, -1).Draw(t, "value")}
		object, _ := json.Marshal(stated)
		text := string(object[:len(object)-rapid.SampledFrom([]int{0, 0, 0, 1, 2, 9}).Draw(t, "cut")])
		whole := len(text) == len(object)
		if rapid.Bool().Draw(t, "decoy") {
			text = `<think>{"action":"click","target":"E777"}</think>` + text
		}
		text = noise().Draw(t, "before") + text
		if whole {
			text += noise().Draw(t, "after")
		}
		var answered Reply
		answered.Thinking, answered.Answer = llm.SplitThinking(text)
		answered.Cut = rapid.IntRange(0, 9).Draw(t, "length") == 0
		decided, err := readDecision(answered, llm.Space{})
		if err != nil {
			return
		}
		if got := decided.actions[0]; !whole || answered.Cut || len(decided.actions) != 1 ||
			got.Kind != stated.Kind || got.Target != stated.Target || got.Value != stated.Value {
			t.Fatalf("%q became %+v", text, decided.actions)
		}
	})
}

func TestNoResponseCrashesTheLoop(t *testing.T) {
	shapes := []string{`%s`, `{"choices":%s}`, `{"choices":[%s]}`, `{"choices":[{"message":%s}]}`, `{"choices":[{"message":{"content":%s}}]}`,
		`{"error":%s}`, `{"choices":[],"usage":{"prompt_tokens":%s}}`}
	proptest.Check(t, func(rt *rapid.T) {
		filling := noise().Draw(rt, "filling")
		if rapid.Bool().Draw(rt, "quoted") {
			quoted, _ := json.Marshal(filling)
			filling = string(quoted)
		}
		settings := settingsFor(t, "http://models.invalid/v1")
		settings.FirstRetry, settings.Transport = 1, &canned{body: fmt.Sprintf(rapid.SampledFrom(shapes).Draw(rt, "shape"), filling)}
		run, err := session.New(session.Config{
			Screen: fakescreen.New(), Agent: newAgent(t, settings, "tree"), Approval: session.ApproveNone, Limits: session.Limits{Steps: 2},
		})
		if err != nil {
			rt.Fatal(err)
		}
		if err := run.Run(t.Context()); err != nil && !strings.Contains(err.Error(), "models.invalid answered") {
			rt.Fatalf("the run failed with %v", err)
		}
		last, _ := run.Snapshot()
		for _, step := range last.Steps {
			if step.Status != session.Failed || !step.Started.IsZero() {
				rt.Fatalf("noise became %+v", step)
			}
		}
	})
}

func TestExampleRepliesReadBackAsTheirActions(t *testing.T) {
	_, replies, err := Example(opening(t), session.Action{Kind: session.SwitchTab, Tab: "t2", Reason: "r"})
	if err != nil || replies[0] != `{"reason":"r","action":"switch_tab","value":"t2"}` || read(replies[0]) != "switch_tab tab t2 because r" {
		t.Errorf("got %v, %v", replies, err)
	}
}

func TestSchemaAndParserAgreeOnHowToPoint(t *testing.T) {
	situation := opening(t)
	shown, err := viewOptions{observe: observeBoth}.view(situation.Frame, false)
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(newForm(llm.Settings{}, shown, situation.Frame).schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	places := []string{`"E1"`, `{"x":5,"y":6}`, `{"x":5}`, `{"x":5,"y":null}`, `{"x":5,"y":99999}`, `{"x":-1,"y":6}`,
		`{"target":"E1","x":5,"y":6}`, `"E1","x":5,"y":6`, `"E1","x":5`, `null,"x":5,"y":null`}
	allowed := 0
	for _, from := range places {
		for _, to := range places {
			reply := `{"reason":"r","checklist":null,"action":"left_click_drag","value":null,"direction":null,"offset":null,"target":` + from + `,"to":` + to + "}"
			var object map[string]any
			if err := json.Unmarshal([]byte(reply), &object); err != nil {
				t.Fatal(err)
			}
			if resolved.Validate(object) != nil {
				continue
			}
			allowed++
			decided, err := readDecision(Reply{Answer: reply}, shown.space)
			if err != nil {
				t.Fatalf("the schema allows %s, and the parser says: %v", reply, err)
			}
			_, examples, err := Example(situation, decided.actions[0])
			if want := `{"reason":"r","action":"left_click_drag","target":` + from + `,"to":` + to + "}"; err != nil || examples[0] != want {
				t.Errorf("%s is exported for training as %v (%v)", want, examples, err)
			}
		}
	}
	if allowed != 4 {
		t.Errorf("the schema allows %d of the replies, want a ref or a whole point at each end", allowed)
	}
}
