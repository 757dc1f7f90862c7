// Package relay connects a DevTools client, such as Playwright or Puppeteer, to
// the browser over our own connection. A [Policy] decides what the client may
// send and what it sees.
package relay

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Policy stands between a client and the browser. Each relay has its own.
type Policy interface {
	// Handle takes each of the client's calls, in order. It passes the call on
	// with [Relay.Forward] or answers it with [Relay.Answer], now or later. If it
	// returns an error, that is the call's answer.
	Handle(r *Relay, call chrome.Message) error
	// Show takes each answer and event that is due to the client, in order, and
	// reports whether the client gets it. It must not block.
	Show(message chrome.Message) bool
}

// Relay is one client's connection. It is safe for concurrent use.
type Relay struct {
	conn   *chrome.Conn
	tunnel *chrome.Tunnel
	policy Policy
	out    chan []byte
	life   context.Context
	end    context.CancelFunc
}

// Open returns a relay to the browser.
func Open(ctx context.Context, conn *chrome.Conn, policy Policy) (*Relay, error) {
	r := &Relay{conn: conn, policy: policy, out: make(chan []byte)}
	r.life, r.end = context.WithCancel(context.Background())
	var err error
	if r.tunnel, err = conn.Tunnel(ctx, r.deliver); err != nil {
		r.end()
		return nil, err
	}
	return r, nil
}

// Close detaches the client from the browser.
func (r *Relay) Close() error {
	r.end()
	r.tunnel.Close()
	return nil
}

// Receive returns the next message for the client.
func (r *Relay) Receive() ([]byte, error) {
	select {
	case message := <-r.out:
		return message, nil
	case <-r.life.Done():
	case <-r.conn.Done():
	}
	return nil, chrome.ErrClosed
}

// Send takes a message from the client. A refused call gets an error as its
// answer; Send itself fails only for what is no call.
func (r *Relay) Send(data []byte) error {
	var call chrome.Message
	if err := json.Unmarshal(data, &call); err != nil || call.ID == 0 {
		return errors.New("the relay was sent something other than a DevTools call")
	}
	if err := r.policy.Handle(r, call); err != nil {
		r.Refuse(call, err)
	}
	return nil
}

// Forward passes a call on to the browser.
func (r *Relay) Forward(call chrome.Message) error { return r.tunnel.Send(call) }

// Refuse answers a call with an error.
func (r *Relay) Refuse(call chrome.Message, reason error) {
	r.tunnel.Inject(chrome.Message{ID: call.ID, Session: call.Session, Error: encode(callError{-32000, reason.Error()})})
}

// Emit gives the client an event that the browser did not send.
func (r *Relay) Emit(event chrome.Message) { r.tunnel.Inject(event) }

type callError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// encode is for values that always can be.
func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// Answer gives a call a result, as JSON, in place of the browser. It always returns nil.
func (r *Relay) Answer(call chrome.Message, result string) error {
	r.tunnel.Inject(chrome.Message{ID: call.ID, Session: call.Session, Result: json.RawMessage(result)})
	return nil
}

// deliver passes on what the browser sent, in order.
func (r *Relay) deliver(message chrome.Message) {
	if !r.policy.Show(message) {
		return
	}
	select {
	case r.out <- encode(message):
	case <-r.life.Done():
	}
}
