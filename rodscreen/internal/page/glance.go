package page

import (
	"context"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// Glance returns what is cheap to know of the tab in front: its URL, dialog, text and form values.
func (o *Observer) Glance(parent context.Context) (*session.Frame, error) {
	c := o.context
	t, err := c.Tabs.Front(parent)
	if err != nil {
		return nil, err
	}
	ctx, done := c.Health.WhileResponsive(parent, t)
	defer done()
	snapshot, err := t.Read(ctx)
	if err != nil {
		status := t.Status()
		frame := &session.Frame{URL: status.URL, Dialog: status.Dialog, Problem: c.Health.Explain(parent, t, err).Error()}
		return frame, c.Health.Fatal(parent)
	}
	return &session.Frame{URL: t.addressOf(snapshot), Text: snapshot.TextBoxes(), State: map[string]string{"form values": digest(snapshot.FormValues())}}, nil
}

// MovingParts returns the regions of the active tab that never rest, such as spinners and videos.
func (o *Observer) MovingParts(parent context.Context) (boxes []session.Box) {
	c := o.context
	t := c.Tabs.Active()
	ctx, done := c.Health.WhileResponsive(parent, t)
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
