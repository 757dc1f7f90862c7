package input

import (
	"context"
	"fmt"
	"math"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// scroll turns the wheel over its place. Without one it moves the page or its
// main pane, and if neither scrolls it turns the wheel in the middle. How far
// anything moved is for the report to say.
func (m *mouse) scroll(ctx context.Context) (string, error) {
	direction, delta := m.scrollDelta(m.before.Main.View)
	text := "Turned the wheel " + direction + " over " + m.where() + "."
	if scroller := m.scroller(delta); scroller != nil {
		if content := scroller.Content(); content != nil {
			scroller = content.Root
		}
		zoom := m.tab.Zoom()
		_, err := m.sender.runOn(ctx, scroller, "scroll", delta.X/zoom, delta.Y/zoom)
		if m.node == nil && scroller == m.before.Main.Root {
			return fmt.Sprintf("The page scrolls no further %s.", direction), err
		}
		return fmt.Sprintf("The pane scrolls no further %s.", direction), err
	}
	if m.node == nil {
		m.point = m.before.Main.View.Center()
		if err := m.moveMouse(ctx, m.point); err != nil {
			return "", err
		}
	}
	if err := m.turnWheel(ctx, delta); err != nil {
		return text, err
	}
	// The compositor scrolls first, and tells the page a frame later.
	return text, m.tab.Root.Realm().Watch(ctx, "frames(2)").Wait(nil)
}

// scroller returns the document or pane to move by script, or nil to turn the wheel.
func (m *mouse) scroller(delta dom.Point) *dom.Node {
	main := m.before.Main
	if m.node == nil {
		if pane := m.before.PaneToScroll(delta); pane != nil {
			return pane
		} else if delta.Y != 0 && main.Size.Y > main.View.H+1 || delta.X != 0 && main.Size.X > main.View.W+1 {
			return main.Root
		}
		return nil
	}
	if m.X != nil || !dom.IsPane(m.node) {
		return nil
	}
	// The wheel would go to a pane within this one, or at its end to the page around it.
	if dom.OverflowOf(m.node).Toward(delta) == 0 {
		return m.node
	}
	for inner := range m.node.Descendants() {
		if inner.Visible().Holds(m.point) && (dom.IsPane(inner) || inner.Tag == "textarea") {
			return m.node
		}
	}
	return nil
}

// scrollResult says how far a scroll has really moved something, or returns text if it moved nothing.
func (r *reporter) scrollResult(text string, after *dom.Page) string {
	direction, delta := r.scrollDelta(after.Main.View)
	moved := dom.Point{X: after.Main.Scroll.X - r.before.Main.Scroll.X, Y: after.Main.Scroll.Y - r.before.Main.Scroll.Y}
	along := func(move dom.Point) float64 {
		return (move.X*delta.X + move.Y*delta.Y) / math.Max(math.Hypot(delta.X, delta.Y), 1)
	}
	distance := along(moved)
	for _, pane := range r.seen.panes {
		distance = max(distance, along(pane.Moved)*r.tab.Zoom())
	}
	switch {
	case distance < 1:
		return text
	case r.node == nil:
		return fmt.Sprintf("Scrolled %s by %.0f px.", direction, distance)
	}
	return fmt.Sprintf("Scrolled %s by %.0f px over %s.", direction, distance, r.where())
}

func (m *mouse) turnWheel(ctx context.Context, delta dom.Point) error {
	if handled, err := m.delegator.delegatePointer(ctx, session.Scroll, delta); handled {
		return err
	}
	if err := m.approach(ctx); err != nil {
		return err
	}
	wheel := m.mouseEvent(proto.InputDispatchMouseEventTypeMouseWheel, m.point, "", 0)
	wheel.DeltaX, wheel.DeltaY = delta.X/m.tab.Zoom(), delta.Y/m.tab.Zoom()
	return m.sender.send(ctx, m.tab.Root.Session, wheel)
}

func (s *step) scrollDelta(view dom.Rect) (direction string, delta dom.Point) {
	const share = 0.8 // of the viewport, so that some of the old view remains
	if s.Direction == "left" || s.Direction == "right" {
		delta.X = s.Number(math.Round(view.W * share))
	} else {
		delta.Y = s.Number(math.Round(view.H * share))
	}
	if s.Direction == "left" || s.Direction == "up" {
		delta = dom.Point{X: -delta.X, Y: -delta.Y}
	}
	switch {
	case delta.X < 0:
		return "left", delta
	case delta.X > 0:
		return "right", delta
	case delta.Y < 0:
		return "up", delta
	}
	return "down", delta
}
