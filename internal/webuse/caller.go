package webuse

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tabstep/tabstep/session"
)

// caller is the outside agent as the session sees it: Next blocks until a call
// brings an action.
type caller struct {
	mu sync.Mutex
	// changed closes when a field below changes.
	changed chan struct{}
	job     *job
	// asking is set while the session waits in Next with nothing to take.
	asking   bool
	finished bool
	secrets  []string
	// The session repeats what it has to say until it gets a turn; heard is what
	// it has said since the last one.
	heard  []string
	unread []string
}

func newCaller() *caller { return &caller{changed: make(chan struct{})} }

// update runs change under the lock and wakes all who wait.
func (c *caller) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// Next implements [session.Agent].
func (c *caller) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	c.update(func() { c.collect(situation) })
	defer c.update(func() { c.asking = false })
	for ctx.Err() == nil {
		c.mu.Lock()
		j, finished, changed := c.job, c.finished, c.changed
		c.mu.Unlock()
		if finished {
			return nil, session.ErrFinished
		}
		if j != nil && j.take() {
			c.update(func() { c.heard = nil })
			proposal := session.Proposal{Action: j.action, Call: j.id, Withdraw: j.withdrawn}
			return &session.Turn{Proposals: []session.Proposal{proposal}}, nil
		}
		if asking, _ := c.isAsking(); !asking {
			c.update(func() { c.asking = true })
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// rewindNotice starts the session's own word of a rewind. That comes only after
// the resume, when the caller has long been told, and would read as a second one.
const rewindNotice = "The operator rewound"

func (c *caller) collect(situation session.Situation) {
	var said []string
	for _, notice := range situation.Notices {
		if !strings.HasPrefix(notice, rewindNotice) {
			said = append(said, "Notice: "+notice)
		}
	}
	for _, instruction := range situation.Instructions {
		said = append(said, "The operator says: "+instruction)
	}
	for _, line := range said {
		if i := slices.Index(c.heard, line); i >= 0 {
			c.heard = slices.Delete(c.heard, i, i+1)
		} else {
			c.unread = append(c.unread, line)
		}
	}
	c.heard, c.secrets = said, situation.Secrets
}

// offer makes j the next action.
func (c *caller) offer(j *job) { c.update(func() { c.job, c.asking = j, false }) }

// offered returns the newest job, which may be finished.
func (c *caller) offered() *job {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.job
}

func (c *caller) finish() { c.update(func() { c.finished = true }) }

// isAsking also returns a channel that closes when the answer may have changed.
func (c *caller) isAsking() (bool, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asking, c.changed
}

// takeUnread returns, once, what the session and the operator had to say.
func (c *caller) takeUnread() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	unread := c.unread
	c.unread = nil
	return unread
}

func (c *caller) secretNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.secrets)
}
