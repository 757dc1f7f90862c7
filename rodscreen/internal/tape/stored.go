package tape

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// storedEntry is an entry of a stored tape. If read is set, its Body has not been read.
type storedEntry struct {
	Entry
	branch session.BranchID
	read   func() ([]byte, error)
}

func (e storedEntry) chunk() Chunk {
	return Chunk{At: e.At, Data: e.Body, index: e.Index, read: e.read}
}

func decode(meta []byte, index int) (entry Entry, err error) {
	// A run of tabstep exec keeps its model calls on the same tape.
	if bytes.HasPrefix(meta, []byte(`{"model_call":`)) {
		return Entry{}, nil
	}
	if err := json.Unmarshal(meta, &entry); err != nil || entry.Version < 1 {
		return entry, fmt.Errorf("entry %d of the tape is damaged, or another kind of screen recorded it", index+1)
	}
	if entry.Version > tapeformat.Version {
		return entry, fmt.Errorf("the tape has format %d, and this tabstep reads up to %d; upgrade it", entry.Version, tapeformat.Version)
	}
	return entry, nil
}

func readMeta(ref session.TapeRef, index int) (Entry, error) {
	meta, err := ref.Meta()
	if err != nil {
		return Entry{}, err
	}
	return decode(meta, index)
}

// Read is [Load] for entries that are yet to be read.
func Read(refs []session.TapeRef) (*Recording, error) {
	entries := make([]storedEntry, len(refs))
	for i, ref := range refs {
		entry, err := readMeta(ref, i)
		// A rewind needs no request's body, and no checkpoint but the one that it starts from.
		if kind := entry.Kind; err == nil && kind != tapeformat.KindRequest && kind != tapeformat.KindCheckpoint {
			entry.Body, err = ref.Body()
		}
		if err != nil {
			return nil, err
		}
		entries[i] = storedEntry{Entry: entry}
	}
	return assemble(entries), nil
}

// index returns the exchanges among entries of any branches. It reads no body until one is needed.
func index(refs []session.TapeRef) (*Recording, error) {
	entries := make([]storedEntry, len(refs))
	for i, ref := range refs {
		entry, err := readMeta(ref, i)
		if err != nil {
			return nil, err
		}
		entries[i] = storedEntry{entry, ref.Branch, ref.Body}
	}
	r := &Recording{byPlace: map[string][]*Exchange{}}
	r.loadExchanges(entries)
	r.loadCookies(entries)
	return r, nil
}

// readBody reads the answer's body if it has not been read. One that cannot be read counts as missing.
func (e *Exchange) readBody() {
	for i := range e.Chunks {
		if chunk := &e.Chunks[i]; chunk.read != nil {
			data, err := chunk.read()
			chunk.Data, chunk.read, e.Missing = data, nil, e.Missing || err != nil
		}
	}
}

// Checkpoint is a place on a path from which a rebuild can start.
type Checkpoint struct {
	// Asked is when its document was asked for, and Began when that began to run.
	Asked, Began Time
	// State reads what the context needs to start there.
	State func() ([]byte, error)
}

// LastCheckpoint returns the last checkpoint that is no later than a time, or nil.
// It reads the path backwards, and only that far.
func LastCheckpoint(path []session.TapeRef, by Time) (*Checkpoint, error) {
	for i, ref := range slices.Backward(path) {
		entry, err := readMeta(ref, i)
		switch {
		case err != nil:
			return nil, err
		case entry.Kind == tapeformat.KindResumed:
			by = min(by, entry.Played) // the page that went on from there was abandoned
		case entry.Kind == tapeformat.KindCheckpoint && entry.Request != nil && entry.At <= by:
			return &Checkpoint{Asked: entry.Request.At, Began: entry.At, State: ref.Body}, nil
		}
	}
	return nil, nil
}

// ReadFrom reads a path from a checkpoint on. What came before is read only if
// the page asks for something that the browser's cache had kept from then.
func ReadFrom(path []session.TapeRef, checkpoint *Checkpoint) (*Recording, error) {
	// The document's request is taped a moment before or after the page reports it.
	const leeway = 250
	first := max(0, slices.IndexFunc(path, func(ref session.TapeRef) bool { return tapeformat.At(ref.At) >= checkpoint.Asked-leeway }))
	r, err := Read(path[first:])
	if err != nil {
		return nil, err
	}
	r.earlier = sync.OnceValues(func() (*Recording, error) { return index(path[:first]) })
	// The document itself is the last to be asked for before it began. The rest was the previous page's.
	var document *Exchange
	for _, exchange := range r.Exchanges {
		if exchange.At < checkpoint.Began && !exchange.Static() {
			if exchange.Uses++; exchange.Type == "Document" && exchange.Answered <= checkpoint.Began+1 {
				document = exchange
			}
		}
	}
	if document != nil {
		document.Uses = 0
	}
	return r, nil
}
