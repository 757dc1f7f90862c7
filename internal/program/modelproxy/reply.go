package modelproxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
)

// Answer is what a model's reply says.
type Answer struct {
	// Text holds its reasoning, its text and its tool calls, a line or more each.
	Text string
	// Reason is the model's own account of what it does next, or "".
	Reason string
	// Tokens is nil if the server gave no counts.
	Tokens *llm.Tokens
}

// chunk is a whole reply, or one event of a stream, in any of the four protocols.
type chunk struct {
	Type    string `json:"type"`
	Choices []struct {
		Index   int    `json:"index"`
		Message blocks `json:"message"`
		Delta   *block `json:"delta"`
	} `json:"choices"`
	Candidates blocks `json:"candidates"`
	Content    blocks `json:"content"`
	Output     blocks `json:"output"`
	// Response is in the last event of a Responses stream, Message in the first of a Messages stream.
	Response *chunk `json:"response"`
	Message  *chunk `json:"message"`

	Index        int    `json:"index"`
	ContentBlock *block `json:"content_block"`
	Delta        blocks `json:"delta"`

	Completion json.RawMessage `json:"completion"` // browser-use's own service
}

// assembly joins the chunks of one reply.
type assembly struct {
	whole           blocks
	reasoning, text strings.Builder
	calls           map[int]*strings.Builder
	tokens          *llm.Tokens
}

func (a *assembly) add(c *chunk) {
	for _, inner := range []*chunk{c.Response, c.Message} {
		if inner != nil {
			a.add(inner)
		}
	}
	a.whole = append(append(a.whole, c.Content...), c.Output...)
	a.text.Write(c.Completion)
	for _, choice := range c.Choices {
		if choice.Index == 0 {
			a.whole = append(a.whole, choice.Message...)
			a.addChatDelta(cmp.Or(choice.Delta, &block{}))
		}
	}
	for _, candidate := range c.Candidates[:min(1, len(c.Candidates))] {
		a.addGeminiContent(candidate.Content)
	}
	if c.ContentBlock != nil && c.ContentBlock.isToolCall() {
		a.call(c.Index).WriteString(c.ContentBlock.Name + " ")
	}
	if c.Type == "content_block_delta" && len(c.Delta) > 0 {
		a.reasoning.WriteString(c.Delta[0].Thinking)
		a.text.WriteString(c.Delta[0].Text)
		a.call(c.Index).WriteString(c.Delta[0].PartialJSON)
	}
}

// count keeps the highest of each count, since a stream reports running totals.
func (a *assembly) count(document []byte) {
	if next := llm.TokensIn(document); next != (llm.Tokens{}) {
		t := cmp.Or(a.tokens, &llm.Tokens{})
		a.tokens = &llm.Tokens{
			Input: max(t.Input, next.Input), Output: max(t.Output, next.Output),
			CacheRead: max(t.CacheRead, next.CacheRead), CacheWrite: max(t.CacheWrite, next.CacheWrite),
		}
	}
}

func (a *assembly) addChatDelta(delta *block) {
	a.reasoning.WriteString(delta.ReasoningContent)
	for _, piece := range delta.Content {
		a.text.WriteString(piece.Text)
	}
	for _, call := range delta.ToolCalls {
		function := cmp.Or(call.Function, &block{})
		if function.Name != "" {
			a.call(call.Index).WriteString(function.Name + " ")
		}
		a.call(call.Index).WriteString(function.Arguments)
	}
}

func (a *assembly) addGeminiContent(contents blocks) {
	for _, content := range contents {
		for _, part := range content.Parts {
			a.text.WriteString(part.Text)
			if call := part.FunctionCall; call != nil {
				a.call(len(a.calls)).WriteString(call.Name + " " + string(call.Args))
			}
		}
	}
}

func (a *assembly) call(index int) *strings.Builder {
	if a.calls[index] == nil {
		a.calls[index] = &strings.Builder{}
	}
	return a.calls[index]
}

func (a *assembly) pieces() []string {
	pieces := []string{a.reasoning.String(), a.text.String()}
	for _, part := range a.whole.appendParts(nil, "") {
		pieces = append(pieces, part.Text)
	}
	for _, index := range slices.Sorted(maps.Keys(a.calls)) {
		pieces = append(pieces, a.calls[index].String())
	}
	return slices.DeleteFunc(pieces, func(piece string) bool { return strings.TrimSpace(piece) == "" })
}

// Answer reads the call's reply, whether it was streamed or not.
func (c *Call) Answer() Answer {
	const maxErrorBody = 2000
	if c.Status != http.StatusOK {
		return Answer{Text: fmt.Sprintf("HTTP %d: %s", c.Status, strings.ToValidUTF8(string(c.Body[:min(len(c.Body), maxErrorBody)]), ""))}
	}
	joined := assembly{calls: map[int]*strings.Builder{}}
	for _, data := range documents(c.Body) {
		var next chunk
		_ = json.Unmarshal(data, &next) // a field of another type leaves the rest readable
		joined.add(&next)
		var inner struct{ Response, Message json.RawMessage }
		_ = json.Unmarshal(data, &inner)
		for _, counted := range []json.RawMessage{data, inner.Response, inner.Message} {
			joined.count(counted)
		}
	}
	pieces := joined.pieces()
	return Answer{Text: strings.Join(pieces, "\n"), Reason: reasonIn(pieces), Tokens: joined.tokens}
}

// documents splits a body that is a JSON object, a JSON array or a stream of events.
func documents(body []byte) (all []json.RawMessage) {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return []json.RawMessage{body}
	}
	if json.Unmarshal(body, &all) == nil {
		return all
	}
	for line := range bytes.Lines(body) {
		if data, found := bytes.CutPrefix(line, []byte("data:")); found {
			all = append(all, data)
		}
	}
	return all
}

var (
	// reasonField finds the fields in which agents' schemas ask a model for its reason.
	reasonField = regexp.MustCompile(`"(next_goal|reason|reasoning|thought|thinking|description)"\s*:\s*("(?:[^"\\]|\\.)+")`)
	// structured matches JSON, also in a code fence or after a tool's name.
	structured = regexp.MustCompile("^\\s*(```|([\\w.-]+ )?[{\\[])")
)

// reasonIn prefers a field that is meant for the reason, then the last prose.
func reasonIn(pieces []string) (reason string) {
	fields := map[string]string{}
	for _, piece := range pieces {
		if !structured.MatchString(piece) {
			reason = strings.TrimSpace(piece)
		}
		for _, found := range reasonField.FindAllStringSubmatch(piece, -1) {
			var text string
			if json.Unmarshal([]byte(found[2]), &text) == nil {
				fields[found[1]] = cmp.Or(fields[found[1]], text)
			}
		}
	}
	return cmp.Or(fields["next_goal"], fields["reason"], fields["reasoning"], fields["thought"], reason, fields["thinking"], fields["description"])
}
