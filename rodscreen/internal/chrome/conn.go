// Package chrome finds and starts a Chromium, or reaches a running one, and
// carries DevTools calls and events over a pipe or a WebSocket.
package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// ErrClosed is the error of every call once the browser or its connection is gone.
var ErrClosed = errors.New("the browser has closed or crashed")

// ErrDetached is the error of a call whose tab, frame or worker went away.
var ErrDetached = errors.New("the tab or frame has closed")

// transport moves whole messages. One goroutine sends and another reads.
type transport interface {
	cdp.WebSocketable
	Close() error
}

// Conn is a DevTools connection to a whole browser. It is safe for concurrent use.
type Conn struct {
	alive context.Context
	die   context.CancelCauseFunc
	close func() error

	// outbox makes sending instant, so that a browser that has stopped reading
	// cannot hold a call past its deadline.
	outbox  *queue[[]byte]
	inbox   *queue[func()]
	tunnels tunnels

	mu        sync.Mutex
	listeners []*func(Event)
	pending   map[int]*Pending
	calls     int
}

func newConn(wire transport, cleanUp func() error) *Conn {
	c := &Conn{outbox: newQueue[[]byte](), inbox: newQueue[func()](), pending: map[int]*Pending{}}
	c.alive, c.die = context.WithCancelCause(context.Background())
	c.close = sync.OnceValue(func() error {
		c.die(ErrClosed)
		err := cleanUp()
		_ = wire.Close() // the other end may have closed it first
		return err
	})
	context.AfterFunc(c.alive, func() { c.fail(ErrClosed, func(*Pending) bool { return true }) })
	go c.receive(wire)
	go c.inbox.drain(c.alive, func(deliver func()) { deliver() })
	go c.outbox.drain(c.alive, func(message []byte) {
		if wire.Send(message) != nil {
			c.die(ErrClosed)
		}
	})
	return c
}

// Close ends the connection. A browser that [Launch] started is killed, so that
// no page runs an unload handler, and its profile is removed; any other lives on.
func (c *Conn) Close() error { return c.close() }

// Done closes when the browser or the connection is gone.
func (c *Conn) Done() <-chan struct{} { return c.alive.Done() }

// Event is a notification from one session; the browser's own has an empty id.
type Event struct {
	Session proto.TargetSessionID
	Method  string
	Params  json.RawMessage
}

// As decodes the event into a proto event, and reports whether it is of that kind.
func (e Event) As(into proto.Event) bool {
	return e.Method == into.ProtoEvent() && decode(e.Params, into) == nil
}

// Listen calls handle for every later event, in order, on one goroutine that
// all listeners share. A handler may make calls, but while it waits no other
// event is delivered: do slow work on another goroutine.
func (c *Conn) Listen(handle func(Event)) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(slices.Clip(c.listeners), &handle)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.listeners = slices.DeleteFunc(slices.Clone(c.listeners), func(other *func(Event)) bool { return other == &handle })
	}
}

// Flush returns once listeners have handled every event that came before the
// last answered call. Never call it from a listener.
func (c *Conn) Flush(ctx context.Context) {
	handled := make(chan struct{})
	c.inbox.push(func() { close(handled) })
	select {
	case <-handled:
	case <-c.Done():
	case <-ctx.Done():
	}
}

// receive never waits for a listener, so answers flow while a handler makes a call.
func (c *Conn) receive(wire transport) {
	defer c.die(ErrClosed)
	for {
		var message Message
		if data, err := wire.Read(); err != nil || decode(data, &message) != nil {
			return
		}
		switch {
		case c.tunnels.divert(message):
		case message.ID != 0:
			c.finish(message.ID, message.Result, message.refusal())
		default:
			event := Event{Session: message.Session, Method: message.Method, Params: message.Params}
			c.inbox.push(func() { c.deliver(event) })
			// Chromium leaves a detached session's calls unanswered.
			if detached := (proto.TargetDetachedFromTarget{}); event.As(&detached) {
				c.fail(ErrDetached, func(call *Pending) bool { return call.session == detached.SessionID })
			}
		}
	}
}

func (c *Conn) deliver(event Event) {
	c.mu.Lock()
	listeners := c.listeners
	c.mu.Unlock()
	for _, handle := range listeners {
		(*handle)(event)
	}
}

// finish ends a call, unless something else has.
func (c *Conn) finish(id int, result []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[id]; call != nil {
		delete(c.pending, id)
		call.end(result, err)
	}
}

// fail ends the open calls that match.
func (c *Conn) fail(cause error, matches func(*Pending) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, call := range c.pending {
		if matches(call) {
			delete(c.pending, id)
			call.end(nil, cause)
		}
	}
}
