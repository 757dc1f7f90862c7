package rodscreen

import (
	"context"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// stepsBeforeSkipping keeps a short rebuild, which has little to gain, from the risk of a second try.
const stepsBeforeSkipping = 8

// frameSkipper is the shortcut that does steps without waiting for the display's
// next frame, which is otherwise most of their time.
type frameSkipper struct {
	player  *tape.Player
	allowed bool
	// steps counts the steps so far, and skipped those without a wait.
	steps, skipped int
	// unbuffered is the tab that takes mouse moves at once. It is nil unless frames are being skipped.
	unbuffered *page.Tab
}

// beforeStep decides whether the step waits for frames. Scrolling and dragging take place in them.
func (f *frameSkipper) beforeStep(ctx context.Context, front *page.Tab, kind session.Kind) {
	needsFrames := slices.Contains([]session.Kind{session.Scroll, session.ScrollTo, session.Drag}, kind)
	if f.steps++; !f.allowed || f.steps <= stepsBeforeSkipping || needsFrames || front == nil {
		f.stop(ctx)
		return
	}
	f.skipped++
	if f.unbuffered != front {
		f.stop(ctx)
		// Chromium holds a mouse move back until the next frame, unless DevTools' overlay is on.
		front.Root.Start(ctx, proto.DOMEnable{})
		front.Root.Start(ctx, proto.OverlayEnable{})
		f.unbuffered = front
		f.player.SkipFrames(true)
	}
}

// stop reports whether frames were being skipped, so that the page is owed one.
func (f *frameSkipper) stop(ctx context.Context) bool {
	if f.unbuffered == nil {
		return false
	}
	f.unbuffered.Root.Start(ctx, proto.OverlayDisable{})
	f.unbuffered = nil
	f.player.SkipFrames(false)
	return true
}
