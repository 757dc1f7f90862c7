package agent_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func script(t *testing.T, text string) *agent.Script {
	t.Helper()
	parsed, err := agent.ParseScript("test.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	const first, second = `{"action":"type","target":"E0","value":"张三"}`, `{"action":"click","x":90,"y":140}`
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(first + "\r\n" + second)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := []session.Action{{Kind: session.Type, Target: "E0", Value: "张三"}, {Kind: session.Click, X: new(90), Y: new(140)}}
	for name, text := range map[string]string{
		"lines":                    first + "\n" + second,
		"array":                    "[" + first + "," + second + "]",
		"BOM, CRLF, blank lines":   "\ufeff\r\n" + first + "\r\n\r\n" + second + "\r\n",
		"UTF-16":                   string(wide),
		"comments, trailing comma": "// log in\n[\n" + first + ", # the name\n" + second + ",\n]\n",
		"pasted from a chat":       "```json\n" + strings.ReplaceAll(first+second, "}", ",\n}") + "\n```",
		"indented objects":         strings.ReplaceAll(first+second, ",", ",\n  "),
		"other spellings":          `{"Action":"Type","target":"e0","text":"张三","name":null}{"action":"Click","x":"90","y":"140","selector":""}`,
	} {
		if got := script(t, text).Actions; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestScriptErrorsNameTheLineAndTheFix(t *testing.T) {
	const good = `{"action":"wait"}` + "\n"
	for text, want := range map[string]string{
		"":                                      "the script has no actions",
		"[]":                                    "the script has no actions",
		good + "\n" + `{"action":"clik"}`:       `line 3: unknown action "clik"`,
		"[\n" + good + `,{"action":"click"}]`:   "line 3: click needs an element",
		good + "click E0":                       `line 2: "click E0" is not an action`,
		good + "{\n\"action\":\n}":              "line 4: not valid JSON",
		good + `{“action”:"wait"}`:              "line 2: not valid JSON: use straight double quotes",
		`{"action":"wait"` + "\n" + good:        "the action on line 1 is not closed",
		good + `{"action":"wait}` + "\n" + good: "line 2: not valid JSON: a text is not closed",
		good + `{"action":`:                     "line 2: the { is never closed",
		"[" + good:                              "line 1: the [ is never closed",
		"[" + good + "]\n" + good:               "line 3: text follows the closing ]",
	} {
		_, err := agent.ParseScript("s.json", []byte(text))
		if err == nil {
			t.Fatalf("%q was accepted", text)
		}
		modeltest.Contains(t, err.Error(), "s.json: ", want)
	}
	if _, err := agent.LoadScript("no-such.json"); err == nil || !strings.Contains(err.Error(), "there is no script at no-such.json") {
		t.Errorf("a missing file gave %v", err)
	}
}

// damage cuts, repeats and inserts at random places.
func damage(t *rapid.T, text string) string {
	for range rapid.IntRange(0, 4).Draw(t, "changes") {
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		to := rapid.IntRange(0, 12).Draw(t, "length")
		patch := rapid.SampledFrom([]string{"", "{", "}", "[", "]", `"`, ",", "\n", "null", "-1", "1e99", `\`, "\xff", "#", text[from:]}).Draw(t, "patch")
		text = text[:from] + patch + text[min(from+to, len(text)):]
	}
	return text
}

func TestDamagedScriptsAreRefusedOrValid(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{`[{"action":"type","name":"a","value":"b"},` + "\n" + `{"action":"done"}]`, recording}).Draw(t, "script")
		parsed, err := agent.ParseScript("s", []byte(damage(t, text)))
		if err != nil {
			return
		}
		for _, action := range parsed.Actions {
			if err := action.Validate(); err != nil {
				t.Fatalf("%+v was accepted: %v", action, err)
			}
		}
	})
}

func values(steps []*session.Step) string {
	var all []string
	for _, step := range steps {
		all = append(all, step.Action.Value+":"+string(step.Status))
	}
	return strings.Join(all, " ")
}

func typing(letters ...string) string {
	var actions []session.Action
	for _, letter := range letters {
		actions = append(actions, session.Action{Kind: session.Type, Value: letter})
	}
	data, _ := json.Marshal(actions)
	return string(data)
}

func TestScriptKeepsItsPlaceThroughVetoTakeOverAndRewind(t *testing.T) {
	run := modeltest.Start(t, session.Config{Screen: fakescreen.New(), Agent: script(t, typing("a", "b", "c"))})
	run.Answer(session.Command{Verb: session.Approve})
	vetoed := run.Answer(session.Command{Verb: session.Veto})
	run.Waiting()
	run.Do(session.Command{Verb: session.TakeOver, Action: &session.Action{Kind: session.Type, Value: "own"}})
	run.Do(session.Command{Verb: session.Resume})
	run.Waiting()
	run.Do(session.Command{Verb: session.Rewind, Step: vetoed})
	run.Do(session.Command{Verb: session.Resume})
	run.Answer(session.Command{Verb: session.Approve})
	run.Answer(session.Command{Verb: session.Approve})
	if got, want := values(run.End(session.RunDone).Steps), "a:ok b:vetoed c:withdrawn own:ok c:withdrawn b:ok c:ok"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnotherScriptStartsAtItsOwnFirstAction(t *testing.T) {
	text := typing("a", "b")
	earlier := modeltest.Start(t, session.Config{Screen: fakescreen.New(), Agent: script(t, text), Approval: session.ApproveNone}).End(session.RunDone)
	turn, err := script(t, text).Next(t.Context(), session.Situation{Path: earlier.Steps[:1]})
	if err != nil || turn.Proposals[0].Action.Value != "a" {
		t.Errorf("got %+v, %v", turn, err)
	}
}
