package agent

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// reading returns the steps that a model's answer becomes on a page of 1120x560,
// a size that no model has scaled.
func reading(t *testing.T, model, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	defer server.Close()
	agent, err := NewModel(Options{Model: model, BaseURL: server.URL, Toolset: "native", Upload: true, FirstRetry: 1})
	if err != nil {
		t.Fatal(err)
	}
	frame := &session.Frame{URL: "http://page.invalid/", Picture: session.PictureFromImage(image.NewRGBA(image.Rect(0, 0, 1120, 560)))}
	turn, err := agent.Next(t.Context(), session.Situation{Task: "task", Frame: frame})
	if err != nil {
		return "error: " + err.Error()
	}
	var steps []string
	for _, proposal := range turn.Proposals {
		steps = append(steps, cmp.Or(proposal.Problem, (&session.Step{Action: proposal.Action}).Headline()))
	}
	return strings.Join(steps, "; ")
}

// expect reads each case's answer, inside the wrapper. A wanted text that starts with ~ need only be part of the result.
func expect(t *testing.T, model string, wrap func(string) string, cases map[string]string) {
	t.Parallel()
	for answer, want := range cases {
		got := reading(t, model, wrap(answer))
		if part, partial := strings.CutPrefix(want, "~"); got != want && (!partial || !strings.Contains(got, part)) {
			t.Errorf("%s\n got %s\nwant %s", answer, got, want)
		}
	}
}

func inside(format string) func(string) string {
	return func(answer string) string { return fmt.Sprintf(format, answer) }
}

func completion(answer string) string {
	return `{"choices":[{"message":{"content":` + plainjson.Text(answer) + "}}]}"
}

func TestOpenAIActions(t *testing.T) {
	expect(t, "openai/gpt-5.4", inside(`{"status":"completed","output":[{"type":"computer_call","call_id":"c","status":"completed","actions":[%s]}]}`), map[string]string{
		`{"type":"click","button":"right","x":1,"y":2,"keys":["CTRL","SHIFT"]}`:                      "right_click CTRL+SHIFT (1, 2)",
		`{"type":"click","button":"wheel","x":1,"y":2},{"type":"click","button":"back","x":1,"y":2}`: "middle_click (1, 2); navigate back",
		`{"type":"double_click","x":1,"y":2},{"type":"move","x":3,"y":4}`:                            "double_click (1, 2); mouse_move (3, 4)",
		`{"type":"drag","path":[{"x":0,"y":0},{"x":50,"y":51},{"x":100,"y":100}]}`:                   "left_click_drag (0, 0) to (100, 100)",
		`{"type":"drag","path":[{"x":0,"y":0},{"x":0,"y":90},{"x":90,"y":90}]}`:                      "left_mouse_down (0, 0); mouse_move (0, 90); mouse_move (90, 90); left_mouse_up (90, 90)",
		`{"type":"scroll","x":5,"y":6,"scroll_x":-30,"scroll_y":200}`:                                "scroll down 200 on (5, 6); scroll left 30 on (5, 6)",
		`{"type":"keypress","keys":["CTRL","Page Down"]},{"type":"wait"},{"type":"screenshot"}`:      "press CTRL+PageDown; wait 2s; screenshot",
		`{"type":"click","button":"left","x":1}`:                                                     "~must be [x, y]", `{"type":"move","x":1,"y":561}`: "~outside the 1120x560 screenshot",
		`{"type":"fly"}`: "~no such action; use one of click,", `{"type":"type","text":7}`: `~"text" cannot be a JSON number`,
	})
}

func TestOpenAIResponses(t *testing.T) {
	const call = `{"type":"computer_call","call_id":"c","status":"completed","action":{"type":"type","text":"a"}}`
	expect(t, "openai/gpt-5.4", inside("%s"), map[string]string{
		`{"status":"completed","output":[` + call + `]}`:                                                                                                   `type "a"`,
		`{"status":"completed","output":[` + call + "," + call + `]}`:                                                                                      "~no id of its own",
		`{"status":"incomplete","output":[` + call + `]}`:                                                                                                  `~nothing was done: its status is "incomplete"`,
		`{"status":"completed","output":[` + strings.Replace(call, "completed", "in_progress", 1) + `]}`:                                                   "~unfinished",
		`{"status":"completed","output":[{"type":"message","phase":"commentary","content":[{"text":"I will look."}]}]}`:                                    "~no final answer",
		`{"status":"completed","output":[{"type":"message","content":[{"refusal":"No."}]}]}`:                                                               "~error: the model declined (No.)",
		`{"status":"completed","output":[{"type":"function_call","call_id":"c","name":"navigate","arguments":"{\"url\":\"back\"}"}]}`:                      "navigate back",
		`{"status":"completed","output":[{"type":"function_call","call_id":"c","name":"upload_files","arguments":"{\"x\":1,\"y\":2,\"paths\":[\"a\"]}"}]}`: "file_upload a to (1, 2)",
		`{"status":"completed","output":[{"type":"function_call","call_id":"c","name":"run_javascript","arguments":"{}"}]}`:                                "~no such function",
		`{"status":"failed","error":{"code":"server_error","message":"Oops"}}`:                                                                             "~unavailable after 6 tries",
		`{"status":"completed","output":[]}`:                                                                                                               "~it was empty", `{}`: "~--base-url names the API itself",
	})
}

func TestGeminiActions(t *testing.T) {
	expect(t, "gemini/gemini-3.5-flash", func(call string) string {
		name, args, _ := strings.Cut(call, " ")
		return fmt.Sprintf(`{"candidates":[{"finishReason":"STOP","content":{"parts":[{"functionCall":{"name":%q,"args":{%s}}}]}}]}`, name, args)
	}, map[string]string{
		`triple_click "x":500,"y":1000,"intent":"select"`:                   "triple_click (560, 559)",
		`type "text":"a","press_enter":true`:                                `type "a"; press Enter`,
		`type_text_at "x":0,"y":0,"text":"a"`:                               `type "a" in (0, 0)`,
		`type_text_at "x":0,"y":0,"text":"a","clear_before_typing":false`:   `click (0, 0); type "a"`,
		`scroll "x":0,"y":0,"direction":"down"`:                             "scroll down 448 on (0, 0)",
		`scroll_at "x":0,"y":0,"direction":"left","magnitude":100`:          "scroll left 112 on (0, 0)",
		`scroll_document "direction":"up"`:                                  "scroll up 448",
		`drag_and_drop "x":0,"y":0,"destination_x":250,"destination_y":250`: "left_click_drag (0, 0) to (280, 140)",
		`hotkey "keys":["Control","a"]`:                                     "press Control+a", `key_combination "keys":"Control+a"`: "press Control+a", `press_key "key":" "`: "press Space",
		`wait "seconds":3`: "wait 3s", "wait_5_seconds": "wait 5s", "go_forward": "navigate forward", "open_web_browser": "screenshot",
		`answer_dialog "accept":false,"intent":"cancel"`: "dialog dismiss",
		`key_down "key":"Shift"`:                         "~use press_key or hotkey",
		`click "x":"a","y":1,"safety_decision":{"decision":"require_confirmation","explanation":"Careful"}`: "~ask Gemini's safety check needs your consent: Careful",
		`click "x":1,"y":1,"safety_decision":{"decision":"block","explanation":"Never"}`:                    `~error: the model declined (its safety check decided "block": Never)`,
	})
}

func TestGeminiResponses(t *testing.T) {
	expect(t, "gemini/gemini-3.5-flash", inside("%s"), map[string]string{
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`:                                 "~nothing was done: it ended with MALFORMED_FUNCTION_CALL",
		`{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"Hm","thought":true}]}}]}`: "~it was empty",
		`{"candidates":[{"finishReason":"SAFETY","content":{"parts":[{"text":"Done"}]}}]}`:            "~error: the model declined (SAFETY)",
		`{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`:                                     "~the prompt was blocked: PROHIBITED_CONTENT",
	})
}

func toolCalls(calls string) string {
	answer := "I act."
	for arguments := range strings.SplitSeq(calls, " | ") {
		answer += "\n<tool_call>\n" + `{"name":"computer_use","arguments":{"action":` + arguments + "}}\n</tool_call>"
	}
	return completion(answer)
}

func TestQwenActions(t *testing.T) {
	expect(t, "openai/qwen3-vl", toolCalls, map[string]string{
		`"mouse_move","coordinate":[500,500] | "left_click" | "left_click_drag","coordinate":[0,0]`: "mouse_move (560, 280); click (560, 280); left_click_drag (560, 280) to (0, 0)",
		`"scroll","pixels":500 | "scroll","pixels":-5 | "hscroll","pixels":100`:                     "scroll up 280; scroll down 280; scroll right 112",
		`"type","text":"</tool_call><tool_call>" | "key","keys":["ctrl","+"]`:                       `type "</tool_call><tool_call>"; press ctrl++`,
		`"answer","text":"42"`: "done 42", `"terminate","status":"failure"`: "fail I act.",
		`"left_click"`: "~the pointer has not been placed", `"scroll"`: "~the direction must be", `"wait",}`: "~not valid JSON",
	})
}

func TestFaraActions(t *testing.T) {
	expect(t, "openai/Fara-7B", toolCalls, map[string]string{
		`"type","coordinate":[5,6],"text":"a"`: `click (5, 6); type "a"; press Enter`,
		`"web_search","query":"a&b c"`:         "navigate https://www.bing.com/search?q=a%26b+c",
		`"history_back" | "pause_and_memorize_fact","fact":"x" | "terminate","status":"success"`: "navigate back; screenshot; done I act.",
	})
}

func TestTARSActions(t *testing.T) {
	expect(t, "openai/UI-TARS-1.5-7B", completion, map[string]string{
		"Reflection: no\nAction_Summary: so\nAction: click(start_box='[10, 20, 30, 40]')":    "click (20, 30)",
		"Thought: t\nAction: type(content='unfinished":                                       "~nothing was done",
		"Thought: t\nAction: hotkey(key='ctrl a')\n\ntype(content='it's (fine)\\n')":         `press ctrl+a; type "it's (fine)"; press Enter`,
		"```\nThought: t\nAction: scroll(point='<point>1 2</point>', direction='down')\n```": "scroll down on (1, 2)",
		"Thought: Which size?\nAction: call_user()":                                          "ask Which size?", "I am done.": "~it needs a line",
	})
}

func TestHoloActions(t *testing.T) {
	expect(t, "openai/Holo1-7B", func(action string) string { return completion(`{"note":"n","thought":"t","action":` + action + "}") }, map[string]string{
		`{"action":"write_element_abs","content":"a","element":"box","x":5,"y":6}`: `type "a" in (5, 6); press Enter`,
		`{"action":"scroll","direction":"down"}`:                                   "scroll down", `{"action":"refresh"}`: "navigate reload",
		`{"action":"restart"}`: "~no such action", `"go_back"`: `~"action" must be an object`,
	})
}

func TestGeminiWithoutNativeUsesItsChatEndpoint(t *testing.T) {
	var path, key string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, key = r.URL.Path, r.Header.Get("Authorization")
		_, _ = io.WriteString(w, completion(`{"reason":"r","action":"click","target":{"x":500,"y":500}}`))
	}))
	defer server.Close()
	agent, err := NewModel(Options{Model: "gemini/gemini-3.5-flash", BaseURL: server.URL, Getenv: environment("GEMINI_API_KEY=" + modeltest.Key)})
	if err != nil {
		t.Fatal(err)
	}
	frame := &session.Frame{Picture: session.PictureFromImage(image.NewRGBA(image.Rect(0, 0, 200, 100)))}
	turn, err := agent.Next(t.Context(), session.Situation{Frame: frame})
	if err != nil || path != "/v1beta/openai/chat/completions" || key != "Bearer "+modeltest.Key || turn.Proposals[0].Action.Place().String() != "(100, 50)" {
		t.Errorf("got %+v and %v from %s", turn, err, path)
	}
}
