package webuse

import (
	"context"
	"net/http"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// placeHeader carries a call's place in the line from its transport, which sees
// the order of arrival, to its handler, which the SDK starts concurrently.
const placeHeader = "Tabstep-Place"

// line lets calls through one at a time, in the order of their arrival.
type line struct {
	// busy is held by the running call, which can outlast its place.
	busy chan struct{}

	mu     sync.Mutex
	joined int
	last   <-chan struct{}
	places map[string]*place
}

// place is one request's position in a line.
type place struct {
	id   string
	line *line
	// connection ends when the answer can no longer be delivered.
	connection context.Context
	remote     bool
	ahead      <-chan struct{}
	// leave gives the place up. It may be called more than once.
	leave func()
}

func newLine() *line {
	open := make(chan struct{})
	close(open)
	return &line{busy: make(chan struct{}, 1), last: open, places: map[string]*place{}}
}

func (l *line) join(connection context.Context, remote bool) *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.joined++
	passed := make(chan struct{})
	p := &place{id: strconv.Itoa(l.joined), line: l, connection: connection, remote: remote, ahead: l.last}
	p.leave = sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.places, p.id)
		go func() {
			<-p.ahead
			close(passed)
		}()
	})
	l.last, l.places[p.id] = passed, p
	return p
}

func (p *place) stamp(header http.Header) { header.Set(placeHeader, p.id) }

// find returns the place that a request was given. If that has been left, the
// client is gone, and so is the connection of the place that is returned.
func (l *line) find(extra *mcp.RequestExtra) *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	if extra != nil {
		if p := l.places[extra.Header.Get(placeHeader)]; p != nil {
			return p
		}
	}
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	return &place{line: l, connection: gone, leave: func() {}}
}

// await blocks until it is the place's turn, and returns what ends the turn. The
// transport leaves the place, once the answer is written.
func (p *place) await(ctx context.Context) (func(), error) {
	select {
	case <-p.ahead:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case p.line.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	end := func() { <-p.line.busy }
	if err := ctx.Err(); err != nil {
		end()
		return nil, err
	}
	return end, nil
}

// drain returns once every request that has arrived is answered, or ctx ends.
func (l *line) drain(ctx context.Context) {
	p := l.join(ctx, false)
	defer p.leave()
	if end, err := p.await(ctx); err == nil {
		end()
	}
}
