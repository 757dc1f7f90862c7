package tape

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"sort"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// Never is later than any time on a tape.
const Never = Time(math.MaxFloat64)

// Recording is a tape made ready for one rewind. It is not safe for concurrent use.
type Recording struct {
	StorageState []byte
	// Setup holds the scripts that were run before the opening frame.
	Setup     []Entry
	Exchanges []*Exchange // in the order of their requests
	Documents []*Document // in the order of their birth
	Gaps      []Gap
	// End is the time of the last thing that the page saw or did.
	End Time

	sockets  []*Socket
	observed []Time
	// active are the times, in order, at which the page or the network did something.
	active  []Time
	byPlace map[string][]*Exchange
	// earlier is set if the recording starts at a checkpoint, and returns what came before.
	earlier func() (*Recording, error)
}

// Gap is a time that the page did not live through: from where a rewind
// stopped playing to when its page went live.
type Gap struct {
	From Time `json:"from"`
	To   Time `json:"to"`
	// cookies were set as the page went live, as a JSON list.
	cookies []byte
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
	// repeats names the write whose answer it was given in place of being sent.
	repeats string
	// undone is set if it comes after the step that is rewound to.
	undone bool
	// branch is where its answer was recorded. A rewind may send a GET again on another.
	branch session.BranchID
	// sent reads the request's body, and is nil if that was not kept.
	sent func() ([]byte, error)
	// timeless is URL without the clock readings in it; see timelessURL.
	timeless string
}

// Chunk is a part of a body, with when it arrived.
type Chunk struct {
	At    Time
	Data  []byte
	index int
	// read is set until Data has been read.
	read func() ([]byte, error)
}

// Socket is what one WebSocket received and sent.
type Socket struct {
	ID string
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
	entries := make([]storedEntry, len(stored))
	for i, one := range stored {
		entry, err := decode(one.Meta, i)
		if err != nil {
			return nil, err
		}
		entry.Body = one.Body
		entries[i] = storedEntry{Entry: entry}
	}
	return assemble(entries), nil
}

func assemble(entries []storedEntry) *Recording {
	r := &Recording{byPlace: map[string][]*Exchange{}}
	for _, entry := range entries {
		if entry.Kind == tapeformat.KindResumed {
			r.Gaps = append(r.Gaps, Gap{From: entry.Played, To: entry.At, cookies: entry.Body})
		}
	}
	// A fork's blank browser writes a storage entry too, which is no part of the run.
	if first := slices.IndexFunc(entries, func(entry storedEntry) bool { return entry.Kind == tapeformat.KindStorage }); first >= 0 {
		r.StorageState = entries[first].Body
	}
	for _, entry := range entries {
		if entry.Kind == tapeformat.KindSetup {
			r.Setup = append(r.Setup, entry.Entry)
		}
	}
	// What an abandoned page did after the point that was rebuilt is not this path's past.
	entries = slices.DeleteFunc(entries, func(entry storedEntry) bool {
		return slices.ContainsFunc(r.Gaps, func(gap Gap) bool { return gap.From < entry.At && entry.At < gap.To })
	})
	r.loadTimes(entries)
	r.loadExchanges(entries)
	r.loadCookies(entries)
	r.loadSockets(entries)
	r.loadDocuments(entries)
	return r
}

func (r *Recording) loadTimes(entries []storedEntry) {
	frozenAt := Never
	for _, entry := range entries {
		switch entry.Kind {
		case tapeformat.KindStorage, tapeformat.KindCheckpoint:
			continue
		case tapeformat.KindFrozen:
			frozenAt = min(frozenAt, entry.At)
			continue
		case tapeformat.KindThawed:
			frozenAt = Never
			continue
		case tapeformat.KindObserved:
			r.observed = append(r.observed, entry.At)
		case tapeformat.KindResumed:
			frozenAt = Never
			fallthrough
		default:
			r.active = append(r.active, entry.At)
		}
		r.End = max(r.End, entry.At)
	}
	// Answers go on arriving for a frozen page, whose timers stand still.
	r.End = min(r.End, frozenAt)
	slices.Sort(r.active)
}

// ActiveIn reports whether the page or the network did anything after from, up to and including to.
func (r *Recording) ActiveIn(from, to Time) bool {
	next := sort.Search(len(r.active), func(i int) bool { return r.active[i] > from })
	return next < len(r.active) && r.active[next] <= to
}

// ReadUntil returns when the reading of a frame that began at a time ended. The
// frame shows the page at some moment between the two.
func (r *Recording) ReadUntil(began Time) Time {
	if i := slices.IndexFunc(r.observed, func(ended Time) bool { return ended >= began }); i >= 0 {
		return r.observed[i]
	}
	return began
}

func (r *Recording) loadExchanges(entries []storedEntry) {
	byID := map[string]*Exchange{}
	for _, entry := range entries {
		if isRequest := entry.Kind == tapeformat.KindRequest || entry.Kind == tapeformat.KindResponse; isRequest && entry.Request != nil && byID[entry.ID] == nil {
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

func (e *Exchange) add(entry storedEntry) {
	if e.Answered != Never && (entry.Kind == tapeformat.KindResponse || entry.branch != e.branch) {
		return
	}
	e.Missing = e.Missing || entry.Missing
	switch entry.Kind {
	case tapeformat.KindRequest:
		e.sent = entry.read
	case tapeformat.KindResponse:
		e.branch, e.repeats = entry.branch, entry.Repeats
		if entry.Request != nil {
			e.Chain = entry.Request.Chain // another page may have made the request
		}
		e.Answered, e.Status, e.StatusText, e.Headers, e.Failure = entry.At, entry.Status, entry.StatusText, entry.Headers, entry.Failure
		if !entry.Streamed {
			e.Ended, e.Chunks = entry.At, []Chunk{entry.chunk()}
		}
	case tapeformat.KindChunk:
		if entry.Whole {
			e.Chunks, e.whole = []Chunk{entry.chunk()}, true
		} else if !e.whole {
			e.Chunks = append(e.Chunks, entry.chunk())
		}
		if entry.Charset != "" {
			e.setCharset(entry.Charset)
		}
	case tapeformat.KindEnd:
		e.Ended, e.Broken = entry.At, entry.Failure != ""
	}
}

// loadCookies gives each answer its Set-Cookie lines, which the browser reports apart.
func (r *Recording) loadCookies(entries []storedEntry) {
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

// longestPaired bounds the sent messages in which the page's script looks for ids.
const longestPaired = 32 << 10

func (r *Recording) loadSockets(entries []storedEntry) {
	byID := map[string]*Socket{}
	for _, entry := range entries {
		if entry.Kind == tapeformat.KindSocket && entry.Request != nil {
			byID[entry.ID] = &Socket{ID: entry.ID, Request: *entry.Request, Signals: []Signal{}}
			r.sockets = append(r.sockets, byID[entry.ID])
		} else if socket := byID[entry.ID]; socket != nil && entry.Kind == tapeformat.KindSignal {
			socket.Signals = append(socket.Signals, Signal{entry.At, entry.Signal, string(entry.Body)})
		} else if socket != nil && entry.Kind == tapeformat.KindSent && len(entry.Body) <= longestPaired {
			socket.Signals = append(socket.Signals, Signal{entry.At, "sent " + entry.Signal, string(entry.Body)})
		}
	}
}

// loadDocuments skips a batch that it cannot read: a page wrote it.
func (r *Recording) loadDocuments(entries []storedEntry) {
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
