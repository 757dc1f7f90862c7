package chat

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// The hosts whose accepted parameters are known before the first request.
const (
	OpenAIHost     = "api.openai.com"
	OpenRouterHost = "openrouter.ai"
)

const temperature = 0.2

// The ways to ask for JSON, best first.
const (
	formatSchema = iota
	formatObject
	formatNone
)

// dialect is what a server accepts. Each field changes in one direction only,
// so adapting comes to an end.
type dialect struct {
	// prefersCompletionCap picks the name under which the output cap is first
	// sent. After one refusal it is the other name, and after two, none.
	prefersCompletionCap bool
	capRefusals          int
	noTemperature        bool
	format               int
	noSystemRole         bool
	noImages             bool
	noEffort             bool
	// asksOllama is set until Ollama has said what the model can do.
	asksOllama bool
	// lacksVersion is set while the base URL has no path, and may want /v1.
	lacksVersion bool
	addsVersion  bool
}

func dialectOf(settings llm.Settings) dialect {
	base := settings.BaseURL
	isOpenAI := base.Hostname() == OpenAIHost
	return dialect{prefersCompletionCap: isOpenAI, noTemperature: isOpenAI, lacksVersion: base.Path == "", asksOllama: isOllama(settings)}
}

// adapted returns the dialect that avoids what the server complained of, which
// is d itself if there is none.
func (d dialect) adapted(failure *llm.Failure, sent openai.ChatCompletionRequest) dialect {
	refused := slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusNotImplemented}, failure.Status)
	// A 500 is also how some servers refuse; only a plain refusal counts there.
	if !refused || failure.Transient && !failure.Mentions("support", "invalid", "unknown", "must be", "should be", "image input") {
		return d
	}
	switch {
	case failure.Mentions("max_tokens", "max_completion_tokens") && d.capRefusals < 2:
		d.capRefusals++
	case overflows(failure) && failure.Mentions("in the completion", "output") && d.capRefusals < 2:
		d.capRefusals = 2 // the cap counts against the context, and the prompt alone may fit
	case overflows(failure):
	case failure.Mentions("temperature") && !d.noTemperature:
		d.noTemperature = true
	case sent.ReasoningEffort != "" && failure.RefusesEffort("reasoning", "thinking", "think value"):
		d.noEffort = true
	case failure.Mentions("image", "vision", "multimodal", "multi-modal", "mmproj") && countImages(sent) == 1: // of several, their number may be the cause
		d.noImages = true
	case failure.Mentions("response_format", "json_schema", "json_object", "schema", "grammar", "structured output", "json mode") &&
		sent.ResponseFormat != nil:
		d.format++
	case failure.Mentions("system role", "system message", "'system'", "developer instruction", "roles must alternate"):
		d.noSystemRole = true
	case failure.Mentions("requested parameters"): // OpenRouter does not say which
		switch {
		case !d.noTemperature:
			d.noTemperature = true
		case sent.ReasoningEffort != "":
			d.noEffort = true
		case sent.ResponseFormat != nil:
			d.format++
		}
	case failure.Status == http.StatusNotFound && d.lacksVersion && !failure.Mentions("model"):
		d.lacksVersion, d.addsVersion = false, true
	}
	return d
}

func countImages(request openai.ChatCompletionRequest) (count int) {
	for _, message := range request.Messages {
		for _, part := range message.MultiContent {
			if part.ImageURL != nil {
				count++
			}
		}
	}
	return count
}

// shape returns the parts as this server is sent them.
func (d dialect) shape(parts []session.Part) []session.Part {
	if !d.noSystemRole || len(parts) < 2 || parts[0].Role != llm.System {
		return parts
	}
	merged := session.Part{Role: llm.User, Text: llm.Paragraphs(parts[0].Text, parts[1].Text)}
	return append([]session.Part{merged}, parts[2:]...)
}

// body writes a request whose parts have been shaped.
func (d dialect) body(settings llm.Settings, parts []session.Part, call Request) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{Model: settings.Name, Messages: messages(parts)}
	// The library refuses a temperature, and max_tokens, for the reasoning models that it knows.
	reasons := openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: settings.Name, Temperature: temperature}) != nil
	if !d.noTemperature && !reasons {
		request.Temperature = call.Temperature
	}
	if !d.noEffort {
		request.ReasoningEffort = settings.Effort
	}
	switch limit := call.MaxOutput; {
	case d.capRefusals > 1:
	case reasons || d.prefersCompletionCap == (d.capRefusals == 0):
		request.MaxCompletionTokens = limit
	default:
		request.MaxTokens = limit //nolint:staticcheck // it is the only cap that Ollama obeys
	}
	switch {
	case call.Schema == nil:
	case d.format == formatSchema:
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "next_action", Strict: true, Schema: json.RawMessage(call.Schema)},
		}
	case d.format == formatObject:
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return request
}

// messages makes a message of each text, and adds an image to the message before
// it. Text alone is sent as a string, which is all that some servers take.
func messages(parts []session.Part) []openai.ChatCompletionMessage {
	var list []openai.ChatCompletionMessage
	for _, part := range parts {
		if part.Image == nil {
			list = append(list, openai.ChatCompletionMessage{Role: part.Role, Content: part.Text})
			continue
		}
		last := &list[len(list)-1]
		if last.Content != "" {
			last.MultiContent, last.Content = []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: last.Content}}, ""
		}
		address := "data:" + part.MediaType + ";base64," + base64.StdEncoding.EncodeToString(part.Image)
		last.MultiContent = append(last.MultiContent,
			openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: address}})
	}
	return list
}

func (d dialect) baseURL(base *url.URL) string {
	address := strings.TrimSuffix(base.String(), "/")
	if d.addsVersion {
		address += "/v1"
	}
	return address
}
