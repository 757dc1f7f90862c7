package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// CallTimeout bounds every call, unless [Session.WithTimeout] says otherwise.
const CallTimeout = 20 * time.Second

// ErrTimeout is the error of a call that outlived its own deadline.
var ErrTimeout = errors.New("the browser did not answer in time")

// Session addresses the browser, or one tab, frame or worker that was attached
// with flatten. It is a small comparable value.
type Session struct {
	ID      proto.TargetSessionID
	conn    *Conn
	timeout time.Duration
}

// Browser returns the session of the browser itself.
func (c *Conn) Browser() Session { return c.Session("") }

// Session returns the session with that id.
func (c *Conn) Session(id proto.TargetSessionID) Session {
	return Session{ID: id, conn: c, timeout: CallTimeout}
}

// WithTimeout returns the session with another deadline for each call.
func (s Session) WithTimeout(timeout time.Duration) Session {
	s.timeout = timeout
	return s
}

// In returns a client for typed calls: proto.PageEnable{}.Call(s.In(ctx)).
func (s Session) In(ctx context.Context) proto.Client { return boundClient{s, ctx} }

type boundClient struct {
	session Session
	ctx     context.Context
}

func (b boundClient) Call(_ context.Context, _, method string, params any) ([]byte, error) {
	var result json.RawMessage
	err := b.session.Call(b.ctx, method, params, &result)
	return result, err
}

// Call makes a call whose parameters rod's types lack. params and result may
// be nil or json.RawMessage. The browser's own refusal is a *cdp.Error.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	return s.StartRaw(ctx, method, params).Wait(result)
}

// Start sends a request without waiting for its answer. Requests reach the
// browser in the order in which they were started. The answer may be ignored.
func (s Session) Start(ctx context.Context, request proto.Request) *Pending {
	return s.StartRaw(ctx, request.ProtoReq(), request)
}

// StartRaw is [Session.Start] for a method given by name.
func (s Session) StartRaw(ctx context.Context, method string, params any) *Pending {
	call := &Pending{done: make(chan struct{})}
	encoded, err := encodeParams(params)
	if call.err = errors.Join(ctx.Err(), context.Cause(s.conn.alive), err); call.err != nil {
		close(call.done)
		return call
	}
	ctx, call.cancel = context.WithCancelCause(ctx)
	s.conn.mu.Lock()
	s.conn.pending[call] = s.ID
	s.conn.mu.Unlock()

	s.conn.sendOrder.Lock()
	defer s.conn.sendOrder.Unlock()
	go s.await(ctx, call, method, encoded)
	<-s.conn.wire.queued
	return call
}

func encodeParams(params any) (json.RawMessage, error) {
	encoded, err := json.Marshal(params)
	if string(encoded) == "null" {
		return json.RawMessage("{}"), nil
	}
	return encoded, err
}

func (s Session) await(ctx context.Context, call *Pending, method string, params json.RawMessage) {
	defer close(call.done)
	defer call.cancel(nil)
	defer time.AfterFunc(s.timeout, func() { call.cancel(ErrTimeout) }).Stop()
	defer context.AfterFunc(s.conn.alive, func() { call.cancel(ErrClosed) })()

	call.result, call.err = s.conn.client.Call(ctx, string(s.ID), method, params)
	var refusal *cdp.Error
	if call.err != nil && !errors.As(call.err, &refusal) && ctx.Err() != nil {
		call.err = context.Cause(ctx)
	}
	if errors.Is(call.err, ErrTimeout) {
		s.conn.warn("a DevTools call timed out", method)
	}
	if call.err != nil {
		call.err = fmt.Errorf("%s: %w", method, call.err)
	}
	s.conn.mu.Lock()
	delete(s.conn.pending, call)
	s.conn.mu.Unlock()
}

// Pending is a call that has been sent.
type Pending struct {
	done   chan struct{}
	cancel context.CancelCauseFunc
	result []byte
	err    error
}

// Done closes when the call has been answered or has failed.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Wait waits for the answer and decodes it into result, which may be nil.
func (p *Pending) Wait(result any) error {
	<-p.done
	if raw, wantsRaw := result.(*json.RawMessage); wantsRaw {
		*raw = p.result
		return p.err
	}
	if p.err != nil || result == nil {
		return p.err
	}
	return Decode(p.result, result)
}
