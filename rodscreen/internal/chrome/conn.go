// Package chrome finds and starts a Chromium, or reaches a running one, and
// carries DevTools calls and events over a pipe or a WebSocket.
package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"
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
	// DownloadStaging is set for a browser that cannot write where we choose. It
	// must save its downloads in this folder, from which we move them.
	DownloadStaging string

	client     *cdp.Client
	wire       *queuedTransport
	alive      context.Context
	log        atomic.Pointer[slog.Logger]
	markClosed context.CancelCauseFunc
	close      func() error

	sendOrder sync.Mutex // held until a call is in the outbox, which keeps calls in order
	inbox     *queue[func()]
	barriers  chan chan struct{}

	mu        sync.Mutex
	listeners []*func(Event)
	pending   map[*Pending]proto.TargetSessionID
}

func newConn(wire transport, cleanUp func() error) *Conn {
	c := &Conn{
		wire:     &queuedTransport{transport: wire, outbox: newQueue[[]byte](), queued: make(chan struct{})},
		inbox:    newQueue[func()](),
		barriers: make(chan chan struct{}),
		pending:  map[*Pending]proto.TargetSessionID{},
	}
	c.alive, c.markClosed = context.WithCancelCause(context.Background())
	c.close = sync.OnceValue(func() error {
		c.markClosed(ErrClosed)
		err := cleanUp()
		_ = wire.Close() // the other end may have closed it first
		return err
	})
	c.client = cdp.New().Logger(utils.LoggerQuiet).Start(c.wire)
	go c.receive()
	go c.inbox.drain(c.alive, func(deliver func()) { deliver() })
	go c.wire.outbox.drain(c.alive, func(message []byte) {
		if wire.Send(message) != nil {
			c.markClosed(ErrClosed)
		}
	})
	return c
}

// Close ends the connection. A browser that [Launch] started is killed, so that
// no page runs an unload handler, and its profile is removed; any other lives on.
func (c *Conn) Close() error { return c.close() }

// SetLog names the log for calls that time out, and for the loss of the browser.
func (c *Conn) SetLog(log *slog.Logger) { c.log.Store(log) }

func (c *Conn) warn(message, method string) {
	if log := c.log.Load(); log != nil {
		log.Warn(message, "method", method)
	}
}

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
	return e.Method == into.ProtoEvent() && Decode(e.Params, into) == nil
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
	select {
	case c.barriers <- handled:
	case <-c.Done():
		return
	}
	select {
	case <-handled:
	case <-c.Done():
	case <-ctx.Done():
	}
}

// receive never waits for a listener, so answers flow while a handler makes a call.
func (c *Conn) receive() {
	defer c.markClosed(ErrClosed)
	for {
		select {
		case handled := <-c.barriers:
			c.inbox.push(func() { close(handled) })
		case raw, open := <-c.client.Event():
			if !open {
				if c.alive.Err() == nil {
					c.warn("the browser closed its connection", "")
				}
				return
			}
			event := Event{Session: proto.TargetSessionID(raw.SessionID), Method: raw.Method, Params: raw.Params}
			var detached proto.TargetDetachedFromTarget
			if event.As(&detached) {
				c.failPending(detached.SessionID)
			}
			c.inbox.push(func() { c.deliver(event) })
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

// failPending fails a session's open calls, which Chromium leaves unanswered.
func (c *Conn) failPending(id proto.TargetSessionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for call, session := range c.pending {
		if session == id {
			call.cancel(ErrDetached)
		}
	}
}

// queuedTransport queues what is sent, so that a browser that has stopped reading
// cannot hold a call past its deadline.
type queuedTransport struct {
	transport
	outbox  *queue[[]byte]
	queued  chan struct{}
	tunnels tunnels
}

func (w *queuedTransport) Send(message []byte) error {
	w.outbox.push(message)
	w.queued <- struct{}{}
	return nil
}

func (w *queuedTransport) Read() ([]byte, error) {
	message, err := w.transport.Read()
	for err == nil && w.tunnels.route(message) {
		message, err = w.transport.Read()
	}
	if err != nil {
		return nil, ErrClosed
	}
	return message, nil
}
