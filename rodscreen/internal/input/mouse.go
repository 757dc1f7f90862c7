package input

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

const (
	mousePressed  = proto.InputDispatchMouseEventTypeMousePressed
	mouseReleased = proto.InputDispatchMouseEventTypeMouseReleased
	leftButton    = proto.InputMouseButtonLeft
)

// mouse moves, clicks, drags and scrolls.
type mouse struct {
	*step
	sender    *sender
	delegator *delegator
	keyboard  *keyboard
	dropDown  *dropDown
}

func (m *mouse) mouseEvent(kind proto.InputDispatchMouseEventType, at dom.Point, button proto.InputMouseButton, count int) proto.InputDispatchMouseEvent {
	event := proto.InputDispatchMouseEvent{
		Type: kind, X: at.X, Y: at.Y, Button: cmp.Or(button, proto.InputMouseButtonNone), ClickCount: count,
		Modifiers: m.context.Held.Modifiers(), Buttons: new(0),
	}
	if kind != mouseReleased {
		*event.Buttons = map[proto.InputMouseButton]int{leftButton: 1, proto.InputMouseButtonRight: 2, proto.InputMouseButtonMiddle: 4}[button]
	}
	return event
}

func (m *mouse) moveMouse(ctx context.Context, to dom.Point) error {
	m.context.ShowPointer(m.tab, to.X, to.Y)
	return m.sender.send(ctx, m.tab.Root.Session, m.mouseEvent(proto.InputDispatchMouseEventTypeMouseMoved, to, m.context.Held.Button(), 0))
}

func (m *mouse) hover(ctx context.Context) error {
	if handled, err := m.delegator.delegatePointer(ctx, session.Hover, dom.Point{}); handled {
		return err
	}
	return m.moveMouse(ctx, m.point)
}

// approach moves to the point unless aim has, and holds the action's modifiers until it ends.
func (m *mouse) approach(ctx context.Context) error {
	if m.X != nil || fillsField(m.Kind) {
		if err := m.moveMouse(ctx, m.point); err != nil {
			return err
		}
	}
	chord, _ := keys.ParseModifiers(m.Modifiers, m.browser.Mac) // checkKeys has refused a bad one
	return m.sender.send(ctx, m.tab.Root.Session, m.keyboard.keysDown(chord)...)
}

func (m *mouse) click(ctx context.Context) (string, error) {
	if list := m.node.Select(); list != nil && m.node.InDropDown() {
		return m.dropDown.choose(ctx, list, []*dom.Node{m.node})
	}
	verb, button, count := "Clicked", leftButton, 1
	switch m.Kind {
	case session.DoubleClick:
		verb, count = "Double-clicked", 2
	case session.TripleClick:
		verb, count = "Triple-clicked", 3
	case session.RightClick:
		verb, button = "Right-clicked", proto.InputMouseButtonRight
	case session.MiddleClick:
		verb, button = "Middle-clicked", proto.InputMouseButtonMiddle
	}
	if handled, err := m.delegator.delegateClick(ctx); handled {
		return verb + " " + m.where() + ".", err
	}
	if err := m.approach(ctx); err != nil {
		return "", err
	}
	var events []proto.Request
	for n := 1; n <= count; n++ {
		events = append(events, m.mouseEvent(mousePressed, m.point, button, n), m.mouseEvent(mouseReleased, m.point, button, n))
	}
	return verb + " " + m.where() + ".", m.sender.send(ctx, m.tab.Root.Session, events...)
}

func (m *mouse) halfClick(ctx context.Context) (string, error) {
	text, kind := "Pressed the mouse button on ", mousePressed
	if m.Kind == session.MouseUp {
		text, kind = "Released the mouse button on ", mouseReleased
	}
	if held := m.context.Held.Button() != ""; held == (m.Kind == session.MouseUp) {
		m.trace.Note(map[bool]string{false: "It stays down until left_mouse_up.", true: "No button is down now."}[held])
	}
	if handled, err := m.delegator.delegatePointer(ctx, m.Kind, dom.Point{}); handled {
		return text + m.where() + ".", err
	}
	if err := m.approach(ctx); err != nil {
		return "", err
	}
	return text + m.where() + ".", m.sender.send(ctx, m.tab.Root.Session, m.mouseEvent(kind, m.point, leftButton, 1))
}

// drag moves in steps, since pages start a drag only after some movement.
// Chromium turns these events into HTML drag-and-drop where an element is draggable.
func (m *mouse) drag(ctx context.Context) (string, error) {
	const steps = 8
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
	// The last point comes twice: a drop counts only after a dragover there.
	for step := 1.0; step <= steps+1; step++ {
		share := min(step/steps, 1)
		at := dom.Point{X: m.point.X + (m.drop.X-m.point.X)*share, Y: m.point.Y + (m.drop.Y-m.point.Y)*share}
		if err := m.moveMouse(ctx, at); err != nil {
			return text, err
		}
	}
	return text, m.sender.send(ctx, m.tab.Root.Session, m.mouseEvent(mouseReleased, m.drop, leftButton, 1))
}

// scroll turns the wheel over its place. Without one it moves the page itself,
// or, if that does not scroll, whatever is in the middle.
func (m *mouse) scroll(ctx context.Context) (string, error) {
	main := m.before.Main
	direction, delta := m.scrollDelta(main.View)
	text := fmt.Sprintf("Scrolled %s by %.0f px", direction, math.Abs(delta.X+delta.Y))
	if m.node == nil {
		if delta.Y != 0 && main.Size.Y > main.View.H+1 || delta.X != 0 && main.Size.X > main.View.W+1 {
			if moved, err := m.sender.runOn(ctx, main.Root, "scroll", delta.X, delta.Y); err != nil || moved != "" {
				return text + ".", err
			}
			return fmt.Sprintf("The page scrolls no further %s.", direction), nil
		}
		m.point = main.View.Center()
		if err := m.moveMouse(ctx, m.point); err != nil {
			return "", err
		}
	} else {
		text += " over " + m.where()
	}
	if err := m.turnWheel(ctx, delta); err != nil {
		return text + ".", err
	}
	// The compositor scrolls first, and tells the page a frame later.
	return text + ".", m.tab.Root.Realm().Watch(ctx, "frames(2)").Wait(nil)
}

func (m *mouse) turnWheel(ctx context.Context, delta dom.Point) error {
	if handled, err := m.delegator.delegatePointer(ctx, session.Scroll, delta); handled {
		return err
	}
	if err := m.approach(ctx); err != nil {
		return err
	}
	wheel := m.mouseEvent(proto.InputDispatchMouseEventTypeMouseWheel, m.point, "", 0)
	wheel.DeltaX, wheel.DeltaY = delta.X, delta.Y
	return m.sender.send(ctx, m.tab.Root.Session, wheel)
}

func (m *mouse) scrollDelta(view dom.Rect) (direction string, delta dom.Point) {
	const share = 0.8 // of the viewport, so that some of the old view remains
	if m.Direction == "left" || m.Direction == "right" {
		delta.X = m.Number(math.Round(view.W * share))
	} else {
		delta.Y = m.Number(math.Round(view.H * share))
	}
	if m.Direction == "left" || m.Direction == "up" {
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
