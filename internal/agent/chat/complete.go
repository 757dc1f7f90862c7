package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// errNoImages asks for the prompt to be written again, without its image.
var errNoImages = errors.New("the model takes no images")

// reply is a model's message, taken apart.
type reply struct {
	thinking, answer string
	// cut is set if the output cap ended it. Nothing in it may be acted on.
	cut bool
}

func (a *Agent) currentDialect() dialect {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.dialect
}

func (a *Agent) setDialect(adapted dialect) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dialect = adapted
}

// complete gets one reply, and notes on turn what was sent, answered and used.
func (a *Agent) complete(ctx context.Context, report func(string), turn *session.Turn, parts []session.Part, schema []byte) (reply, error) {
	var answered reply
	err := a.settings.Retry(ctx, report, func() (err error) {
		answered, err = a.negotiate(ctx, turn, parts, schema)
		return err
	})
	return answered, err
}

// negotiate sends the request, changing it for as long as the server names a
// parameter that it does not take.
func (a *Agent) negotiate(ctx context.Context, turn *session.Turn, parts []session.Part, schema []byte) (reply, error) {
	for {
		current := a.currentDialect()
		turn.Sent, turn.Reply = current.shape(parts), ""
		request := current.request(a.settings, turn.Sent, schema)
		exchange := &llm.Exchange{Settings: a.settings}
		config := openai.DefaultConfig(a.settings.Key)
		config.BaseURL, config.HTTPClient = current.baseURL(a.settings.BaseURL), exchange
		if a.settings.BaseURL.Hostname() == OpenRouterHost {
			config.HTTPClient = strictRouting{exchange}
		}
		response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, request)
		failure := exchange.Failure(err)
		if failure == nil {
			return a.receive(turn, response, exchange.Body)
		}
		adapted := current.adapted(failure, request)
		if adapted == current {
			if failure.Mentions("context length", "context window", "context size") {
				failure.Transient, failure.Fix = false, "give the model a longer context, or pass --observe marks to send less text"
			}
			return reply{}, failure
		}
		a.setDialect(adapted)
		if adapted.noImages && !current.noImages {
			return reply{}, errNoImages
		}
	}
}

func (a *Agent) receive(turn *session.Turn, response openai.ChatCompletionResponse, body []byte) (reply, error) {
	if used := response.Usage; used.PromptTokens > 0 && used.CompletionTokens >= 0 {
		tokens := llm.Tokens{Input: used.PromptTokens, Output: used.CompletionTokens}
		if details := used.PromptTokensDetails; details != nil {
			tokens.CacheRead = min(max(details.CachedTokens, 0), tokens.Input)
			tokens.Input -= tokens.CacheRead
		}
		turn.Usage = turn.Usage.Plus(tokens.Usage(a.settings.Price))
	}
	if len(response.Choices) == 0 {
		return reply{}, nil
	}
	choice := response.Choices[0]
	content := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		content += part.Text
	}
	answered := reply{cut: choice.FinishReason == openai.FinishReasonLength}
	answered.thinking, answered.answer = llm.SplitThinking(content)
	turn.Reply = content + choice.Message.Refusal
	if reasoning := cmp.Or(choice.Message.ReasoningContent, reasoningOf(body)); reasoning != "" {
		answered.thinking = strings.TrimSpace(reasoning)
		turn.Reply = "<think>" + reasoning + "</think>\n" + turn.Reply
	}
	for _, call := range choice.Message.ToolCalls {
		turn.Reply += "\n" + call.Function.Name + " " + call.Function.Arguments
	}
	if refusal := choice.Message.Refusal; refusal != "" || choice.FinishReason == openai.FinishReasonContentFilter {
		return reply{}, fmt.Errorf("the model declined (%s); reword the task, or choose another model",
			cmp.Or(llm.Clip(refusal, 300), "its content filter stopped the reply"))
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
