package devtools

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/tabstep/tabstep/internal/guest"
)

// Session is what a client has attached to.
type Session struct {
	// Target is the page or frame itself. Page is the page that holds it, and
	// is empty for the browser, a tab or a shared worker.
	Target, Page string
	Type         string

	parent string // the session that it was attached from
	used   bool   // the client has done more with it than let it start
}

// ErrClosed is the end of a connection.
var ErrClosed = errors.New("the program's DevTools connection has closed")

// Conn is one DevTools connection of the program. It is safe for concurrent use.
type Conn struct {
	browser *Browser
	wire    guest.Wire
	// toClient must not block.
	toClient func(message Message)
	closed   chan struct{}

	mu     sync.Mutex
	lastID int
	// pending holds what to do with the answer to each call on the wire.
	pending  map[int]pendingCall
	sessions map[string]Session
	// shown holds the targets that the client has been told of.
	shown       map[string]bool
	discovering bool
	// isolated holds the execution contexts that are not a page's own.
	isolated map[executionContext]bool
	// requests counts the requests that scripts have made, by session.
	requests map[string]int
}

type pendingCall struct {
	session  string
	answered func(Message)
}

type executionContext struct {
	session string
	id      int
}

// Connect joins a client to the browser, until Close or the end of wire.
func (b *Browser) Connect(wire guest.Wire, toClient func(Message)) *Conn {
	c := &Conn{
		browser: b, wire: wire, toClient: toClient, closed: make(chan struct{}),
		pending: map[int]pendingCall{}, sessions: map[string]Session{"": {Type: "browser"}}, shown: map[string]bool{},
		isolated: map[executionContext]bool{}, requests: map[string]int{},
	}
	go c.receive()
	return c
}

// Close detaches the client from everything. The pages stay open.
func (c *Conn) Close() { _ = c.wire.Close() }

// Closed closes when the connection has ended.
func (c *Conn) Closed() <-chan struct{} { return c.closed }

func (c *Conn) receive() {
	defer close(c.closed)
	for {
		data, err := c.wire.Receive()
		if err != nil {
			return
		}
		message := Decode[Message](data)
		if message.ID == nil {
			c.onEvent(message)
		} else if call, found := c.takePending(*message.ID); found {
			call.answered(message)
		}
	}
}

func (c *Conn) takePending(id int) (pendingCall, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call, found := c.pending[id]
	delete(c.pending, id)
	return call, found
}

// Send passes a call to the browser as it is. Answered gets the browser's
// answer, in order with the events, and must not block.
func (c *Conn) Send(call Message, answered func(answer Message)) {
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = pendingCall{call.Session, answered}
	c.mu.Unlock()
	call.ID = &id
	data, _ := json.Marshal(call) // it was decoded from JSON
	if err := c.wire.Send(data); err != nil {
		if _, waiting := c.takePending(id); waiting {
			answered(Failure(err.Error()))
		}
	}
}

// Answer gives the client the answer to its call.
func (c *Conn) Answer(call, answer Message) {
	c.toClient(Message{ID: call.ID, Session: call.Session, Result: answer.Result, Error: answer.Error})
}

// Forward sends the client's call, and gives the client the answer.
func (c *Conn) Forward(call Message) { c.Send(call, func(answer Message) { c.Answer(call, answer) }) }

// Ask makes a call that the client does not see, and waits for its result.
func (c *Conn) Ask(ctx context.Context, session, method string, params Fields) (json.RawMessage, error) {
	if params == nil {
		params = Fields{}
	}
	answers := make(chan Message, 1)
	c.Send(Message{Session: session, Method: method, Params: Encode(params)}, func(answer Message) { answers <- answer })
	select {
	case answer := <-answers:
		if answer.Error != nil {
			return nil, answer.Error
		}
		return answer.Result, nil
	case <-c.closed:
		return nil, ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// tell makes a call whose answer does not matter.
func (c *Conn) tell(session, method string, params Fields) {
	c.Send(Message{Session: session, Method: method, Params: Encode(params)}, func(Message) {})
}

// Session returns what a session is attached to.
func (c *Conn) Session(id string) Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sessions[id]
}

// Isolated reports whether an execution context is an isolated world, in which libraries run their own script.
func (c *Conn) Isolated(session string, context int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isolated[executionContext{session, context}]
}

// Requests counts the requests that scripts have made on a session.
func (c *Conn) Requests(session string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests[session]
}
