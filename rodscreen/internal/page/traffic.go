package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// backgroundMark is the function under which watch.js runs a timer that the
// present action did not start. It shows in the stack of what the timer sends.
const backgroundMark = "tabstepBackground"

// Request is one request of a page, under Context.mu.
type Request struct {
	id          proto.NetworkRequestID
	source      *Target
	frame       proto.PageFrameID
	loader      proto.NetworkLoaderID
	Method, URL string
	Kind        proto.NetworkResourceType
	Started     time.Time
	Status      int
	mime        string
	Failure     string
	ended       bool
	// caused is set if an action set it off.
	caused bool
}

// Traffic follows a context's requests. Their ids are unique across its sessions,
// and a frame's or a worker's first request starts on one and ends on another.
type Traffic struct {
	context *Context
	// The rest is under Context.mu.
	open map[proto.NetworkRequestID]*Request
	// routine counts the requests made between actions, by endpoint.
	routine map[string]int
	log     backlog
}

func newTraffic(c *Context) *Traffic {
	return &Traffic{context: c, open: map[proto.NetworkRequestID]*Request{}, routine: map[string]int{}}
}

func (t *Traffic) abandon(matches func(*Request) bool) {
	maps.DeleteFunc(t.open, func(_ proto.NetworkRequestID, r *Request) bool {
		r.ended = matches(r)
		return r.ended
	})
}

func (target *Target) handleNetwork(event chrome.Event) *session.Event {
	c := target.Context
	var (
		sent     proto.NetworkRequestWillBeSent
		answered proto.NetworkResponseReceived
		finished proto.NetworkLoadingFinished
		failed   proto.NetworkLoadingFailed
	)
	switch {
	case event.As(&sent):
		return target.noteRequest(&sent)
	case event.As(&answered):
		if r := c.Traffic.open[answered.RequestID]; r != nil {
			r.Status, r.mime = answered.Response.Status, answered.Response.MIMEType
		}
	case event.As(&finished):
		return c.Traffic.end(finished.RequestID, "")
	case event.As(&failed):
		return c.Traffic.end(failed.RequestID, cmp.Or(failed.ErrorText, string(failed.BlockedReason), "failed"))
	case c.trace == nil:
	case event.Method == "Network.webSocketFrameSent":
		c.trace.replyDue = time.Now().Add(300 * time.Millisecond)
		c.trace.sentMessage = true
		c.trace.note("A WebSocket message was sent.")
	case event.Method == "Network.webSocketCreated":
		c.trace.replyDue = time.Now().Add(300 * time.Millisecond)
	case event.Method == "Network.webSocketFrameReceived" && !c.trace.replyDue.IsZero():
		c.trace.replyDue = time.Time{}
		c.trace.touch()
	}
	return nil
}

func (target *Target) noteRequest(sent *proto.NetworkRequestWillBeSent) (redirect *session.Event) {
	c := target.Context
	url := sent.Request.URL
	if !strings.HasPrefix(url, "http") || sent.Type == proto.NetworkResourceTypeOther && strings.HasSuffix(url, "/favicon.ico") {
		return nil
	}
	if hop := c.Traffic.open[sent.RequestID]; hop != nil && sent.RedirectResponse != nil {
		hop.Status = sent.RedirectResponse.Status
		redirect = c.Traffic.end(sent.RequestID, "")
	}
	r := &Request{
		id: sent.RequestID, source: target, frame: sent.FrameID, loader: sent.LoaderID,
		Method: sent.Request.Method, URL: url, Kind: sent.Type, Started: time.Now(),
	}
	c.Traffic.open[sent.RequestID] = r
	if r.isNavigation() {
		target.tab.PendingURL, target.tab.PendingSince = url, r.Started
	}
	address, _, _ := strings.Cut(url, "?")
	// One endpoint may serve both a page's polling and its buttons; the code that asks differs.
	endpoint := r.Method + " " + address + callers(sent.Initiator)
	switch {
	case c.trace == nil && c.notLive.Load():
		// A redone action ends with its input, so what it sets off would pass for routine.
	case c.trace == nil:
		if len(c.Traffic.routine) > 1000 {
			clear(c.Traffic.routine)
		}
		c.Traffic.routine[endpoint]++
	case r.isNavigation() || !isBackground(sent.Initiator) && c.Traffic.routine[endpoint] < 2:
		r.caused, c.trace.requests = true, append(c.trace.requests, r)
	}
	return redirect
}

func isBackground(initiator *proto.NetworkInitiator) bool {
	return initiator != nil && stackHas(initiator.Stack, backgroundMark)
}

func callers(initiator *proto.NetworkInitiator) string {
	var places strings.Builder
	if initiator != nil && initiator.Stack != nil {
		for _, frame := range initiator.Stack.CallFrames {
			fmt.Fprintf(&places, " %d:%d", frame.LineNumber, frame.ColumnNumber)
		}
	}
	return places.String()
}

func stackHas(stack *proto.RuntimeStackTrace, function string) bool {
	return stack != nil && slices.ContainsFunc(stack.CallFrames, func(frame *proto.RuntimeCallFrame) bool {
		return frame.FunctionName == function
	})
}

func (r *Request) isNavigation() bool {
	return r.Kind == proto.NetworkResourceTypeDocument && r.source.tab != nil && r.frame == r.source.tab.MainFrame()
}

func (t *Traffic) end(id proto.NetworkRequestID, failure string) *session.Event {
	c := t.context
	r := t.open[id]
	if r == nil {
		return nil
	}
	delete(t.open, id)
	if c.trace != nil && r.Pending() && slices.Contains(c.trace.requests, r) {
		c.trace.touch()
	}
	r.ended = true
	// Chromium calls it aborted when nobody reads the body of an answer.
	if r.Status == 0 || failure != abortedRequest {
		r.Failure = failure
	}
	if r.isNavigation() && failure != "" && r.source.tab.PendingURL == r.URL {
		r.source.tab.PendingURL = ""
	}
	took := time.Since(r.Started)
	t.log.add(strings.TrimSpace(fmt.Sprintf("%s %s", r, r.mime)) + " " + took.Round(time.Millisecond).String())
	return &session.Event{
		Kind: session.EventRequest, Method: r.Method, URL: r.URL, Status: r.Status, MIME: r.mime, Duration: took, Text: r.Failure,
	}
}

const abortedRequest = "net::ERR_ABORTED"

// Pending reports whether the page has yet to show what the request brings.
func (r *Request) Pending() bool {
	switch r.Kind {
	case proto.NetworkResourceTypeEventSource, proto.NetworkResourceTypePing, proto.NetworkResourceTypeMedia,
		proto.NetworkResourceTypeOther, proto.NetworkResourceTypePrefetch, proto.NetworkResourceTypeCSPViolationReport:
		return false
	}
	return !r.ended && r.mime != "text/event-stream"
}

// String reads "POST https://shop.test/cart (HTTP 200)".
func (r *Request) String() string {
	result := "no answer yet"
	switch {
	case r.Failure != "":
		result = "failed: " + r.Failure
	case r.Status != 0:
		result = fmt.Sprintf("HTTP %d", r.Status)
	case r.ended:
		result = "abandoned"
	}
	return fmt.Sprintf("%s %s (%s)", r.Method, dom.Shorten(r.URL, 200), result)
}

// backlog keeps the newest lines that have not been read.
type backlog struct {
	lines   []string
	dropped int
}

func (b *backlog) add(line string) {
	const most = 200
	if b.lines = append(b.lines, line); len(b.lines) > most {
		b.lines, b.dropped = b.lines[1:], b.dropped+1
	}
}

// take empties the backlog into a text; what names its lines.
func (b *backlog) take(what string) string {
	taken := *b
	*b = backlog{}
	switch {
	case len(taken.lines) == 0:
		return "No " + what + " since the last read."
	case taken.dropped > 0:
		return fmt.Sprintf("[%d earlier %s are left out]\n%s", taken.dropped, what, strings.Join(taken.lines, "\n"))
	}
	return strings.Join(taken.lines, "\n")
}

// TakeLog returns the requests that ended since the last call, as text for an agent.
func (t *Traffic) TakeLog() string {
	c := t.context
	c.mu.Lock()
	defer c.mu.Unlock()
	return t.log.take("requests")
}
