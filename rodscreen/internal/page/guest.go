package page

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// FindTarget returns the session of a tab or a cross-site frame, and its tab. Both are nil if there is none.
func (c *Context) FindTarget(id string) (*Target, *Tab) {
	for _, target := range c.allTargets() {
		if target.TargetID == proto.TargetTargetID(id) {
			return target, target.tab
		}
	}
	return nil, nil
}

// AwaitTarget returns once all calls that set a new target up have been sent, or
// it seems that the target will not be reported.
func (c *Context) AwaitTarget(ctx context.Context, id string) {
	const patience = 2 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		target, _ := c.FindTarget(id)
		// A target is listed while the event that sets it up is still being handled.
		if c.Browser.Conn.Flush(ctx); target != nil || chrome.Sleep(ctx, PollInterval) != nil {
			return
		}
	}
}
