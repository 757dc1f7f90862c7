package rodscreen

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

// request is one request of a page, under world.mu.
type request struct {
	source      *peer
	frame       proto.PageFrameID
	loader      proto.NetworkLoaderID
	method, url string
	kind        proto.NetworkResourceType
	started     time.Time
	status      int
	mime        string
	failure     string
	ended       bool
}

// traffic follows a world's requests. Their ids are unique across its sessions,
// and a frame's or a worker's first request starts on one and ends on another.
type traffic struct {
	open map[proto.NetworkRequestID]*request
	// routine counts the requests made between actions, by endpoint.
	routine map[string]int
	log     backlog
}

func newTraffic() traffic {
	return traffic{open: map[proto.NetworkRequestID]*request{}, routine: map[string]int{}}
}

func (t *traffic) abandon(matches func(*request) bool) {
	maps.DeleteFunc(t.open, func(_ proto.NetworkRequestID, r *request) bool {
		r.ended = matches(r)
		return r.ended
	})
}

func (p *peer) hearNetwork(event chrome.Event) *session.Event {
	w := p.world
	var (
		sent     proto.NetworkRequestWillBeSent
		answered proto.NetworkResponseReceived
		finished proto.NetworkLoadingFinished
		failed   proto.NetworkLoadingFailed
	)
	switch {
	case event.As(&sent):
		return p.noteRequest(&sent)
	case event.As(&answered):
		if r := w.traffic.open[answered.RequestID]; r != nil {
			r.status, r.mime = answered.Response.Status, answered.Response.MIMEType
		}
	case event.As(&finished):
		return w.endRequest(finished.RequestID, "")
	case event.As(&failed):
		return w.endRequest(failed.RequestID, cmp.Or(failed.ErrorText, string(failed.BlockedReason), "failed"))
	case w.trace == nil:
	case event.Method == "Network.webSocketFrameSent":
		w.trace.replyDue = time.Now().Add(300 * time.Millisecond)
		w.trace.note("A WebSocket message was sent.")
	case event.Method == "Network.webSocketCreated":
		w.trace.replyDue = time.Now().Add(300 * time.Millisecond)
	case event.Method == "Network.webSocketFrameReceived" && !w.trace.replyDue.IsZero():
		w.trace.replyDue = time.Time{}
		w.trace.stir()
	}
	return nil
}

func (p *peer) noteRequest(sent *proto.NetworkRequestWillBeSent) (redirect *session.Event) {
	w := p.world
	url := sent.Request.URL
	if !strings.HasPrefix(url, "http") || sent.Type == proto.NetworkResourceTypeOther && strings.HasSuffix(url, "/favicon.ico") {
		return nil
	}
	if hop := w.traffic.open[sent.RequestID]; hop != nil && sent.RedirectResponse != nil {
		hop.status = sent.RedirectResponse.Status
		redirect = w.endRequest(sent.RequestID, "")
	}
	r := &request{
		source: p, frame: sent.FrameID, loader: sent.LoaderID,
		method: sent.Request.Method, url: url, kind: sent.Type, started: time.Now(),
	}
	w.traffic.open[sent.RequestID] = r
	if r.isNavigation() {
		p.tab.awaited, p.tab.awaitedSince = url, r.started
	}
	address, _, _ := strings.Cut(url, "?")
	// One endpoint may serve both a page's polling and its buttons; the code that asks differs.
	endpoint := r.method + " " + address + callers(sent.Initiator)
	switch {
	case w.trace == nil && w.rebuilding.Load():
		// A redone action ends with its input, so what it sets off would pass for routine.
	case w.trace == nil:
		if len(w.traffic.routine) > 1000 {
			clear(w.traffic.routine)
		}
		w.traffic.routine[endpoint]++
	case r.isNavigation() || !isBackground(sent.Initiator) && w.traffic.routine[endpoint] < 2:
		w.trace.requests = append(w.trace.requests, r)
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

func (r *request) isNavigation() bool {
	return r.kind == proto.NetworkResourceTypeDocument && r.source.tab != nil && r.frame == r.source.tab.mainFrame()
}

func (w *world) endRequest(id proto.NetworkRequestID, failure string) *session.Event {
	r := w.traffic.open[id]
	if r == nil {
		return nil
	}
	delete(w.traffic.open, id)
	if w.trace != nil && r.delays() && slices.Contains(w.trace.requests, r) {
		w.trace.stir()
	}
	r.ended = true
	// Chromium calls it aborted when nobody reads the body of an answer.
	if r.status == 0 || failure != abortedRequest {
		r.failure = failure
	}
	if r.isNavigation() && failure != "" && r.source.tab.awaited == r.url {
		r.source.tab.awaited = ""
	}
	took := time.Since(r.started)
	w.traffic.log.add(strings.TrimSpace(fmt.Sprintf("%s %s", r, r.mime)) + " " + took.Round(time.Millisecond).String())
	return &session.Event{
		Kind: session.EventRequest, Method: r.method, URL: r.url, Status: r.status, MIME: r.mime, Duration: took, Text: r.failure,
	}
}

const abortedRequest = "net::ERR_ABORTED"

// delays reports whether the page has yet to show what the request brings.
func (r *request) delays() bool {
	switch r.kind {
	case proto.NetworkResourceTypeEventSource, proto.NetworkResourceTypePing, proto.NetworkResourceTypeMedia,
		proto.NetworkResourceTypeOther, proto.NetworkResourceTypePrefetch, proto.NetworkResourceTypeCSPViolationReport:
		return false
	}
	return !r.ended && r.mime != "text/event-stream"
}

// String reads "POST https://shop.test/cart (HTTP 200)".
func (r *request) String() string {
	result := "no answer yet"
	switch {
	case r.failure != "":
		result = "failed: " + r.failure
	case r.status != 0:
		result = fmt.Sprintf("HTTP %d", r.status)
	case r.ended:
		result = "abandoned"
	}
	return fmt.Sprintf("%s %s (%s)", r.method, dom.Shorten(r.url, 200), result)
}

func (p *peer) hearConsole(event chrome.Event) *session.Event {
	var (
		called proto.RuntimeConsoleAPICalled
		thrown proto.RuntimeExceptionThrown
		level  = "error"
		text   string
		stack  *proto.RuntimeStackTrace
	)
	switch {
	case event.As(&called):
		words := make([]string, len(called.Args))
		for i, argument := range called.Args {
			words[i] = describeValue(argument)
		}
		level, text, stack = string(called.Type), strings.Join(words, " "), called.StackTrace
	case event.As(&thrown):
		text, stack = "Uncaught "+describeException(thrown.ExceptionDetails), thrown.ExceptionDetails.StackTrace
	default:
		return nil
	}
	w := p.world
	line := level + ": " + dom.Shorten(text, 2000)
	w.console.add(line)
	if w.trace != nil && level == "error" && !stackHas(stack, backgroundMark) {
		w.trace.errors = append(w.trace.errors, text)
	}
	return &session.Event{Kind: session.EventConsole, Text: line}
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
