package modelproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"
)

const (
	// maxBody bounds a request and the copy of a reply. The vendors' own limits are lower.
	maxBody = 128 << 20
	// keepAliveEvery is how often a waiting request gets "102 Processing", which
	// restarts the read time-out of the SDKs' HTTP clients.
	keepAliveEvery = 10 * time.Second
)

// Call is one request of the program, with its reply once that is known.
type Call struct {
	Provider string
	Method   string
	// Path follows the base address, and has no query.
	Path    string
	Request []byte
	Started time.Time

	Reply
	Latency time.Duration
}

// Reply is what a server answered.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
}

// Supervisor decides when a call may leave, and is told of its reply.
type Supervisor interface {
	// Admit blocks until the call may go on. A reply that it returns is served
	// in place of the server's. An error refuses the call.
	Admit(ctx context.Context, call *Call) (*Reply, error)
	// Record gets a call that a server has answered. For a reply that is
	// complete, it comes before the program can see the end of the body.
	Record(call *Call)
}

// Proxy passes one program's model calls on.
type Proxy struct {
	supervisor Supervisor
	latch      *latch
	transport  *http.Transport
}

// New returns a proxy that has no connection yet.
func New(supervisor Supervisor) *Proxy {
	p := &Proxy{supervisor: supervisor, latch: newLatch(), transport: http.DefaultTransport.(*http.Transport).Clone()}
	p.transport.DialContext = p.latch.dial
	return p
}

// Freeze returns once no byte can leave. Replies that were asked for still arrive.
func (p *Proxy) Freeze() { p.latch.freeze() }

// Thaw undoes Freeze.
func (p *Proxy) Thaw() { p.latch.thaw() }

// Close ends every connection, and sends nothing more.
func (p *Proxy) Close() { p.latch.close() }

// Serve handles a request for upstream. Path is what follows the base address.
func (p *Proxy) Serve(w http.ResponseWriter, r *http.Request, upstream Upstream, path string) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the request could not be read, or is larger than %d MiB", maxBody>>20))
		return
	}
	call := &Call{Provider: upstream.provider, Method: r.Method, Path: path, Request: body}
	recorded, err := p.admit(w, r, call)
	switch {
	case err != nil:
		refuse(w, http.StatusForbidden, err)
	case recorded != nil:
		w.Header().Set("Content-Type", recorded.ContentType)
		w.WriteHeader(recorded.Status)
		_, _ = w.Write(recorded.Body) // the program may have given up
	default:
		p.forward(w, r, upstream, call)
	}
}

func (p *Proxy) admit(w http.ResponseWriter, r *http.Request, call *Call) (recorded *Reply, err error) {
	admitted := make(chan struct{})
	go func() {
		defer close(admitted)
		recorded, err = p.supervisor.Admit(r.Context(), call)
	}()
	ticker := time.NewTicker(keepAliveEvery)
	defer ticker.Stop()
	// Python's http.client takes any status but 100 for the final one.
	agent := strings.ToLower(r.UserAgent())
	understands := !strings.Contains(agent, "urllib") && !strings.Contains(agent, "python-requests")
	for {
		select {
		case <-admitted:
			return recorded, err
		case <-ticker.C:
			if understands {
				w.WriteHeader(http.StatusProcessing)
			}
		}
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, upstream Upstream, call *Call) {
	call.Started = time.Now()
	target := upstream.target(call.Path, r.URL.RawQuery)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(call.Request)), int64(len(call.Request)), nil
	proxy := httputil.ReverseProxy{
		Transport: p.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL, request.Out.Host = target, ""
			request.Out.Header.Del("Accept-Encoding") // the transport then decompresses for us
			if password, set := target.User.Password(); set && request.Out.Header.Get("Authorization") == "" {
				request.Out.SetBasicAuth(target.User.Username(), password)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			call.Status, call.ContentType = response.StatusCode, response.Header.Get("Content-Type")
			response.Body = &copiedBody{ReadCloser: response.Body, finished: func(body []byte) {
				call.Body, call.Latency = withoutKeys(body, r), time.Since(call.Started)
				p.supervisor.Record(call)
			}}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuse(w, http.StatusBadGateway, fmt.Errorf("the model server at %s could not be reached: %w", target.Host, err))
		},
	}
	proxy.ServeHTTP(w, r)
}

// refuse answers in the error form that the SDKs of all three vendors read.
func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]map[string]string{"error": {"type": "tabstep", "message": "tabstep: " + err.Error()}})
}

// withoutKeys removes the request's credentials from a reply that quotes them.
func withoutKeys(body []byte, r *http.Request) []byte {
	const shortestKey = 8
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	for _, key := range []string{bearer, r.Header.Get("X-Api-Key"), r.Header.Get("Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")} {
		if len(key) >= shortestKey {
			body = bytes.ReplaceAll(body, []byte(key), []byte("[key]"))
		}
	}
	return body
}

// copiedBody keeps what is read from it, and hands that over once.
type copiedBody struct {
	io.ReadCloser
	copied   []byte
	finished func(body []byte)
}

func (b *copiedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if b.finished != nil && len(b.copied)+n <= maxBody {
		b.copied = append(b.copied, buffer[:n]...)
	}
	// SDKs act on a stream's last event without waiting for the connection to end.
	if errors.Is(err, io.EOF) || endsStream(b.copied) {
		b.finish()
	}
	return n, err
}

func (b *copiedBody) Close() error {
	b.finish()
	return b.ReadCloser.Close()
}

func (b *copiedBody) finish() {
	if finished := b.finished; finished != nil {
		b.finished = nil
		finished(b.copied)
	}
}

// endsStream reports whether body ends with the last event of a stream.
func endsStream(body []byte) bool {
	events, complete := bytes.CutSuffix(body, []byte("\n\n"))
	if !complete {
		return false
	}
	last := events[bytes.LastIndex(events, []byte("\n\n"))+1:]
	for _, start := range []string{"data: [DONE]", "event: message_stop", "event: response.completed"} {
		if bytes.HasPrefix(bytes.TrimSpace(last), []byte(start)) {
			return true
		}
	}
	return false
}
