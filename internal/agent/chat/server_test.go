package chat

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

const doneReply = `{"reason":"r","action":"done"}`

func TestCutOffReplyGetsMoreRoomUnlessTheUserSetTheCap(t *testing.T) {
	for limit, want := range map[int][]int{0: {llm.DefaultMaxOutput, llm.RaisedMaxOutput}, 500: {500, 500}} {
		server := modeltest.NewChat(t, func(prompt asked) answer {
			if prompt.MaxTokens < 20_000 {
				return answer{Extra: `"reasoning":"long"`, Finish: "length"}
			}
			return answer{Content: doneReply}
		})
		settings := settingsFor(t, server.URL)
		settings.MaxOutput = limit
		turn, err := newAgent(t, settings, "tree").Next(t.Context(), opening(t))
		if err != nil {
			t.Fatal(err)
		}
		var caps []int
		for _, prompt := range server.Requests() {
			caps = append(caps, prompt.MaxTokens)
		}
		if !slices.Equal(caps, want) || (turn.Proposals[0].Problem == "") != (limit == 0) || turn.Usage.Tokens() != 2100 {
			t.Errorf("with a cap of %d: sent %v, got %+v for %d tokens", limit, caps, turn.Proposals, turn.Usage.Tokens())
		}
	}
}

func TestCapThatDoesNotFitTheContextIsDropped(t *testing.T) {
	server := modeltest.NewChat(t, func(prompt asked) answer {
		if prompt.MaxTokens+prompt.MaxCompletionTokens > 0 {
			return answer{Raw: modeltest.Refuse("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens (808 in the messages, 8192 in the completion).")}
		}
		return answer{Content: doneReply}
	})
	if _, err := newAgent(t, settingsFor(t, server.URL), "").Next(t.Context(), opening(t)); err != nil || len(server.Requests()) != 2 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestReasoningEffortGoesToModelsThatHaveIt(t *testing.T) {
	for refusal, want := range map[string]string{
		"": "sent high",
		"Unrecognized request argument supplied: reasoning_effort": "--reasoning-effort is ignored",
		`"m" does not support thinking`:                            "--reasoning-effort is ignored",
		"Unsupported value: 'reasoning_effort' does not support 'high' with this model. Supported values are: 'low'.": "a level that this model has",
	} {
		var got string
		server := modeltest.NewChat(t, func(prompt asked) answer {
			if prompt.Effort != "" && refusal != "" {
				return answer{Raw: modeltest.Refuse(refusal)}
			}
			return answer{Content: doneReply}
		})
		settings, situation := settingsFor(t, server.URL), opening(t)
		settings.Effort, situation.Report = "high", func(status string) { got += status }
		if _, err := newAgent(t, settings, "tree").Next(t.Context(), situation); err != nil {
			got += err.Error()
		}
		modeltest.Contains(t, got+"; sent "+server.Requests()[0].Effort, want)
	}
}

func TestServersOwnErrorsAreRetriedAndNotBlamedOnTheModel(t *testing.T) {
	const delay = `{"error":{"code":429,"message":"Quota","details":[{"@type":"QuotaFailure"},{"@type":"RetryInfo","retryDelay":"37s"}]}}`
	for want, raw := range map[string]modeltest.Raw{
		"answered 429; trying again in 37.0s": {Status: http.StatusTooManyRequests, Body: delay},
		"429; trying again in 37.0s":          {Status: http.StatusTooManyRequests, Body: "[" + delay + "]"},
		"answered 503; trying again":          {Body: `{"choices":[{"message":{"content":""},"error":{"code":503,"message":"Upstream"}}]}`},
		"answered 502; trying again":          {Body: `{"choices":[{"message":{"content":"{\"rea"},"finish_reason":"error"}]}`},
		"502; trying again":                   {Body: `{"choices":[]}`},
	} {
		server := modeltest.NewChat(t, func(asked) answer { return answer{Raw: &raw} })
		ctx, cancel := context.WithCancel(t.Context())
		situation, reported := opening(t), ""
		situation.Report = func(status string) { reported = status; cancel() }
		if _, err := newAgent(t, settingsFor(t, server.URL), "tree").Next(ctx, situation); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", raw.Body, err)
		}
		cancel()
		modeltest.Contains(t, reported, want)
	}
}

func TestSilentServerEndsTheWaitAtTheTimeout(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	settings := settingsFor(t, server.URL+"/v1")
	settings.ReplyTimeout = 50 * time.Millisecond
	_, err := newAgent(t, settings, "tree").Next(t.Context(), opening(t))
	if !errors.Is(err, session.ErrUnavailable) || calls.Load() > 1 {
		t.Fatalf("got %v after %d calls", err, calls.Load())
	}
	modeltest.Contains(t, err.Error(), "no reply came within 50ms", "--model-timeout")
}

// ollama puts Ollama's /api/show in front of a Chat Completions server.
func ollama(t *testing.T, behind, capabilities string) llm.Settings {
	target, err := url.Parse(strings.TrimSuffix(behind, "/v1"))
	if err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("POST /api/show", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != `{"model":"m"}` {
			t.Errorf("Ollama was asked about %s", body)
		}
		_, _ = io.WriteString(w, `{"details":{"family":"llama"}`+capabilities+"}")
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	settings := settingsFor(t, server.URL+"/v1")
	settings.Label = "ollama/m"
	return settings
}

func TestOllamaIsAskedWhetherTheModelTakesImages(t *testing.T) {
	const textOnly = `,"capabilities":["completion","tools"]`
	for capabilities, images := range map[string]int{textOnly: 0, `,"capabilities":["completion","vision"]`: 1, "": 1} {
		server := modeltest.NewChat(t, always(doneReply))
		if _, err := newAgent(t, ollama(t, server.URL, capabilities), "").Next(t.Context(), opening(t)); err != nil {
			t.Fatal(err)
		}
		prompts := server.Requests()
		if len(prompts) != 1 || len(prompts[0].Images) != images || strings.Contains(prompts[0].Text, "The screenshot shows") != (images == 1) {
			t.Errorf("%s: got %d requests, the first with %d images", capabilities, len(prompts), len(prompts[0].Images))
		}
	}
	server := modeltest.NewChat(t, always(doneReply))
	if _, err := newAgent(t, ollama(t, server.URL, textOnly), "marks").Next(t.Context(), opening(t)); err == nil || !strings.Contains(err.Error(), "pass --observe tree") {
		t.Errorf("got %v", err)
	}
}

func TestOverflowAdviceNamesOnlyAModeThatTheModelTakes(t *testing.T) {
	for capabilities, namesMarks := range map[string]bool{`,"capabilities":["completion"]`: false, `,"capabilities":["vision"]`: true} {
		server := modeltest.NewChat(t, func(asked) answer {
			return answer{Raw: modeltest.Refuse("the request exceeds the available context size")}
		})
		_, err := newAgent(t, ollama(t, server.URL, capabilities), "").Next(t.Context(), opening(t))
		if err == nil || !strings.Contains(err.Error(), "a longer context") || strings.Contains(err.Error(), "--observe marks") != namesMarks {
			t.Errorf("%s: got %v", capabilities, err)
		}
	}
}
