package page

import (
	"context"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// LoadLimit caps the wait for a new document to load.
const LoadLimit = 8 * time.Second

// releaseGrace is how long a navigation may still count as held once the
// operator has answered: the answer is recorded before the request leaves.
const releaseGrace = 2 * time.Second

// AwaitArrival waits for a navigation that no step is waiting for, such as a
// form post that outlived a stop, and for the page that it brings. Whatever is
// still amiss afterwards is for the reading of the page to report.
func (c *Context) AwaitArrival(ctx context.Context) {
	t := c.Tabs.Active()
	if t == nil || t.Status().PendingURL == "" {
		return
	}
	began := time.Now()
	for waiting := began; !c.Network.Frozen() && chrome.Sleep(ctx, PollInterval) == nil; {
		switch status := t.Status(); {
		case status.Obstacle() != nil, status.PendingURL == "" && (!status.Loading || time.Since(waiting) > LoadLimit):
			return
		case status.PendingURL == "":
		case c.Network.Holding(status.PendingSince.Add(-time.Second)) && time.Since(began) > releaseGrace,
			time.Since(began) > c.Browser.Options.PageTimeout:
			return
		default:
			waiting = time.Now()
		}
	}
}
