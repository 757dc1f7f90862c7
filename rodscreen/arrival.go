package rodscreen

import (
	"context"
	"time"
)

// releaseGrace is how long a navigation may still count as held once the
// operator has answered: the answer is recorded before the request leaves.
const releaseGrace = 2 * time.Second

// awaitArrival waits for a navigation that no step is waiting for, such as a
// form post that outlived a stop, and for the page that it brings. Whatever is
// still amiss afterwards is for the reading of the page to report.
func (w *world) awaitArrival(ctx context.Context) {
	t := w.activeTab()
	if t == nil || t.status().awaited == "" {
		return
	}
	began := time.Now()
	for waiting := began; !w.frozen() && sleep(ctx, pollInterval) == nil; {
		switch status := t.status(); {
		case status.obstacle() != nil, status.awaited == "" && (!status.loading || time.Since(waiting) > loadLimit):
			return
		case status.awaited == "":
		case w.holding(status.awaitedSince.Add(-time.Second)) && time.Since(began) > releaseGrace,
			time.Since(began) > w.screen.options.PageTimeout:
			return
		default:
			waiting = time.Now()
		}
	}
}
