// Package devtools gives a supervised program a DevTools connection that looks
// like a browser of its own. The program sees only the run's browser context,
// and cannot change what the run depends on. Calls pass by default.
package devtools

import (
	"encoding/json"

	"github.com/tabstep/tabstep/internal/plainjson"
)

// Message is a DevTools call, answer or event as it is on the wire.
type Message struct {
	// ID is nil in an event. Clients use 0 and negative ids too.
	ID      *int            `json:"id,omitempty"`
	Session string          `json:"sessionId,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Error is a protocol error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Failure returns an answer that is a protocol error.
func Failure(text string) Message { return Message{Error: &Error{-32000, text}} }

// Success returns an answer with a result.
func Success[Result any](result Result) Message { return Message{Result: Encode(result)} }

// Fields are the parameters or the result of a call that needs no type of its own.
type Fields map[string]any

// Encode is for values that always can be.
func Encode[Value any](value Value) json.RawMessage { return json.RawMessage(plainjson.Text(value)) }

// Decode reads what it can. The browser, not the relay, judges a call's parameters.
func Decode[Value any](data json.RawMessage) (value Value) {
	_ = json.Unmarshal(data, &value)
	return value
}

// withField returns params with one field replaced.
func withField(params json.RawMessage, name, value string) json.RawMessage {
	fields := Decode[map[string]json.RawMessage](params)
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	fields[name] = Encode(value)
	return Encode(fields)
}

// TargetInfo describes a page, a frame, a worker or a tab.
type TargetInfo struct {
	ID      string `json:"targetId"`
	Type    string `json:"type"`
	URL     string `json:"url"`
	Context string `json:"browserContextId"`
}
