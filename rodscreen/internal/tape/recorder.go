package tape

import (
	"context"
	"crypto/rand"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/session"
)

const (
	// smallBody is the most that a script or a tab may have to wait for, whole.
	// Anything longer, or of unknown length, is copied as it streams by.
	smallBody = 64 << 10
	// maxBody is the most that is kept of one body, and maxMedia of a sound or a film.
	maxBody  = 32 << 20
	maxMedia = 4 << 20
	// maxSent is the most that is kept of a request's body.
	maxSent = 1 << 20
	// bodyWait bounds the arrival of a body that is read whole.
	bodyWait = 10 * time.Minute
	// flushWait bounds the wait for bodies that have arrived and are being copied.
	flushWait = 2 * time.Second
)

// Recorder writes what a live context receives to the tape.
type Recorder struct {
	conn *chrome.Conn
	gate session.Gate
	life context.Context
	// Enabled is unset if the run keeps no tape.
	Enabled bool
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
	epoch Time
}

type hopKind struct {
	session proto.TargetSessionID // a frame's navigation is reported to its parent too
	status  int
}

// openExchange is a request that has no answer on the tape yet.
type openExchange struct {
	id      string
	network proto.NetworkRequestID
	request Request
	sent    []byte // its body
	written bool
}

// NewRecorder returns a recorder that writes until life ends.
func NewRecorder(life context.Context, conn *chrome.Conn, gate session.Gate) *Recorder {
	return &Recorder{
		conn: conn, gate: gate, life: life, Enabled: gate.Taping(), prefix: rand.Text()[:8] + ":",
		open: map[proto.FetchRequestID]*openExchange{}, streams: map[proto.NetworkRequestID]*capture{},
		askedBy: map[proto.NetworkRequestID]proto.TargetSessionID{}, hops: map[proto.NetworkRequestID]map[hopKind]int{},
		copying: map[chan struct{}]struct{}{},
	}
}

// Write adds an entry to the tape.
func (r *Recorder) Write(entry Entry) {
	if r.Enabled && r.life.Err() == nil {
		r.gate.Tape(entry.Encode())
	}
}

// Begin notes a request. id is its name on the tape, if it has one.
func (r *Recorder) Begin(paused *intercept.Request, id string) {
	if !r.Enabled || paused.IsPreflight() {
		return
	}
	exchange := &openExchange{id: id, network: paused.NetworkID, request: requestOf(paused), written: id != ""}
	exchange.request.Headers, exchange.sent = sortedHeaders(paused.Request.Headers), paused.Body()
	if id == "" {
		exchange.id = r.prefix + string(paused.RequestID)
	}
	if paused.NetworkID != "" {
		exchange.request.Chain = r.prefix + string(paused.NetworkID)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[paused.RequestID] = exchange
	if !exchange.request.Static() {
		r.announce(exchange)
	}
}

// announce puts an unanswered request on the tape, so that a rewind to this
// moment leaves it waiting instead of failing it. It needs mu.
func (r *Recorder) announce(exchange *openExchange) {
	if !exchange.written {
		exchange.written = true
		entry := Entry{Kind: tapeformat.KindRequest, ID: exchange.id, At: exchange.request.At, Request: &exchange.request}
		if len(exchange.sent) <= maxSent {
			entry.Body = exchange.sent
		}
		r.Write(entry)
	}
}

// Edited records the body that a request sends in place of its own.
func (r *Recorder) Edited(paused *intercept.Request, body []byte) {
	if entry, found := r.response(paused); found {
		r.Write(Entry{Kind: tapeformat.KindEdited, ID: entry.ID, At: entry.At, Body: body})
	}
}

// Flush records the requests that are under way, and waits a moment for bodies that are being copied.
func (r *Recorder) Flush() {
	ctx, cancel := context.WithTimeout(r.life, flushWait)
	defer cancel()
	r.conn.Flush(ctx)
	r.mu.Lock()
	for _, exchange := range r.open {
		r.announce(exchange)
	}
	var copies []chan struct{}
	for done := range r.copying {
		copies = append(copies, done)
	}
	r.mu.Unlock()
	for _, done := range copies {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// response returns the entry for an answer, without its body.
func (r *Recorder) response(paused *intercept.Request) (Entry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	exchange := r.open[paused.RequestID]
	if exchange == nil {
		return Entry{}, false
	}
	return Entry{
		Kind: tapeformat.KindResponse, ID: exchange.id, At: tapeformat.Now(), Request: &exchange.request,
		Status: paused.Status, StatusText: paused.StatusText, Headers: paused.Headers,
	}, true
}

func (r *Recorder) finish(paused *intercept.Request, entry Entry) {
	r.Write(entry)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, paused.RequestID)
}

// Failed records that a request ended in an error.
func (r *Recorder) Failed(paused *intercept.Request, reason proto.NetworkErrorReason) {
	if entry, found := r.response(paused); found {
		entry.Failure = string(reason)
		r.finish(paused, entry)
	}
}

// Answered tapes an answer that the browser is holding.
func (r *Recorder) Answered(paused *intercept.Request) {
	entry, found := r.response(paused)
	if !found {
		return
	}
	kind, _, _ := mime.ParseMediaType(tapeformat.HeaderValue(paused.Headers, "Content-Type"))
	length, err := strconv.Atoi(tapeformat.HeaderValue(paused.Headers, "Content-Length"))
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
		r.readWhole(paused, &entry)
	case paused.NetworkID == "":
		entry.Missing = true
	default:
		entry.Streamed = true
		r.finish(paused, entry)
		r.capture(paused, entry)
		return
	}
	r.finish(paused, entry)
}

func hasNoBody(paused *intercept.Request) bool {
	redirect := paused.Status/100 == 3 && tapeformat.HeaderValue(paused.Headers, "Location") != ""
	return redirect || paused.Request.Method == http.MethodHead ||
		paused.Status == http.StatusNoContent || paused.Status == http.StatusNotModified ||
		tapeformat.HeaderValue(paused.Headers, "Content-Length") == "0"
}

func isDownload(paused *intercept.Request, kind string) bool {
	attachment := strings.HasPrefix(strings.ToLower(tapeformat.HeaderValue(paused.Headers, "Content-Disposition")), "attachment")
	return paused.Type == "Document" && (attachment || kind == "application/octet-stream" || kind == "application/zip")
}

func (r *Recorder) readWhole(paused *intercept.Request, entry *Entry) {
	var whole struct {
		Body []byte `json:"body"` // always in base64
	}
	request := proto.FetchGetResponseBody{RequestID: paused.RequestID}
	err := r.conn.Browser().WithTimeout(bodyWait).Start(r.life, request).Wait(&whole)
	entry.At, entry.Body, entry.Missing = tapeformat.Now(), whole.Body, err != nil
}

// HandleEvent tapes what interception does not show.
func (r *Recorder) HandleEvent(event *intercept.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if event.WallTime > 0 {
		r.epoch = Time(1000 * (event.WallTime - event.Timestamp))
	}
	// The browser's own stamp is not delayed by the way here.
	at := tapeformat.Now()
	if event.Timestamp > 0 && r.epoch > 0 {
		at = min(at, r.epoch+Time(1000*event.Timestamp))
	}
	switch event.Method {
	case "Network.requestWillBeSent":
		r.askedBy[event.RequestID] = event.Session
	case "Network.responseReceivedExtraInfo":
		r.recordCookies(event, at)
	case "Network.responseReceived", "Network.dataReceived":
		r.followStream(event, at)
	case "Network.loadingFinished", "Network.loadingFailed":
		r.followStream(event, at)
		r.forgetRequest(event.RequestID)
	case "Runtime.bindingCalled":
		if event.Name == Binding {
			r.recordReadings(event.Payload)
		}
	default:
		r.recordSocket(event, at)
	}
}

// forgetRequest needs mu. A request that its page cancelled stays unanswered on
// the tape, and the rebuilt page cancels it again.
func (r *Recorder) forgetRequest(id proto.NetworkRequestID) {
	delete(r.askedBy, id)
	delete(r.hops, id)
	for fetch, exchange := range r.open {
		if exchange.network == id {
			r.announce(exchange)
			delete(r.open, fetch)
		}
	}
}

// recordCookies needs mu.
func (r *Recorder) recordCookies(event *intercept.Event, at Time) {
	if r.hops[event.RequestID] == nil {
		r.hops[event.RequestID] = map[hopKind]int{}
	}
	hop := hopKind{event.Session, event.StatusCode}
	entry := Entry{Kind: tapeformat.KindCookies, ID: r.prefix + string(event.RequestID), At: at, Status: hop.status, Index: r.hops[event.RequestID][hop]}
	r.hops[event.RequestID][hop]++
	for cookie := range strings.Lines(intercept.Header(event.Headers, "Set-Cookie")) {
		entry.Headers = append(entry.Headers, Header{Name: "Set-Cookie", Value: strings.TrimSuffix(cookie, "\n")})
	}
	if entry.Headers != nil {
		r.Write(entry)
	}
}

func (r *Recorder) recordSocket(event *intercept.Event, at Time) {
	entry := Entry{Kind: tapeformat.KindSignal, ID: r.prefix + string(event.RequestID), At: at}
	switch event.Method {
	case "Network.webSocketCreated":
		entry.Kind, entry.Request = tapeformat.KindSocket, &Request{At: at, Method: http.MethodGet, URL: event.URL}
	case "Network.webSocketHandshakeResponseReceived":
		entry.Signal, entry.Body = "open", []byte(intercept.Header(event.Response.Headers, "Sec-WebSocket-Protocol"))
	case "Network.webSocketFrameSent":
		entry.Kind = tapeformat.KindSent
		fallthrough
	case "Network.webSocketFrameReceived":
		entry.Signal, entry.Body = map[int]string{1: "text", 2: "binary"}[event.Response.Opcode], []byte(event.Response.PayloadData)
	case "Network.webSocketFrameError":
		entry.Signal = "error"
	case "Network.webSocketClosed":
		entry.Signal = "close"
	}
	if entry.Signal != "" || entry.Request != nil {
		r.Write(entry)
	}
}

// requestOf returns what the tape keeps of a request.
func requestOf(paused *intercept.Request) Request {
	return Request{
		At: tapeformat.At(paused.At), Method: paused.Request.Method, URL: paused.Request.URL, Digest: tapeformat.Digest(paused.Body()), Type: paused.Type,
	}
}

func sortedHeaders(headers map[string]string) (sorted []Header) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		sorted = append(sorted, Header{Name: name, Value: headers[name]})
	}
	return sorted
}
