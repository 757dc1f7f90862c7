package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The usage that every reply of either server reports.
const (
	InputTokens  = 1000
	OutputTokens = 50
)

// Prompt is a Chat Completions request.
type Prompt struct {
	Model string
	// System is the system message, and Text all the others.
	System, Text string
	Images       []image.Image
	// Repair is set if the request holds an earlier reply.
	Repair bool
	// Format is json_schema, json_object or empty. Fields are the schema's, in order.
	Format string
	Fields []string
	// Refs and Points say in which ways the schema lets a reply point.
	Refs, Points bool

	MaxTokens, MaxCompletionTokens int
	Temperature                    *float64
	Effort                         string
}

// Completion is a Chat Completions reply.
type Completion struct {
	Content string
	// Extra is more members of the message, such as `"reasoning":"…"`.
	Extra string
	// Finish is "stop" if it is empty.
	Finish string
	// Raw, if not nil, is sent instead.
	Raw *Raw
}

// NewChat starts a Chat Completions server. It takes [Key] or no key.
func NewChat(t testing.TB, model func(Prompt) Completion) *Server[Prompt] {
	server := &Server[Prompt]{}
	server.start(t, "/v1/chat/completions", func(r *http.Request, body []byte) (*Raw, error) {
		if key := r.Header.Get("Authorization"); key != "" && key != "Bearer "+Key {
			return &Raw{Status: http.StatusUnauthorized, Body: `{"error":{"message":` + quoted("Incorrect API key provided: "+key) + `}}`}, nil
		}
		prompt, err := readPrompt(body)
		if err != nil {
			return nil, err
		}
		server.accept(prompt)
		return model(prompt).raw(), nil
	})
	server.URL += "/v1"
	return server
}

func (c Completion) raw() *Raw {
	if c.Raw != nil {
		return c.Raw
	}
	message := strings.TrimSuffix(`"role":"assistant","content":`+quoted(c.Content)+","+c.Extra, ",")
	return &Raw{Body: fmt.Sprintf(`{"id":"chatcmpl-1","object":"chat.completion","choices":[{"index":0,"message":{%s},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, message, cmp.Or(c.Finish, "stop"), InputTokens, OutputTokens)}
}

var stepLine = regexp.MustCompile(`(?m)^(\d+)\. [{(]`)

// Steps returns how many steps the prompt says have been taken.
func (p Prompt) Steps() int {
	lines := stepLine.FindAllStringSubmatch(p.Text, -1)
	if lines == nil {
		return 0
	}
	count, _ := strconv.Atoi(lines[len(lines)-1][1]) // it is all digits
	return count
}

// Move is an action on the element with that Name, if any.
type Move struct{ Action, Name, Value string }

// Follow is a model that makes the moves in order and then says done. It knows
// only its prompt: its place comes from the history, and refs from the element tree.
func Follow(moves ...Move) func(Prompt) Completion {
	return func(prompt Prompt) Completion {
		move := Move{Action: "done", Value: "finished"}
		if taken := prompt.Steps(); taken < len(moves) {
			move = moves[taken]
		}
		answer := map[string]*string{
			"reason":    new(strings.TrimSpace("next comes " + move.Action + " " + move.Name)),
			"checklist": new(fmt.Sprintf("[x] %d of %d moves", prompt.Steps(), len(moves))),
			"action":    &move.Action, "value": &move.Value,
		}
		if move.Name != "" {
			_, page, _ := strings.Cut(prompt.Text, "## The page now")
			answer["target"] = new(cmp.Or(Ref(page, move.Name), "no element is named "+move.Name))
		}
		for _, field := range prompt.Fields {
			if _, given := answer[field]; !given { // a strict schema has every field
				answer[field] = nil
			}
		}
		content, _ := json.Marshal(answer) // strings always encode
		return Completion{Content: string(content)}
	}
}
