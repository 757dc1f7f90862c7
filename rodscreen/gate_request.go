package rodscreen

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// pausedRequest is a request that the browser holds for us, before it is sent
// or when its answer has begun to arrive.
type pausedRequest struct {
	at       tape.Time
	topLevel bool

	RequestID proto.FetchRequestID   `json:"requestId"`
	NetworkID proto.NetworkRequestID `json:"networkId"`
	FrameID   proto.PageFrameID      `json:"frameId"`
	Type      string                 `json:"resourceType"`
	Request   struct {
		Method   string                       `json:"method"`
		URL      string                       `json:"url"`
		Fragment string                       `json:"urlFragment"`
		Headers  map[string]string            `json:"headers"`
		Parts    []proto.NetworkPostDataEntry `json:"postDataEntries"`
	} `json:"request"`

	Failure    proto.NetworkErrorReason `json:"responseErrorReason"`
	Status     int                      `json:"responseStatusCode"`
	StatusText string                   `json:"responseStatusText"`
	Headers    []tape.Header            `json:"responseHeaders"`
}

// ProtoEvent implements proto.Event.
func (*pausedRequest) ProtoEvent() string { return "Fetch.requestPaused" }

func (p *pausedRequest) answered() bool { return p.Status != 0 || p.Failure != "" }

func (p *pausedRequest) beacon() bool { return p.Type == "Ping" || p.Type == "CSPViolationReport" }

func (p *pausedRequest) preflight() bool {
	return p.Request.Method == http.MethodOptions && headerOf(p.Request.Headers, "Access-Control-Request-Method") != ""
}

// resumedHeaders returns the headers for an EventSource that a rebuilt page
// opens anew, so that its server goes on where the tape ended. For any other
// request it returns nil, which leaves the headers as they are.
func (p *pausedRequest) resumedHeaders() []*proto.FetchHeaderEntry {
	escaped, resumes := strings.CutPrefix(p.Request.Fragment, "#tabstep-last-event-id=")
	id, err := url.PathUnescape(escaped)
	if !resumes || err != nil || p.Type == "Document" || headerOf(p.Request.Headers, "Last-Event-ID") != "" {
		return nil
	}
	headers := []*proto.FetchHeaderEntry{{Name: "Last-Event-ID", Value: id}}
	for name, value := range p.Request.Headers {
		headers = append(headers, &proto.FetchHeaderEntry{Name: name, Value: value})
	}
	return headers
}

// refusal is how the request fails if it is kept in. For a document any other
// reason would replace the page with an error page; but a cancelled image, script
// or XMLHttpRequest would never tell its page of an error.
func (p *pausedRequest) refusal() proto.NetworkErrorReason {
	if p.Type == "Document" {
		return proto.NetworkErrorReasonAborted
	}
	return proto.NetworkErrorReasonBlockedByClient
}

// body lacks the content of files that are read from disk as it is sent.
func (p *pausedRequest) body() []byte {
	var body []byte
	for _, part := range p.Request.Parts {
		body = append(body, part.Bytes...)
	}
	return body
}

func (p *pausedRequest) taped() tape.Request {
	return tape.Request{At: p.at, Method: p.Request.Method, URL: p.Request.URL, Digest: tape.Digest(p.body()), Type: p.Type}
}

func headerOf(headers map[string]string, name string) string {
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// outgoing is a request on its way through the gate.
type outgoing struct {
	paused *pausedRequest
	began  time.Time
	held   bool
	cancel context.CancelFunc
}

// intercept decides what becomes of a paused request. It does not block.
func (l *line) intercept(paused *pausedRequest) {
	l.mu.Lock()
	paused.topLevel = paused.Type == "Document" && l.tabs[paused.FrameID]
	l.mu.Unlock()
	if !l.proxied && paused.Type == "Document" {
		l.origins.Store(originOf(paused.Request.URL), true)
	}
	player := l.player.Load()
	switch {
	case l.life.Err() != nil:
		l.net.fail(paused, proto.NetworkErrorReasonAborted)
	case strings.HasPrefix(paused.Request.URL, "chrome") && paused.Type != "Document":
		// The browser's own parts, such as its PDF viewer, which no page can name.
		l.net.send(proto.FetchContinueRequest{RequestID: paused.RequestID})
	case paused.answered():
		go l.receive(paused)
	case player != nil && player.serve(paused):
	default:
		l.depart(paused, "")
	}
}

// depart sends a request on if the gate admits it. tapeID names it on the tape,
// if it is there already.
func (l *line) depart(paused *pausedRequest, tapeID string) {
	ctx, cancel := context.WithCancel(l.life)
	request := &outgoing{paused: paused, began: time.Now(), cancel: cancel}
	l.mu.Lock()
	l.outgoing[paused.RequestID] = request
	l.mu.Unlock()
	l.taper.begin(paused, tapeID)

	go func() {
		defer cancel()
		err := l.admit(ctx, paused, session.Request{
			Method: paused.Request.Method, URL: paused.Request.URL, Body: paused.body(),
			ContentType: headerOf(paused.Request.Headers, "Content-Type"), TopLevel: paused.topLevel, Beacon: paused.beacon(),
			Held: func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				request.held = true
			},
		})
		if err != nil {
			if ctx.Err() == nil {
				l.taper.failed(paused, paused.refusal())
			}
			l.net.fail(paused, paused.refusal())
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.outgoing, paused.RequestID)
	}()
}

// admit waits out a stop twice: the operator is not asked about a stopped
// page's requests, and one that was approved does not leave during a stop.
func (l *line) admit(ctx context.Context, paused *pausedRequest, request session.Request) error {
	if err := l.latch.Pass(ctx, func() {}); err != nil {
		return err
	}
	if err := l.net.gate.Admit(ctx, request); err != nil {
		return err
	}
	announced := netgate.Request{Method: request.Method, URL: request.URL}
	if !l.proxied {
		if err := l.proxy.Vet(ctx, announced); err != nil {
			return err
		}
	}
	return l.latch.Pass(ctx, func() {
		l.proxy.Expect(announced)
		l.net.send(proto.FetchContinueRequest{
			RequestID: paused.RequestID, Headers: paused.resumedHeaders(),
			InterceptResponse: l.taper.on && !paused.preflight() || paused.Type == "Document",
		})
	})
}

// giveUp withdraws the question about a request that its page has cancelled.
func (l *line) giveUp(id proto.NetworkRequestID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, request := range l.outgoing {
		if request.paused.NetworkID == id {
			request.cancel()
		}
	}
}

// admitSocket tells the proxy about a WebSocket, which interception never sees.
func (l *line) admitSocket(address string) {
	if !l.proxied {
		return // a refusal would be recorded and could not be enforced
	}
	go func() {
		request := netgate.Request{Method: http.MethodGet, URL: address}
		if l.net.gate.Admit(l.life, session.Request{Method: request.Method, URL: address}) == nil {
			l.proxy.Expect(request)
		} else {
			l.proxy.Reject(request)
		}
	}()
}

// receive tapes an answer and hands it to the page.
func (l *line) receive(paused *pausedRequest) {
	if paused.Failure == "" {
		l.taper.answered(paused)
	} else if cause := l.proxy.Failure(paused.Request.URL); cause != nil {
		l.taper.failed(paused, paused.failureReason(cause))
		l.net.fail(paused, paused.failureReason(cause))
		return
	} else {
		l.taper.failed(paused, paused.Failure)
	}
	l.net.send(proto.FetchContinueRequest{RequestID: paused.RequestID})
}

// failureReason gives the error that the browser would have met without a proxy.
func (p *pausedRequest) failureReason(cause error) proto.NetworkErrorReason {
	_, refused := errors.AsType[netgate.Refusal](cause)
	_, unknownName := errors.AsType[*net.DNSError](cause)
	switch {
	case refused:
		return p.refusal()
	case unknownName:
		return proto.NetworkErrorReasonNameNotResolved
	case errors.Is(cause, syscall.ECONNREFUSED):
		return proto.NetworkErrorReasonConnectionRefused
	case errors.Is(cause, syscall.ENETUNREACH), errors.Is(cause, syscall.EHOSTUNREACH):
		return proto.NetworkErrorReasonAddressUnreachable
	case errors.Is(cause, context.DeadlineExceeded):
		return proto.NetworkErrorReasonTimedOut
	}
	return proto.NetworkErrorReasonConnectionFailed
}
