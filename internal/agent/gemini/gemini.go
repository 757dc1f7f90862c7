// Package gemini speaks to Gemini's Computer Use, on generateContent. It needs
// one call of that API, so it does without Google's SDK, which brings in gRPC.
package gemini

import (
	"context"
	"encoding/json"
	"image"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
)

const apiVersion = "/v1beta"

// ChatPath leads from the base URL to Gemini's Chat Completions endpoint.
const ChatPath = apiVersion + "/openai"

// BasePath removes the API's own paths from a base URL's.
func BasePath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "/openai"), apiVersion)
}

// New returns the agent. It dials nothing.
func New(settings llm.Settings) *computer.Agent {
	p := &protocol{settings: settings, tools: computer.BrowserTools(settings)}
	return computer.NewAgent(settings, p, computer.Profile{
		Guide: func(llm.Space) string {
			return "The browser is already open. Besides its own actions you have these functions: " + p.tools.Names() + ".\n" + computer.EndsWithoutCall
		},
		Scale:     computer.FitWithin(image.Pt(1920, 1200), true),
		MaxImages: 3, KeptImages: 3, MaxTokens: 100_000,
	})
}

type protocol struct {
	settings llm.Settings
	tools    computer.Tools
	// noEffort is set once the model has refused a thinking level.
	noEffort atomic.Bool
}

type request struct {
	System   content   `json:"systemInstruction"`
	Contents []content `json:"contents"`
	Tools    []tool    `json:"tools,omitempty"`
	Config   struct {
		MaxOutput int `json:"maxOutputTokens"`
		Thinking  struct {
			IncludeThoughts bool   `json:"includeThoughts"`
			Level           string `json:"thinkingLevel,omitempty"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
}

// content holds its parts as JSON, since the model's go back as they came, with their signatures.
type content struct {
	Role  string            `json:"role,omitempty"`
	Parts []json.RawMessage `json:"parts"`
}

type part struct {
	Text             string            `json:"text,omitempty"`
	Thought          bool              `json:"thought,omitempty"`
	InlineData       *blob             `json:"inlineData,omitempty"`
	FunctionCall     *functionCall     `json:"functionCall,omitempty"`
	FunctionResponse *functionResponse `json:"functionResponse,omitempty"`
}

func (p part) json() json.RawMessage { return json.RawMessage(plainjson.Text(p)) }

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

type functionResponse struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		URL          string `json:"url"`
		Output       string `json:"output,omitempty"`
		Error        string `json:"error,omitempty"`
		Acknowledged string `json:"safety_acknowledgement,omitempty"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

type tool struct {
	ComputerUse *computerUse  `json:"computerUse,omitempty"`
	Functions   []declaration `json:"functionDeclarations,omitempty"`
}

type computerUse struct {
	Environment string `json:"environment"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

// Send implements [computer.Protocol].
func (p *protocol) Send(ctx context.Context, conversation computer.Request) (computer.Reply, error) {
	sent, err := p.request(conversation)
	if err != nil {
		return computer.Reply{}, err
	}
	body, err := plainjson.Marshal(sent)
	if err != nil {
		return computer.Reply{}, err
	}
	address := p.settings.BaseURL.String() + apiVersion + "/models/" + url.PathEscape(strings.TrimPrefix(p.settings.Name, "models/")) + ":generateContent"
	var exchange *llm.Exchange
	err = p.settings.Retry(ctx, conversation.Report, func() error {
		exchange = &llm.Exchange{Settings: p.settings}
		if failure := exchange.Post(ctx, address, p.settings.KeyHeader("X-Goog-Api-Key", ""), body); failure != nil {
			return failure
		}
		return nil
	})
	switch failure, refused := llm.Refusal(err); {
	case !refused:
	case sent.Config.Thinking.Level != "" && failure.RefusesEffort("thinking level", "thinking_level", "thinkinglevel"):
		p.noEffort.Store(true)
		if conversation.Report != nil {
			conversation.Report(llm.EffortIgnored)
		}
		return p.Send(ctx, conversation)
	case failure.Mentions("computer use", "computer_use"):
		failure.Fix = "choose a model that has Computer Use, or leave out --toolset native"
	}
	if err != nil {
		return computer.Reply{}, err
	}
	reply, err := p.read(exchange.Body, conversation.Pointer)
	reply.Usage = exchange.Usage()
	return reply, err
}

func (p *protocol) request(conversation computer.Request) (request, error) {
	r := request{System: content{Parts: []json.RawMessage{part{Text: conversation.System}.json()}}}
	r.Config.MaxOutput, r.Config.Thinking.IncludeThoughts = conversation.MaxOutput, true
	if !p.noEffort.Load() {
		r.Config.Thinking.Level = thinkingLevel(p.settings.Effort)
	}
	if conversation.Pointer != nil {
		var functions []declaration
		for _, each := range p.tools {
			functions = append(functions, declaration{each.Name, each.Description, each.Schema})
		}
		r.Tools = []tool{{ComputerUse: &computerUse{"ENVIRONMENT_BROWSER"}}, {Functions: functions}}
	}
	for _, exchange := range conversation.Exchanges {
		r.Contents = append(r.Contents, ourContents(exchange)...)
		if exchange.Reply == nil {
			continue
		}
		reply := content{Role: "model"}
		if err := json.Unmarshal(exchange.Reply, &reply.Parts); err != nil {
			return r, err
		}
		r.Contents = append(r.Contents, reply)
	}
	return r, nil
}

// thinkingLevel returns the nearest level that Gemini has.
func thinkingLevel(effort string) string {
	switch effort {
	case "none":
		return "MINIMAL"
	case "max":
		return "XHIGH"
	}
	return strings.ToUpper(effort)
}

// ourContents gives the function responses a turn of their own, as the API wants them.
func ourContents(exchange computer.Exchange) []content {
	var responses, message []json.RawMessage
	for _, result := range exchange.Results {
		response := functionResponse{ID: result.ID, Name: result.Name}
		if response.Response.URL = result.URL; result.Failed {
			response.Response.Error = result.Text
		} else {
			response.Response.Output = result.Text
		}
		if result.Acknowledged != nil {
			response.Response.Acknowledged = "true"
		}
		if result.Image != nil {
			response.Parts = []part{imagePart(result.Image)}
		}
		responses = append(responses, part{FunctionResponse: &response}.json())
	}
	if exchange.Text != "" {
		message = append(message, part{Text: exchange.Text}.json())
	}
	if exchange.Image != nil {
		message = append(message, imagePart(exchange.Image).json())
	}
	var contents []content
	for _, parts := range [][]json.RawMessage{responses, message} {
		if parts != nil {
			contents = append(contents, content{Role: llm.User, Parts: parts})
		}
	}
	return contents
}

func imagePart(png []byte) part { return part{InlineData: &blob{"image/png", png}} }
