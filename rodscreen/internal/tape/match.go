package tape

import (
	"math"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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
// The same request wins over one that differs in a clock reading in its URL, and
// that over one that differs otherwise in its query or body; such a one must be
// from this very window. A write is never given an answer that has been used.
func (r *Recording) Match(request Request, window Window) *Exchange {
	var best *Exchange
	bestRank, timeless := 0, withoutClock(request.URL, window.To)
	for _, exchange := range r.byPlace[placeOf(request)] {
		rank := exchange.rank(request, timeless, window)
		// Among equals take the first that is unused, or else the last that was used.
		if rank > bestRank || rank > 0 && rank == bestRank && (best.Uses > 0 || request.Static() && exchange.At < window.From) {
			best, bestRank = exchange, rank
		}
	}
	if best != nil {
		best.Uses++
	} else if r.earlier != nil && request.Method == http.MethodGet && !isFavicon(request) {
		return r.matchEarlier(request)
	}
	return best
}

// matchEarlier returns the last answer to the same GET from before the checkpoint.
func (r *Recording) matchEarlier(request Request) *Exchange {
	earlier, err := r.earlier()
	if err != nil {
		return nil
	}
	for _, exchange := range slices.Backward(earlier.byPlace[placeOf(request)]) {
		if exchange.URL == request.URL && exchange.Ended != Never && (!request.Scripted() || exchange.Uses < maxRepeats) {
			exchange.Uses++
			exchange.readBody()
			return exchange
		}
	}
	return nil
}

func (e *Exchange) timelessURL() string {
	if e.timeless == "" {
		e.timeless = withoutClock(e.URL, e.At)
	}
	return e.timeless
}

// numberOrDate matches an ISO date with a time, percent-encoded or not, and any number.
var numberOrDate = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d(?::|%3[Aa])\d\d(?:(?::|%3[Aa])[\d.]+)?|\d+(?:\.\d+)?`)

// withoutClock blanks what a page puts in a request to make it new: a time
// within a day of now, in seconds, milliseconds or ISO form, or a random fraction.
func withoutClock(text string, now Time) string {
	const day = 24 * 60 * 60 * 1000
	near := func(t float64) bool { return math.Abs(t-float64(now)) <= day }
	return numberOrDate.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) < len(time.DateOnly) {
			return found
		}
		number, err := strconv.ParseFloat(found, 64)
		if err != nil {
			date, _ := time.Parse(time.DateOnly, found[:len(time.DateOnly)]) // a bad one is near nothing
			number = float64(date.UnixMilli() + day/2)
		}
		if near(number) || near(1000*number) || strings.HasPrefix(found, "0.") && len(found) > 14 {
			return "0"
		}
		return found
	})
}

func (e *Exchange) rank(request Request, timeless string, window Window) int {
	same, fresh, current := e.URL == request.URL && e.Digest == request.Digest, e.Uses == 0, window.holds(e.At)
	past := request.Method == http.MethodGet && e.At <= window.To && e.Ended != Never
	repeatable, alike := same && past, e.URL != request.URL && e.timelessURL() == timeless
	for i, holds := range []bool{
		same && fresh && current,
		e.URL == request.URL && fresh && current,
		repeatable && !request.Scripted(),
		same && fresh && e.At > window.To,
		same && fresh,
		// A page that is early reads the clock of another request, whose answer would be stale.
		alike && fresh && current,
		alike && fresh && e.At > window.To,
		repeatable && e.Uses < maxRepeats,
		alike && fresh,
		fresh && current,
		alike && past && e.Uses < maxRepeats,
	} {
		if holds {
			return 20 - i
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
