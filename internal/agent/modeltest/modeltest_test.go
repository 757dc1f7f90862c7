package modeltest

import (
	"strings"
	"testing"
)

// exchange builds a valid Messages request of two turns, as a server would have signed them.
func exchange(t *testing.T) (body string, issued map[string]string) {
	const start = `{"model":"c","max_tokens":9,"thinking":{"type":"adaptive"},"system":[{"type":"text","text":"rules"}],` +
		`"tools":[{"type":"browser_toolset_20260801","configs":{"zoom":{"enabled":false}}}],"messages":[{"role":"user","content":[{"type":"text","text":"task"}]}`
	const state = `{"type":"browser_state","tabs":[{"tab_id":"t","title":"T","url":"","active":true}],"state_changes":[{"type":"tab_opened","tab_id":"t"}]}`
	body, issued = start, map[string]string{}
	for _, turn := range [][2]string{
		{"browser.wait", `{"type":"tool_result","tool_use_id":"toolu_0000","toolset_name":"browser","content":[{"type":"text","text":"waited"}]}`},
		{"browser.new_tab", `{"type":"tool_result","tool_use_id":"toolu_0001","toolset_name":"browser","content":[` + state + `]}`},
	} {
		check := &messagesCheck{issued: issued}
		if err := check.request([]byte(body + "]}")); err != nil {
			t.Fatal(err)
		}
		_, content, _ := strings.Cut(Message{Thinking: "on " + turn[0], Calls: []Call{{Name: turn[0]}}}.raw(check).Body, `"content":`)
		content, _, _ = strings.Cut(content, `,"stop_reason"`)
		body += `,{"role":"assistant","content":` + content + `},{"role":"user","content":[` + turn[1] + `]}`
	}
	return body + "]}", issued
}

func TestMessagesServerRefusesEachViolation(t *testing.T) {
	body, issued := exchange(t)
	if err := (&messagesCheck{issued: issued}).request([]byte(body)); err != nil {
		t.Fatal(err)
	}
	const last = `"tool_use_id":"toolu_0001","toolset_name":"browser"`
	for _, c := range [][3]string{
		{`"max_tokens":9`, `"max_tokens":9,"temperature":1`, "temperature"},
		{`"adaptive"`, `"enabled"`, "kind of thinking"},
		{`"configs"`, `"name":"browser","configs"`, `unknown field "name"`},
		{`"zoom"`, `"fly"`, "unknown member"},
		{`"tools":[`, `"tools":[{"type":"browser_toolset_20260801"},`, "second toolset"},
		{`"tools":[`, `"tools":[{"name":"browser","input_schema":{}},`, "no toolset's"},
		{`"rules"`, `"rules of today"`, "different conversation"},
		{`"zoom"`, `"find"`, "different conversation"},
		{`"waited"`, `"cut"`, "different conversation"},
		{`"on browser.wait"`, `"reworded"`, "different conversation"},
		{`"name":"new_tab"`, `"name":"list_tabs"`, "not as it was sent"},
		{last, `"tool_use_id":"toolu_0001"`, "toolset_name"},
		{last, `"tool_use_id":"other"`, "answers no call"},
		{last, last + `,"is_error":true`, "text only"},
		{`{"type":"tool_result",` + last, `{"type":"text","text":"first"},{"type":"tool_result",` + last, "before anything else"},
		{`{"type":"browser_state"`, `{"type":"text","text":"x"},{"type":"browser_state"`, "exactly one state block"},
		{`"waited"`, `""`, "is empty"},
		{`"title":"T"`, `"title":"\u001b"`, "control character"},
		{`"title":"T",`, ``, "a title"},
		{`,"active":true`, ``, "exactly one of them active"},
		{`{"type":"tab_opened","tab_id":"t"}`, ``, "or be left out"},
		{`"tab_opened"`, `"dialog_dismissed"`, "is unknown"},
		{`{"type":"tab_opened","tab_id":"t"}`, `{"type":"download_started","download_id":"d","url":""}`, "exactly one tab_opened"},
	} {
		err := (&messagesCheck{issued: issued}).request([]byte(strings.Replace(body, c[0], c[1], 1)))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s as %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestThinkingMayBeDroppedOnlyAtTheEnds(t *testing.T) {
	var signer binding
	var signatures []string
	for _, thinking := range []string{"0", "1", "2"} {
		signatures = append(signatures, signer.sign(thinking))
		signer.accept(thinking, signatures[len(signatures)-1])
	}
	for kept, want := range map[string]bool{"012": true, "12": true, "01": true, "02": false} {
		reader, got := binding{}, true
		for _, digit := range kept {
			got = reader.accept(string(digit), signatures[digit-'0']) && got
		}
		if got != want {
			t.Errorf("keeping %s: got %v", kept, got)
		}
	}
}

func TestChatServerRefusesEachViolation(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"user","content":"JSON please"}],"response_format":{"type":"json_schema","json_schema":` +
		`{"name":"n","strict":true,"schema":{"type":"object","properties":{"reason":{}},"required":["reason"],"additionalProperties":false}}}}`
	if _, err := readPrompt([]byte(body)); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{`"user"`, `"assistant"`}, {`JSON please`, `hello`}, {`"m"`, `"m","top_k":1`}, {`"m"`, `"m","max_tokens":1,"max_completion_tokens":1`},
		{`false`, `true`}, {`"reason":{}`, `"reason":{},"x":{}`}, {`"JSON please"`, `[{"type":"image_url","image_url":{"url":"http://x/a.png"}}]`},
	} {
		if _, err := readPrompt([]byte(strings.Replace(body, c[0], c[1], 1))); err == nil {
			t.Errorf("%s as %s was accepted", c[0], c[1])
		}
	}
}
