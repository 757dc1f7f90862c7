package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tabstep/tabstep/session"
)

const (
	maxResponseBytes = 16 << 20
	maxMessageLength = 400
	// minKeyLength keeps a stand-in key such as "x" from being masked all over a message.
	minKeyLength = 4
)

// Exchange is the HTTP client of one call to a model. It keeps the answer, because
// compatible servers report errors in more shapes than a client library knows.
type Exchange struct {
	Settings Settings
	// Body is the answer, once Do has returned one.
	Body []byte

	status   int
	header   http.Header
	err      error
	timedOut bool
}

// Do sends the request. It follows no redirect, which would hand on the key.
func (e *Exchange) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{
		Transport:     e.Settings.Transport,
		Timeout:       e.Settings.Timeout(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	began := time.Now()
	defer func() { e.timedOut = e.err != nil && time.Since(began) >= client.Timeout }()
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

// Post sends a JSON body, for an API that has no client library here.
func (e *Exchange) Post(ctx context.Context, address string, header http.Header, body []byte) *Failure {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return e.Failure(err)
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := e.Do(request)
	if err == nil {
		err = response.Body.Close()
	}
	return e.Failure(err)
}

// KeyHeader returns a header with the key, if there is one, under a name and after a prefix.
func (s Settings) KeyHeader(name, prefix string) http.Header {
	header := http.Header{}
	if s.Key != "" {
		header.Set(name, prefix+s.Key)
	}
	return header
}

// Usage returns what the answer says that the call consumed. One that reports an error may be billed too.
func (e *Exchange) Usage() session.Usage {
	if tokens := TokensIn(e.Body); tokens != (Tokens{}) {
		return tokens.Usage(e.Settings.Price)
	}
	return session.Usage{}
}

// Declined is the error for a model that refuses to answer.
func Declined(why string) error {
	return fmt.Errorf("the model declined (%s); reword the task, or choose another model", cmp.Or(Clip(why, 340), "it gave no reason"))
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
	// TimedOut is set if the reply took longer than the settings allow.
	TimedOut bool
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
	if f.TimedOut {
		return f.Host + " is too slow"
	}
	if f.Status == 0 {
		return f.Host + " cannot be reached"
	}
	return fmt.Sprintf("%s answered %d", f.Host, f.Status)
}

// Refusal returns the failure in err, and whether the server found fault with the request itself.
func Refusal(err error) (*Failure, bool) {
	failure, failed := errors.AsType[*Failure](err)
	return failure, failed && slices.Contains(
		[]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, failure.Status)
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

// Failure classifies the exchange, given the client's own error. It returns nil if a reply came.
func (e *Exchange) Failure(clientErr error) *Failure {
	failure := &Failure{Host: e.Settings.BaseURL.Host, Status: e.status}
	reported, hasError := readServerError(e.Body)
	switch {
	case e.timedOut:
		failure.TimedOut, failure.Message = true, fmt.Sprintf("no reply came within %s", e.Settings.Timeout())
		failure.Fix = "check the server, or raise --model-timeout"
	case e.status == 0:
		cause := cmp.Or(e.err, clientErr)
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
		e.advise(failure, reported)
	case clientErr != nil:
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

func (e *Exchange) advise(failure *Failure, reported serverError) {
	status := failure.Status
	failure.Wait = cmp.Or(retryAfter(e.header), reported.retryDelay())
	failure.Transient = status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests
	if retry, err := strconv.ParseBool(e.header.Get("X-Should-Retry")); err == nil {
		failure.Transient = retry
	}
	switch {
	case status == http.StatusPaymentRequired || strings.Contains(string(reported.Code), "insufficient_quota") ||
		bytes.Contains(e.Body, []byte("spend_limit_reached")):
		failure.Transient, failure.Fix = false, "check the account's credit and spending limit"
	case status == http.StatusUnauthorized || status == http.StatusForbidden || bytes.Contains(e.Body, []byte("API_KEY_INVALID")):
		failure.Fix = "check the key in " + e.Settings.KeyVariable
	case status == http.StatusNotFound:
		failure.Fix = "check the name in --model, and --base-url"
	case status < http.StatusBadRequest:
		failure.Fix = "give --base-url the address that it redirects to"
	}
}
