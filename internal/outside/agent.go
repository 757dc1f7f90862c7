// Package outside presents a caller that acts at its own pace, such as an MCP
// client, to a session as its Agent. The caller's
// actions then meet the same policy, approval, guards and record as a model's.
package outside

import (
	"context"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/session"
)

// Agent is a [session.Agent] whose Next blocks until the caller offers an
// action. The zero value is ready, and it is safe for concurrent use.
type Agent struct {
	changed broadcast.Signal

	mu    sync.Mutex
	offer *Offer
	// idle is set while the session waits in Next with nothing to take.
	idle     bool
	finished bool
	secrets  []string
	// The session repeats its messages until it gets a turn. seen holds those
	// since the last turn, so that each is added to unread only once.
	seen   []string
	unread []string
}

// update runs change under the lock and wakes all who wait.
func (a *Agent) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.changed.Notify()
}

// Next implements [session.Agent].
func (a *Agent) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	a.update(func() { a.collect(situation) })
	defer a.update(func() { a.idle = false })
	for ctx.Err() == nil {
		a.mu.Lock()
		offer, idle, finished, changed := a.offer, a.idle, a.finished, a.changed.Next()
		a.mu.Unlock()
		switch {
		case finished:
			return nil, session.ErrFinished
		case offer != nil && offer.take():
			a.update(func() { a.seen = nil })
			return offer.turn(), nil
		case !idle:
			a.update(func() { a.idle = a.offer == offer })
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (a *Agent) collect(situation session.Situation) {
	var messages []string
	for _, notice := range situation.TypedNotices {
		// The notice of a rewind comes only after the resume. The caller has long
		// been told by then, and would take it for a second rewind.
		if notice.Kind != session.NoticeRewind {
			messages = append(messages, "Notice: "+notice.Text)
		}
	}
	for _, instruction := range situation.Instructions {
		messages = append(messages, "The operator says: "+instruction)
	}
	for _, message := range messages {
		if i := slices.Index(a.seen, message); i >= 0 {
			a.seen = slices.Delete(a.seen, i, i+1)
		} else {
			a.unread = append(a.unread, message)
		}
	}
	a.seen, a.secrets = messages, situation.Secrets
}

// Submit makes offer the next action, in place of one that was not taken yet.
func (a *Agent) Submit(offer *Offer) { a.update(func() { a.offer, a.idle = offer, false }) }

// Finish tells the session that no more actions will come.
func (a *Agent) Finish() { a.update(func() { a.finished = true }) }

// Idle reports whether the session waits for the caller's next action. The
// channel closes when that may have changed.
func (a *Agent) Idle() (bool, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.idle, a.changed.Next()
}

// TakeMessages returns, once, the session's notices and the operator's instructions.
func (a *Agent) TakeMessages() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	unread := a.unread
	a.unread = nil
	return unread
}

// SecretNames returns the names that the caller may type as {{NAME}}.
func (a *Agent) SecretNames() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.secrets)
}
