package page

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// cursor is the phantom pointer that shows a person at the browser's window
// where the agent points. DevTools draws it over the page, which can neither
// see it nor lose a click to it.
type cursor struct {
	tab *Tab // nil until it is first shown
	at  dom.Point
	// stays is set for a picture that is not recorded, and so may show the cursor.
	stays bool
}

// ShowAim shows where a step that may wait for the operator is going to act.
func (c *Context) ShowAim(action session.Action, target *session.Target) {
	switch {
	case action.Kind.Passive():
	case action.X != nil:
		c.ShowPointer(c.Tabs.Active(), float64(*action.X), float64(*action.Y))
	case target != nil:
		box := target.Box
		c.ShowPointer(c.Tabs.Active(), float64(box.X+box.Width/2), float64(box.Y+box.Height/2))
	}
}

// ShowPointer draws the cursor at a point, if a person can see the browser.
func (c *Context) ShowPointer(t *Tab, x, y float64) {
	b := c.Browser
	if !b.Options.Headful && !b.Options.Attached || c.notLive.Load() {
		return
	}
	shown := &b.cursor
	if shown.tab != t {
		if shown.tab != nil {
			shown.tab.Root.Start(b.Life, proto.OverlayHideHighlight{})
		}
		t.Root.Start(b.Life, proto.DOMEnable{})
		t.Root.Start(b.Life, proto.OverlayEnable{})
	}
	shown.tab, shown.at = t, dom.Point{X: x, Y: y}
	shown.draw(b.Life)
}

func (c *cursor) draw(ctx context.Context) {
	x, y := c.at.X, c.at.Y
	c.tab.Root.Start(ctx, proto.OverlayHighlightQuad{
		Quad:         proto.DOMQuad{x, y, x + 22, y + 20, x + 9, y + 20, x, y + 30},
		Color:        &proto.DOMRGBA{R: 255, G: 0, B: 170, A: new(0.9)},
		OutlineColor: &proto.DOMRGBA{R: 255, G: 255, B: 255, A: new(1.0)},
	})
}

// hidePointer takes the cursor out of the tab's picture until show is called.
// If the page does not confirm that, no picture may be taken.
func (t *Tab) hidePointer(ctx context.Context) (show func(), err error) {
	const patience = 5 * time.Second
	b := t.Root.Context.Browser
	c := b.cursor
	if c.tab != t || c.stays {
		return func() {}, nil
	}
	hiding := t.Root.WithTimeout(min(patience, b.Options.PageTimeout)).Start(ctx, proto.OverlayHideHighlight{})
	if err := hiding.Wait(nil); err != nil && !chrome.IsRefusal(err) {
		return nil, fmt.Errorf("hide the cursor: %w", err)
	}
	return func() { c.draw(b.Life) }, nil
}
