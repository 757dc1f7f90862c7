package chrome

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/go-rod/rod/lib/proto"
)

// Message is a DevTools call, answer or event as it is on the wire.
type Message struct {
	ID      int                   `json:"id,omitempty"`
	Session proto.TargetSessionID `json:"sessionId,omitempty"`
	Method  string                `json:"method,omitempty"`
	Params  json.RawMessage       `json:"params,omitempty"`
	Result  json.RawMessage       `json:"result,omitempty"`
	Error   json.RawMessage       `json:"error,omitempty"`
}

// Tunnel is a second client's view of a [Conn]: a browser session of its own
// and the sessions attached from it. Unlike calls and listeners, it keeps
// answers and events in the order in which the browser sent them, which other
// DevTools clients rely on. The Conn's listeners see none of its traffic.
type Tunnel struct {
	conn  *Conn
	root  proto.TargetSessionID
	inbox *queue[Message]
	stop  context.CancelFunc

	// sessions and calls are guarded by the lock of the Conn's tunnels.
	sessions map[proto.TargetSessionID]bool
	calls    map[int]Message // by the id on the wire; only ID and Session are set
}

// firstTunnelID keeps the tunnels' call ids clear of the Conn's own.
const firstTunnelID = 1 << 30

// tunnels are a connection's open tunnels.
type tunnels struct {
	mu    sync.Mutex
	open  map[*Tunnel]bool
	calls int
}

// Tunnel opens a tunnel that hands its messages to receive, one at a time. Its
// own browser session has the empty id, as on a connection of its own.
func (c *Conn) Tunnel(ctx context.Context, receive func(Message)) (*Tunnel, error) {
	attached, err := proto.TargetAttachToBrowserTarget{}.Call(c.Browser().In(ctx))
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(c.alive)
	t := &Tunnel{
		conn: c, root: attached.SessionID, inbox: newQueue[Message](), stop: stop,
		sessions: map[proto.TargetSessionID]bool{attached.SessionID: true}, calls: map[int]Message{},
	}
	go t.inbox.drain(life, receive)
	all := &c.wire.tunnels
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*Tunnel]bool{}
	}
	all.open[t] = true
	return t, nil
}

// Send queues a call, without waiting. It fails for a session that is not the tunnel's.
func (t *Tunnel) Send(call Message) error {
	all := &t.conn.wire.tunnels
	all.mu.Lock()
	defer all.mu.Unlock()
	sent := Message{ID: firstTunnelID + all.calls, Session: call.Session, Method: call.Method, Params: call.Params}
	if sent.Session == "" {
		sent.Session = t.root
	}
	if !all.open[t] || !t.sessions[sent.Session] {
		return ErrDetached
	}
	encoded, err := json.Marshal(sent)
	if err != nil {
		return err
	}
	all.calls++
	t.calls[sent.ID] = Message{ID: call.ID, Session: call.Session}
	t.conn.wire.outbox.push(encoded)
	return nil
}

// Inject hands a message to the receiver, after those that have arrived.
func (t *Tunnel) Inject(message Message) { t.inbox.push(message) }

// Close detaches all the tunnel's sessions, without waiting.
func (t *Tunnel) Close() {
	t.stop()
	all := &t.conn.wire.tunnels
	all.mu.Lock()
	wasOpen := all.open[t]
	delete(all.open, t)
	all.mu.Unlock()
	if wasOpen {
		t.conn.Browser().Start(t.conn.alive, proto.TargetDetachFromTarget{SessionID: t.root})
	}
}

// route hands a message from the browser to the tunnel that it belongs to, and
// reports whether there was one.
func (all *tunnels) route(data []byte) bool {
	all.mu.Lock()
	unused := len(all.open) == 0
	all.mu.Unlock()
	var message Message
	if unused || json.Unmarshal(data, &message) != nil {
		return false
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	for t := range all.open {
		if t.claim(message) {
			return true
		}
	}
	return false
}

func (t *Tunnel) claim(message Message) bool {
	if call, ours := t.calls[message.ID]; ours {
		delete(t.calls, message.ID)
		message.ID, message.Session = call.ID, call.Session
		t.inbox.push(message)
		return true
	}
	if message.ID != 0 || !t.sessions[message.Session] {
		return false
	}
	event := Event{Method: message.Method, Params: message.Params}
	var attached proto.TargetAttachedToTarget
	var detached proto.TargetDetachedFromTarget
	if event.As(&attached) {
		t.sessions[attached.SessionID] = true
	} else if event.As(&detached) {
		delete(t.sessions, detached.SessionID)
	}
	if message.Session == t.root {
		message.Session = ""
	}
	t.inbox.push(message)
	return true
}
