// Package responses speaks to OpenAI's computer tool, on the Responses API.
//
// Nothing is stored at OpenAI: each request holds the whole conversation, with
// the model's encrypted reasoning, so that a rewind can cut it anywhere.
package responses

import (
	"cmp"
	"context"
	"image"
	"net/http"
	"strings"
	"sync/atomic"

	openai "github.com/sashabaranov/go-openai"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// New returns the agent. It dials nothing.
func New(settings llm.Settings) *computer.Agent {
	p := &protocol{settings: settings, tools: append(computer.BrowserTools(settings), computer.NavigateTool())}
	return computer.NewAgent(settings, p, computer.Profile{
		Guide: func(llm.Space) string {
			return "Use the computer tool on the page, and these functions for the rest: " + p.tools.Names() + ".\n" + computer.EndsWithoutCall
		},
		// The API does not scale a screenshot of this size, so its points need no guessing.
		Scale: computer.FitWithin(image.Pt(1600, 1000), false),
		// Pruning loses the prompt cache, so it is done rarely.
		MaxImages: 20, KeptImages: 3, MaxTokens: 150_000,
	})
}

type protocol struct {
	settings llm.Settings
	tools    computer.Tools
	// These are set once the server has refused that part of the reasoning settings.
	noSummary, noEffort atomic.Bool
}

// Send implements [computer.Protocol].
func (p *protocol) Send(ctx context.Context, request computer.Request) (computer.Reply, error) {
	body, err := p.body(request)
	if err != nil {
		return computer.Reply{}, err
	}
	var exchange *llm.Exchange
	var usage session.Usage
	err = p.settings.Retry(ctx, request.Report, func() error {
		exchange = &llm.Exchange{Settings: p.settings}
		config := openai.DefaultConfig(p.settings.Key)
		config.BaseURL, config.HTTPClient = baseURL(p.settings), exchange
		_, err := openai.NewClientWithConfig(config).CreateResponse(ctx, body)
		usage = usage.Plus(exchange.Usage())
		if failure := exchange.Failure(err); failure != nil {
			return failure
		}
		return nil
	})
	if p.adapt(err, body, request.Report) {
		return p.Send(ctx, request)
	}
	if err != nil {
		return computer.Reply{Usage: usage}, err
	}
	reply, err := p.read(exchange.Body, request.Pointer)
	reply.Usage = usage
	return reply, err
}

func baseURL(settings llm.Settings) string {
	base := *settings.BaseURL
	base.Path = cmp.Or(strings.TrimSuffix(base.Path, "/responses"), "/v1")
	return base.String()
}

// adapt reports whether the next request will leave out what the server refused in this one.
func (p *protocol) adapt(err error, sent openai.CreateResponseRequest, report func(string)) bool {
	failure, refused := llm.Refusal(err)
	switch {
	case failure != nil && failure.Status == http.StatusNotFound && !failure.Mentions("model"):
		failure.Fix = "--toolset native needs the Responses API for this model; leave it out for another server, " +
			"or serve an open model under a name that has its family in it"
	case !refused:
	case sent.Reasoning != nil && sent.Reasoning.Summary != "" && failure.Mentions("summar"):
		p.noSummary.Store(true)
		return true
	case sent.Reasoning != nil && sent.Reasoning.Effort != "" && failure.RefusesEffort("reasoning.effort"):
		p.noEffort.Store(true)
		if report != nil {
			report(llm.EffortIgnored)
		}
		return true
	case failure.Mentions("'computer'", "computer tool") && failure.Mentions("support"):
		failure.Fix = "choose a model that has the computer tool, or leave out --toolset native"
	}
	return false
}

func (p *protocol) body(request computer.Request) (openai.CreateResponseRequest, error) {
	input, err := inputItems(request.Exchanges)
	body := openai.CreateResponseRequest{
		Model: p.settings.Name, Instructions: request.System, Input: input, MaxOutputTokens: request.MaxOutput,
		Store: new(false), Include: []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	var reasoning openai.ResponseReasoning
	if !p.noSummary.Load() {
		reasoning.Summary = "auto"
	}
	if !p.noEffort.Load() {
		reasoning.Effort = p.settings.Effort
	}
	if reasoning != (openai.ResponseReasoning{}) {
		body.Reasoning = &reasoning
	}
	if request.Pointer == nil {
		return body, err
	}
	body.Tools = []openai.ResponseTool{{Type: "computer"}}
	for _, tool := range p.tools {
		declared := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
		declared.Parameters["strict"] = false // the API's default is true, which allows no optional argument
		body.Tools = append(body.Tools, declared)
	}
	return body, err
}
