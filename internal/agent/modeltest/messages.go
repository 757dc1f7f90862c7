package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Conversation is a Messages request.
type Conversation struct {
	Model, System string
	Effort        string
	MaxTokens     int
	Thinking      bool
	// Toolset is browser, computer or empty, and Members are those of it that are on.
	Toolset string
	Members []string
	// Replies counts Claude's messages in it, and the others what all its messages hold.
	Replies, Images, ThinkingBlocks, CacheMarkers, Bytes int

	// Results, Text and Pictures are the last message's; the latter two lie outside its results.
	Results  []Result
	Text     string
	Pictures []image.Point
	// Everything is the text of all user messages and results.
	Everything string
}

// Result is a tool_result block.
type Result struct {
	// Name is that of the call that it answers.
	Name    string
	Text    string
	IsError bool
	// Pictures are the sizes of its images.
	Pictures []image.Point
	// Tabs is nil if it has no browser_state block.
	Tabs    []Tab
	Changes []StateChange
}

// Call is a tool_use block. Name is "browser.navigate", or a custom tool's.
type Call struct{ Name, Input string }

// Message is Claude's reply. The server puts a signed thinking block before it.
type Message struct {
	Thinking, Text string
	Calls          []Call
	// Stop is tool_use or end_turn if it is empty, by whether there are calls.
	Stop string
	// Tokens replaces [InputTokens] if it is not zero.
	Tokens int
	// Raw, if not nil, is sent instead.
	Raw *Raw
}

// NewMessages starts a Messages server that takes [Key]. It enforces the rules
// for declaring a toolset, for results, for images, and for thinking blocks,
// which it binds to the very bytes before them.
func NewMessages(t testing.TB, model func(Conversation) Message) *Server[Conversation] {
	server := &Server[Conversation]{}
	issued := map[string]string{}
	server.start(t, "/v1/messages", func(r *http.Request, body []byte) (*Raw, error) {
		if r.Header.Get("Authorization") != "Bearer "+Key {
			return &Raw{Status: http.StatusUnauthorized, Body: `{"type":"error","error":{"type":"authentication_error","message":"invalid API key"}}`}, nil
		}
		if !slices.Contains([]string{"2026-10-21", "2023-06-01"}, r.Header.Get("Anthropic-Version")) || r.Header.Get("Anthropic-Beta") != "" {
			return nil, errors.New("a request needs a known anthropic-version, and no beta")
		}
		check := &messagesCheck{issued: issued}
		if err := check.request(body); err != nil {
			return nil, err
		}
		server.accept(check.Conversation)
		return model(check.Conversation).raw(check), nil
	})
	return server
}

func (m Message) raw(check *messagesCheck) *Raw {
	if m.Raw != nil {
		return m.Raw
	}
	var blocks []string
	if check.Thinking {
		blocks = append(blocks, fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%q}`, quoted(m.Thinking), check.binding.sign(m.Thinking)))
	}
	if m.Text != "" {
		blocks = append(blocks, `{"type":"text","text":`+quoted(m.Text)+`}`)
	}
	stop := "end_turn"
	for _, call := range m.Calls {
		id, name := fmt.Sprintf("toolu_%04d", len(check.issued)), `"name":`+quoted(call.Name)
		if toolset, member, isMember := strings.Cut(call.Name, "."); isMember {
			name = `"name":` + quoted(member) + `,"toolset_name":` + quoted(toolset)
		}
		block := fmt.Sprintf(`{"type":"tool_use","id":%q,%s,"input":%s,"caller":{"type":"direct"}}`, id, name, cmp.Or(call.Input, "{}"))
		check.issued[id], stop, blocks = compact(json.RawMessage(block)), "tool_use", append(blocks, block)
	}
	return &Raw{Body: fmt.Sprintf(`{"id":"msg_1","type":"message","role":"assistant","model":%q,"content":[%s],"stop_reason":%q,`+
		`"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		check.Model, strings.Join(blocks, ","), cmp.Or(m.Stop, stop), cmp.Or(m.Tokens, InputTokens), OutputTokens)}
}

// Replies is a model that gives the messages in order, and then says that it has finished.
func Replies(messages ...Message) func(Conversation) Message {
	return func(Conversation) Message {
		if len(messages) == 0 {
			return Message{Text: "Finished."}
		}
		defer func() { messages = messages[1:] }()
		return messages[0]
	}
}
