package claude

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

type (
	asked  = modeltest.Conversation
	answer = modeltest.Message
)

const skipped = "Not executed: an earlier action in this turn failed."

// calls reads each line as a member's name and its input.
func calls(toolset string, lines ...string) answer {
	reply := answer{Thinking: "I ponder.", Text: "I act."}
	for _, line := range lines {
		name, input, _ := strings.Cut(line, " ")
		reply.Calls = append(reply.Calls, modeltest.Call{Name: toolset + "." + name, Input: input})
	}
	return reply
}

func typing(texts ...string) answer {
	for i, text := range texts {
		texts[i] = fmt.Sprintf(`type {"text":%q}`, text)
	}
	return calls("browser", texts...)
}

func newAgent(t testing.TB, address string, options Options) *Agent {
	base, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	agent, err := New(llm.Settings{Label: "anthropic/c", Name: "c", BaseURL: base, Key: modeltest.Key, FirstRetry: time.Millisecond}, options)
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

func config(agent session.Agent, approval session.Approval) session.Config {
	return session.Config{Screen: fakescreen.New(), Agent: agent, Approval: approval, Run: session.Run{Task: "Greet the form"}}
}

// unattended runs the replies to their end, and returns the last snapshot and all requests.
func unattended(t *testing.T, options Options, want session.RunStatus, replies ...answer) (session.Snapshot, []asked) {
	t.Helper()
	server := modeltest.NewMessages(t, modeltest.Replies(replies...))
	last := modeltest.Start(t, config(newAgent(t, server.URL, options), session.ApproveNone)).End(want)
	return last, server.Requests()
}

func statuses(steps []*session.Step) string {
	var all []string
	for _, step := range steps {
		all = append(all, string(step.Status))
	}
	return strings.Join(all, " ")
}

func TestEachCallIsAStepWithClaudesWordsAsItsReason(t *testing.T) {
	last, requests := unattended(t, Options{}, session.RunDone, typing("a", "b"))
	if got := statuses(last.Steps); got != "ok ok ok" || last.Steps[1].Reason != "I ponder.\n\nI act." || last.Summary != "Finished." {
		t.Errorf("got %s, the reason %q and the summary %q", got, last.Steps[1].Reason, last.Summary)
	}
	first, second := requests[0], requests[1]
	modeltest.Contains(t, first.Text, "Greet the form", `button "Submit" [E1]`)
	if len(first.Members) != 27 || first.Images != 1 || second.CacheMarkers != 3 || second.ThinkingBlocks != 1 {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if results := second.Results; results[0].Pictures != nil || len(results[1].Pictures) != 1 || len(results[0].Tabs) != 1 || second.Text != "" {
		t.Errorf("the results are %+v, followed by %q", results, second.Text)
	}
}

func TestCallsThatCannotRunGetTheFixedSentences(t *testing.T) {
	for call, want := range map[string]string{
		`javascript_exec {"text":"1"}`:  "The 'javascript_exec' action is not permitted by this application's permissions",
		`fly`:                           "Error: unknown browser toolset member 'fly'",
		`wait`:                          `invalid input for browser member 'wait': "duration" is required`,
		`wait {"duration":31}`:          "0 to 30 seconds",
		`key {"text":"a","repeat":101}`: `"repeat" must be 1 to 100`,
		`type {"text":5}`:               `"text" cannot be a JSON number`,
		`type {"text":"a","target":{"type":"ref","ref":"E0"}}`:      `it takes no "target"`,
		`type {"text":"a","submit":true}`:                           `unknown field "submit"`,
		`left_click {"target":{"type":"coordinate","x":9}}`:         `"target" must be`,
		`left_click {"target":{"type":"coordinate","x":900,"y":1}}`: "outside the 320x200 screenshot",
		`zoom {"region":[9,9,1,1]}`:                                 "x0 < x1",
		`left_click {"target":{"type":"ref","ref":"ref_9"}}`:        "Error: There is no element",
		`navigate {"url":"file:///etc/hostname"}`:                   "Refused",
	} {
		last, requests := unattended(t, Options{}, session.RunDone, calls("browser", call, "screenshot"))
		results := requests[1].Results
		if !results[0].IsError || results[1].Text != skipped || !last.Steps[0].Started.IsZero() || last.Steps[1].Status != session.Skipped {
			t.Errorf("%s: got %+v", call, results)
		}
		modeltest.Contains(t, results[0].Text, want)
	}
}

func TestMembersCanBeSwitched(t *testing.T) {
	_, requests := unattended(t, Options{Enable: []string{"read_console"}, Disable: []string{"screenshot,zoom"}}, session.RunDone, typing("a"))
	if members := requests[1].Members; len(members) != 26 || !slices.Contains(members, "read_console") || requests[1].Images != 0 {
		t.Errorf("got %v and %d images", members, requests[1].Images)
	}
}

func TestRelayThatRefusesTheStateBlock(t *testing.T) {
	relay := func(c asked) answer {
		if len(c.Results) > 0 && c.Results[0].Tabs != nil {
			return answer{Raw: modeltest.Refuse(strings.Repeat("Not a string. ", 50) + "Input tag 'browser_state' does not match any of the expected tags")}
		}
		return []answer{typing("a"), {Text: "Finished."}}[c.Replies]
	}
	server := modeltest.NewMessages(t, relay)
	failed := modeltest.Start(t, config(newAgent(t, server.URL, Options{}), session.ApproveNone)).End(session.RunFailed)
	modeltest.Contains(t, failed.Summary, "probably a relay", "--no-browser-state")
	modeltest.Start(t, config(newAgent(t, server.URL, Options{NoBrowserState: true}), session.ApproveNone)).End(session.RunDone)
}

func TestEveryStopReason(t *testing.T) {
	stopping := func(reason string) answer {
		reply := typing("a")
		reply.Stop = reason
		return reply
	}
	cut, full := stopping("max_tokens"), stopping("model_context_window_exceeded")
	for name, c := range map[string]struct {
		replies []answer
		steps   string
		holds   func(last asked) bool
	}{
		"stop_sequence":      {[]answer{{Text: "Bye.", Stop: "stop_sequence"}}, "ok", func(c asked) bool { return c.Replies == 0 }},
		"max_tokens":         {[]answer{cut}, "ok", func(c asked) bool { return c.MaxTokens == 2*llm.DefaultMaxOutput && c.Replies == 0 }},
		"max_tokens, always": {[]answer{cut, cut, cut}, "failed ok", func(c asked) bool { return strings.Contains(c.Text, "cut off") }},
		"pause_turn":         {[]answer{{Text: "Wait.", Stop: "pause_turn"}, typing("a")}, "ok ok", func(c asked) bool { return c.ThinkingBlocks == 2 }},
		"empty end_turn":     {[]answer{{}}, "failed ok", func(c asked) bool { return strings.Contains(c.Text, "it was empty") }},
		"full":               {[]answer{typing("a"), full}, "ok ok", func(c asked) bool { return c.Replies == 1 && c.ThinkingBlocks == 0 }},
		"still full": {[]answer{typing("a"), full, full}, "ok ok", func(c asked) bool {
			return c.Replies == 0 && strings.Contains(c.Text, "Greet the form") && strings.Contains(c.Text, `1. {"action":"type"`)
		}},
	} {
		last, requests := unattended(t, Options{}, session.RunDone, c.replies...)
		if got := statuses(last.Steps); got != c.steps || !c.holds(requests[len(requests)-1]) {
			t.Errorf("%s: the steps are %s, and the last request %+v", name, got, requests[len(requests)-1])
		}
	}
	refusal := answer{Raw: &modeltest.Raw{Body: `{"content":[],"stop_reason":"refusal",` +
		`"stop_details":{"type":"refusal","category":"general_harms","explanation":"No."},"usage":{"input_tokens":7,"cache_read_input_tokens":3}}`}}
	for want, reply := range map[string]answer{"declined (general_harms: No.)": refusal, `"novel"`: stopping("novel"), "no longer fits": full} {
		last, _ := unattended(t, Options{}, session.RunFailed, reply)
		if modeltest.Contains(t, last.Summary, want); len(last.Steps) != 0 || last.Usage.Tokens() < 10 {
			t.Errorf("%s: %d steps, %d tokens", want, len(last.Steps), last.Usage.Tokens())
		}
	}
}

func TestRefusalsThatCanBeMended(t *testing.T) {
	unbound := answer{Raw: modeltest.Refuse("messages.1.content.0: The block is bound to a different conversation.")}
	_, requests := unattended(t, Options{}, session.RunDone, typing("a"), unbound, typing("b"))
	if got := fmt.Sprint(requests[1].ThinkingBlocks, requests[2].ThinkingBlocks, requests[3].ThinkingBlocks); got != "1 0 1" {
		t.Errorf("the requests held %s thinking blocks", got)
	}
	_, requests = unattended(t, Options{}, session.RunDone, answer{Raw: modeltest.Refuse("adaptive thinking is not supported on this model")}, typing("a"))
	if !requests[0].Thinking || requests[1].Thinking || requests[2].Thinking {
		t.Error("a model without adaptive thinking was asked for it again")
	}
}

func TestLongConversationIsPrunedOnceAndThenSummarised(t *testing.T) {
	heavy := func(text string) answer {
		reply := typing(text)
		reply.Tokens = pruneAtTokens
		return reply
	}
	_, requests := unattended(t, Options{}, session.RunDone, heavy("a"), typing("b"), heavy("c"), heavy("d"))
	var got []string
	for _, request := range requests {
		got = append(got, fmt.Sprintf("%d/%d", request.ThinkingBlocks, request.Replies))
	}
	if strings.Join(got, " ") != "0/0 0/1 1/2 0/3 0/0" {
		t.Errorf("thinking blocks and replies: %v", got)
	}
}

func TestOverloadIsRetriedAndThenNeedsAHuman(t *testing.T) {
	last, requests := unattended(t, Options{}, session.RunNeedsHuman, slices.Repeat([]answer{{Raw: modeltest.Busy(529)}}, 6)...)
	if modeltest.Contains(t, last.Summary, "answered 529"); len(requests) != 6 {
		t.Errorf("%d requests", len(requests))
	}
	capped := &modeltest.Raw{Status: http.StatusTooManyRequests, Body: `{"error":{"message":"Cap.","details":{"error_code":"enforced_spend_limit_reached"}}}`}
	last, _ = unattended(t, Options{}, session.RunFailed, answer{Raw: capped})
	modeltest.Contains(t, last.Summary, "spending limit")
}

func TestTurnShowsWhatItAdded(t *testing.T) {
	server := modeltest.NewMessages(t, modeltest.Replies(typing("a")))
	run := modeltest.Start(t, config(newAgent(t, server.URL, Options{}), session.ApproveNone))
	run.End(session.RunDone)
	first, errFirst := run.Turn(t.Context(), 1)
	second, errSecond := run.Turn(t.Context(), 2)
	if err := errors.Join(errFirst, errSecond); err != nil {
		t.Fatal(err)
	}
	requests := server.Requests()
	if first.Sent[0].Text != requests[0].System || first.Sent[2].Text != requests[0].Text || first.Sent[3].Image == nil {
		t.Errorf("the first turn shows %.200v", first.Sent)
	}
	if len(second.Sent) != 3 || second.Sent[0].Text != requests[1].Results[0].Text || !strings.Contains(second.Sent[2].Text, "browser_state") {
		t.Errorf("the second turn shows %.200v", second.Sent)
	}
	if want := "<think>I ponder.</think>\nI act.\n" + `browser.type {"text":"a"}`; first.Reply != want {
		t.Errorf("the reply is %q", first.Reply)
	}
}

func TestReasoningEffortIsSentUntilItIsRefused(t *testing.T) {
	server := modeltest.NewMessages(t, modeltest.Replies(answer{Raw: modeltest.Refuse("This model does not support the effort parameter.")}))
	agent := newAgent(t, server.URL, Options{})
	agent.settings.Effort = "minimal"
	modeltest.Start(t, config(agent, session.ApproveNone)).End(session.RunDone)
	if requests := server.Requests(); len(requests) != 2 || requests[0].Effort != "low" || requests[1].Effort != "" {
		t.Errorf("got %+v", requests)
	}
}
