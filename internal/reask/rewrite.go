package reask

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
)

// maxReplySize is in bytes.
const maxReplySize = 16 << 20

// rewriter is the HTTP transport of one turn. Changing the request as it leaves
// works alike for every model interface, and for a program's recorded call.
type rewriter struct {
	// recorded, if not nil, is sent in place of a request of the same API.
	recorded *modelproxy.Wire
	edits    Edits
	// hold, if not nil, is called in place of sending a prompt.
	hold context.CancelFunc

	// last is the newest call that had a prompt.
	last modelproxy.Call
}

func (r *rewriter) RoundTrip(request *http.Request) (*http.Response, error) {
	call := modelproxy.Call{Method: request.Method, Path: request.URL.Path}
	if call.API() == "" || request.Body == nil {
		return http.DefaultTransport.RoundTrip(request)
	}
	var err error
	call.Request, err = io.ReadAll(request.Body)
	_ = request.Body.Close() // it is in memory
	if err == nil {
		err = r.rewrite(&call)
	}
	if err != nil {
		return nil, err
	}
	if r.last = call; r.hold != nil {
		r.hold()
		return nil, context.Canceled
	}
	request = request.Clone(request.Context())
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(bytes.NewReader(call.Request)), nil, int64(len(call.Request))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body)
	if r.last.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReplySize)); err != nil {
		return nil, err
	}
	r.last.Status, response.Body = response.StatusCode, io.NopCloser(bytes.NewReader(r.last.Body))
	return response, nil
}

func (r *rewriter) rewrite(call *modelproxy.Call) (err error) {
	if r.recorded != nil && r.recorded.API == call.API() {
		if call.Request, err = withModelOf(call.Request, r.recorded.Body); err != nil {
			return err
		}
	}
	if len(r.edits) == 0 {
		return nil
	}
	_, parts := call.Prompt()
	replacements := map[string]string{}
	for index, text := range r.edits {
		if index < len(parts) {
			replacements[parts[index].Text] = text
		}
	}
	call.Request = plainjson.MapStrings(call.Request, func(text string) string {
		if edited, found := replacements[text]; found {
			return edited
		}
		return text
	})
	return nil
}

// withModelOf returns recorded with the model that ours names, and streamed only if ours is.
func withModelOf(ours, recorded []byte) ([]byte, error) {
	var from, into map[string]json.RawMessage
	if err := json.Unmarshal(ours, &from); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(recorded, &into); err != nil {
		return nil, err
	}
	for _, key := range []string{"model", "stream", "stream_options"} {
		if delete(into, key); from[key] != nil {
			into[key] = from[key]
		}
	}
	return plainjson.Marshal(into)
}
