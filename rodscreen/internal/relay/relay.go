// Package relay shows a DevTools client, such as Playwright or Puppeteer, a
// browser that has one page. The client can read that page's structure at any
// time, and run script or send input only while a gesture is open. It cannot
// reach the network settings, cookies, storage or any other page.
package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Page names the page that a relay shows, and the tab target that holds it.
type Page struct {
	Target, Tab proto.TargetTargetID
}

// Relay is one client's connection. It is safe for concurrent use.
type Relay struct {
	conn   *chrome.Conn
	tunnel *chrome.Tunnel
	page   Page
	admit  Admit
	out    chan []byte
	life   context.Context
	end    context.CancelFunc

	mu      sync.Mutex
	gesture *Gesture
	// targets are what the client may attach to, and tabs its sessions on the tab target.
	targets map[proto.TargetTargetID]bool
	tabs    map[proto.TargetSessionID]bool
}

// Admit runs send, which passes call on, unless the run is stopped. It does so
// under the lock that a stop takes.
type Admit func(call chrome.Message, send func()) error

// Open returns a relay to page.
func Open(ctx context.Context, conn *chrome.Conn, page Page, admit Admit) (*Relay, error) {
	r := &Relay{
		conn: conn, page: page, admit: admit, out: make(chan []byte),
		targets: map[proto.TargetTargetID]bool{page.Target: true, page.Tab: true}, tabs: map[proto.TargetSessionID]bool{},
	}
	r.life, r.end = context.WithCancel(context.Background())
	var err error
	if r.tunnel, err = conn.Tunnel(ctx, r.deliver); err != nil {
		r.end()
		return nil, err
	}
	return r, nil
}

// Close detaches the client from the page.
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
	route := r.toPage
	if call.Session == "" {
		route = r.toBrowser
	}
	if err := route(call); err != nil {
		r.tunnel.Inject(chrome.Message{ID: call.ID, Session: call.Session, Error: encode(callError{-32000, err.Error()})})
	}
	return nil
}

type callError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func notOffered(method string) error { return fmt.Errorf("tabstep's relay does not offer %s", method) }

// encode is for values that always can be.
func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

func (r *Relay) answer(call chrome.Message, result string) error {
	r.tunnel.Inject(chrome.Message{ID: call.ID, Session: call.Session, Result: json.RawMessage(result)})
	return nil
}

func (r *Relay) toPage(call chrome.Message) error {
	switch call.Method {
	case "Target.setAutoAttach":
		return r.attachChildren(call)
	case "Target.detachFromTarget":
		return r.tunnel.Send(call)
	case "Page.addScriptToEvaluateOnNewDocument":
		return r.addWorld(call)
	case "Page.navigate":
		if !isWebAddress(call.Params) {
			return errors.New("only http and https pages can be opened")
		}
	}
	switch how := treat(call.Method); how {
	case pretend:
		return r.answer(call, "{}")
	case read:
		return r.tunnel.Send(call)
	case script, input:
		return r.sendInGesture(call, how)
	}
	return notOffered(call.Method)
}

func isWebAddress(params json.RawMessage) bool {
	var navigate proto.PageNavigate
	if json.Unmarshal(params, &navigate) != nil {
		return false
	}
	address, err := url.Parse(navigate.URL)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https" || navigate.URL == "about:blank")
}

// addWorld gives each new document the client's isolated world, but none of its
// script, which would run outside any gesture.
func (r *Relay) addWorld(call chrome.Message) error {
	var add proto.PageAddScriptToEvaluateOnNewDocument
	if err := json.Unmarshal(call.Params, &add); err != nil {
		return err
	}
	call.Params = encode(proto.PageAddScriptToEvaluateOnNewDocument{WorldName: add.WorldName})
	return r.tunnel.Send(call)
}

// deliver passes on what the browser sent, in order.
func (r *Relay) deliver(message chrome.Message) {
	r.note(message)
	if hidden(message.Method) {
		return
	}
	select {
	case r.out <- encode(message):
	case <-r.life.Done():
	}
}

func (r *Relay) note(message chrome.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var attached proto.TargetAttachedToTarget
	if (chrome.Event{Method: message.Method, Params: message.Params}).As(&attached) {
		r.targets[attached.TargetInfo.TargetID] = true
		r.tabs[attached.SessionID] = attached.TargetInfo.TargetID == r.page.Tab
	}
	if r.gesture != nil {
		r.gesture.note(message)
	}
}
