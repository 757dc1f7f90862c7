package rodscreen

import (
	"context"
	"crypto/rand"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

const (
	// smallBody is the most that a script or a tab may have to wait for, whole.
	// Anything longer, or of unknown length, is copied as it streams by.
	smallBody = 64 << 10
	// maxBody is the most that is kept of one body, and maxMedia of a sound or a film.
	maxBody  = 32 << 20
	maxMedia = 4 << 20
	// bodyWait bounds the arrival of a body that is read whole.
	bodyWait = 10 * time.Minute
	// flushWait bounds the wait for bodies that have arrived and are being copied.
	flushWait = 2 * time.Second
)

// taper writes what a live line receives to the tape.
type taper struct {
	line *line
	on   bool
	// prefix keeps ids apart from those of other branches and processes.
	prefix string

	mu      sync.Mutex
	open    map[proto.FetchRequestID]*openExchange
	streams map[proto.NetworkRequestID]*capture
	// askedBy is the session that reported each request still under way.
	askedBy map[proto.NetworkRequestID]proto.TargetSessionID
	// hops counts the answers in each redirect chain, by status.
	hops map[proto.NetworkRequestID]map[hopKind]int
	// copying holds a channel for each body being fetched; it closes when that is taped.
	copying map[chan struct{}]struct{}
	// epoch is the time at which the browser's monotonic clock read zero.
	epoch tape.Time
}

type hopKind struct {
	session proto.TargetSessionID // a frame's navigation is reported to its parent too
	status  int
}

// openExchange is a request that has no answer on the tape yet.
type openExchange struct {
	id      string
	network proto.NetworkRequestID
	request tape.Request
	written bool
}

func newTaper(l *line) *taper {
	return &taper{
		line: l, on: l.net.gate.Taping(), prefix: rand.Text()[:8] + ":",
		open: map[proto.FetchRequestID]*openExchange{}, streams: map[proto.NetworkRequestID]*capture{},
		askedBy: map[proto.NetworkRequestID]proto.TargetSessionID{}, hops: map[proto.NetworkRequestID]map[hopKind]int{},
		copying: map[chan struct{}]struct{}{},
	}
}

func (t *taper) write(entry tape.Entry) {
	if t.on && t.line.life.Err() == nil {
		t.line.net.gate.Tape(entry.Encode())
	}
}

// begin notes a request. id is its name on the tape, if it has one.
func (t *taper) begin(paused *pausedRequest, id string) {
	if !t.on || paused.preflight() {
		return
	}
	exchange := &openExchange{id: id, network: paused.NetworkID, request: paused.taped(), written: id != ""}
	if id == "" {
		exchange.id = t.prefix + string(paused.RequestID)
	}
	if paused.NetworkID != "" {
		exchange.request.Chain = t.prefix + string(paused.NetworkID)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[paused.RequestID] = exchange
	if !exchange.request.Static() {
		t.announce(exchange)
	}
}

// announce puts an unanswered request on the tape, so that a rewind to this
// moment leaves it waiting instead of failing it. It needs mu.
func (t *taper) announce(exchange *openExchange) {
	if !exchange.written {
		exchange.written = true
		t.write(tape.Entry{Kind: tape.KindRequest, ID: exchange.id, At: exchange.request.At, Request: &exchange.request})
	}
}

func (t *taper) flush() {
	ctx, cancel := context.WithTimeout(t.line.life, flushWait)
	defer cancel()
	t.line.net.conn.Flush(ctx)
	t.mu.Lock()
	for _, exchange := range t.open {
		t.announce(exchange)
	}
	var copies []chan struct{}
	for done := range t.copying {
		copies = append(copies, done)
	}
	t.mu.Unlock()
	for _, done := range copies {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// response returns the entry for an answer, without its body.
func (t *taper) response(paused *pausedRequest) (tape.Entry, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	exchange := t.open[paused.RequestID]
	if exchange == nil {
		return tape.Entry{}, false
	}
	return tape.Entry{
		Kind: tape.KindResponse, ID: exchange.id, At: tape.Now(), Request: &exchange.request,
		Status: paused.Status, StatusText: paused.StatusText, Headers: paused.Headers,
	}, true
}

func (t *taper) finish(paused *pausedRequest, entry tape.Entry) {
	t.write(entry)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, paused.RequestID)
}

func (t *taper) failed(paused *pausedRequest, reason proto.NetworkErrorReason) {
	if entry, found := t.response(paused); found {
		entry.Failure = string(reason)
		t.finish(paused, entry)
	}
}

// answered tapes an answer that the browser is holding.
func (t *taper) answered(paused *pausedRequest) {
	entry, found := t.response(paused)
	if !found {
		return
	}
	kind, _, _ := mime.ParseMediaType(tape.HeaderValue(paused.Headers, "Content-Type"))
	length, err := strconv.Atoi(tape.HeaderValue(paused.Headers, "Content-Length"))
	atMost := func(limit int) bool { return err == nil && length <= limit }
	playable := paused.Type == "Media" || strings.HasPrefix(kind, "video/") || strings.HasPrefix(kind, "audio/")
	entry.Media = playable || paused.Type == "Image" || paused.Type == "Font"

	switch {
	case hasNoBody(paused):
	case isDownload(paused, kind):
		entry.Failure = string(proto.NetworkErrorReasonAborted) // the page stays, and no file is saved twice
	case playable && !atMost(maxMedia), err == nil && length > maxBody, kind == "multipart/x-mixed-replace":
		entry.Missing = true
	case atMost(smallBody) && kind != "text/event-stream", entry.Request.Static() && (paused.Type != "Other" || strings.Contains(kind, "script")):
		t.readWhole(paused, &entry)
	case paused.NetworkID == "":
		entry.Missing = true
	default:
		entry.Streamed = true
		t.finish(paused, entry)
		t.capture(paused, entry)
		return
	}
	t.finish(paused, entry)
}

func hasNoBody(paused *pausedRequest) bool {
	redirect := paused.Status/100 == 3 && tape.HeaderValue(paused.Headers, "Location") != ""
	return redirect || paused.Request.Method == http.MethodHead ||
		paused.Status == http.StatusNoContent || paused.Status == http.StatusNotModified ||
		tape.HeaderValue(paused.Headers, "Content-Length") == "0"
}

func isDownload(paused *pausedRequest, kind string) bool {
	attachment := strings.HasPrefix(strings.ToLower(tape.HeaderValue(paused.Headers, "Content-Disposition")), "attachment")
	return paused.Type == "Document" && (attachment || kind == "application/octet-stream" || kind == "application/zip")
}

func (t *taper) readWhole(paused *pausedRequest, entry *tape.Entry) {
	var whole struct {
		Body []byte `json:"body"` // always in base64
	}
	request := proto.FetchGetResponseBody{RequestID: paused.RequestID}
	err := t.line.net.conn.Browser().WithTimeout(bodyWait).Start(t.line.life, request).Wait(&whole)
	entry.At, entry.Body, entry.Missing = tape.Now(), whole.Body, err != nil
}

// notice tapes what interception does not show.
func (t *taper) notice(event *netEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if event.WallTime > 0 {
		t.epoch = tape.Time(1000 * (event.WallTime - event.Timestamp))
	}
	// The browser's own stamp is not delayed by the way here.
	at := tape.Now()
	if event.Timestamp > 0 && t.epoch > 0 {
		at = min(at, t.epoch+tape.Time(1000*event.Timestamp))
	}
	switch event.method {
	case "Network.requestWillBeSent":
		t.askedBy[event.RequestID] = event.session
	case "Network.responseReceivedExtraInfo":
		t.tapeCookies(event, at)
	case "Network.responseReceived", "Network.dataReceived":
		t.followStream(event, at)
	case "Network.loadingFinished", "Network.loadingFailed":
		t.followStream(event, at)
		t.forgetRequest(event.RequestID)
	case "Runtime.bindingCalled":
		if event.Name == pageBinding {
			t.tapeReadings(event.Payload)
		}
	default:
		t.tapeSocket(event, at)
	}
}

// forgetRequest needs mu. A request that its page cancelled stays unanswered on
// the tape, and the rebuilt page cancels it again.
func (t *taper) forgetRequest(id proto.NetworkRequestID) {
	delete(t.askedBy, id)
	delete(t.hops, id)
	for fetch, exchange := range t.open {
		if exchange.network == id {
			t.announce(exchange)
			delete(t.open, fetch)
		}
	}
}

// tapeCookies needs mu.
func (t *taper) tapeCookies(event *netEvent, at tape.Time) {
	if t.hops[event.RequestID] == nil {
		t.hops[event.RequestID] = map[hopKind]int{}
	}
	hop := hopKind{event.session, event.StatusCode}
	entry := tape.Entry{Kind: tape.KindCookies, ID: t.prefix + string(event.RequestID), At: at, Status: hop.status, Index: t.hops[event.RequestID][hop]}
	t.hops[event.RequestID][hop]++
	for cookie := range strings.Lines(headerOf(event.Headers, "Set-Cookie")) {
		entry.Headers = append(entry.Headers, tape.Header{Name: "Set-Cookie", Value: strings.TrimSuffix(cookie, "\n")})
	}
	if entry.Headers != nil {
		t.write(entry)
	}
}

func (t *taper) tapeSocket(event *netEvent, at tape.Time) {
	entry := tape.Entry{Kind: tape.KindSignal, ID: t.prefix + string(event.RequestID), At: at}
	switch event.method {
	case "Network.webSocketCreated":
		entry.Kind, entry.Request = tape.KindSocket, &tape.Request{At: at, Method: http.MethodGet, URL: event.URL}
	case "Network.webSocketHandshakeResponseReceived":
		entry.Signal, entry.Body = "open", []byte(headerOf(event.Response.Headers, "Sec-WebSocket-Protocol"))
	case "Network.webSocketFrameReceived":
		entry.Signal, entry.Body = map[int]string{1: "text", 2: "binary"}[event.Response.Opcode], []byte(event.Response.PayloadData)
	case "Network.webSocketFrameError":
		entry.Signal = "error"
	case "Network.webSocketClosed":
		entry.Signal = "close"
	}
	if entry.Signal != "" || entry.Request != nil {
		t.write(entry)
	}
}
