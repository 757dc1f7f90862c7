package program

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/internal/program/shim"
)

// client is one DevTools connection of the program.
type client struct {
	*devtools.Conn
	in         *instance
	recognizer recognize.Recognizer
	// ctx ends with the connection.
	ctx context.Context
}

// serveClient runs a connection. Neither direction ever waits for the other, so
// that the client's pings are answered during a hold.
func serveClient(in *instance, w http.ResponseWriter, r *http.Request) {
	wire, err := in.pages.Connect(in.ctx)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	var calls, answers mailbox
	ctx, disconnect := context.WithCancel(in.ctx)
	c := &client{in: in, ctx: ctx, Conn: in.browser.Connect(wire, answers.put)}
	defer func() {
		disconnect()
		c.Close()
		in.changed.Notify()
	}()
	c.recognizer = recognize.Recognizer{Library: in.launches.libraryOf(r.UserAgent()), Isolated: c.Isolated}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // The client may have gone first.
	socket.SetReadLimit(shim.MaxMessage)
	go func() {
		defer disconnect()
		answers.each(ctx, func(message devtools.Message) bool {
			return message.Method != hangUp && socket.Write(ctx, websocket.MessageText, devtools.Encode(message)) == nil
		})
	}()
	go calls.each(ctx, func(call devtools.Message) bool {
		c.handle(call)
		if call.Method == "Browser.close" {
			answers.put(devtools.Message{Method: hangUp})
		}
		return true
	})
	for first := true; ; first = false {
		_, data, err := socket.Read(ctx)
		var call devtools.Message
		if err != nil || json.Unmarshal(data, &call) != nil || call.ID == nil {
			return
		}
		if first {
			c.greet()
		}
		calls.put(call)
	}
}

// hangUp is put after a client's last answer.
const hangUp = "tabstep.hangUp"

func (c *client) greet() {
	c.in.reached.Store(true)
	c.in.launches.used.Notify()
	if caveat := c.recognizer.Library.Caveat(); caveat != "" {
		c.in.log.notice(caveat)
	}
}

// handle passes a call on, or queues it. It is called for one call at a time, in order.
func (c *client) handle(message devtools.Message) {
	in := c.in
	if in.latch.pass(c.ctx, func() {}) != nil {
		return
	}
	message, answered := c.Intercept(c.ctx, message)
	if answered {
		return
	}
	next := &call{client: c, Message: message, Reading: c.recognizer.Read(message)}
	if message.Method == "Runtime.releaseObject" && in.queue.release(next) {
		return
	}
	switch next.Role {
	case recognize.Pass:
		_ = in.latch.pass(c.ctx, func() { c.Forward(message) }) // a client that has gone needs no answer
		return
	case recognize.Lead:
		if text, refused := in.vetoes.repeatedBy(c.ctx, next); refused {
			next.refuse(text)
			return
		}
		next.answer(devtools.Message{Result: next.Ack})
	}
	in.queue.push(next)
}

// mailbox is a queue of messages that never blocks the sender.
type mailbox struct {
	added    broadcast.Signal
	mu       sync.Mutex
	messages []devtools.Message
}

func (m *mailbox) put(message devtools.Message) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages = append(m.messages, message)
	m.added.Notify()
}

// each hands out the messages in order, until use returns false or ctx ends.
func (m *mailbox) each(ctx context.Context, use func(devtools.Message) bool) {
	for {
		m.mu.Lock()
		messages, added := m.messages, m.added.Next()
		m.messages = nil
		m.mu.Unlock()
		for _, message := range messages {
			if !use(message) {
				return
			}
		}
		select {
		case <-added:
		case <-ctx.Done():
			return
		}
	}
}
