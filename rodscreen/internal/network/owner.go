package network

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// reportWait bounds the wait for a busy page to report its frames.
const reportWait = 5 * time.Second

// Claim makes the context the owner of a frame or worker. That outlasts the
// frame, whose last requests come after it has gone.
func (c *Context) Claim(frame proto.PageFrameID) {
	c.browser.mu.Lock()
	defer c.browser.mu.Unlock()
	c.browser.frames[frame] = c
}

// ownerOf returns the context that a frame belongs to, which is nil for a frame
// of the user's own. A frame that no page has reported yet is known only where
// the browser has a single context.
func (b *Browser) ownerOf(frame proto.PageFrameID) (owner *Context, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if owner, known = b.frames[frame]; known || b.attached != nil || len(b.contexts)-len(b.retired) != 1 {
		return owner, known
	}
	return b.contexts[slices.IndexFunc(b.contexts, func(c *Context) bool { return !slices.Contains(b.retired, c) })], true
}

// dispatch gives a paused request to its frame's owner. It does not block.
func (b *Browser) dispatch(paused *intercept.Request) {
	switch owner, known := b.ownerOf(paused.FrameID); {
	case !known:
		go b.dispatchUnknown(paused)
	case owner != nil:
		owner.intercept(paused)
	default:
		paused.Proceed()
	}
}

// dispatchUnknown lets our pages report their newest frames first. If none owns
// the frame, it is the user's in an attached browser; otherwise the request fails.
func (b *Browser) dispatchUnknown(paused *intercept.Request) {
	complete := b.collectFrames()
	b.mu.Lock()
	if _, known := b.frames[paused.FrameID]; !known && complete && b.attached != nil {
		b.frames[paused.FrameID] = nil
	}
	b.mu.Unlock()
	if _, known := b.ownerOf(paused.FrameID); known {
		b.dispatch(paused)
	} else {
		paused.Fail(proto.NetworkErrorReasonAborted)
	}
}

// collectFrames waits until the events that our pages have sent so far are
// handled, and reports whether every page answered.
func (b *Browser) collectFrames() (complete bool) {
	var calls []*chrome.Pending
	for _, c := range b.allContexts() {
		if c.life.Err() != nil {
			continue
		}
		for _, target := range c.allTargets() {
			// A page behind a dialog answers nothing, and has reported all that it has. This call
			// changes nothing, and is one of the few that reach a busy or a navigating page.
			if !target.HasDialog() {
				calls = append(calls, target.WithTimeout(reportWait).Start(c.life, proto.DebuggerSetBreakpointsActive{Active: false}))
			}
		}
	}
	complete = true
	for _, call := range calls {
		complete = !errors.Is(call.Wait(nil), chrome.ErrTimeout) && complete
	}
	b.conn.Flush(context.Background())
	return complete
}
