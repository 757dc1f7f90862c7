package page

import (
	"context"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// Glance returns what is cheap to know of the tab in front: its URL, dialog, text and form values.
func (c *Context) Glance(parent context.Context) (*session.Frame, error) {
	t, err := c.Front(parent)
	if err != nil {
		return nil, err
	}
	ctx, done := c.WhileResponsive(parent, t)
	defer done()
	snapshot, err := t.Read(ctx)
	if err != nil {
		status := t.Status()
		frame := &session.Frame{URL: status.URL, Dialog: status.Dialog, Problem: c.Explain(parent, t, err).Error()}
		return frame, c.Fatal(parent)
	}
	return &session.Frame{URL: t.addressOf(snapshot), Text: snapshot.TextBoxes(), State: map[string]string{"form values": digest(snapshot.FormValues())}}, nil
}

// MovingParts returns the regions of the active tab that never rest, such as spinners and videos.
func (c *Context) MovingParts(parent context.Context) (boxes []session.Box) {
	t := c.ActiveTab()
	ctx, done := c.WhileResponsive(parent, t)
	defer done()
	if t.Snapshot == nil {
		return nil
	}
	for _, document := range t.Snapshot.Documents {
		realm, scripted := c.Reader.RealmOf(document)
		if !scripted || document.Owner != nil && document.Owner.Visible().Empty() {
			continue
		}
		realm.Session = realm.WithTimeout(FrameTimeout)
		realm.Watch(ctx, "begin()")
		report, _ := ValueOf[struct{ Restless []dom.Rect }](realm.Watch(ctx, "pulse(0)")) // a frame that does not answer has none
		realm.Watch(c.Browser.Life, "end()")
		for _, area := range report.Restless {
			boxes = append(boxes, document.FromClient(area).Round())
		}
	}
	return boxes
}

// UntilCrash returns a context that ends, with [ErrCrashed], when any page or frame here crashes.
func (c *Context) UntilCrash(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	if c.crashed.Err() != nil {
		cancel(ErrCrashed)
	}
	stop := context.AfterFunc(c.crashed, func() { cancel(ErrCrashed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
