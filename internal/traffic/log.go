package traffic

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// Unsealer is a reader that can open its run's tape, as recorder.View can.
type Unsealer interface {
	Unseal(ctx context.Context, after int) (schema.Unsealed, error)
}

// Log finds the requests of a run, which may still be growing. It is safe for concurrent use.
type Log struct {
	reader session.Reader

	mutex sync.Mutex
	// read is the ID of the last tape entry that was indexed.
	read   int
	byID   map[string][]*entry
	byStep map[session.StepID][]*entry
	// chains lists the answers of each redirect chain, in order.
	chains map[string][]*entry
	masker masker
	gaps   string
	// untaped is set once a request was known only from its event.
	untaped bool
}

// entry is a tape entry whose body has not been loaded.
type entry struct {
	tapeformat.Entry
	step   session.StepID
	branch session.BranchID
	body   func(context.Context) ([]byte, error)
}

// NewLog returns a log of the reader's run. Unless the reader is an [Unsealer],
// it knows only what events say: no headers and no bodies.
func NewLog(reader session.Reader) *Log {
	return &Log{reader: reader, byID: map[string][]*entry{}, byStep: map[session.StepID][]*entry{}, chains: map[string][]*entry{}}
}

// Gaps says why a request that was returned is not on the tape, if a reason is known.
func (l *Log) Gaps() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.untaped {
		return ""
	}
	return l.gaps
}

// OfStep returns the requests that were made or answered during a step, in
// order of request, and each WebSocket with its messages of that step.
func (l *Log) OfStep(ctx context.Context, step session.StepID) ([]*Request, error) {
	return l.ofStep(ctx, step, scope{
		branch:   func(session.BranchID) bool { return true },
		messages: func(at session.StepID) bool { return at == step },
		listed:   map[string]bool{},
	})
}

// OfPath yields the requests of the opening page and of a path, each once.
func (l *Log) OfPath(ctx context.Context, path []*session.Step) iter.Seq2[*Request, error] {
	ids, branches := []session.StepID{0}, map[session.BranchID]bool{1: true}
	for _, step := range path {
		ids, branches[step.Branch] = append(ids, step.ID), true
	}
	within := scope{
		branch: func(branch session.BranchID) bool { return branches[branch] },
		messages: func(step session.StepID) bool {
			_, onPath := slices.BinarySearch(ids, step)
			return onPath
		},
		listed: map[string]bool{},
	}
	return func(yield func(*Request, error) bool) {
		for _, id := range ids {
			requests, err := l.ofStep(ctx, id, within)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, request := range requests {
				if !yield(request, nil) {
					return
				}
			}
		}
	}
}

// scope says which part of a run a listing covers.
type scope struct {
	branch   func(session.BranchID) bool
	messages func(session.StepID) bool
	// listed holds the ids that have been returned.
	listed map[string]bool
}

func (l *Log) ofStep(ctx context.Context, step session.StepID, within scope) ([]*Request, error) {
	// Events are read first, so that the tape is no older than they are.
	events, err := l.reader.Events(ctx, step)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(slices.Clone(events), func(event session.Event) bool {
		return event.Kind != session.EventRequest || !within.branch(event.Branch)
	})
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.update(ctx); err != nil {
		return nil, err
	}
	var requests []*Request
	mask, seen := l.masker.current(), map[string]bool{}
	for _, touch := range l.byStep[step] {
		if seen[touch.ID] || !within.branch(touch.branch) {
			continue
		}
		seen[touch.ID] = true
		request, err := l.assemble(ctx, touch, within, mask)
		if err != nil {
			return nil, err
		}
		if request == nil {
			continue
		}
		logged := takeEvent(&events, request, mask)
		if !within.listed[touch.ID] && (logged || !browsersOwn(request)) {
			within.listed[touch.ID], requests = true, append(requests, request)
		}
	}
	for _, event := range events {
		requests = append(requests, l.fromEvent(event, mask))
	}
	slices.SortStableFunc(requests, func(a, b *Request) int { return a.Started.Compare(b.Started) })
	return requests, nil
}

// takeEvent removes the request's event from events, and adds what only that knows.
func takeEvent(events *[]session.Event, request *Request, mask masks) bool {
	index := slices.IndexFunc(*events, func(event session.Event) bool {
		return event.Method == request.Method && mask.text(event.URL) == request.URL
	})
	if index < 0 {
		return false
	}
	event := (*events)[index]
	*events = slices.Delete(*events, index, index+1)
	if request.Status == 0 {
		request.Status, request.Failure = event.Status, cmp.Or(event.Text, request.Failure)
	}
	request.Duration = cmp.Or(request.Duration, event.Duration)
	return true
}

func (l *Log) fromEvent(event session.Event, mask masks) *Request {
	why := "It is not on the tape; the browser may have taken it from its cache."
	if l.untaped = true; l.gaps != "" {
		why = "Headers and bodies are not available: " + l.gaps + "."
	}
	return &Request{
		Step: event.Step, Method: event.Method, URL: mask.text(event.URL), Status: event.Status, Failure: event.Text,
		Started: event.At.Add(-event.Duration), Duration: event.Duration, ResponseBody: Body{Type: event.MIME, Missing: why},
	}
}

// update indexes the entries that are new on the tape. It needs the mutex.
func (l *Log) update(ctx context.Context) error {
	source, ok := l.reader.(Unsealer)
	if !ok {
		l.gaps = "this view of the run cannot read its tape"
		return nil
	}
	tape, err := source.Unseal(ctx, l.read)
	if tape.Locked != nil {
		l.gaps = tape.Locked.Error()
	} else {
		l.gaps = tape.Gaps
	}
	if err != nil {
		return err
	}
	l.masker.setSecrets(tape.Secrets)
	for _, stored := range tape.Entries {
		l.read = stored.ID
		next := &entry{step: stored.Step, branch: stored.Branch, body: stored.LoadBody}
		// Another kind of screen may keep a tape in a format of its own.
		if json.Unmarshal(stored.Meta, &next.Entry) == nil && next.ID != "" {
			l.index(next)
		}
	}
	return nil
}

func (l *Log) index(next *entry) {
	l.byID[next.ID] = append(l.byID[next.ID], next)
	l.masker.learn(next.Headers)
	if next.Request != nil {
		l.masker.learn(next.Request.Headers)
	}
	if next.Kind != tapeformat.KindCookies {
		l.byStep[next.step] = append(l.byStep[next.step], next)
	}
	if next.Kind == tapeformat.KindResponse && next.Request != nil && next.Request.Chain != "" {
		l.chains[next.Request.Chain] = append(l.chains[next.Request.Chain], next)
	}
}
