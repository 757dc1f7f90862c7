package program

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/recognize"
)

// call is a DevTools call that waits for its turn.
type call struct {
	client *client
	devtools.Message
	recognize.Reading
	// observed marks a script that has run already, and changed or sent something.
	observed bool
	answered atomic.Bool
}

// answer gives the client the first answer only: a Lead has had its own.
func (c *call) answer(message devtools.Message) {
	if !c.answered.Swap(true) {
		c.client.Answer(c.Message, message)
	}
}

func (c *call) refuse(text string) { c.answer(c.Refusal(text)) }

// sentCall is a call that has gone to the browser. Its reply is set when done closes.
type sentCall struct {
	reply devtools.Message
	done  chan struct{}
}

// send passes the call on, and waits out a stop for that.
func (c *call) send(ctx context.Context) (*sentCall, error) {
	sent := &sentCall{done: make(chan struct{})}
	return sent, c.client.in.latch.pass(ctx, func() {
		c.client.Send(c.Message, func(reply devtools.Message) {
			c.answer(reply)
			sent.reply = reply
			close(sent.done)
		})
	})
}

// node returns the backend id of the call's element, or 0 if it names none.
func (c *call) node(ctx context.Context) (int, error) {
	element := c.Element
	if element.BackendNodeID != 0 || element == (recognize.Element{}) {
		return element.BackendNodeID, nil
	}
	described, err := c.client.Ask(ctx, c.Session, "DOM.describeNode", devtools.Decode[devtools.Fields](devtools.Encode(element)))
	return devtools.Decode[struct{ Node struct{ BackendNodeID int } }](described).Node.BackendNodeID, err
}

// callQueue holds the calls that may change the page, from all clients, in order of arrival.
type callQueue struct {
	changed *broadcast.Signal

	mu    sync.Mutex
	calls []*call
	// held is the gesture that is with the session.
	held *gesture
}

func (q *callQueue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.changed.Notify()
}

func (q *callQueue) push(c *call) { q.update(func() { q.calls = append(q.calls, c) }) }

func (q *callQueue) pushFront(calls ...*call) {
	q.update(func() { q.calls = slices.Concat(calls, q.calls) })
}

func (q *callQueue) hold(g *gesture) { q.update(func() { q.held = g }) }

// waiting returns the calls whose clients are still there. The caller must not change the slice.
func (q *callQueue) waiting() []*call {
	q.mu.Lock()
	defer q.mu.Unlock()
	gone := func(c *call) bool { return c.client.ctx.Err() != nil && !c.observed }
	if slices.ContainsFunc(q.calls, gone) {
		q.calls = slices.DeleteFunc(slices.Clone(q.calls), gone)
	}
	return q.calls
}

func (q *callQueue) remove(c *call) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.calls = slices.DeleteFunc(slices.Clone(q.calls), func(other *call) bool { return other == c })
}

// peek returns the first call, or nil if none comes within patience or giveUp reports true.
func (q *callQueue) peek(ctx context.Context, patience time.Duration, giveUp func() bool) *call {
	timeout := time.After(patience)
	for {
		changed := q.changed.Next()
		if calls := q.waiting(); len(calls) > 0 {
			return calls[0]
		}
		if patience == 0 || giveUp != nil && giveUp() {
			return nil
		}
		select {
		case <-changed:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// release handles a client's Runtime.releaseObject, and reports whether it has
// queued the call. An element must outlive a Lead on it that is not sent yet.
// For a held action, the release means that the client has given up.
func (q *callQueue) release(c *call) (queued bool) {
	object := devtools.Decode[recognize.Element](c.Params).ObjectID
	uses := func(other *call) bool { return other.Session == c.Session && other.Element.ObjectID == object }
	q.update(func() {
		leads := q.calls
		if g := q.held; g != nil {
			leads = slices.Concat(g.leads, leads)
			if uses(g.first) && g.first.Role != recognize.Lead {
				g.withdraw()
			}
		}
		if queued = slices.ContainsFunc(leads, func(other *call) bool { return other.Role == recognize.Lead && uses(other) }); queued {
			c.Role = recognize.Tail
			q.calls = append(q.calls, c)
		}
	})
	return queued
}
