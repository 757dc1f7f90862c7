package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

const (
	apiVersion = "2026-10-21"
	// cachedMessages of ours get a cache marker: the newest to write the cache,
	// and the one before to find it again after a batch of any length.
	cachedMessages = 2
)

type request struct {
	MaxTokens int
	System    []block
	Tools     []tool
	Messages  []message
}

// response is a reply of the Messages API. Its blocks are kept as they came.
type response struct {
	Content     []json.RawMessage `json:"content"`
	StopReason  string            `json:"stop_reason"`
	StopDetails struct {
		Category    string `json:"category"`
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
	tokens llm.Tokens
}

// The reasons for which a reply ends.
const (
	stopToolUse     = "tool_use"
	stopEndTurn     = "end_turn"
	stopSequence    = "stop_sequence"
	stopPauseTurn   = "pause_turn"
	stopMaxTokens   = "max_tokens"
	stopContextFull = "model_context_window_exceeded"
	stopRefusal     = "refusal"
)

func (a *Agent) maxOutput() int { return cmp.Or(a.settings.MaxOutput, llm.DefaultMaxOutput) }

// encode writes the request's body. Cache markers may move, so they are set
// here and never stored.
func (a *Agent) encode(r request) ([]byte, error) {
	type thinking struct {
		Type    string `json:"type"`
		Display string `json:"display"`
	}
	type outputConfig struct {
		Effort string `json:"effort"`
	}
	type wireMessage struct {
		Role    string `json:"role"`
		Content any    `json:"content"` // our blocks, or Claude's verbatim
	}
	body := struct {
		Model     string        `json:"model"`
		MaxTokens int           `json:"max_tokens"`
		Thinking  thinking      `json:"thinking,omitzero"`
		Output    outputConfig  `json:"output_config,omitzero"`
		System    []block       `json:"system,omitempty"`
		Tools     []tool        `json:"tools,omitempty"`
		Messages  []wireMessage `json:"messages"`
	}{Model: a.settings.Name, MaxTokens: r.MaxTokens, System: r.System, Tools: r.Tools, Messages: make([]wireMessage, len(r.Messages))}
	if !a.noThinking.Load() {
		body.Thinking = thinking{Type: "adaptive", Display: "summarized"}
	}
	if !a.noEffort.Load() {
		body.Output.Effort = a.settings.Effort
	}
	if body.Output.Effort == "none" || body.Output.Effort == "minimal" { // Claude has no level below low
		body.Output.Effort = "low"
	}
	markers := 0
	if r.Tools != nil { // a single question is never sent again
		body.System, markers = cached(r.System), cachedMessages
	}
	for i, each := range slices.Backward(r.Messages) {
		switch {
		case each.Role == llm.Assistant:
			body.Messages[i] = wireMessage{each.Role, each.Verbatim}
		case markers > 0:
			body.Messages[i] = wireMessage{each.Role, cached(each.Blocks)}
			markers--
		default:
			body.Messages[i] = wireMessage{each.Role, each.Blocks}
		}
	}
	return plainjson.Marshal(body)
}

func cached(blocks []block) []block {
	blocks = slices.Clone(blocks)
	blocks[len(blocks)-1].CacheControl = &cacheControl{Type: "ephemeral"}
	return blocks
}

// send gets one reply, with back-off, and adds what it used to turn.
func (a *Agent) send(ctx context.Context, report func(string), turn *session.Turn, r request) (*response, error) {
	body, err := a.encode(r)
	if err != nil {
		return nil, err
	}
	var reply *response
	err = a.settings.Retry(ctx, report, func() (err error) {
		reply, err = a.post(ctx, turn, body)
		return err
	})
	switch failure, refused := llm.Refusal(err); {
	case !refused:
	case failure.Mentions("adaptive") && !a.noThinking.Swap(true):
		return a.send(ctx, report, turn, r)
	case a.settings.Effort != "" && failure.RefusesEffort("effort", "output_config") && !a.noEffort.Swap(true):
		if report != nil {
			report(llm.EffortIgnored)
		}
		return a.send(ctx, report, turn, r)
	}
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// post makes one call. The vendor's SDK is not used for it: compiling that takes longer than all the rest of tabstep.
func (a *Agent) post(ctx context.Context, turn *session.Turn, body []byte) (*response, error) {
	header := a.settings.KeyHeader("Authorization", "Bearer ") // as the SDKs send a key, which gateways rely on
	header.Set("Anthropic-Version", cmp.Or(a.options.Version, apiVersion))
	header.Set("Accept", "application/json")
	exchange := &llm.Exchange{Settings: a.settings}
	failure := exchange.Post(ctx, a.settings.BaseURL.String()+"/v1/messages", header, body)
	turn.Usage = turn.Usage.Plus(exchange.Usage())
	if failure != nil {
		return nil, failure
	}
	reply := &response{tokens: llm.TokensIn(exchange.Body)}
	// A field of another shape counts as missing.
	if err := json.Unmarshal(exchange.Body, reply); reply.StopReason == "" {
		return nil, exchange.Failure(cmp.Or(err, errors.New("no message")))
	}
	return reply, nil
}

// BasePath removes from a base URL's path what a call appends to it.
func BasePath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1")
}
