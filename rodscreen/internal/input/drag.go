package input

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// aimDrop sets the point at which a drag ends.
func (a *aimer) aimDrop(ctx context.Context) error {
	destination, err := locator{a.tab}.find(ctx, a.before, *a.To)
	switch {
	case err != nil:
		return err
	case a.To.X != nil:
		a.drop = dom.Point{X: float64(*a.To.X), Y: float64(*a.To.Y)}
	case destination.Visible().Empty():
		return page.Missf("%s and %s are not both in view; scroll, or use left_mouse_down, scroll and left_mouse_up", a.node, destination)
	case a.Drop != "":
		a.drop = dom.DropPoint(destination, a.node, a.Drop == "after")
	default:
		a.drop = destination.Visible().Center()
	}
	a.drop = dom.Point{X: a.drop.X + float64(a.To.DX), Y: a.drop.Y + float64(a.To.DY)}
	if !a.before.Main.View.Holds(a.drop) {
		return page.Missf("the drag would end at (%.0f, %.0f), outside the viewport; scroll first, or give a smaller offset", a.drop.X, a.drop.Y)
	}
	return nil
}

// drag moves in small steps, since a sortable list makes room for one item at a
// time. Chromium turns these events into HTML drag-and-drop where an element is draggable.
func (m *mouse) drag(ctx context.Context) (string, error) {
	const stepLength, fewestSteps, mostSteps = 8, 8, 40
	text := fmt.Sprintf("Dragged %s to (%.0f, %.0f).", m.where(), m.drop.X, m.drop.Y)
	if handled, err := m.delegator.delegatePointer(ctx, session.Drag, m.drop); handled {
		return text, err
	}
	if err := m.approach(ctx); err != nil {
		return "", err
	}
	if err := m.sender.send(ctx, m.tab.Root.Session, m.mouseEvent(mousePressed, m.point, leftButton, 1)); err != nil {
		return text, err
	}
	// Some lists start a drag only once the button has been down for a moment.
	realm, _ := m.context.Reader.RealmOf(m.node.Doc)
	_ = realm.Watch(ctx, "reactions(300)").Wait(nil) // the next move meets the same error
	across, down := m.drop.X-m.point.X, m.drop.Y-m.point.Y
	steps := min(max(math.Ceil(math.Hypot(across, down)/stepLength), fewestSteps), mostSteps)
	for step := 1.0; step <= steps; step++ {
		if err := m.moveMouse(ctx, dom.Point{X: m.point.X + across*step/steps, Y: m.point.Y + down*step/steps}); err != nil {
			return text, err
		}
	}
	if err := m.restAtDrop(ctx); err != nil {
		return text, err
	}
	return text, m.sender.send(ctx, m.tab.Root.Session, m.mouseEvent(mouseReleased, m.drop, leftButton, 1))
}

// restAtDrop moves to the last point again, since a drop counts only after a
// dragover there. A list also gets time to finish sliding its items.
func (m *mouse) restAtDrop(ctx context.Context) error {
	moves, pause := 1, time.Duration(0)
	if dom.ItemOf(m.node) != nil {
		moves, pause = 4, 70*time.Millisecond
	}
	for range moves {
		if err := chrome.Sleep(ctx, pause); err != nil {
			return err
		}
		if err := m.moveMouse(ctx, m.drop); err != nil {
			return err
		}
	}
	return nil
}

// dragResult says where the dragged element is now, and whether that is somewhere else.
func (r *reporter) dragResult(after *dom.Page) (sentence string, moved bool) {
	was := r.node
	is := after.Node(was.Key)
	if alike := after.Alike(was.Kind(), was.Name()); is == nil && len(alike) == 1 && was.Name() != "" {
		is = alike[0] // the page has drawn it anew
	}
	if is == nil || !is.Rendered() {
		return "It is no longer on the page.", true
	}
	from, to := was.Face().Box.Center(), is.Face().Box.Center()
	switch place := dom.PlacementOf(is); {
	case place != dom.PlacementOf(was) && place != "":
		return "It is now " + place + ".", true
	case from != to:
		return fmt.Sprintf("It is now at (%.0f, %.0f).", to.X, to.Y), true
	case was.Is("canvas", "input") || !was.Interactive:
		return "", false // a drag across these is not meant to move them
	}
	return "It is still where it was.", false
}
