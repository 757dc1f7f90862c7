package responses

import (
	"encoding/json"
	"image"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// computerCall is the Name of a call of the computer tool, which no function may have.
const computerCall = "computer_call"

type content struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type userMessage struct {
	Role    string    `json:"role"`
	Content []content `json:"content"`
}

type computerOutput struct {
	Type         string          `json:"type"`
	CallID       string          `json:"call_id"`
	Output       content         `json:"output"`
	Acknowledged json.RawMessage `json:"acknowledged_safety_checks,omitempty"`
}

type functionOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

// inputItems writes the conversation. Only the newest screenshot outside a
// result is sent, since the API takes few of those beside the computer tool.
func inputItems(exchanges []computer.Exchange) ([]json.RawMessage, error) {
	// The output of a computer call must be an image, even where it was pruned.
	blank, err := session.PictureFromImage(image.NewRGBA(image.Rect(0, 0, 1, 1))).PNG()
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	for i, exchange := range exchanges {
		if slices.ContainsFunc(exchanges[i+1:], func(later computer.Exchange) bool { return later.Image != nil }) {
			exchange.Image = nil
		}
		items = append(items, ourItems(exchange, blank)...)
		if exchange.Reply == nil {
			continue
		}
		var output []json.RawMessage
		if err := json.Unmarshal(exchange.Reply, &output); err != nil {
			return nil, err
		}
		items = append(items, output...)
	}
	return items, nil
}

// ourItems puts the text of a computer call's result in the user message, since its output has no field for text.
func ourItems(exchange computer.Exchange, blank []byte) []json.RawMessage {
	var items []json.RawMessage
	var outcomes string
	for _, result := range exchange.Results {
		if result.Name != computerCall {
			items = append(items, json.RawMessage(plainjson.Text(functionOutput{"function_call_output", result.ID, result.Text})))
			continue
		}
		if outcomes = llm.Paragraphs(outcomes, result.Text); result.Image == nil {
			result.Image = blank
		}
		screenshot := content{Type: "computer_screenshot", ImageURL: llm.DataURL(result.Image)}
		items = append(items, json.RawMessage(plainjson.Text(computerOutput{"computer_call_output", result.ID, screenshot, result.Acknowledged})))
	}
	message := userMessage{Role: llm.User}
	if text := llm.Paragraphs(llm.Section("Your last actions", outcomes), exchange.Text); text != "" {
		message.Content = append(message.Content, content{Type: "input_text", Text: text})
	}
	if exchange.Image != nil {
		message.Content = append(message.Content, content{Type: "input_image", ImageURL: llm.DataURL(exchange.Image), Detail: "auto"})
	}
	if message.Content == nil {
		return items
	}
	return append(items, json.RawMessage(plainjson.Text(message)))
}
