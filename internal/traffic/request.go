// Package traffic reads a run's requests, with their headers and bodies, from
// its tape and its events. Credentials and secrets are masked in all that it returns.
package traffic

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// Header is one line of a request's or a response's head.
type Header = tapeformat.Header

// HeaderValue returns the first value of a header, or "".
func HeaderValue(headers []Header, name string) string { return tapeformat.HeaderValue(headers, name) }

// TypeSocket is the Type of a WebSocket.
const TypeSocket = "WebSocket"

// Request is one request with its answer, or a WebSocket with its messages.
type Request struct {
	// Step is the step during which it was made.
	Step   session.StepID `json:"step"`
	Method string         `json:"method"`
	URL    string         `json:"url"`
	// Status is 0 if there was no answer. Failure then says why, unless it was still awaited.
	Status     int    `json:"status"`
	StatusText string `json:"status_text,omitempty"`
	Failure    string `json:"failure,omitempty"`
	// Type is DevTools' resource type, such as Document or Fetch, if it is known.
	Type     string        `json:"type,omitempty"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration_ns"`
	// Edited is set if RequestBody is the operator's and not the page's.
	Edited bool `json:"edited,omitempty"`
	// FromTape is set for a write that a rewound page repeated. It was not sent, and got the first one's answer.
	FromTape bool `json:"from_tape,omitempty"`

	RequestHeaders  []Header  `json:"request_headers,omitempty"`
	RequestBody     Body      `json:"request_body,omitzero"`
	ResponseHeaders []Header  `json:"response_headers,omitempty"`
	ResponseBody    Body      `json:"response_body,omitzero"`
	Messages        []Message `json:"messages,omitempty"`
}

// Failed reports whether the request got an HTTP error or could not be made.
func (r *Request) Failed() bool {
	return session.Event{Kind: session.EventRequest, Status: r.Status, Text: r.Failure}.IsProblem()
}

// Message is one message of a WebSocket.
type Message struct {
	At   time.Time `json:"at"`
	Sent bool      `json:"sent"` // by the page
	Body Body      `json:"body"`
}

// Body is the content of a request, a response or a message.
type Body struct {
	// Type is the Content-Type, and Size the bytes that were recorded.
	Type string
	Size int
	// Missing says why the body, or its end, is not there.
	Missing string

	data []byte
	// mask is applied only when the body is read, as it is slow on a large one.
	mask func(string) string
}

// IsZero reports whether there was no body.
func (b Body) IsZero() bool { return b.Size == 0 && b.Missing == "" }

// MIME returns the Content-Type without its parameters.
func (b Body) MIME() string {
	kind, _, _ := strings.Cut(b.Type, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// Content returns the masked body: UTF-8 if it is text, and otherwise its bytes.
func (b Body) Content() (content string, isText bool) {
	if len(b.data) == 0 {
		return "", true
	}
	data := b.data
	if !utf8.Valid(data) && (strings.HasPrefix(b.MIME(), "text/") || strings.Contains(b.Type, "charset=")) {
		if decoder, err := charset.NewReader(bytes.NewReader(data), b.Type); err == nil {
			data, _ = io.ReadAll(decoder) // it reads from memory, and replaces what is invalid
		}
	}
	return b.mask(string(data)), utf8.Valid(data) && !bytes.Contains(data, []byte{0})
}

// Readable returns the body for a person, with JSON indented. For a binary body it returns false.
func (b Body) Readable() (text string, isText bool) {
	if text, isText = b.Content(); !isText {
		return "", false
	}
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") == nil {
		return indented.String(), true
	}
	return text, true
}

// MarshalJSON gives a text in full, and only the size of anything else.
func (b Body) MarshalJSON() ([]byte, error) {
	text, isText := b.Content()
	if !isText {
		text = ""
	}
	return plainjson.Marshal(struct {
		Type    string `json:"type,omitempty"`
		Size    int    `json:"size"`
		Text    string `json:"text,omitempty"`
		Binary  bool   `json:"binary,omitempty"`
		Missing string `json:"missing,omitempty"`
	}{b.Type, b.Size, text, !isText, b.Missing})
}
