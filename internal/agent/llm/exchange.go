package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// CallTimeout bounds one request. A local model on a CPU needs minutes.
	CallTimeout      = 10 * time.Minute
	maxResponseBytes = 16 << 20
	maxMessageLength = 400
	// minKeyLength keeps a stand-in key such as "x" from being masked all over a message.
	minKeyLength = 4
)

// Exchange is the HTTP client of one SDK call. It keeps the answer, because
// compatible servers report errors in more shapes than an SDK knows.
type Exchange struct {
	Settings Settings
	// Body is the answer, once Do has returned one.
	Body []byte

	status int
	header http.Header
	err    error
}

// Do sends the request. It follows no redirect, which would hand on the key.
func (e *Exchange) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{
		Transport:     e.Settings.Transport,
		Timeout:       CallTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		e.err = err
		return nil, err
	}
	e.Body, e.err = io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	_ = response.Body.Close() // it has been read
	if e.err != nil {
		return nil, e.err
	}
	e.status, e.header = response.StatusCode, response.Header
	response.Body = io.NopCloser(bytes.NewReader(e.Body))
	return response, nil
}

// Failure is a call that brought no reply. Its text holds no key.
type Failure struct {
	Host string
	// Status is zero if the server was not reached.
	Status  int
	Message string
	// Param is the parameter that the server named as the cause, if any.
	Param string
	// Transient is set if the same request may succeed later, after Wait if
	// the server said when.
	Transient bool
	Wait      time.Duration
	// Fix tells the user what to do.
	Fix string

	// whole is Message before it was shortened.
	whole string
}

func (f *Failure) Error() string {
	text := f.brief() + ": " + f.Message
	if f.Fix != "" {
		text = strings.TrimSuffix(text, ".") + "; " + f.Fix
	}
	return text
}

func (f *Failure) brief() string {
	if f.Status == 0 {
		return f.Host + " cannot be reached"
	}
	return fmt.Sprintf("%s answered %d", f.Host, f.Status)
}

// Mentions reports whether the start of the message holds any of the lower-case
// words. The rest may be an echo of the request.
func (f *Failure) Mentions(words ...string) bool {
	message := strings.ToLower(f.Param + " " + f.Message)
	for _, word := range words {
		if strings.Contains(message, word) {
			return true
		}
	}
	return false
}

// Names reports whether a term stands anywhere in the message, however long that is.
func (f *Failure) Names(term string) bool { return strings.Contains(f.whole, term) }

// Failure classifies the exchange, given the SDK's own error. It returns nil if a reply came.
func (e *Exchange) Failure(sdkErr error) *Failure {
	failure := &Failure{Host: e.Settings.BaseURL.Host, Status: e.status}
	reported, hasError := readServerError(e.Body)
	switch {
	case e.status == 0:
		cause := cmp.Or(e.err, sdkErr)
		if wrapped, ok := errors.AsType[*url.Error](cause); ok {
			cause = wrapped.Err // the URL may hold credentials
		}
		failure.Message, failure.Transient = fmt.Sprint(cause), e.err != nil
		failure.Fix = "check that the server is running, and --base-url"
	case e.status >= http.StatusMultipleChoices || hasError:
		if e.status < http.StatusMultipleChoices {
			failure.Status = reported.status()
		}
		failure.Message = cmp.Or(Paragraphs(reported.Message, reported.Metadata.Raw), strings.TrimSpace(string(e.Body)), http.StatusText(e.status))
		failure.Param = reported.Param
		e.advise(failure, string(reported.Code))
	case sdkErr != nil:
		failure.Message = "this is not a model's reply: " + string(e.Body)
		failure.Fix = "check that --base-url names the API itself"
	default:
		return nil
	}
	if len(e.Settings.Key) >= minKeyLength {
		failure.Message = strings.ReplaceAll(failure.Message, e.Settings.Key, "[key]")
	}
	failure.whole = failure.Message
	failure.Message = Clip(strings.Join(strings.Fields(failure.Message), " "), maxMessageLength)
	return failure
}

func (e *Exchange) advise(failure *Failure, code string) {
	status := failure.Status
	failure.Wait = retryAfter(e.header)
	failure.Transient = status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests
	if retry, err := strconv.ParseBool(e.header.Get("X-Should-Retry")); err == nil {
		failure.Transient = retry
	}
	switch {
	case status == http.StatusPaymentRequired || strings.Contains(code, "insufficient_quota") ||
		bytes.Contains(e.Body, []byte("spend_limit_reached")):
		failure.Transient, failure.Fix = false, "check the account's credit and spending limit"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Fix = "check the key in " + e.Settings.KeyVariable
	case status == http.StatusNotFound:
		failure.Fix = "check the name in --model, and --base-url"
	case status < http.StatusBadRequest:
		failure.Fix = "give --base-url the address that it redirects to"
	}
}

// serverError is a server's error object.
type serverError struct {
	Message string          `json:"message"`
	Param   string          `json:"param"`
	Code    json.RawMessage `json:"code"`
	// Metadata holds the provider's own message, where OpenRouter passes one on.
	Metadata struct {
		Raw string `json:"raw"`
	} `json:"metadata"`
}

// status stands in for the HTTP status of an error that came with 200.
func (c serverError) status() int {
	if code, err := strconv.Atoi(strings.Trim(string(c.Code), `"`)); err == nil && code >= http.StatusBadRequest {
		return code
	}
	return http.StatusBadGateway
}

// readServerError reads {"error": {…}}, {"error": "…"} and a bare error object.
// It reports whether the body has an "error" member.
func readServerError(body []byte) (serverError, bool) {
	var envelope struct {
		serverError
		Error json.RawMessage `json:"error"`
	}
	_ = json.Unmarshal(body, &envelope) // whatever fits is used
	if len(envelope.Error) == 0 || string(envelope.Error) == "null" {
		return envelope.serverError, false
	}
	var found serverError
	if json.Unmarshal(envelope.Error, &found.Message) != nil {
		_ = json.Unmarshal(envelope.Error, &found) // likewise
	}
	return found, true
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
