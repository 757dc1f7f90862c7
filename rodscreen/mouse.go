package rodscreen

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/keys"
	"github.com/tabstep/tabstep/session"
)

const (
	mousePressed  = proto.InputDispatchMouseEventTypeMousePressed
	mouseReleased = proto.InputDispatchMouseEventTypeMouseReleased
	leftButton    = proto.InputMouseButtonLeft
)

func (a *act) mouse(kind proto.InputDispatchMouseEventType, at dom.Point, button proto.InputMouseButton, count int) proto.InputDispatchMouseEvent {
	event := proto.InputDispatchMouseEvent{
		Type: kind, X: at.X, Y: at.Y, Button: cmp.Or(button, proto.InputMouseButtonNone), ClickCount: count,
		Modifiers: a.world.hands.modifiers(), Buttons: new(0),
	}
	if kind != mouseReleased {
		*event.Buttons = map[proto.InputMouseButton]int{leftButton: 1, proto.InputMouseButtonRight: 2, proto.InputMouseButtonMiddle: 4}[button]
	}
	return event
}

func (a *act) moveMouse(ctx context.Context, to dom.Point) error {
	a.world.showPointer(a.tab, to.X, to.Y)
	return a.send(ctx, a.tab.root.Session, a.mouse(proto.InputDispatchMouseEventTypeMouseMoved, to, a.world.hands.heldButton(), 0))
}

func (a *act) hover(ctx context.Context) error {
	if handled, err := a.delegatePointer(ctx, session.Hover, dom.Point{}); handled {
		return err
	}
	return a.moveMouse(ctx, a.point)
}

// approach moves to the point unless aim has, and holds the action's modifiers until it ends.
func (a *act) approach(ctx context.Context) error {
	if a.X != nil || fillsField(a.Kind) {
		if err := a.moveMouse(ctx, a.point); err != nil {
			return err
		}
	}
	chord, _ := keys.ParseModifiers(a.Modifiers, a.world.screen.mac) // checkKeys has refused a bad one
	return a.send(ctx, a.tab.root.Session, a.keysDown(chord)...)
}

func (a *act) click(ctx context.Context) (string, error) {
	if list := a.node.Select(); list != nil && a.node.InDropDown() {
		return a.choose(ctx, list, []*dom.Node{a.node})
	}
	verb, button, count := "Clicked", leftButton, 1
	switch a.Kind {
	case session.DoubleClick:
		verb, count = "Double-clicked", 2
	case session.TripleClick:
		verb, count = "Triple-clicked", 3
	case session.RightClick:
		verb, button = "Right-clicked", proto.InputMouseButtonRight
	case session.MiddleClick:
		verb, button = "Middle-clicked", proto.InputMouseButtonMiddle
	}
	if handled, err := a.delegateClick(ctx); handled {
		return verb + " " + a.where() + ".", err
	}
	if err := a.approach(ctx); err != nil {
		return "", err
	}
	var events []proto.Request
	for n := 1; n <= count; n++ {
		events = append(events, a.mouse(mousePressed, a.point, button, n), a.mouse(mouseReleased, a.point, button, n))
	}
	return verb + " " + a.where() + ".", a.send(ctx, a.tab.root.Session, events...)
}

func (a *act) halfClick(ctx context.Context) (string, error) {
	text, kind := "Pressed the mouse button on ", mousePressed
	if a.Kind == session.MouseUp {
		text, kind = "Released the mouse button on ", mouseReleased
	}
	if held := a.world.hands.heldButton() != ""; held == (a.Kind == session.MouseUp) {
		a.note(map[bool]string{false: "It stays down until left_mouse_up.", true: "No button is down now."}[held])
	}
	if handled, err := a.delegatePointer(ctx, a.Kind, dom.Point{}); handled {
		return text + a.where() + ".", err
	}
	if err := a.approach(ctx); err != nil {
		return "", err
	}
	return text + a.where() + ".", a.send(ctx, a.tab.root.Session, a.mouse(kind, a.point, leftButton, 1))
}

// drag moves in steps, since pages start a drag only after some movement.
// Chromium turns these events into HTML drag-and-drop where an element is draggable.
func (a *act) drag(ctx context.Context) (string, error) {
	const steps = 8
	text := fmt.Sprintf("Dragged %s to (%.0f, %.0f).", a.where(), a.drop.X, a.drop.Y)
	if handled, err := a.delegatePointer(ctx, session.Drag, a.drop); handled {
		return text, err
	}
	if err := a.approach(ctx); err != nil {
		return "", err
	}
	if err := a.send(ctx, a.tab.root.Session, a.mouse(mousePressed, a.point, leftButton, 1)); err != nil {
		return text, err
	}
	// The last point comes twice: a drop counts only after a dragover there.
	for step := 1.0; step <= steps+1; step++ {
		share := min(step/steps, 1)
		at := dom.Point{X: a.point.X + (a.drop.X-a.point.X)*share, Y: a.point.Y + (a.drop.Y-a.point.Y)*share}
		if err := a.moveMouse(ctx, at); err != nil {
			return text, err
		}
	}
	return text, a.send(ctx, a.tab.root.Session, a.mouse(mouseReleased, a.drop, leftButton, 1))
}

// scroll turns the wheel over its place. Without one it moves the page itself,
// or, if that does not scroll, whatever is in the middle.
func (a *act) scroll(ctx context.Context) (string, error) {
	main := a.page.Main
	direction, delta := a.scrollDelta(main.View)
	text := fmt.Sprintf("Scrolled %s by %.0f px", direction, math.Abs(delta.X+delta.Y))
	if a.node == nil {
		if delta.Y != 0 && main.Size.Y > main.View.H+1 || delta.X != 0 && main.Size.X > main.View.W+1 {
			if moved, err := a.runOn(ctx, main.Root, "scroll", delta.X, delta.Y); err != nil || moved != "" {
				return text + ".", err
			}
			return fmt.Sprintf("The page scrolls no further %s.", direction), nil
		}
		a.point = main.View.Center()
		if err := a.moveMouse(ctx, a.point); err != nil {
			return "", err
		}
	} else {
		text += " over " + a.where()
	}
	if err := a.turnWheel(ctx, delta); err != nil {
		return text + ".", err
	}
	// The compositor scrolls first, and tells the page a frame later.
	return text + ".", a.tab.root.asRealm().watch(ctx, "frames(2)").Wait(nil)
}

func (a *act) turnWheel(ctx context.Context, delta dom.Point) error {
	if handled, err := a.delegatePointer(ctx, session.Scroll, delta); handled {
		return err
	}
	if err := a.approach(ctx); err != nil {
		return err
	}
	wheel := a.mouse(proto.InputDispatchMouseEventTypeMouseWheel, a.point, "", 0)
	wheel.DeltaX, wheel.DeltaY = delta.X, delta.Y
	return a.send(ctx, a.tab.root.Session, wheel)
}

func (a *act) scrollDelta(view dom.Rect) (direction string, delta dom.Point) {
	const share = 0.8 // of the viewport, so that some of the old view remains
	if a.Direction == "left" || a.Direction == "right" {
		delta.X = a.Number(math.Round(view.W * share))
	} else {
		delta.Y = a.Number(math.Round(view.H * share))
	}
	if a.Direction == "left" || a.Direction == "up" {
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
