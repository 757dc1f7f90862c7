package program

import (
	"image"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/session"
)

const (
	// expectWait is how long a gesture waits for a call that must come, such as the release after a press.
	expectWait = 2 * time.Second
	// typingWait is the silence that ends text which is typed key by key.
	typingWait = 250 * time.Millisecond
	// dragDistance is how far, in pixels, the mouse moves with a button down before that is a drag.
	dragDistance = 4
)

// track follows the calls of one gesture. It says which further calls belong to
// the gesture, and what action they add up to.
type track struct {
	gesture *gesture
	// expecting is set while the library must send more.
	expecting bool

	pressed              session.Kind
	modifiers            string
	clicks               int
	buttonDown, keyDown  bool
	pressedAt, pointerAt image.Point

	typed strings.Builder
	// text is all that will be typed, if known is set.
	text  string
	known bool
}

func newTrack(g *gesture) *track { return &track{gesture: g} }

func (t *track) belongs(c *call) bool {
	first := t.gesture.first
	if c.client != first.client || c.Session != first.Session && c.Input != recognize.DragEvent || c.observed {
		return false
	}
	if c.Role == recognize.Tail {
		return true
	}
	switch first.Action.Kind {
	case session.Type:
		return t.belongsToTyping(c)
	case session.Press:
		return c.Input == recognize.Text && c.Action.Kind == session.Press && t.keyDown
	case session.Hover:
		return c.Input == recognize.MouseMove && c.Role == recognize.Act && (t.expecting || first.Input == recognize.MouseMove)
	case session.Click, session.DoubleClick, session.TripleClick, session.RightClick, session.MiddleClick, session.Drag, session.MouseUp:
		return t.belongsToClick(c)
	}
	return false
}

func (t *track) belongsToTyping(c *call) bool {
	fresh := t.typed.Len() == 0
	if t.known && !t.expecting {
		return false
	}
	switch c.Input {
	case recognize.Focus, recognize.Clear:
		return fresh && t.expecting
	case recognize.Modifier:
		return c.Action.Value == "Shift"
	case recognize.KeyDown, recognize.Text:
		key := c.Action.Value
		return c.Action.Kind == session.Type ||
			t.known && (fresh && (key == "Delete" || key == "Backspace") || key == "Enter" && strings.Contains(t.text, "\n"))
	}
	return false
}

func (t *track) belongsToClick(c *call) bool {
	switch c.Input {
	case recognize.MouseMove, recognize.Modifier:
		return t.expecting
	case recognize.DragEvent, recognize.MouseRelease:
		return t.buttonDown || t.expecting && t.gesture.first.Action.Kind == session.MouseUp
	case recognize.MousePress:
		return t.pressed == "" && t.expecting || !t.buttonDown && t.pressed != "" && c.Clicks > t.clicks
	}
	return false
}

// note takes in a call that belongs to the gesture.
func (t *track) note(c *call) {
	if c.Point != nil {
		t.pointerAt = *c.Point
	}
	switch c.Input {
	case recognize.MouseMove:
		t.expecting = t.expecting && t.gesture.first.Action.Kind != session.Hover
	case recognize.MousePress:
		t.pressed, t.modifiers, t.clicks, t.pressedAt = c.Action.Kind, c.Action.Modifiers, c.Clicks, t.pointerAt
		t.buttonDown, t.expecting = true, true
	case recognize.MouseRelease:
		t.buttonDown, t.expecting = false, false
	case recognize.Clear:
		t.text, t.known, t.expecting = c.Action.Value, c.KnownText, false
	case recognize.Text:
		if c == t.gesture.first && c.KnownText {
			t.text, t.known = c.Text, true
		}
		t.typed.WriteString(c.Text)
		t.expecting = t.expecting && t.known && !c.KnownText && t.typed.Len() < len(t.text)
	case recognize.KeyDown:
		t.typed.WriteString(c.Text)
		t.keyDown = true
	case recognize.KeyUp:
		t.keyDown = false
		t.expecting = t.expecting && t.known && t.typed.Len() < len(t.text)
	}
}

// patience is how long to wait for the gesture's next call.
func (t *track) patience() time.Duration {
	switch first := t.gesture.first; {
	case t.expecting || t.keyDown:
		return expectWait
	case first.Action.Kind == session.Type && !t.known:
		return typingWait
	case first.Input == recognize.MouseMove:
		return togetherWait // a move in several steps
	}
	return 0
}

// action returns what the calls so far add up to.
func (t *track) action() session.Action {
	action := t.gesture.action
	moved := t.pointerAt.Sub(t.pressedAt)
	switch {
	case action.Kind == session.Type && t.known:
		action.Value = t.text
	case action.Kind == session.Type:
		action.Value = t.typed.String()
	case t.gesture.first.Input == recognize.MouseMove:
		action.X, action.Y = new(t.pointerAt.X), new(t.pointerAt.Y)
	case t.pressed == "":
	case t.buttonDown:
		action.Kind, action.To = session.MouseDown, nil
	case max(moved.X, -moved.X, moved.Y, -moved.Y) > dragDistance:
		action.Kind, action.To = session.Drag, &session.Place{X: new(t.pointerAt.X), Y: new(t.pointerAt.Y)}
	default:
		action.Kind, action.Modifiers, action.To = t.pressed, t.modifiers, nil
	}
	return action
}
