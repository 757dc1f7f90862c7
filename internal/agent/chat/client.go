package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	openai "github.com/sashabaranov/go-openai"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// ErrNoImages is returned for a request with an image, if the model takes none.
var ErrNoImages = errors.New("the model takes no images")

// Client calls a Chat Completions server, and adapts to the parameters that it refuses.
type Client struct {
	settings llm.Settings

	mu sync.Mutex
	// dialect is the client's only state. It describes the server, so a rewind leaves it alone.
	dialect dialect
}

// NewClient returns a client. It dials nothing.
func NewClient(settings llm.Settings) *Client {
	return &Client{settings: settings, dialect: dialectOf(settings)}
}

// Request is one call.
type Request struct {
	// Parts are the messages. An image belongs to the text before it.
	Parts []session.Part
	// Schema, if not nil, is the JSON Schema that the reply must fit.
	Schema    []byte
	MaxOutput int
	// Temperature must be above zero, since the library leaves a zero out.
	Temperature float32
	// Report shows the operator a passing status. It may be nil.
	Report func(status string)
}

// Reply is a model's message, taken apart.
type Reply struct {
	Thinking, Answer string
	// ToolCalls are those that the server took out of the answer.
	ToolCalls []openai.FunctionCall
	// Cut is set if the output cap ended it. Nothing in it may be acted on.
	Cut bool
}

func (c *Client) currentDialect() dialect {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dialect
}

func (c *Client) setDialect(adapted dialect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dialect = adapted
}

// Complete gets one reply, and notes on turn what was sent, answered and used.
func (c *Client) Complete(ctx context.Context, turn *session.Turn, request Request) (Reply, error) {
	var answered Reply
	err := c.settings.Retry(ctx, request.Report, func() (err error) {
		answered, err = c.negotiate(ctx, turn, request)
		return err
	})
	return answered, err
}

// negotiate sends the request, changing it for as long as the server names a
// parameter that it does not take.
func (c *Client) negotiate(ctx context.Context, turn *session.Turn, request Request) (Reply, error) {
	c.askOllama(ctx)
	for {
		current := c.currentDialect()
		turn.Sent, turn.Reply = current.shape(request.Parts), ""
		body := current.body(c.settings, turn.Sent, request)
		if current.noImages && countImages(body) > 0 {
			return Reply{}, ErrNoImages
		}
		exchange := &llm.Exchange{Settings: c.settings}
		config := openai.DefaultConfig(c.settings.Key)
		config.BaseURL, config.HTTPClient = current.baseURL(c.settings.BaseURL), exchange
		if c.settings.BaseURL.Hostname() == OpenRouterHost {
			config.HTTPClient = strictRouting{exchange}
		}
		response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, body)
		turn.Usage = turn.Usage.Plus(exchange.Usage())
		failure := exchange.Failure(err)
		if failure == nil {
			return receive(turn, response, exchange.Body)
		}
		adapted := current.adapted(failure, body)
		if adapted == current {
			if overflows(failure) {
				failure.Transient, failure.Fix = false, "give the model a longer context"
			}
			return Reply{}, failure
		}
		c.setDialect(adapted)
		if adapted.noEffort && !current.noEffort && request.Report != nil {
			request.Report(llm.EffortIgnored)
		}
	}
}

func overflows(failure *llm.Failure) bool {
	return failure.Mentions("context length", "context window", "context size")
}

func receive(turn *session.Turn, response openai.ChatCompletionResponse, body []byte) (Reply, error) {
	if len(response.Choices) == 0 {
		return Reply{}, nil
	}
	choice := response.Choices[0]
	content := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		content += part.Text
	}
	answered := Reply{Cut: choice.FinishReason == openai.FinishReasonLength}
	answered.Thinking, answered.Answer = llm.SplitThinking(content)
	turn.Reply = content + choice.Message.Refusal
	if reasoning := cmp.Or(choice.Message.ReasoningContent, reasoningOf(body)); reasoning != "" {
		answered.Thinking = strings.TrimSpace(reasoning)
		turn.Reply = "<think>" + reasoning + "</think>\n" + turn.Reply
	}
	for _, call := range choice.Message.ToolCalls {
		answered.ToolCalls = append(answered.ToolCalls, call.Function)
		turn.Reply += "\n" + call.Function.Name + " " + call.Function.Arguments
	}
	if refusal := choice.Message.Refusal; refusal != "" || choice.FinishReason == openai.FinishReasonContentFilter {
		return Reply{}, llm.Declined(cmp.Or(refusal, "its content filter stopped the reply"))
	}
	return answered, nil
}

// reasoningOf reads the field in which Ollama, vLLM and OpenRouter return thinking.
func reasoningOf(body []byte) string {
	var response struct {
		Choices []struct {
			Message struct {
				Reasoning string `json:"reasoning"`
			} `json:"message"`
		} `json:"choices"`
	}
	if json.Unmarshal(body, &response) != nil || len(response.Choices) == 0 {
		return ""
	}
	return response.Choices[0].Message.Reasoning
}

// strictRouting has OpenRouter choose only providers that honour the schema.
// The library has no field for that.
type strictRouting struct{ next openai.HTTPDoer }

func (s strictRouting) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	body = bytes.Replace(body, []byte("{"), []byte(`{"provider":{"require_parameters":true},`), 1)
	request.Body, request.ContentLength, request.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return s.next.Do(request)
}
