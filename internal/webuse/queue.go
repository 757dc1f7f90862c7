package webuse

import (
	"context"
	"net/http"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ticketHeader carries a call's ticket from its transport, which sees
// the order of arrival, to its handler, which the SDK starts concurrently.
const ticketHeader = "Tabstep-Ticket"

// callQueue lets calls through one at a time, in the order of their arrival.
type callQueue struct {
	// busy is held by the running call, which can outlast its ticket.
	busy chan struct{}

	mu      sync.Mutex
	joined  int
	last    <-chan struct{}
	tickets map[string]*ticket
}

// ticket is one request's position in the queue.
type ticket struct {
	id    string
	queue *callQueue
	// connection ends when the answer can no longer be delivered.
	connection context.Context
	remote     bool
	ahead      <-chan struct{}
	// leave leaves the queue. It may be called more than once.
	leave func()
}

func newCallQueue() *callQueue {
	open := make(chan struct{})
	close(open)
	return &callQueue{busy: make(chan struct{}, 1), last: open, tickets: map[string]*ticket{}}
}

func (q *callQueue) join(connection context.Context, remote bool) *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.joined++
	passed := make(chan struct{})
	t := &ticket{id: strconv.Itoa(q.joined), queue: q, connection: connection, remote: remote, ahead: q.last}
	t.leave = sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.tickets, t.id)
		go func() {
			<-t.ahead
			close(passed)
		}()
	})
	q.last, q.tickets[t.id] = passed, t
	return t
}

func (t *ticket) stamp(header http.Header) { header.Set(ticketHeader, t.id) }

// find returns the ticket that a request was given. If that has left the queue,
// the client is gone, and the returned ticket's connection has ended.
func (q *callQueue) find(extra *mcp.RequestExtra) *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	if extra != nil {
		if t := q.tickets[extra.Header.Get(ticketHeader)]; t != nil {
			return t
		}
	}
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	return &ticket{queue: q, connection: gone, leave: func() {}}
}

// await blocks until it is the ticket's turn, and returns what ends the turn. The
// transport leaves the queue, once the answer is written.
func (t *ticket) await(ctx context.Context) (func(), error) {
	select {
	case <-t.ahead:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case t.queue.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	end := func() { <-t.queue.busy }
	if err := ctx.Err(); err != nil {
		end()
		return nil, err
	}
	return end, nil
}

// drain returns once every request that has arrived is answered, or ctx ends.
func (q *callQueue) drain(ctx context.Context) {
	t := q.join(ctx, false)
	defer t.leave()
	if end, err := t.await(ctx); err == nil {
		end()
	}
}
