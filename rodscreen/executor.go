package rodscreen

import (
	"context"
	"image"

	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/rodscreen/internal/relay"
	"github.com/tabstep/tabstep/session"
)

// Executor sends a screen's input in its place, as another automation tool
// does. The screen still finds and checks the target, gates the network, waits
// for the page and judges the outcome. Calls do not overlap.
type Executor interface {
	// Attach connects to the one page that wire shows, in place of any other. It
	// is called before the first gesture, and again when the page is another or
	// a gesture was cut short.
	Attach(ctx context.Context, wire Wire) error
	// Perform returns once the gesture is done, or soon after ctx ends. An error
	// that is errors.ErrUnsupported leaves any gesture but Type to the screen.
	Perform(ctx context.Context, gesture Gesture) error
}

// Wire carries DevTools messages to a browser that has one page. It passes
// script and input only during Attach and Perform, and none after a stop.
type Wire interface {
	Send(message []byte) error
	// Receive fails once the screen has closed the wire.
	Receive() ([]byte, error)
}

// Gesture is the input for an action whose target is found, in view and, if it
// is to take keys, focused.
type Gesture struct {
	// Kind is one of the clicks, Hover, MouseDown, MouseUp, Drag, Scroll, Type
	// (at the focus), Press, Select (in the focused drop-down) or Navigate.
	Kind session.Kind
	// At is where the pointer goes, in viewport pixels. To is where a drag ends,
	// or how far to scroll.
	At, To image.Point
	// Element is what is at At, and Drop what is at To, unless the action gave a point.
	Element, Drop session.Element
	// Text is the text to type, the key's DOM name, the option's label, or a URL,
	// back, forward or reload.
	Text string
	// Modifiers are held meanwhile: Alt, Control, Meta or Shift.
	Modifiers []string
}

// Delegate makes executor send the input of later actions. A rewind still redoes
// steps with the screen's own, since the executor never sees the page being built.
func (s *Screen) Delegate(executor Executor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.executor = executor
}

func (s *Screen) currentExecutor() input.Executor {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.executor == nil {
		return nil
	}
	return executorAdapter{s.executor}
}

// executorAdapter keeps internal types out of [Executor].
type executorAdapter struct{ executor Executor }

func (a executorAdapter) Attach(ctx context.Context, wire *relay.Relay) error {
	return a.executor.Attach(ctx, wire)
}

func (a executorAdapter) Perform(ctx context.Context, gesture input.Gesture) error {
	return a.executor.Perform(ctx, Gesture(gesture))
}
