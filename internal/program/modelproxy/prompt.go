package modelproxy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// API names the protocol of a model call.
type API string

// The protocols that are read. Any other request is passed on and taped, and is no model call.
const (
	ChatCompletions API = "chat"
	Responses       API = "responses"
	Messages        API = "messages"
	Gemini          API = "gemini"
)

// API returns the call's protocol, or "".
func (c *Call) API() API {
	switch {
	case c.Method != http.MethodPost:
		return ""
	case strings.HasSuffix(c.Path, "/chat/completions"):
		return ChatCompletions
	case strings.HasSuffix(c.Path, "/responses"):
		return Responses
	case strings.HasSuffix(c.Path, "/messages"):
		return Messages
	case strings.HasSuffix(c.Path, ":generateContent"), strings.HasSuffix(c.Path, ":streamGenerateContent"):
		return Gemini
	}
	return ""
}

// block is a message, or a piece of one, in any of the four protocols. They use
// different names for the same things, so one type can read them all.
type block struct {
	Type    string `json:"type"`
	Role    string `json:"role"`
	Text    string `json:"text"`
	Content blocks `json:"content"`
	Parts   blocks `json:"parts"`
	Output  blocks `json:"output"`

	Thinking         string `json:"thinking"`
	ReasoningContent string `json:"reasoning_content"`
	Summary          blocks `json:"summary"`

	// A tool call.
	ToolCalls    blocks          `json:"tool_calls"`
	Index        int             `json:"index"`
	Function     *block          `json:"function"`
	FunctionCall *block          `json:"functionCall"`
	Name         string          `json:"name"`
	Arguments    string          `json:"arguments"`
	Input        json.RawMessage `json:"input"`
	Args         json.RawMessage `json:"args"`
	Action       json.RawMessage `json:"action"`
	PartialJSON  string          `json:"partial_json"`

	FunctionResponse json.RawMessage `json:"functionResponse"`

	// An image.
	ImageURL    blocks `json:"image_url"`
	URL         string `json:"url"`
	Source      *block `json:"source"`
	InlineData  *block `json:"inlineData"`
	InlineSnake *block `json:"inline_data"`
	Data        string `json:"data"`
}

// blocks is written as a text, as one block or as a list.
type blocks []block

// UnmarshalJSON keeps what it can read: a field of an unexpected type must not hide the rest.
func (b *blocks) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*b = blocks{{}}
		_ = json.Unmarshal(data, &(*b)[0].Text)
	case '{':
		*b = blocks{{}}
		_ = json.Unmarshal(data, &(*b)[0])
	case '[':
		_ = json.Unmarshal(data, (*[]block)(b))
	}
	return nil
}

// appendParts flattens the blocks. Role is that of the message that holds them.
func (b blocks) appendParts(parts []session.Part, role string) []session.Part {
	for _, piece := range b {
		parts = piece.appendParts(parts, cmp.Or(piece.Role, role))
	}
	return parts
}

func (b block) appendParts(parts []session.Part, role string) []session.Part {
	if role == "model" || b.isToolCall() || b.Type == "reasoning" {
		role = "assistant"
	}
	for _, text := range []string{b.Thinking, b.ReasoningContent, b.Text, string(b.FunctionResponse)} {
		if text != "" {
			parts = append(parts, session.Part{Role: role, Text: text})
		}
	}
	if image, found := b.image(); found {
		image.Role = role
		parts = append(parts, image)
	}
	for _, inner := range []blocks{b.Summary, b.Content, b.Parts, b.Output, b.ToolCalls} {
		parts = inner.appendParts(parts, role)
	}
	if b.isToolCall() {
		call := cmp.Or(b.Function, b.FunctionCall, &b)
		arguments := cmp.Or(call.Arguments, string(call.Input), string(call.Args), string(call.Action))
		parts = append(parts, session.Part{Role: role, Text: cmp.Or(call.Name, b.Type) + " " + arguments})
	}
	return parts
}

func (b block) isToolCall() bool {
	return b.Function != nil || b.FunctionCall != nil || b.Type == "tool_use" || b.Type == "function_call" || b.Type == "computer_call"
}

func (b block) image() (session.Part, bool) {
	var encoded string
	if inline := cmp.Or(b.Source, b.InlineData, b.InlineSnake); inline != nil {
		encoded = inline.Data
	} else if len(b.ImageURL) > 0 {
		_, encoded, _ = strings.Cut(cmp.Or(b.ImageURL[0].URL, b.ImageURL[0].Text), ";base64,")
	}
	// Google's Python SDK writes the URL-safe alphabet.
	image, err := base64.StdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(encoded))
	mediaType := http.DetectContentType(image)
	return session.Part{Image: image, MediaType: mediaType}, err == nil && strings.HasPrefix(mediaType, "image/")
}

// Prompt returns the model that the call names, and all that it was sent.
func (c *Call) Prompt() (model string, parts []session.Part) {
	var request struct {
		Model             string `json:"model"`
		System            blocks `json:"system"`
		Instructions      blocks `json:"instructions"`
		SystemInstruction blocks `json:"systemInstruction"`
		SystemSnake       blocks `json:"system_instruction"`
		Messages          blocks `json:"messages"`
		Input             blocks `json:"input"`
		Contents          blocks `json:"contents"`
	}
	_ = json.Unmarshal(c.Request, &request) // the server judges the request; we show what can be read
	for _, system := range []blocks{request.System, request.Instructions, request.SystemInstruction, request.SystemSnake} {
		for _, part := range system.appendParts(nil, "") {
			part.Role = "system"
			parts = append(parts, part)
		}
	}
	for _, messages := range []blocks{request.Messages, request.Input, request.Contents} {
		parts = messages.appendParts(parts, "user")
	}
	if c.API() == Gemini {
		request.Model, _, _ = strings.Cut(c.Path[strings.LastIndex(c.Path, "/")+1:], ":")
	}
	return c.Provider + "/" + cmp.Or(request.Model, "unknown"), parts
}
