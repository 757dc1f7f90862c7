package network

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

const (
	// messageBinding is how messages.js reports. It hides that from the page.
	messageBinding = "__tabstepMessages"
)

//go:embed js/messages.js
var messagesScript string

// messageGate puts WebSocket messages and beacons to the session's gate, one at a
// time and in order. TLS hides a message from the proxy, so its page holds it.
type messageGate struct {
	context *Context
	enabled bool

	mu    sync.Mutex
	queue []*queued
}

// queued is a message or a beacon that waits for its turn, or for the gate.
type queued struct {
	// source is the document or worker that holds a message; it is zero for a beacon.
	source realm
	// began is zero if no step can have caused it.
	began  time.Time
	cancel context.CancelFunc
	// turn closes when it is the first in the queue.
	turn chan struct{}
	held bool
}

type realm struct {
	session proto.TargetSessionID
	id      proto.RuntimeExecutionContextID
}

// reportedMessage is what messages.js says of a message.
type reportedMessage struct {
	ID         int
	URL        string
	Background bool
	Text       *string
	Bytes      []byte
	Blob       bool
	Unread     int64
}

func newMessageGate(c *Context) *messageGate {
	gate, known := c.browser.gate.(session.MessageGate)
	return &messageGate{context: c, enabled: known && gate.HoldsMessages()}
}

// script returns what a document or worker must run before any other script, if anything.
func (g *messageGate) script() string {
	if !g.enabled {
		return ""
	}
	return fmt.Sprintf("(%s)(%q, %d);\n", messagesScript, messageBinding, session.MaxReadBody)
}

// attach prepares a target for the script. A user's own tab has a document already.
func (g *messageGate) attach(target Target) {
	if !g.enabled {
		return
	}
	target.Start(g.context.life, proto.RuntimeAddBinding{Name: messageBinding})
	if g.context.config.Existing && !target.Worker {
		target.Start(g.context.life, proto.PageAddScriptToEvaluateOnNewDocument{Source: g.script(), RunImmediately: true})
	}
}

// handleEvent reports whether the event was for the gate alone. It does not block.
func (g *messageGate) handleEvent(event chrome.Event) bool {
	var (
		called    proto.RuntimeBindingCalled
		destroyed proto.RuntimeExecutionContextDestroyed
	)
	switch {
	case !g.enabled:
	case event.As(&called) && called.Name == messageBinding:
		var message reportedMessage
		if json.Unmarshal([]byte(called.Payload), &message) == nil {
			g.receive(realm{event.Session, called.ExecutionContextID}, message)
		}
		return true
	case event.As(&destroyed):
		g.withdraw(func(source realm) bool { return source == realm{event.Session, destroyed.ExecutionContextID} })
	case event.Method == "Runtime.executionContextsCleared":
		g.forget(event.Session)
	}
	return false
}

// forget withdraws the messages of a target whose documents are gone.
func (g *messageGate) forget(id proto.TargetSessionID) {
	g.withdraw(func(source realm) bool { return source.session == id })
}

func (g *messageGate) withdraw(gone func(realm) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, item := range g.queue {
		if item.cancel != nil && gone(item.source) {
			item.cancel()
		}
	}
}

func (g *messageGate) receive(source realm, message reportedMessage) {
	request := session.Request{Method: session.MethodMessage, URL: message.URL, Body: message.Bytes, Partial: message.Blob, UnreadSize: message.Unread}
	var edited *string
	if message.Text != nil {
		request.Body, request.Replace = []byte(*message.Text), func(body []byte) { edited = new(string(body)) }
	}
	if read := !message.Blob && message.Unread == 0; read && g.context.browser.heartbeats.Include(message.URL, request.Body, message.Background) {
		g.answer(source, message.ID, true, nil)
		return
	}

	ctx, cancel := context.WithCancel(g.context.life)
	item := &queued{source: source, cancel: cancel}
	if !message.Background {
		item.began = time.Now()
	}
	g.enter(item)
	go func() {
		defer cancel()
		defer g.leave(item)
		request.Held = func() { g.setHeld(item, true) }
		var answer *chrome.Pending
		err := g.admit(ctx, item, request, func() { answer = g.answer(source, message.ID, true, edited) })
		if err != nil {
			answer = g.answer(source, message.ID, false, nil)
		}
		var reply proto.RuntimeEvaluateResult
		sent := answer.Wait(&reply) == nil && reply.Result != nil && reply.Result.Value.Bool()
		if !sent && (err == nil || ctx.Err() != nil) && g.context.life.Err() == nil {
			g.context.browser.gate.Log(session.Event{
				Kind: session.EventRefused, Method: request.Method, URL: request.URL, Text: "its page or its socket closed while it waited",
			})
		}
	}()
}

// admit waits out a stop before and after the gate, as a request does. A stop cannot overtake release.
func (g *messageGate) admit(ctx context.Context, item *queued, request session.Request, release func()) error {
	c := g.context
	if err := item.awaitTurn(ctx); err != nil {
		return err
	}
	if err := c.latch.Pass(ctx, func() {}); err != nil {
		return err
	}
	err := c.browser.gate.Admit(ctx, request)
	if g.setHeld(item, false); err != nil {
		return err
	}
	return c.latch.Pass(ctx, func() {
		c.requests.noteRelease()
		release()
	})
}

// answer tells the page to send a message or to drop it.
func (g *messageGate) answer(source realm, id int, send bool, edited *string) *chrome.Pending {
	text, _ := json.Marshal(edited) // a string always encodes
	return g.context.browser.conn.Session(source.session).WithTimeout(tape.PatientWait).Start(g.context.life, proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("globalThis[Symbol.for(%q)](%d, %t, %s)", messageBinding, id, send, text), ContextID: source.id,
	})
}

func (g *messageGate) enter(item *queued) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if item.turn, g.queue = make(chan struct{}), append(g.queue, item); len(g.queue) == 1 {
		close(item.turn)
	}
}

func (q *queued) awaitTurn(ctx context.Context) error {
	select {
	case <-q.turn:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *messageGate) leave(item *queued) {
	g.mu.Lock()
	defer g.mu.Unlock()
	index := slices.Index(g.queue, item)
	if g.queue = slices.Delete(g.queue, index, index+1); index == 0 && len(g.queue) > 0 {
		close(g.queue[0].turn)
	}
}

func (g *messageGate) setHeld(item *queued, held bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if item != nil {
		item.held = held
	}
}

// holding reports whether something that a step may have sent after since has not left yet.
func (g *messageGate) holding(since time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.queue, func(item *queued) bool { return !item.began.Before(since) })
}

// moving reports whether something is on its way that does not wait for the operator.
func (g *messageGate) moving() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.queue) > 0 && !g.queue[0].held
}
