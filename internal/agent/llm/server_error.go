package llm

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// serverError is the error object in a server's answer.
type serverError struct {
	Message string          `json:"message"`
	Param   string          `json:"param"`
	Code    json.RawMessage `json:"code"`
	// Metadata holds the upstream provider's own error, where OpenRouter passes one on.
	Metadata struct {
		Raw string `json:"raw"`
	} `json:"metadata"`
	// Details is where Google says how long to wait.
	Details []struct {
		RetryDelay string `json:"retryDelay"`
	} `json:"details"`
}

// status stands in for the HTTP status of an error that came with 200.
func (e serverError) status() int {
	code := strings.Trim(string(e.Code), `"`)
	if number, err := strconv.Atoi(code); err == nil && number >= http.StatusBadRequest {
		return number
	}
	if strings.HasPrefix(code, "invalid_") {
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}

// retryDelay is zero if the error gives none.
func (e serverError) retryDelay() time.Duration {
	for _, detail := range e.Details {
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil {
			return wait
		}
	}
	return 0
}

// readServerError reads {"error": {…}}, {"error": "…"} and a bare error object,
// also as the one element of a list (Gemini) or inside a choice (OpenRouter).
// It reports whether the body states an error.
func readServerError(body []byte) (serverError, bool) {
	var list []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) && json.Unmarshal(body, &list) == nil && len(list) == 1 {
		body = list[0]
	}
	var envelope struct {
		serverError
		Error   json.RawMessage `json:"error"`
		Choices []struct {
			Error        json.RawMessage `json:"error"`
			FinishReason string          `json:"finish_reason"`
		} `json:"choices"`
	}
	_ = json.Unmarshal(body, &envelope) // whatever fits is used
	switch choices := envelope.Choices; {
	case present(envelope.Error):
		return decodeError(envelope.Error), true
	case choices != nil && len(choices) == 0:
		return serverError{Message: "the reply has no choices"}, true
	case choices != nil && present(choices[0].Error):
		return decodeError(choices[0].Error), true
	case choices != nil && choices[0].FinishReason == "error":
		return serverError{Message: "the provider behind it failed in the middle of the reply"}, true
	}
	return envelope.serverError, false
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func decodeError(value json.RawMessage) serverError {
	var found serverError
	if json.Unmarshal(value, &found.Message) != nil {
		_ = json.Unmarshal(value, &found) // whatever fits is used
	}
	return found
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	return 0
}
