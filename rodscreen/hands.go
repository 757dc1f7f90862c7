package rodscreen

import (
	"context"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// hands knows where the mouse is and what is held down, so that a stop in the
// middle of a chord or a drag leaves nothing stuck.
type hands struct {
	mu     sync.Mutex
	tab    chrome.Session
	at     dom.Point
	button proto.InputMouseButton // empty if none is down
	keys   []proto.InputDispatchKeyEvent
}

// note follows an input event that has been sent.
func (h *hands) note(link chrome.Session, request proto.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch event := request.(type) {
	case proto.InputDispatchMouseEvent:
		h.tab, h.at = link, dom.Point{X: event.X, Y: event.Y}
		switch event.Type {
		case mousePressed:
			h.button = event.Button
		case mouseReleased:
			h.button = ""
		}
	case proto.InputDispatchKeyEvent:
		h.tab, h.keys = link, slices.DeleteFunc(h.keys, func(held proto.InputDispatchKeyEvent) bool { return held.Code == event.Code })
		if event.Type != proto.InputDispatchKeyEventTypeKeyUp {
			h.keys = append(h.keys, event)
		}
	}
}

func (h *hands) pointer() dom.Point {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.at
}

func (h *hands) heldButton() proto.InputMouseButton {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.button
}

// modifiers returns the bits of the modifier keys that are down.
func (h *hands) modifiers() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.keys) == 0 {
		return 0
	}
	return h.keys[len(h.keys)-1].Modifiers
}

// releaseKeys ends an action that was cut short. After a stop, releaseHeld does it.
func (h *hands) releaseKeys(w *world) {
	_ = w.admitInput(func() { h.liftKeys(w.screen.life) })
}

func (h *hands) liftKeys(ctx context.Context) (calls []*chrome.Pending) {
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

// releaseHeld lets go of every key and button, whatever the stop says, and
// returns the calls unanswered. The button goes up outside the page, so it completes no
// click and no drop.
func (w *world) releaseHeld(ctx context.Context) []*chrome.Pending {
	h := &w.hands
	calls := h.liftKeys(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.button != "" {
		h.tab.Start(ctx, proto.InputCancelDragging{})
		calls = append(calls, h.tab.Start(ctx, proto.InputDispatchMouseEvent{Type: mouseReleased, X: -1, Y: -1, Button: h.button}))
		h.button = ""
	}
	return calls
}
