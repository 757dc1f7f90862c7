package tape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// Never is later than any time on a tape.
const Never = Time(math.MaxFloat64)

// Recording is a tape made ready for one rewind. It is not safe for concurrent use.
type Recording struct {
	StorageState []byte
	Exchanges    []*Exchange // in the order of their requests
	Documents    []*Document // in the order of their birth
	Gaps         []Gap
	// End is the time of the last thing that happened.
	End Time

	sockets  []*Socket
	observed []Time
	byPlace  map[string][]*Exchange
}

// Gap is a time that the page did not live through: from where a rewind
// stopped playing to when its page went live.
type Gap struct {
	From Time `json:"from"`
	To   Time `json:"to"`
}

// Exchange is a request with what came of it.
type Exchange struct {
	ID string
	Request
	// Answered and Ended are Never if the tape stops before then.
	Answered, Ended Time
	Status          int
	StatusText      string
	Headers         []Header // with Set-Cookie
	Failure         string
	// Broken is set if the body ended in an error, and Missing if it was not kept.
	Broken, Missing bool
	Chunks          []Chunk
	// Uses counts the requests that it has been matched to.
	Uses int

	whole bool
}

// Chunk is a part of a body, with when it arrived.
type Chunk struct {
	At    Time
	Data  []byte
	index int
}

// Socket is what one WebSocket received.
type Socket struct {
	Request
	Signals []Signal
	taken   bool
}

// Signal is one event of a WebSocket, in the form that the page's script takes.
type Signal struct {
	At   Time   `json:"at"`
	Kind string `json:"kind"`
	Data string `json:"data"` // text, base64, or the protocol that was agreed
}

// Document is what one page, frame or worker read from the clock and of random numbers.
// Only the page's script understands Readings.
type Document struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`  // its URL, without the query
	Place    string            `json:"place"` // among the frames of its tab
	Born     Time              `json:"born"`
	Origin   Time              `json:"origin"` // of performance.now
	Readings []json.RawMessage `json:"readings"`
	// Taken is set once a rebuilt document has claimed it.
	Taken bool `json:"-"`
}

// Load reads the entries of one path through a run.
func Load(stored []session.TapeEntry) (*Recording, error) {
	recording := &Recording{byPlace: map[string][]*Exchange{}}
	entries := make([]Entry, len(stored))
	for i, one := range stored {
		entry := &entries[i]
		if err := json.Unmarshal(one.Meta, entry); err != nil || entry.Version < 1 {
			return nil, fmt.Errorf("entry %d of the tape is damaged, or another kind of screen recorded it", i+1)
		}
		if entry.Version > tapeformat.Version {
			return nil, fmt.Errorf("the tape has format %d, and this tabstep reads up to %d; upgrade it", entry.Version, tapeformat.Version)
		}
		entry.Body = one.Body
		if entry.Kind == tapeformat.KindResumed {
			recording.Gaps = append(recording.Gaps, Gap{entry.Played, entry.At})
		}
	}
	// What an abandoned page did after the point that was rebuilt is not this path's past.
	entries = slices.DeleteFunc(entries, func(entry Entry) bool {
		return slices.ContainsFunc(recording.Gaps, func(gap Gap) bool { return gap.From < entry.At && entry.At < gap.To })
	})
	for _, entry := range entries {
		recording.End = max(recording.End, entry.At)
		if entry.Kind == tapeformat.KindStorage && recording.StorageState == nil {
			recording.StorageState = entry.Body
		} else if entry.Kind == tapeformat.KindObserved {
			recording.observed = append(recording.observed, entry.At)
		}
	}
	recording.loadExchanges(entries)
	recording.loadCookies(entries)
	recording.loadSockets(entries)
	recording.loadDocuments(entries)
	return recording, nil
}

// ReadUntil returns when the reading of a frame that began at a time ended. The
// frame shows the page at some moment between the two.
func (r *Recording) ReadUntil(began Time) Time {
	if i := slices.IndexFunc(r.observed, func(ended Time) bool { return ended >= began }); i >= 0 {
		return r.observed[i]
	}
	return began
}

func (r *Recording) loadExchanges(entries []Entry) {
	byID := map[string]*Exchange{}
	for _, entry := range entries {
		if entry.Request != nil && entry.Kind != tapeformat.KindSocket && byID[entry.ID] == nil {
			byID[entry.ID] = &Exchange{ID: entry.ID, Request: *entry.Request, Answered: Never, Ended: Never}
			r.Exchanges = append(r.Exchanges, byID[entry.ID])
		}
	}
	for _, entry := range entries {
		if exchange := byID[entry.ID]; exchange != nil {
			exchange.add(entry)
		}
	}
	slices.SortStableFunc(r.Exchanges, func(a, b *Exchange) int { return cmp.Compare(a.At, b.At) })
	r.dropFontProbes()
	for _, exchange := range r.Exchanges {
		slices.SortStableFunc(exchange.Chunks, func(a, b Chunk) int { return cmp.Compare(a.index, b.index) })
		// The network finishes a body before the page has read the last of it.
		for _, chunk := range exchange.Chunks {
			exchange.Ended = max(exchange.Ended, chunk.At)
		}
		r.byPlace[placeOf(exchange.Request)] = append(r.byPlace[placeOf(exchange.Request)], exchange)
	}
}

// dropFontProbes removes the requests with which Chromium looks for a font in its
// cache before it asks the server. A miss is taped as a plain failure, and a page
// that is given one of those does not ask again.
func (r *Recording) dropFontProbes() {
	last := map[string]*Exchange{}
	for _, exchange := range r.Exchanges {
		last[exchange.URL] = exchange
	}
	r.Exchanges = slices.DeleteFunc(r.Exchanges, func(e *Exchange) bool {
		return e.Type == "Font" && e.Failure == "Failed" && last[e.URL] != e
	})
}

func (e *Exchange) add(entry Entry) {
	e.Missing = e.Missing || entry.Missing
	switch entry.Kind {
	case tapeformat.KindResponse:
		if entry.Request != nil {
			e.Chain = entry.Request.Chain // another page may have made the request
		}
		e.Answered, e.Status, e.StatusText, e.Headers, e.Failure = entry.At, entry.Status, entry.StatusText, entry.Headers, entry.Failure
		if !entry.Streamed {
			e.Ended, e.Chunks = entry.At, []Chunk{{At: entry.At, Data: entry.Body}}
		}
	case tapeformat.KindChunk:
		if entry.Whole {
			e.Chunks, e.whole = []Chunk{{At: entry.At, Data: entry.Body}}, true
		} else if !e.whole {
			e.Chunks = append(e.Chunks, Chunk{entry.At, entry.Body, entry.Index})
		}
		if entry.Charset != "" {
			e.setCharset(entry.Charset)
		}
	case tapeformat.KindEnd:
		e.Ended, e.Broken = entry.At, entry.Failure != ""
	}
}

// loadCookies gives each answer its Set-Cookie lines, which the browser reports apart.
func (r *Recording) loadCookies(entries []Entry) {
	type hop struct {
		chain         string
		status, index int
	}
	cookies := map[hop][]Header{}
	for _, entry := range entries {
		if entry.Kind == tapeformat.KindCookies {
			cookies[hop{entry.ID, entry.Status, entry.Index}] = entry.Headers
		}
	}
	seen := map[hop]int{}
	for _, exchange := range r.Exchanges {
		kind := hop{chain: exchange.Chain, status: exchange.Status}
		lines := cookies[hop{exchange.Chain, exchange.Status, seen[kind]}]
		seen[kind]++
		if lines == nil && exchange.Status == 200 {
			lines = cookies[hop{exchange.Chain, 304, 0}] // the cache turned a revalidation into a 200
		}
		if lines != nil {
			exchange.Headers = append(without(exchange.Headers, "Set-Cookie"), lines...)
		}
	}
}

func (r *Recording) loadSockets(entries []Entry) {
	byID := map[string]*Socket{}
	for _, entry := range entries {
		if entry.Kind == tapeformat.KindSocket && entry.Request != nil {
			byID[entry.ID] = &Socket{Request: *entry.Request, Signals: []Signal{}}
			r.sockets = append(r.sockets, byID[entry.ID])
		} else if socket := byID[entry.ID]; socket != nil && entry.Kind == tapeformat.KindSignal {
			socket.Signals = append(socket.Signals, Signal{entry.At, entry.Signal, string(entry.Body)})
		}
	}
}

// loadDocuments skips a batch that it cannot read: a page wrote it.
func (r *Recording) loadDocuments(entries []Entry) {
	byID := map[string]*Document{}
	for _, entry := range entries {
		var batch Document
		if entry.Kind != tapeformat.KindReadings || json.Unmarshal(entry.Body, &batch) != nil {
			continue
		}
		if known := byID[batch.ID]; known != nil {
			known.Readings = append(known.Readings, batch.Readings...)
		} else {
			byID[batch.ID] = &batch
			r.Documents = append(r.Documents, &batch)
		}
	}
	slices.SortStableFunc(r.Documents, func(a, b *Document) int { return cmp.Compare(a.Born, b.Born) })
}
