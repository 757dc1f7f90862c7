package input

import (
	"cmp"
	"context"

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
		Type: kind, X: at.X / m.tab.Zoom(), Y: at.Y / m.tab.Zoom(), Button: cmp.Or(button, proto.InputMouseButtonNone), ClickCount: count,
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
	if list := dom.SelectOf(m.node); list != nil && dom.InDropDown(m.node) {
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
