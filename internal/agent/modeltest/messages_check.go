package modeltest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxBodyBytes    = 32_000_000
	maxImages       = 100
	maxCacheMarkers = 4
	cacheMarker     = `,"cache_control":{"type":"ephemeral"}`
)

// messagesBody lacks temperature, top_p, top_k and tool_choice, so they are refused.
type messagesBody struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Thinking  *struct {
		Type    string `json:"type"`
		Display string `json:"display"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
	System   json.RawMessage   `json:"system"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []struct {
		Role    string            `json:"role"`
		Content []json.RawMessage `json:"content"`
	} `json:"messages"`
}

// messagesCheck reads one request from its start to its end.
type messagesCheck struct {
	Conversation
	// issued maps a call's id to its block, as the server sent it.
	issued  map[string]string
	binding binding
	// open are the calls that wait for their results.
	open []toolUse
	// failed is set once a result of the present message is an error.
	failed bool
}

type toolUse struct {
	Type        string `json:"type"`
	ID          string `json:"id"`
	Name        string `json:"name"`
	ToolsetName string `json:"toolset_name"`
	Text        string `json:"text"`
	Thinking    string `json:"thinking"`
	Signature   string `json:"signature"`
}

func (c *messagesCheck) request(data []byte) error {
	body, err := strictly[messagesBody](data)
	if err != nil {
		return err
	}
	c.Model, c.MaxTokens, c.Thinking = body.Model, body.MaxTokens, body.Thinking != nil
	c.Effort = body.OutputConfig.Effort
	c.Bytes, c.CacheMarkers = len(data), bytes.Count(data, []byte(cacheMarker))
	switch {
	case c.Model == "" || c.MaxTokens < 1 || len(body.Messages) == 0 || body.Messages[0].Role != "user":
		return errors.New("a request needs a model, max_tokens and a first user message")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, c.Effort):
		return fmt.Errorf("unknown effort %q", c.Effort)
	case c.Thinking && body.Thinking.Type != "adaptive":
		return errors.New("this kind of thinking is not supported")
	case c.Bytes > maxBodyBytes || c.CacheMarkers > maxCacheMarkers:
		return fmt.Errorf("a request has %d bytes and %d cache markers", c.Bytes, c.CacheMarkers)
	}
	if err := errors.Join(c.system(body.System), c.tools(body.Tools)); err != nil {
		return err
	}
	for i, message := range body.Messages {
		read := map[string]func([]json.RawMessage) error{"user": c.user, "assistant": c.assistant}[message.Role]
		if read == nil || len(message.Content) == 0 {
			return fmt.Errorf("messages.%d: a message needs a role and content", i)
		}
		if err := read(message.Content); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	if len(c.open) > 0 || c.Images > maxImages {
		return fmt.Errorf("%d calls have no result, and there are %d images", len(c.open), c.Images)
	}
	return nil
}

func (c *messagesCheck) system(raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	c.binding.add(raw)
	blocks, err := strictly[[]userBlock](raw)
	for _, block := range blocks {
		c.System += block.Text
	}
	return err
}

func (c *messagesCheck) assistant(content []json.RawMessage) error {
	if len(c.open) > 0 {
		return errors.New("a call has no result in the next message")
	}
	c.Replies++
	var block toolUse
	for _, raw := range content {
		block = toolUse{}
		if err := json.Unmarshal(raw, &block); err != nil {
			return err
		}
		switch block.Type {
		case "thinking":
			c.ThinkingBlocks++
			if !c.binding.accept(block.Thinking, block.Signature) {
				return errors.New("invalid signature in a thinking block. The block is bound to a different conversation")
			}
			continue
		case "tool_use":
			if c.issued[block.ID] != compact(raw) {
				return fmt.Errorf("the call %s is not as it was sent", block.ID)
			}
			c.open = append(c.open, block)
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				return errors.New("a text block is empty")
			}
		default:
			return fmt.Errorf("unknown block %q", block.Type)
		}
		c.binding.add(raw)
	}
	if block.Type == "thinking" {
		return errors.New("a message cannot end with thinking")
	}
	return nil
}

func (c *messagesCheck) user(content []json.RawMessage) error {
	c.Results, c.Text, c.Pictures, c.failed = nil, "", nil, false
	var outside Result
	for _, raw := range content {
		c.binding.add(raw)
		block, err := strictly[userBlock](raw)
		switch {
		case err != nil:
		case block.Type == "tool_result":
			err = c.result(block)
		case len(c.open) > 0:
			err = errors.New("every call needs its result before anything else")
		case block.Type == "browser_state":
			err = errors.New("browser_state belongs in a result")
		default:
			err = c.content(&outside, block)
		}
		if err != nil {
			return err
		}
	}
	c.Text, c.Pictures = outside.Text, outside.Pictures
	return nil
}

// binding ties a thinking block to all before it, thinking and cache markers
// aside, and to the thinking block that it followed.
type binding struct {
	prefix   [sha256.Size]byte
	previous string
}

func (b *binding) add(raw json.RawMessage) {
	b.prefix = sha256.Sum256(slices.Concat(b.prefix[:], bytes.ReplaceAll(raw, []byte(cacheMarker), nil)))
}

func (b *binding) own(thinking string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(append(b.prefix[:], thinking...)))
}

func (b *binding) sign(thinking string) string { return b.own(thinking) + "/" + b.previous }

// accept lets the oldest and the newest blocks be left out, but none in between.
func (b *binding) accept(thinking, signature string) bool {
	own, followed, _ := strings.Cut(signature, "/")
	valid := own == b.own(thinking) && (b.previous == "" || b.previous == followed)
	b.previous = own
	return valid
}

func compact(raw json.RawMessage) string {
	var text bytes.Buffer
	if json.Compact(&text, raw) != nil {
		return string(raw)
	}
	return text.String()
}
