package page

import (
	"context"
	"slices"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/network"
	"github.com/tabstep/tabstep/session"
)

// handOverLimit is how long the browser may take to bring a large write to the
// gate. One that a service worker answers by itself never comes there.
const handOverLimit = 15 * time.Second

// unanswered reports whether the request is a write that its server has not answered.
func (r *Request) unanswered() bool { return network.IsWrite(r.Method) && r.Status == 0 && r.Pending() }

// BeforeGate reports whether the page has made this write, and the gate has yet to decide on it or hold it.
func (t *Traffic) BeforeGate(r *Request) bool {
	if !r.unanswered() || time.Since(r.Started) > handOverLimit {
		return false
	}
	write, _ := t.context.Network.Write(r.id)
	return !write.Held && write.Due.IsZero()
}

// Drain waits until the writes that have left have their answers or are overdue.
// It returns those without one that a step caused or the operator approved.
func (t *Traffic) Drain(ctx context.Context) []session.Request {
	c := t.context
	for began := time.Now(); ; {
		c.Browser.Conn.Flush(ctx)
		var unanswered []session.Request
		waits := c.Network.Releasing() && time.Since(began) < handOverLimit
		for _, r := range t.unansweredWrites() {
			write, _ := c.Network.Write(r.id)
			if write.Held {
				continue
			}
			// A page that keeps writing must not keep the run from ending.
			matters := r.caused || write.Approved || write.Due.IsZero() && time.Since(r.Started) > time.Second
			waits = waits || (matters || r.Started.Before(began)) && (t.BeforeGate(r) || time.Now().Before(write.Due))
			if matters {
				unanswered = append(unanswered, session.Request{Method: r.Method, URL: r.URL})
			}
		}
		if !waits || chrome.Sleep(ctx, PollInterval) != nil {
			return unanswered
		}
	}
}

// unansweredWrites returns copies, oldest first.
func (t *Traffic) unansweredWrites() []*Request {
	c := t.context
	c.mu.Lock()
	defer c.mu.Unlock()
	var writes []*Request
	for _, r := range t.open {
		if r.unanswered() {
			writes = append(writes, new(*r))
		}
	}
	slices.SortFunc(writes, func(a, b *Request) int { return a.Started.Compare(b.Started) })
	return writes
}
