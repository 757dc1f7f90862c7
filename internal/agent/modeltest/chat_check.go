package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"maps"
	"slices"
	"strings"
)

const maxChatImageWidth = 1280

type chatBody struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	} `json:"messages"`
	MaxTokens           int      `json:"max_tokens"`
	MaxCompletionTokens int      `json:"max_completion_tokens"`
	Temperature         *float64 `json:"temperature"`
	ReasoningEffort     string   `json:"reasoning_effort"`
	ResponseFormat      struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Name   string `json:"name"`
			Strict bool   `json:"strict"`
			Schema schema `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

type schema struct {
	Type                 json.RawMessage   `json:"type"`
	Enum                 []string          `json:"enum"`
	Pattern              string            `json:"pattern"`
	Minimum              *int              `json:"minimum"`
	Maximum              *int              `json:"maximum"`
	AnyOf                []schema          `json:"anyOf"`
	Properties           map[string]schema `json:"properties"`
	Required             []string          `json:"required"`
	AdditionalProperties *bool             `json:"additionalProperties"`
}

func readPrompt(data []byte) (Prompt, error) {
	body, err := strictly[chatBody](data)
	if err != nil {
		return Prompt{}, err
	}
	format := body.ResponseFormat
	prompt := Prompt{
		Model: body.Model, Format: format.Type, Fields: format.JSONSchema.Schema.Required,
		MaxTokens: body.MaxTokens, MaxCompletionTokens: body.MaxCompletionTokens, Temperature: body.Temperature, Effort: body.ReasoningEffort,
	}
	for _, way := range format.JSONSchema.Schema.Properties["target"].AnyOf {
		prompt.Refs, prompt.Points = prompt.Refs || way.Pattern != "", prompt.Points || way.Properties != nil
	}
	last := ""
	for i, message := range body.Messages {
		follows := map[string]bool{"system": i == 0, "user": last != "user", "assistant": last == "user"}
		if !follows[message.Role] {
			return prompt, fmt.Errorf("messages.%d: the role %q cannot stand here", i, message.Role)
		}
		if err := prompt.add(message.Role, message.Content); err != nil {
			return prompt, fmt.Errorf("messages.%d: %w", i, err)
		}
		last = message.Role
	}
	switch {
	case body.Model == "" || body.Stream || last != "user":
		return prompt, errors.New("a request needs a model, no stream, and a user message at its end")
	case body.MaxTokens != 0 && body.MaxCompletionTokens != 0:
		return prompt, errors.New("both output caps are set")
	case !strings.Contains(prompt.System+prompt.Text, "JSON"):
		return prompt, errors.New("the prompt does not ask for JSON")
	case len(prompt.Images) > 1:
		return prompt, errors.New("at most one picture may be sent")
	case format.Type == "json_schema":
		if !format.JSONSchema.Strict || format.JSONSchema.Name == "" || slices.Index(prompt.Fields, "reason") != 0 {
			return prompt, errors.New("the schema must be strict and named, and require the reason first")
		}
		return prompt, format.JSONSchema.Schema.checkStrict()
	case format.Type != "" && format.Type != "json_object":
		return prompt, fmt.Errorf("unknown format %q", format.Type)
	}
	return prompt, nil
}

func (p *Prompt) add(role string, content json.RawMessage) error {
	parts := []chatPart{{Type: "text"}}
	if json.Unmarshal(content, &parts[0].Text) != nil {
		var err error
		if parts, err = strictly[[]chatPart](content); err != nil {
			return err
		}
	}
	p.Repair = p.Repair || role == "assistant"
	for _, part := range parts {
		encoded, isPNG := strings.CutPrefix(part.ImageURL.URL, "data:image/png;base64,")
		switch {
		case part.Type == "text" && part.Text != "" && role == "system":
			p.System += part.Text
		case part.Type == "text" && part.Text != "":
			p.Text += part.Text + "\n"
		case part.Type == "image_url" && isPNG && role == "user":
			picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
			if err != nil {
				return err
			}
			if picture.Bounds().Dx() > maxChatImageWidth {
				return fmt.Errorf("the picture is %d pixels wide", picture.Bounds().Dx())
			}
			p.Images = append(p.Images, picture)
		default:
			return errors.New("a part must be a text, or a user's PNG in a data URL")
		}
	}
	return nil
}

func (s schema) checkStrict() error {
	if string(s.Type) == `"object"` {
		closed := s.AdditionalProperties != nil && !*s.AdditionalProperties
		if !closed || !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))) {
			return errors.New("a strict object requires all its properties and allows no others")
		}
	}
	for _, inner := range slices.AppendSeq(slices.Clone(s.AnyOf), maps.Values(s.Properties)) {
		if err := inner.checkStrict(); err != nil {
			return err
		}
	}
	return nil
}
