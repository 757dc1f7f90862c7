package modelproxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/llm"
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestEachProtocolIsReadWholeAndStreamed(t *testing.T) {
	const arguments = `"{\"id\":4}"`
	for _, c := range []struct {
		path, request string
		replies       []string
	}{{
		"/chat/completions",
		`{"model":"m","messages":[{"role":"system","content":"rules"},{"role":"user","content":[{"type":"text","text":"page"},
			{"type":"image_url","image_url":{"url":"data:image/png;base64,` + pixel + `"}}]}]}`,
		[]string{
			`{"choices":[{"message":{"content":"I click.","tool_calls":[{"function":{"name":"click","arguments":` + arguments + `}}]}}],
				"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":40}}}`,
			events(`{"choices":[{"delta":{"content":"I cl"}}]}`, `{"choices":[{"delta":{"content":"ick.","tool_calls":[{"index":0,"function":{"name":"click","arguments":"{\"id\""}}]}}]}`,
				`{"choices":[{"delta":{"content":null,"tool_calls":[{"index":0,"function":{"arguments":":4}"}}]}}]}`,
				`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":40}}}`, `[DONE]`),
		},
	}, {
		"/responses",
		`{"model":"m","instructions":"rules","input":[{"role":"user","content":[{"type":"input_text","text":"page"},
			{"type":"input_image","image_url":"data:image/png;base64,` + pixel + `"}]}]}`,
		func() []string {
			whole := `{"output":[{"type":"message","content":[{"type":"output_text","text":"I click."}]},{"type":"function_call","name":"click","arguments":` +
				arguments + `}],"usage":{"input_tokens":100,"output_tokens":10,"input_tokens_details":{"cached_tokens":40}}}`
			return []string{whole, events(`{"type":"response.created","response":{"output":[]}}`, `{"type":"response.output_text.delta","delta":"I click."}`,
				`{"type":"response.completed","response":`+whole+`}`)}
		}(),
	}, {
		"/v1/messages",
		`{"model":"m","system":[{"type":"text","text":"rules"}],"messages":[{"role":"user","content":[{"type":"text","text":"page"},
			{"type":"image","source":{"type":"base64","data":"` + pixel + `"}}]}]}`,
		[]string{
			`{"content":[{"type":"text","text":"I click."},{"type":"tool_use","name":"click","input":{"id":4}}],
				"usage":{"input_tokens":60,"cache_read_input_tokens":40,"output_tokens":10}}`,
			events(`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":60,"cache_read_input_tokens":40,"output_tokens":1}}}`,
				`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"I click."}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"click","input":{}}}`,
				`{"type":"content_block_delta","index":1,"delta":{"partial_json":`+arguments+`}}`, `{"type":"message_delta","delta":{},"usage":{"output_tokens":10}}`),
		},
	}, {
		"/v1beta/models/m:streamGenerateContent",
		`{"systemInstruction":{"parts":[{"text":"rules"}]},"contents":[{"role":"user","parts":[{"text":"page"},{"inlineData":{"data":"` + pixel + `"}}]}]}`,
		func() []string {
			first, last := `{"candidates":[{"content":{"parts":[{"text":"I cl"}]}}]}`, `{"candidates":[{"content":{"parts":[{"text":"ick."},`+
				`{"functionCall":{"name":"click","args":{"id":4}}}]}}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":40,"candidatesTokenCount":10}}`
			return []string{events(first, last), "[" + first + "," + last + "]"}
		}(),
	}} {
		call := Call{Provider: "p", Method: http.MethodPost, Path: c.path, Request: []byte(c.request)}
		model, parts := call.Prompt()
		var prompt []string
		for _, part := range parts {
			prompt = append(prompt, part.Role+":"+part.Text+part.MediaType)
		}
		if got := fmt.Sprint(model, prompt); got != "p/m[system:rules user:page user:image/png]" || call.API() == "" {
			t.Errorf("%s: the prompt is %s", c.path, got)
		}
		for _, reply := range c.replies {
			call.Reply = Reply{Status: http.StatusOK, Body: []byte(reply)}
			answer := call.Answer()
			if answer.Text != "I click.\nclick {\"id\":4}" || answer.Reason != "I click." || answer.Tokens == nil || *answer.Tokens != (llm.Tokens{Input: 60, CacheRead: 40, Output: 10}) {
				t.Errorf("%s: got %+v with %+v from %s", c.path, answer, answer.Tokens, reply)
			}
		}
	}
}

func TestACallNeverGoesToAnotherServerThanWithoutTheProxy(t *testing.T) {
	for _, c := range []struct {
		env                          map[string]string
		dotenv, variable, path, want string
	}{
		{nil, "", "OPENAI_BASE_URL", "/responses", "https://api.openai.com/v1/responses"},
		{nil, "", "ANTHROPIC_BASE_URL", "/v1/messages", "https://api.anthropic.com/v1/messages"},
		{nil, "", "ANTHROPIC_BASE_URL", "/messages", "https://api.anthropic.com/v1/messages"},
		{map[string]string{"OPENAI_API_BASE": "http://mine.test/x/"}, "", "OPENAI_API_BASE", "/responses", "http://mine.test/x/responses"},
		{map[string]string{"OPENAI_API_BASE": "http://mine.test"}, "", "OPENAI_BASE_URL", "", ""},
		{nil, "A=1\r\nexport OPENAI_BASE_URL = http://mine.test\r\n", "OPENAI_API_BASE", "", ""},
	} {
		upstreams, skipped, err := Upstreams(func(name string) string { return c.env[name] }, c.dotenv)
		var got string
		for _, upstream := range upstreams {
			if upstream.Variable == c.variable {
				got = upstream.target(c.path, "").String()
			}
		}
		if err != nil || got != c.want || (len(skipped) > 0) != (c.dotenv != "") {
			t.Errorf("%+v: got %q, skipped %v, %v", c, got, skipped, err)
		}
	}
}

func TestARecordedReplyIsAimedAtTheElementInTheSamePosition(t *testing.T) {
	outline := func(page string) Outline {
		return (&Call{Request: fmt.Appendf(nil, `{"messages":[{"role":"user","content":%q}]}`, page)}).Outline()
	}
	before, now := outline("at 10:01 [16]<a> [19]<button> [0-7] link"), outline("at 10:05 [19]<a> [22]<button> [0-9] link")
	got := string(Retarget([]byte(`{"index":0,"content":"{\"index\": 19, \"elementId\":\"0-7\", \"n\": 16}"}`), before, now))
	if want := `{"index":0,"content":"{\"index\": 22, \"elementId\":\"0-9\", \"n\": 16}"}`; got != want || before.Digest != now.Digest {
		t.Errorf("got %s with digests %s and %s", got, before.Digest, now.Digest)
	}
	if before.Digest == outline("another page").Digest {
		t.Error("a different prompt has the same digest")
	}
}

type recorder struct{ admitted, recorded chan *Call }

func (r recorder) Admit(_ context.Context, call *Call) (*Reply, error) {
	r.admitted <- call
	return nil, nil
}

func (r recorder) Record(call *Call) { r.recorded <- call }

func TestAStreamPassesAsItComesAndAFrozenProxySendsNothing(t *testing.T) {
	const key = "sk-dummy-0123456789"
	arrived, more := make(chan string, 2), make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- r.URL.String()
		_, _ = io.WriteString(w, "data: you sent "+r.Header.Get("X-Api-Key")+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-more
	}))
	defer model.Close()
	upstreams, _, _ := Upstreams(func(string) string { return model.URL }, "")
	calls := recorder{make(chan *Call, 2), make(chan *Call, 2)}
	proxy, served := New(calls), make(chan struct{}, 2)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { served <- struct{}{} }()
		proxy.Serve(w, r, upstreams[0], r.URL.Path)
	}))
	defer front.Close()
	post := func(path string) (*http.Response, error) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, front.URL+path, strings.NewReader("{}"))
		request.Header.Set("X-Api-Key", key)
		return http.DefaultClient.Do(request)
	}

	response, err := post("/messages?beta=true")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	if line, _ := bufio.NewReader(response.Body).ReadString('\n'); line != "data: you sent "+key+"\n" || <-arrived != "/messages?beta=true" {
		t.Errorf("the first line is %q", line)
	}
	close(more)
	if call := <-calls.recorded; string(call.Body) != "data: you sent [key]\n\n" || call.Path != "/messages" {
		t.Errorf("recorded %q for %s", call.Body, call.Path)
	}
	<-calls.admitted
	<-served

	proxy.Freeze()
	go func() {
		if late, err := post("/late"); err == nil {
			_ = late.Body.Close()
		}
	}()
	<-calls.admitted
	proxy.Close()
	<-served
	if model.Close(); len(arrived) > 0 {
		t.Errorf("%s left a frozen proxy", <-arrived)
	}
}
