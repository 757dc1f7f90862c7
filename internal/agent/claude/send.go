package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	anthropic "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

const (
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
func (a *Agent) send(ctx context.Context, report func(string), turn *session.Turn, r request) (*anthropic.Message, error) {
	body, err := a.encode(r)
	if err != nil {
		return nil, err
	}
	var reply *anthropic.Message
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

func (a *Agent) post(ctx context.Context, turn *session.Turn, body []byte) (*anthropic.Message, error) {
	exchange := &llm.Exchange{Settings: a.settings}
	// The SDK refuses a large max_tokens unless it has a time-out. The exchange's own comes first.
	options := []option.RequestOption{
		option.WithBaseURL(a.settings.BaseURL.String()), option.WithHTTPClient(exchange),
		option.WithMaxRetries(0), option.WithRequestTimeout(2 * a.settings.Timeout()),
	}
	switch {
	case a.options.Bearer:
		options = append(options, option.WithAuthToken(a.settings.Key))
	case a.settings.Key != "":
		options = append(options, option.WithAPIKey(a.settings.Key))
	}
	if a.options.Version != "" {
		options = append(options, option.WithHeader("anthropic-version", a.options.Version))
	}
	// The service alone reads no environment variable and no profile.
	service := anthropic.NewMessageService(options...)
	reply, err := service.New(ctx, anthropic.MessageNewParams{}, option.WithRequestBody("application/json", body))
	turn.Usage = turn.Usage.Plus(exchange.Usage())
	if err == nil && (reply == nil || reply.StopReason == "") {
		err = errors.New("no message")
	}
	if failure := exchange.Failure(err); failure != nil {
		return nil, failure
	}
	return reply, nil
}

// rawContent returns the reply's blocks as they came.
func rawContent(reply *anthropic.Message) []json.RawMessage {
	var raw struct {
		Content []json.RawMessage `json:"content"`
	}
	_ = json.Unmarshal([]byte(reply.RawJSON()), &raw) // content of another shape is no content
	return raw.Content
}

// TokenVariable holds a bearer token, which gateways take in place of a key.
const TokenVariable = "ANTHROPIC_AUTH_TOKEN"

// BasePath removes from a base URL's path what the SDK appends to it.
func BasePath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1")
}
