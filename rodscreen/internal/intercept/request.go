package intercept

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// Request is a request that the browser holds for us, before it is sent
// or when its answer has begun to arrive.
type Request struct {
	browser chrome.Session
	At      time.Time
	// TopLevel is set for a tab's own document.
	TopLevel bool

	RequestID proto.FetchRequestID   `json:"requestId"`
	NetworkID proto.NetworkRequestID `json:"networkId"`
	FrameID   proto.PageFrameID      `json:"frameId"`
	Type      string                 `json:"resourceType"`
	Request   struct {
		Method   string            `json:"method"`
		URL      string            `json:"url"`
		Fragment string            `json:"urlFragment"`
		Headers  map[string]string `json:"headers"`
		HasBody  bool              `json:"hasPostData"`
		Parts    []BodyPart        `json:"postDataEntries"`
	} `json:"request"`

	Failure    proto.NetworkErrorReason `json:"responseErrorReason"`
	Status     int                      `json:"responseStatusCode"`
	StatusText string                   `json:"responseStatusText"`
	Headers    []tapeformat.Header      `json:"responseHeaders"`
}

// BodyPart is a stretch of a request's body. Bytes is nil for a file or a stream.
type BodyPart struct {
	Bytes []byte `json:"bytes"`
	// Unread is about how many bytes were dropped, since the body was too large to read.
	Unread int64 `json:"unread"`
}

// ProtoEvent implements proto.Event.
func (*Request) ProtoEvent() string { return "Fetch.requestPaused" }

// ParseRequest returns the request that an event announces, or nil for any other event.
func ParseRequest(conn *chrome.Conn, event chrome.Event) *Request {
	paused := &Request{}
	if event.Session != "" || !event.As(paused) {
		return nil
	}
	paused.browser, paused.At = conn.Browser(), time.Now()
	return paused
}

// Reply tells the browser what to do with the request. The call fails if the page has given the request up.
func (p *Request) Reply(call proto.Request) *chrome.Pending {
	return p.browser.Start(context.Background(), call)
}

// Proceed lets the request, or its answer, go on unchanged.
func (p *Request) Proceed() { p.Reply(proto.FetchContinueRequest{RequestID: p.RequestID}) }

// Fail ends the request with a network error.
func (p *Request) Fail(reason proto.NetworkErrorReason) {
	p.Reply(proto.FetchFailRequest{RequestID: p.RequestID, ErrorReason: reason})
}

// Answered reports whether the request was paused at its response.
func (p *Request) Answered() bool { return p.Status != 0 || p.Failure != "" }

// IsBeacon reports whether the page does not wait for an answer.
func (p *Request) IsBeacon() bool { return p.Type == "Ping" || p.Type == "CSPViolationReport" }

// IsPreflight reports whether this is a CORS preflight.
func (p *Request) IsPreflight() bool {
	return p.Request.Method == http.MethodOptions && Header(p.Request.Headers, "Access-Control-Request-Method") != ""
}

// ResumedHeaders returns the headers for an EventSource that a rebuilt page
// opens anew, so that its server goes on where the tape ended. For any other
// request it returns nil, which leaves the headers as they are.
func (p *Request) ResumedHeaders() []*proto.FetchHeaderEntry {
	escaped, resumes := strings.CutPrefix(p.Request.Fragment, "#tabstep-last-event-id=")
	id, err := url.PathUnescape(escaped)
	if !resumes || err != nil || p.Type == "Document" || Header(p.Request.Headers, "Last-Event-ID") != "" {
		return nil
	}
	headers := []*proto.FetchHeaderEntry{{Name: "Last-Event-ID", Value: id}}
	for name, value := range p.Request.Headers {
		headers = append(headers, &proto.FetchHeaderEntry{Name: name, Value: value})
	}
	return headers
}

// Refusal is the error for a request that is not sent. For a document any other
// reason would replace the page with an error page; but a cancelled image, script
// or XMLHttpRequest would never tell its page of an error.
func (p *Request) Refusal() proto.NetworkErrorReason {
	if p.Type == "Document" {
		return proto.NetworkErrorReasonAborted
	}
	return proto.NetworkErrorReasonBlockedByClient
}

// Body returns the request's body, without the content of files that are read from disk as it is sent.
func (p *Request) Body() []byte {
	var body []byte
	for _, part := range p.Request.Parts {
		body = append(body, part.Bytes...)
	}
	return body
}

// Described returns the request as the session's gate takes it.
func (p *Request) Described() session.Request {
	request := session.Request{
		Method: p.Request.Method, URL: p.Request.URL, Headers: p.Request.Headers, ContentType: Header(p.Request.Headers, "Content-Type"),
		Body: p.Body(), Partial: p.Request.HasBody && len(p.Request.Parts) == 0, TopLevel: p.TopLevel, Beacon: p.IsBeacon(),
	}
	for _, part := range p.Request.Parts {
		request.UnreadSize += part.Unread
		request.Partial = request.Partial || part.Bytes == nil && part.Unread == 0
	}
	if request.UnreadSize > 0 {
		request.UnreadSize, request.Body = request.UnreadSize+int64(len(request.Body)), nil
	}
	return request
}

// Header returns a header's value, whatever the case of its name.
func Header(headers map[string]string, name string) string {
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
