package rodscreen

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// cursor is the phantom pointer that shows a person at the browser's window
// where the agent points. DevTools draws it over the page, which can neither
// see it nor lose a click to it.
type cursor struct {
	tab *tab // nil until it is first shown
	at  dom.Point
}

// pointAt shows where a step that may wait for the operator is going to act.
func (w *world) pointAt(action session.Action, target *session.Target) {
	switch {
	case action.Kind.Passive():
	case action.X != nil:
		w.showPointer(w.activeTab(), float64(*action.X), float64(*action.Y))
	case target != nil:
		box := target.Box
		w.showPointer(w.activeTab(), float64(box.X+box.Width/2), float64(box.Y+box.Height/2))
	}
}

func (w *world) showPointer(t *tab, x, y float64) {
	s := w.screen
	if !s.options.Headful && !s.attached() || w.rebuilding.Load() {
		return
	}
	c := &s.pages.cursor
	if c.tab != t {
		if c.tab != nil {
			c.tab.root.Start(s.life, proto.OverlayHideHighlight{})
		}
		t.root.Start(s.life, proto.DOMEnable{})
		t.root.Start(s.life, proto.OverlayEnable{})
	}
	c.tab, c.at = t, dom.Point{X: x, Y: y}
	c.draw(s.life)
}

func (c *cursor) draw(ctx context.Context) {
	x, y := c.at.X, c.at.Y
	c.tab.root.Start(ctx, proto.OverlayHighlightQuad{
		Quad:         proto.DOMQuad{x, y, x + 22, y + 20, x + 9, y + 20, x, y + 30},
		Color:        &proto.DOMRGBA{R: 255, G: 0, B: 170, A: new(0.9)},
		OutlineColor: &proto.DOMRGBA{R: 255, G: 255, B: 255, A: new(1.0)},
	})
}

// hidePointer takes the cursor out of the tab's picture until show is called.
// If the page does not confirm that, no picture may be taken.
func (t *tab) hidePointer(ctx context.Context) (show func(), err error) {
	const patience = 5 * time.Second
	s := t.root.world.screen
	c := s.pages.cursor
	if c.tab != t {
		return func() {}, nil
	}
	hiding := t.root.WithTimeout(min(patience, s.options.PageTimeout)).Start(ctx, proto.OverlayHideHighlight{})
	if err := hiding.Wait(nil); err != nil && !isRefusal(err) {
		return nil, fmt.Errorf("hide the cursor: %w", err)
	}
	return func() { c.draw(s.life) }, nil
}
