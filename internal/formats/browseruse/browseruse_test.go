package browseruse

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/formats/intake/intaketest"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

var format = intaketest.Format{Detect: Detect, Read: Read}

// imported has this format's assertions.
type imported struct{ intaketest.Loaded }

func historyOf(text string) *intake.Input {
	return &intake.Input{Name: "history.json", Data: []byte(text), FS: fstest.MapFS{}}
}

func mustLoad(t *testing.T, input *intake.Input) imported {
	t.Helper()
	return imported{format.MustLoad(t, input)}
}

func (i imported) wantSteps(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, step := range i.Steps {
		got = append(got, fmt.Sprintf("%d>%d %s %s", step.Before, step.After, step.Status, step.Headline()))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("steps:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (i imported) wantTheSampleRun(t *testing.T) {
	t.Helper()
	i.wantSteps(t,
		"1>2 ok navigate http://shop.test/login",
		`2>0 ok type "张三" in #user`,
		`2>0 ok type "{{PASSWORD_1}}" in html > body > form > input:nth-of-type(2)`,
		`2>3 ok click button "Sign in"`,
		"2>0 skipped wait 2s",
		"3>4 failed no_action",
		`4>0 ok save_price {"dollars":42}`,
		"4>5 failed click E99",
		"5>5 ok done The kettle costs $42")
	if all, err := json.Marshal([]any{i.Run.Run, i.Steps, i.Frames, i.Turns}); err != nil || strings.Contains(string(all), "toast") {
		t.Errorf("the password is in the run (%v)", err)
	}
	if i.Status != session.RunDone || i.Summary != "The kettle costs $42" || i.Ended.Sub(i.Started).Seconds() != 48 {
		t.Errorf("run %+v", i.Run.Run)
	}
	if click := i.Steps[3]; click.Reason != "Sign in as 张三 with the password {{PASSWORD_1}}" || click.URL != "http://shop.test/" || click.Turn != 2 {
		t.Errorf("the click is %+v", click)
	}
}

func TestTheOlderShapeHasItsImagesInline(t *testing.T) {
	run := mustLoad(t, intaketest.Open(t, "testdata/older.json"))
	run.wantTheSampleRun(t)
	pixels, err := run.Frames[1].Picture.Pixels()
	if err != nil || pixels.Rect.Dx() != 32 || run.Steps[3].Target.Box != (session.Box{X: 5, Y: 4, Width: 10, Height: 3}) {
		t.Errorf("want the image in viewport pixels, and the target on it: %v", err)
	}
	if run.Usage.Tokens() != 5000 || run.Steps[1].Usage.Tokens() != 1000 || run.Steps[2].Usage.InputTokens != nil {
		t.Errorf("%d tokens", run.Usage.Tokens())
	}
}

func TestTheNewerShapeFindsItsImagesBesideIt(t *testing.T) {
	run := mustLoad(t, intaketest.Open(t, "testdata/newer.json"))
	run.wantTheSampleRun(t)
	if run.Steps[0].Changed != 1 || run.Width != 64 || run.Usage.InputTokens != nil || !run.Frames[1].Tabs[0].Active {
		t.Errorf("step 1 changed %g; run %+v", run.Steps[0].Changed, run.Run.Run)
	}
	if last := run.Frames[4]; last.Picture != nil || !strings.Contains(last.Problem, "step_5.png is not beside the history") {
		t.Errorf("the frame without an image is %+v", last)
	}
}

func TestAHistorySavedOnWindowsIsTheSame(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(string(intaketest.Open(t, "testdata/newer.json").Data), "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	mustLoad(t, historyOf(text)).wantTheSampleRun(t)
	mustLoad(t, historyOf(string(wide))).wantTheSampleRun(t)
}

func TestNumbersAreReadAsPythonAndPeopleWriteThem(t *testing.T) {
	run := mustLoad(t, historyOf(`[{"model_output": {"next_goal": "a \"NaN\""}, "result": [{"score": NaN, "cost": -Infinity}],
		"metadata": {"step_start_time": "1750000000", "step_end_time": 1750000002000}}]`))
	if run.Steps[0].Reason != `a "NaN"` || run.Started.Unix() != 1750000000 || run.Ended.Unix() != 1750000002 {
		t.Errorf("step %+v", run.Steps[0])
	}
}

func TestActionsOfEveryAgeAreTranslated(t *testing.T) {
	for recorded, want := range map[string]string{
		`{"done": null, "open_tab": {"url": "http://a.test"}}`:    "new_tab http://a.test",
		`{"navigate": {"url": "http://a.test", "new_tab": true}}`: "new_tab http://a.test",
		`{"click": {"coordinate_x": 10, "coordinate_y": "20"}}`:   "click (10, 20)",
		`{"scroll": {"down": false, "pages": 0.5}}`:               "scroll up 0.5 pages",
		`{"scroll_down": {"amount": 300}}`:                        "scroll down 300",
		`{"switch_tab": {"page_id": 0}}`:                          "switch_tab tab 0",
		`{"go_back": {}}`:                                         "navigate back",
		`{"search_google": {"query": "kettles"}}`:                 "search_google kettles",
		`{"extract_content": {"goal": "prices"}}`:                 "get_page_text prices",
		`{"input": {"index": 0, "text": "<secret>pin</secret>"}}`: `type "{{pin}}" in E0`,
		`{"done": {"data": {"price":42}}}`:                        `done {"price":42}`,
		`{"mine": "bare"}`:                                        `mine "bare"`,
		`{}`:                                                      "no_action",
	} {
		run := mustLoad(t, historyOf(`[{"model_output": {"action": [`+recorded+`]}}]`))
		if step := run.Steps[0]; step.Headline() != want || step.Status != session.Unknown || run.Status != session.RunInterrupted {
			t.Errorf("%s is %s %s, want %s", recorded, step.Status, step.Headline(), want)
		}
	}
}

func TestKeysSentToAPasswordFieldAreMasked(t *testing.T) {
	mustLoad(t, historyOf(`[{"model_output": {"action": [{"click": {"index": 1}}, {"send_keys": {"keys": "hunter2"}}, {"send_keys": {"keys": "Tab"}}, {"send_keys": {"keys": "hello"}}]},
		"result": [{}, {}, {}, {}], "state": {"interacted_element": [{"attributes": {"type": "password", "id": "pin"}}]}}]`)).
		wantSteps(t, "1>0 ok click #pin", "1>0 ok press {{PASSWORD_1}}", "1>0 ok press Tab", "1>0 ok press hello")
}

func TestAnAgentThatGaveUpNeedsAHuman(t *testing.T) {
	run := mustLoad(t, historyOf(`[{"model_output": {"action": [{"done": {}}]}, "result": [{"is_done": true, "success": false, "extracted_content": "No stock"}]}]`))
	if run.Status != session.RunNeedsHuman || run.Summary != "No stock" {
		t.Errorf("run %+v", run.Run.Run)
	}
}

func TestADoneThatTheJudgeRejectedNeedsAHuman(t *testing.T) {
	for judgement, want := range map[string]string{
		`{"verdict": false, "failure_reason": "The cart is empty", "reasoning": "…"}`: "needs_human browser-use's judge found the task not done (The cart is empty). The agent said: Bought",
		`{"verdict": true, "failure_reason": null}`:                                   "done Bought",
		`null`: "done Bought",
	} {
		run := mustLoad(t, historyOf(`[{"model_output": {"action": [{"done": {}}]},
			"result": [{"is_done": true, "success": true, "extracted_content": "Bought", "judgement": `+judgement+`}]}]`))
		if got := string(run.Status) + " " + run.Summary; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoImageIsReadFromOutsideTheFolder(t *testing.T) {
	private, err := filepath.Abs("testdata/screenshots/step_1.png")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.Symlink(private, filepath.Join(folder, "link.png")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{private, strings.Repeat("../", 30) + private, "link.png"} {
		path := filepath.Join(folder, "history.json")
		if err := os.WriteFile(path, fmt.Appendf(nil, `[{"model_output": null, "state": {"screenshot_path": %q}}]`, name), 0o600); err != nil {
			t.Fatal(err)
		}
		if frame := mustLoad(t, intaketest.Open(t, path)).Frames[0]; frame.Picture != nil || frame.Problem == "" {
			t.Errorf("%s: got %+v", name, frame)
		}
	}
}

func TestBadHistoriesAreRefusedWithTheReason(t *testing.T) {
	for text, want := range map[string]string{
		`{"history": []}`:                                 "no steps",
		"{\"history\": [\n{\"model_output\": {":           "line 2 is not valid JSON",
		`[{"model_output": null, "result": "fine"}]`:      "result holds an unexpected string",
		`[{"model_output": {"action": 3}}]`:               "item 1 of the history: in model_output, action holds",
		"[{\"model_output\": \"caf\xe9\"}]":               "as UTF-8",
		`[{"model_output": ` + strings.Repeat("[", 20000): "max depth",
	} {
		if _, err := format.Load(historyOf(text)); !Detect(historyOf(text)) || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", text, err, want)
		}
	}
	for _, other := range []string{`{"history": [{"iteration": 1}]}`, `[{"action": "click"}]`, ""} {
		if Detect(historyOf(other)) {
			t.Errorf("%s was taken for a history", other)
		}
	}
}

// checkAnyHistory fails if text is read into a run that the import's checks refuse.
func checkAnyHistory(text string, fail func(...any)) {
	if run, err := format.Load(historyOf(text)); err != nil && run.Run != nil {
		fail(err)
	}
}

func TestADamagedHistoryIsRefusedOrGivesAValidRun(t *testing.T) {
	samples := rapid.SampledFrom([]string{string(intaketest.Open(t, "testdata/older.json").Data), string(intaketest.Open(t, "testdata/newer.json").Data)})
	value := regexp.MustCompile(`: (?:[0-9.]+|"[^"\\]*"|true|false|\{[^{}]*\}|\[[^\[\]]*\])`)
	oddities := rapid.SampledFrom([]string{"null", "null", "0", "-1e14", "1e14", `""`, `"NaN"`, `"password"`, "[]", "[null]", "{}"})
	proptest.Check(t, func(t *rapid.T) {
		text := samples.Draw(t, "sample")
		for range rapid.IntRange(1, 3).Draw(t, "damages") {
			spot := rapid.SampledFrom(value.FindAllStringIndex(text, -1)).Draw(t, "spot")
			text = text[:spot[0]+1] + oddities.Draw(t, "oddity") + text[spot[1]:]
		}
		checkAnyHistory(text, t.Fatal)
	})
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"older", "newer"} {
		for line := range strings.Lines(string(intaketest.Open(f, "testdata/"+name+".json").Data)) {
			f.Add("[" + strings.TrimSuffix(line, ",\n") + "]")
		}
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnyHistory(text, t.Fatal) })
}
