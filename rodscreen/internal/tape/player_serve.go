package tape

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

const (
	// stuckWait is how long the clock may stand before an answer is given ahead
	// of it: a synchronous request blocks the very page that moves the clock.
	stuckWait = 250 * time.Millisecond
	// streamSpread is the time over which a body must have arrived to be played in parts.
	streamSpread = 50
)

// playedRequest is a request of the rebuilt page with its place on the tape.
type playedRequest struct {
	paused   *intercept.Request
	exchange *Exchange
}

// responder gives a played page its recorded answers, each when it is due.
type responder struct {
	player *Player
	// waiting is in the order of the answers.
	waiting []*playedRequest
	streams map[string]*playedStream // by host name
}

// Serve answers a request from the tape, now or when its time has come. One that
// is not on the tape fails. It reports false only if the page has gone live.
func (p *Player) Serve(paused *intercept.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.over {
		return false
	}
	defer p.touch()
	if paused.IsPreflight() {
		// The browser caches these by the real clock. The tape decides on the request itself.
		fulfil(paused, http.StatusNoContent, "", allowEverything(paused.Request.Headers), nil)
		return true
	}
	if p.blank {
		headers := []Header{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}}
		fulfil(paused, http.StatusOK, "", headers, []byte(`<link rel="icon" href="data:,">`))
		return true
	}
	asked := requestOf(paused)
	request := &playedRequest{paused, p.recording.Match(asked, p.window)}
	if request.exchange == nil {
		request.exchange = p.undone.matchEarly(asked, p.window.To)
	}
	switch exchange := request.exchange; {
	case exchange == nil || exchange.Missing:
		if !paused.IsBeacon() && !isFavicon(asked) {
			p.misses = append(p.misses, paused.Request.Method+" "+paused.Request.URL)
		}
		paused.Fail(paused.Refusal())
	case p.responder.due(exchange):
		p.responder.answer(request)
	default:
		at, _ := slices.BinarySearchFunc(p.responder.waiting, exchange.Answered, func(other *playedRequest, at Time) int {
			return cmp.Compare(other.exchange.Answered, at)
		})
		p.responder.waiting = slices.Insert(p.responder.waiting, at, request)
	}
	return true
}

// due reports whether an answer may be given. Scripts get theirs in the recorded
// order, between the same timers; the browser orders a page's parts by itself.
func (r *responder) due(exchange *Exchange) bool {
	p := r.player
	switch {
	case exchange.undone:
		return false
	case exchange.Scripted():
		return exchange.Answered <= p.cursor
	case exchange.Static() && exchange.At > p.window.To:
		return exchange.Answered != Never
	}
	return exchange.Answered <= p.window.To
}

// deliver gives the page all that is due. It needs mu.
func (r *responder) deliver() {
	r.waiting = slices.DeleteFunc(r.waiting, func(request *playedRequest) bool {
		due := r.due(request.exchange)
		if due {
			r.answer(request)
		}
		return due
	})
	for _, stream := range r.streams {
		stream.advance(r.player.cursor)
	}
	r.player.touch()
}

// answerWhenStalled answers the next request of the window whenever the clock stands still.
func (r *responder) answerWhenStalled() {
	p := r.player
	ticker := time.NewTicker(stuckWait)
	defer ticker.Stop()
	for over, seen := false, -1; !over; {
		select {
		case <-ticker.C:
		case <-p.life.Done():
			return
		}
		p.mu.Lock()
		if p.activity == seen && len(r.waiting) > 0 && !r.waiting[0].exchange.undone && r.waiting[0].exchange.Answered <= p.window.To {
			r.answer(r.waiting[0])
			r.waiting = r.waiting[1:]
			p.touch()
		}
		over, seen = p.over, p.activity
		p.mu.Unlock()
	}
}

// answer needs mu.
func (r *responder) answer(request *playedRequest) {
	exchange := request.exchange
	switch {
	case exchange.Failure != "":
		request.paused.Fail(proto.NetworkErrorReason(exchange.Failure))
	case exchange.Scripted() && r.player.link.Proxied && (exchange.Ended-exchange.Answered > streamSpread || exchange.Broken):
		r.startStream(request)
	case exchange.Scripted():
		fulfil(request.paused, exchange.Status, exchange.StatusText, exchange.Headers, exchange.Body(max(r.player.window.To, exchange.Answered+streamSpread)))
	default:
		fulfil(request.paused, exchange.Status, exchange.StatusText, exchange.Headers, exchange.Body(Never))
	}
}

func fulfil(paused *intercept.Request, status int, phrase string, headers []Header, body []byte) {
	answer := proto.FetchFulfillRequest{
		RequestID: paused.RequestID, ResponseCode: status, Body: append([]byte{}, body...),
		ResponsePhrase: cmp.Or(phrase, http.StatusText(status), "Unknown"),
	}
	for _, header := range headers {
		answer.ResponseHeaders = append(answer.ResponseHeaders, &proto.FetchHeaderEntry{Name: header.Name, Value: header.Value})
	}
	call := paused.Reply(answer)
	go func() {
		if call.Wait(nil) != nil { // such as a header that DevTools finds invalid
			paused.Fail(proto.NetworkErrorReasonAborted)
		}
	}()
}

// allowEverything returns the headers that let a request with these headers cross origins.
func allowEverything(request map[string]string) []Header {
	return []Header{
		{Name: "Access-Control-Allow-Origin", Value: cmp.Or(intercept.Header(request, "Origin"), "*")},
		{Name: "Access-Control-Allow-Credentials", Value: "true"},
		{Name: "Access-Control-Allow-Methods", Value: cmp.Or(intercept.Header(request, "Access-Control-Request-Method"), "*")},
		{Name: "Access-Control-Allow-Headers", Value: cmp.Or(intercept.Header(request, "Access-Control-Request-Headers"), "*")},
		{Name: "Access-Control-Max-Age", Value: "0"},
		{Name: "Cross-Origin-Resource-Policy", Value: "cross-origin"},
	}
}

// drop forgets a request that has ended, or that the page has cancelled. It needs mu.
func (r *responder) drop(id proto.NetworkRequestID) {
	r.waiting = slices.DeleteFunc(r.waiting, func(request *playedRequest) bool {
		if request.paused.NetworkID == id {
			request.paused.Fail(proto.NetworkErrorReasonAborted)
		}
		return request.paused.NetworkID == id
	})
	if stream := r.streamOf(id); stream != nil {
		stream.ended = true
		delete(r.streams, stream.host)
	}
}

// isFavicon reports whether the browser asks for an icon, which no frame shows.
func isFavicon(request Request) bool { return strings.HasSuffix(request.URL, "/favicon.ico") }
