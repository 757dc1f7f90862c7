package page

import (
	"context"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// HeldInput knows where the mouse is and what is held down, so that a stop in the
// middle of a chord or a drag leaves nothing stuck.
type HeldInput struct {
	mu   sync.Mutex
	tab  chrome.Session
	at   dom.Point
	down proto.InputMouseButton // empty if none is down
	keys []proto.InputDispatchKeyEvent
}

// Note follows an input event that has been sent.
func (h *HeldInput) Note(link chrome.Session, request proto.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch event := request.(type) {
	case proto.InputDispatchMouseEvent:
		h.tab, h.at = link, dom.Point{X: event.X, Y: event.Y}
		switch event.Type {
		case proto.InputDispatchMouseEventTypeMousePressed:
			h.down = event.Button
		case proto.InputDispatchMouseEventTypeMouseReleased:
			h.down = ""
		}
	case proto.InputDispatchKeyEvent:
		h.tab, h.keys = link, slices.DeleteFunc(h.keys, func(held proto.InputDispatchKeyEvent) bool { return held.Code == event.Code })
		if event.Type != proto.InputDispatchKeyEventTypeKeyUp {
			h.keys = append(h.keys, event)
		}
	}
}

// Pointer returns where the mouse is.
func (h *HeldInput) Pointer() dom.Point {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.at
}

// Button returns the mouse button that is down, or "".
func (h *HeldInput) Button() proto.InputMouseButton {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.down
}

// Modifiers returns the bits of the modifier keys that are down.
func (h *HeldInput) Modifiers() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.keys) == 0 {
		return 0
	}
	return h.keys[len(h.keys)-1].Modifiers
}

// ReleaseKeys lifts the keys that an action left down. After a stop, releaseAll does that.
func (c *Context) ReleaseKeys() {
	_ = c.AdmitInput(func() { c.Held.liftKeys(c.Browser.Life) })
}

func (h *HeldInput) liftKeys(ctx context.Context) (calls []*chrome.Pending) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, held := range slices.Backward(h.keys) {
		calls = append(calls, h.tab.Start(ctx, proto.InputDispatchKeyEvent{
			Type: proto.InputDispatchKeyEventTypeKeyUp, Key: held.Key, Code: held.Code, WindowsVirtualKeyCode: held.WindowsVirtualKeyCode,
		}))
	}
	h.keys = nil
	return calls
}

// releaseAll lets go of every key and button, whatever the stop says, and
// returns the calls unanswered. The button goes up outside the page, so it completes no
// click and no drop.
func (h *HeldInput) releaseAll(ctx context.Context) []*chrome.Pending {
	calls := h.liftKeys(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.down != "" {
		h.tab.Start(ctx, proto.InputCancelDragging{})
		calls = append(calls, h.tab.Start(ctx, proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseReleased, X: -1, Y: -1, Button: h.down}))
		h.down = ""
	}
	return calls
}
