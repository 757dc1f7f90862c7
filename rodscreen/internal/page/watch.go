package page

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// ackDelay holds back the next screencast frames of a page that keeps changing.
const ackDelay = 200 * time.Millisecond

// Watch tells when the active tab may look different. It runs a screencast,
// which sends a frame only when the page is painted, so a still page costs
// nothing. The frames are only compared: a picture has to be taken together
// with the page's text, by which secrets are found in it.
type Watch struct {
	// Changed has a value after each change.
	Changed chan struct{}
	context *Context
	life    context.Context
	// last is the newest frame that Peek returned. It belongs to Peek's caller.
	last *session.Frame

	mu sync.Mutex
	// tab is the one whose screencast runs, if any.
	tab *Tab
	// painted is the newest screencast frame, and unacknowledged counts those that hold up the next.
	painted        string
	unacknowledged int
	hidden         bool
}

// Watch follows the context until ctx ends. Changes are reported from the first Peek on.
func (c *Context) Watch(ctx context.Context) *Watch {
	w := &Watch{Changed: make(chan struct{}, 1), context: c, life: ctx}
	stopListening := c.Browser.Conn.Listen(w.handle)
	context.AfterFunc(ctx, func() {
		stopListening()
		c.Browser.screencast.release(w)
	})
	return w
}

// screencast knows which Watch has the browser's one screencast, so that a
// Watch that ends late does not stop that of the next. Its lock comes before a Watch's.
type screencast struct {
	mu    sync.Mutex
	owner *Watch
	tab   *Tab
}

// take moves the screencast to a tab, unless the Watch has ended.
func (s *screencast) take(w *Watch, t *Tab) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.life.Err() != nil || s.owner == w && s.tab == t {
		return
	}
	s.stop()
	s.owner, s.tab = w, t
	w.mu.Lock()
	w.tab, w.hidden = t, false
	w.mu.Unlock()
	t.Root.Start(w.context.Browser.Life, proto.PageStartScreencast{Format: proto.PageStartScreencastFormatJpeg, Quality: new(50)})
}

func (s *screencast) release(w *Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner == w {
		s.stop()
	}
}

func (s *screencast) stop() {
	if s.tab != nil {
		s.tab.Root.Start(s.owner.context.Browser.Life, proto.PageStopScreencast{})
	}
	s.owner, s.tab = nil, nil
}

func (w *Watch) signal() {
	select {
	case w.Changed <- struct{}{}:
	default:
	}
}

func (w *Watch) handle(event chrome.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Method == "Target.attachedToTarget" || event.Method == "Target.detachedFromTarget" {
		w.signal()
	}
	if w.tab == nil || event.Session != w.tab.Root.ID {
		return
	}
	var visibility proto.PageScreencastVisibilityChanged
	switch event.Method {
	case "Page.screencastFrame":
		w.noteFrame(event)
	case "Page.screencastVisibilityChanged":
		if event.As(&visibility) && w.hidden == visibility.Visible {
			w.hidden = !visibility.Visible
			w.signal()
		}
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed", "Page.frameNavigated", "Page.navigatedWithinDocument", "Inspector.targetCrashed":
		w.signal()
	}
}

// noteFrame runs under Context.mu.
func (w *Watch) noteFrame(event chrome.Event) {
	var frame struct {
		Data      string
		SessionID int
	}
	if json.Unmarshal(event.Params, &frame) != nil {
		return
	}
	root := w.tab.Root
	acknowledge := func() { root.Start(w.life, proto.PageScreencastFrameAck{SessionID: frame.SessionID}) }
	// Taking a picture paints the page again, just as it was.
	if frame.Data == w.painted {
		acknowledge()
		return
	}
	w.painted = frame.Data
	w.unacknowledged++
	w.signal()
	time.AfterFunc(ackDelay, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		// Chromium drops frames while several are unacknowledged, perhaps the last of a change.
		if w.unacknowledged--; w.unacknowledged > 0 {
			w.signal()
		}
		acknowledge()
	})
}

// Peek observes the active tab and leaves no trace: it brings no tab to the
// front, and a person at the window keeps seeing the cursor.
func (w *Watch) Peek(ctx context.Context) (*session.Frame, error) {
	c := w.context
	t := c.Tabs.Active()
	if t.Status().Closed {
		var err error
		if t, err = c.Tabs.Front(ctx); err != nil {
			return nil, err
		}
	}
	c.Browser.screencast.take(w, t)
	if dialog := t.Status().Dialog; dialog != nil {
		return w.behindDialog(ctx, t, dialog), nil
	}
	w.mu.Lock()
	hidden := w.hidden
	w.mu.Unlock()
	if hidden {
		return nil, errors.New("the tab is not in view, so it is not painted")
	}
	c.Browser.cursor.stays = true
	defer func() { c.Browser.cursor.stays = false }()
	frame, _, err := t.capture(ctx)
	if err == nil {
		w.last = frame
	}
	return frame, err
}

// behindDialog returns the page as it was last seen, since a dialog keeps it from answering.
func (w *Watch) behindDialog(ctx context.Context, t *Tab, dialog *session.PageDialog) *session.Frame {
	frame := t.FallbackFrame(ctx, nil, ErrDialog)
	if frame.Dialog, frame.Problem = dialog, ""; w.last != nil {
		frame.Picture, frame.Text = w.last.Picture, w.last.Text
	}
	return frame
}
