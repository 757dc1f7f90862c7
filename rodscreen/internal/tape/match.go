package tape

import (
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/tapeformat"
)

// maxRepeats is how often a script gets one answer, so that a long poll cannot spin.
const maxRepeats = 3

// Window is the stretch of the recording that is being played.
type Window struct {
	From Time `json:"from"`
	To   Time `json:"to"`
}

func (w Window) holds(t Time) bool { return w.From <= t && t <= w.To }

// placeOf returns a request's method and its URL without the query.
func placeOf(r Request) string {
	path, _, _ := strings.Cut(r.URL, "?")
	return r.Method + " " + path
}

// Match returns the exchange that answers a request of the rebuilt page, or nil.
// The same request wins over one that differs in its query or body, which may
// hold a boundary or a time; such a one must be from this very window. A write
// is never given an answer that has been used.
func (r *Recording) Match(request Request, window Window) *Exchange {
	var best *Exchange
	bestRank := 0
	for _, exchange := range r.byPlace[placeOf(request)] {
		rank := exchange.rank(request, window)
		// Among equals take the first that is unused, or else the last that was used.
		if rank > bestRank || rank > 0 && rank == bestRank && (best.Uses > 0 || request.Static() && exchange.At < window.From) {
			best, bestRank = exchange, rank
		}
	}
	if best != nil {
		best.Uses++
	}
	return best
}

func (e *Exchange) rank(request Request, window Window) int {
	same, fresh, current := e.URL == request.URL && e.Digest == request.Digest, e.Uses == 0, window.holds(e.At)
	repeatable := same && request.Method == http.MethodGet && e.At <= window.To && e.Ended != Never
	for i, holds := range []bool{
		same && fresh && current,
		e.URL == request.URL && fresh && current,
		repeatable && !request.Scripted(),
		same && fresh && e.At > window.To,
		same && fresh,
		repeatable && e.Uses < maxRepeats,
		fresh && current,
	} {
		if holds {
			return 10 - i
		}
	}
	return 0
}

// TakeSocket returns the first unused socket with that URL, or else with its path.
func (r *Recording) TakeSocket(url string, window Window) *Socket {
	wanted := Request{Method: http.MethodGet, URL: url}
	for _, fits := range []func(*Socket) bool{
		func(s *Socket) bool { return s.URL == url && window.holds(s.At) },
		func(s *Socket) bool { return placeOf(s.Request) == placeOf(wanted) && window.holds(s.At) },
		func(s *Socket) bool { return s.URL == url },
	} {
		if i := slices.IndexFunc(r.sockets, func(s *Socket) bool { return !s.taken && fits(s) }); i >= 0 {
			r.sockets[i].taken = true
			return r.sockets[i]
		}
	}
	return nil
}

// Body returns as much of the body as had arrived by a time.
func (e *Exchange) Body(by Time) []byte {
	body := []byte{}
	for _, chunk := range e.Chunks {
		if chunk.At <= by {
			body = append(body, chunk.Data...)
		}
	}
	return body
}

func (e *Exchange) setCharset(charset string) {
	kind, _, err := mime.ParseMediaType(tapeformat.HeaderValue(e.Headers, "Content-Type"))
	if err == nil {
		e.Headers = append(without(e.Headers, "Content-Type"), Header{Name: "Content-Type", Value: kind + "; charset=" + charset})
	}
}

func without(headers []Header, name string) []Header {
	return slices.DeleteFunc(slices.Clone(headers), func(header Header) bool { return strings.EqualFold(header.Name, name) })
}
