package input

import (
	"context"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// aimer finds a step's element, and a point at which input reaches it.
type aimer struct {
	*step
	sender *sender
	mouse  *mouse
}

// aim finds the approved element, and a point at which input reaches it.
func (a *aimer) aim(ctx context.Context) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if a.before, err = a.tab.Recent(ctx); err != nil || !reachesElement(a.Action) {
		return err
	}
	if a.before, err = a.tab.Including(ctx, a.before, a.wanted()...); err != nil {
		return err
	}
	if err := a.identify(ctx); err != nil || a.node == nil {
		return err
	}
	if a.node.Disabled() && a.operates() {
		return page.Missf("%s is disabled", a.node)
	}
	switch {
	case a.X != nil:
		a.point = dom.Point{X: float64(*a.X), Y: float64(*a.Y)}
		err = a.enterFrame(ctx)
	case a.Place().IsZero():
		a.point = a.tab.Pointer()
	case dom.InDropDown(a.node), a.Kind == session.Upload && a.node.InputType() == "file":
	case a.Kind == session.ScrollTo || a.Kind == session.Press || a.Kind == session.HoldKey:
		if !a.node.Rendered() {
			return page.Missf("%s is hidden", a.node)
		}
	default:
		if err = a.reach(ctx); err == nil {
			err = a.enterFrame(ctx)
		}
	}
	if err == nil && a.Kind == session.Drag {
		err = a.aimDrop(ctx)
	}
	return err
}

// wanted names the elements that the step needs, wherever they are on a large page.
func (a *aimer) wanted() []page.Wanted {
	l := locator{a.tab}
	wanted := l.wanted(a.Place())
	if approved := a.order.Target; approved != nil && approved.Handle != "" {
		wanted = []page.Wanted{{Key: keyOf(approved.Handle)}}
	}
	if a.To != nil {
		wanted = append(wanted, l.wanted(*a.To)...)
	}
	return wanted
}

// identify sets node to the order's target. A point or the focus must still lead to it.
func (a *aimer) identify(ctx context.Context) error {
	approved := a.order.Target
	if approved != nil && approved.Handle != "" {
		if a.node = nodeOf(a.before, approved.Handle); a.node == nil {
			return page.Missf("%s is gone from the page; nothing was done", approved)
		}
		if !a.Place().IsZero() && a.X == nil {
			return nil
		}
	}
	n, err := locator{a.tab}.receiver(ctx, a.before, a.Action)
	if err == nil && a.node != nil && n != a.node {
		return page.Missf("%s is no longer where the action points; nothing was done", approved)
	}
	a.node = n
	return err
}

// reach looks for a point of the element that nothing covers, at one scroll
// position after another. It hovers there, since that may itself bring up a cover.
func (a *aimer) reach(ctx context.Context) error {
	var cover *dom.Node
	for attempt, position := range []string{"", "", "center", "end", "start", "center"} {
		inView := !a.node.Visible().Empty()
		if attempt == 1 && !inView {
			continue
		}
		if attempt > 0 {
			if err := a.reposition(ctx, position, attempt == 5); err != nil {
				return err
			}
		}
		if !a.node.Rendered() {
			return page.Missf("%s is hidden", a.node)
		}
		found, blocker, err := a.tryPoints(ctx)
		if found || err != nil {
			return err
		}
		if blocker != nil {
			cover = blocker
		}
	}
	switch {
	case cover == nil:
		return page.Missf("%s cannot be brought into view, or keeps moving", a.node)
	case cover.Contains(a.node) && !cover.Is("html", "body"):
		return page.Missf("%s takes no clicks: they go to %s behind it", a.node, cover)
	}
	return page.Missf("%s is covered by %s, wherever it is scrolled to; deal with that first", a.node, describeCover(cover))
}

// enterFrame moves the pointer to a point in a cross-site frame until the frame
// sees it. On a scaled display the browser can lose track of such a frame, and give
// its clicks to the page around it, until the page and then the frame have painted.
func (a *aimer) enterFrame(ctx context.Context) error {
	const patience = 2 * time.Second
	frame, scripted := a.context.Reader.RealmOf(a.node.Doc)
	if !scripted || a.node.Doc.Source == a.before.Main.Source || a.context.Held.Button() != "" {
		return nil
	}
	frame.Session = frame.WithTimeout(page.FrameTimeout)
	_ = frame.Watch(ctx, "pointed()").Wait(nil) // forgets earlier moves; a failure recurs below
	for began := time.Now(); time.Since(began) < patience; {
		if err := a.mouse.moveMouse(ctx, a.point); err != nil {
			return err
		}
		if seen, _ := page.ValueOf[*bool](frame.Watch(ctx, "pointed()")); seen == nil || *seen {
			return nil
		}
		if _, err := a.tab.Screenshot(ctx); err != nil {
			return err
		}
		_ = frame.Watch(ctx, "repaint()").Wait(nil) // as above
	}
	return nil
}

// describeCover names a cover, with the dialog or the marked element that it is part of.
func describeCover(cover *dom.Node) string {
	text := cover.String()
	if id := cover.Attr("id"); id != "" && cover.Name() != "" {
		text += " (#" + dom.Shorten(id, 40) + ")"
	} else if whole := cover.Closest(func(n *dom.Node) bool { return n.Role == "dialog" || n.Has("id") }); whole != nil && whole != cover {
		text += " in " + whole.String()
	}
	return text
}

// reposition scrolls, if a position is given, and reads the page again.
func (a *aimer) reposition(ctx context.Context, position string, pause bool) (err error) {
	if position != "" {
		if err := a.scrollIntoView(ctx, position); err != nil {
			return err
		}
	}
	if pause { // a cover may be fading out
		if err := chrome.Sleep(ctx, 300*time.Millisecond); err != nil {
			return err
		}
	}
	was := a.node
	if a.before, err = a.tab.ReadNear(ctx); err != nil {
		return err
	}
	if a.node = a.before.Node(was.Key); a.node == nil {
		return page.Missf("%s is gone from the page; nothing was done", was)
	}
	a.scrolled = a.scrolled || position != "" && a.node.Face().Box != was.Face().Box
	return nil
}

func (a *aimer) scrollIntoView(ctx context.Context, position string) error {
	if _, err := a.sender.runOn(ctx, a.node.Face(), "reveal", position); err != nil || a.node.Doc.Source == a.before.Main.Source {
		return err
	}
	// The page around a cross-site frame scrolls later, and routes clicks by its last paint.
	return a.tab.Root.Realm().Watch(ctx, "frames(3)").Wait(nil)
}

// tryPoints prefers a point that is not on another control within the element.
func (a *aimer) tryPoints(ctx context.Context) (found bool, cover *dom.Node, err error) {
	for _, point := range a.node.Points() {
		hit, err := a.context.Reader.HitTest(ctx, a.before, point)
		if err != nil {
			return false, nil, err
		}
		if !a.node.Receives(hit) {
			if cover == nil && hit != nil {
				cover = hit.Receiver()
			}
			continue
		}
		inner := hit.Receiver()
		own := inner == a.node || !inner.Interactive || inner.Contains(a.node) || a.node.Tag == "label" && inner.Is("input", "select", "textarea")
		if own || !found {
			found, a.point = true, point
		}
		if own {
			break
		}
	}
	if !found || fillsField(a.Kind) {
		return found, cover, nil
	}
	if err := a.mouse.moveMouse(ctx, a.point); err != nil || !a.operates() {
		return true, nil, err
	}
	hit, err := a.context.Reader.HitTest(ctx, a.before, a.point)
	if hit != nil {
		cover = hit.Receiver()
	}
	return a.node.Receives(hit), cover, err
}
