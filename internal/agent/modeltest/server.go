// Package modeltest has loopback stand-ins for model servers. They are stricter
// than the real ones: a request that breaks the protocol fails the test.
package modeltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// Key is the only API key that the servers accept.
const Key = "sk-test-0123456789abcdef"

// Raw is an answer that is sent exactly as it is.
type Raw struct {
	// Status is 200 if it is zero.
	Status int
	Header map[string]string
	Body   string
}

// Busy is an error that asks to be retried at once.
func Busy(status int) *Raw {
	return &Raw{
		Status: status, Header: map[string]string{"Retry-After-Ms": "1"},
		Body: `{"type":"error","error":{"type":"overloaded_error","message":"Try again."}}`,
	}
}

// Refuse is a 400 with the message.
func Refuse(message string) *Raw {
	return &Raw{Status: http.StatusBadRequest, Body: `{"type":"error","error":{"type":"invalid_request_error","message":` + quoted(message) + `}}`}
}

// Server is a running stand-in. R is what it reads a request as.
type Server[R any] struct {
	// URL is what --base-url should be.
	URL string

	mu         sync.Mutex
	requests   []R
	violations []string
}

// start serves the paths that begin with path, one request at a time, so that a test's model needs no lock.
func (s *Server[R]) start(t testing.TB, path string, answer func(*http.Request, []byte) (*Raw, error)) {
	var turn sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		if r.Method != http.MethodPost || !strings.HasPrefix(r.URL.Path, path) {
			http.NotFound(w, r)
			return
		}
		turn.Lock()
		defer turn.Unlock()
		raw, err := answer(r, body)
		if err != nil {
			s.mu.Lock()
			s.violations = append(s.violations, err.Error())
			s.mu.Unlock()
			raw = Refuse(err.Error())
		}
		w.Header().Set("Content-Type", "application/json")
		for name, value := range raw.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(max(raw.Status, http.StatusOK))
		_, _ = io.WriteString(w, raw.Body) // the client may have gone
	}))
	t.Cleanup(func() {
		server.Close()
		for _, violation := range s.TakeViolations() {
			t.Errorf("the model's server refused a request: %s", violation)
		}
	})
	s.URL = server.URL
}

func (s *Server[R]) accept(request R) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
}

// Requests returns the requests that reached the model, oldest first.
func (s *Server[R]) Requests() []R {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]R(nil), s.requests...)
}

// TakeViolations returns why requests were refused. Those that a test takes do not fail it.
func (s *Server[R]) TakeViolations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.violations
	s.violations = nil
	return taken
}

// strictly decodes JSON that has no field which T lacks.
func strictly[T any](data []byte) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	return value, err
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // a string always encodes
	return string(data)
}

// Ref returns the ref of the last element with that name in an element tree, or "".
func Ref(tree, name string) string {
	line := regexp.MustCompile(fmt.Sprintf(`(?m)^[\s-]*[\w-]+ "%s"[^\n]*?\[(E\d+)\]`, regexp.QuoteMeta(name)))
	found := line.FindAllStringSubmatch(tree, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1]
}

// Contains fails the test unless the text holds each of the wanted pieces.
func Contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, text)
		}
	}
}
