package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Locate finds an action's element. It returns nil for an action that has none.
func (d *Driver) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	c := d.Context
	t, err := c.Tabs.For(ctx, action)
	if err != nil {
		return nil, err
	}
	if err := checkKeys(action, c.Browser.Mac); err != nil {
		return nil, err
	}
	if !reachesElement(action) {
		return nil, nil
	}
	// The check before a dispatch must not rest on the reading that the operator was shown.
	if d.located == t.Snapshot {
		t.Invalidate()
	}
	for deadline := time.Now().Add(time.Duration(action.Timeout * float64(time.Second))); ; t.Invalidate() {
		target, ready, err := d.locateOnce(ctx, t, action)
		if ready || err != nil && !errors.As(err, new(session.Miss)) || t.Status().Obstacle() != nil || time.Now().After(deadline) {
			return target, err
		}
		if err := chrome.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// locateOnce also says whether the element is ready for input.
func (d *Driver) locateOnce(ctx context.Context, t *page.Tab, action session.Action) (target *session.Target, ready bool, err error) {
	l := locator{t}
	err = t.WithNearSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
		snapshot, n, err := l.search(ctx, snapshot, action)
		if d.located = snapshot; n != nil {
			target = l.fullTarget(ctx, snapshot, n, action)
		}
		ready = err == nil && (n == nil || n.Rendered() && !n.Disabled() && !n.Covered)
		return err
	})
	return target, ready, err
}

// search is receiver for a snapshot that may be partial. It also returns the snapshot that it has used.
func (l locator) search(ctx context.Context, snapshot *dom.Page, action session.Action) (*dom.Page, *dom.Node, error) {
	place := action.Place()
	snapshot, err := l.tab.Including(ctx, snapshot, l.wanted(place)...)
	if err != nil {
		return nil, nil, err
	}
	n, err := l.receiver(ctx, snapshot, action)
	// A name may be made of several texts, which the search for it does not join.
	byName := place.Target+place.Selector == "" && place.X == nil && !place.IsZero()
	if snapshot.IsPartial() && (byName && (n == nil || !n.Interactive) || place.Target != "" && n == nil || place.Row != "" && n == nil) {
		if snapshot, err = l.tab.Read(ctx); err != nil {
			return nil, nil, err
		}
		n, err = l.receiver(ctx, snapshot, action)
	}
	return snapshot, n, err
}

// wanted says how to get a place's element into a partial snapshot.
func (l locator) wanted(place session.Place) []page.Wanted {
	switch key, known := l.tab.Refs.Key(place.Target); {
	case known:
		return []page.Wanted{{Key: key}}
	case place.Row != "":
		cells := strings.Split(strings.TrimSuffix(place.Row, "…"), " | ")
		if strings.HasSuffix(place.Row, "…") && len(cells) > 1 { // the last one is cut
			cells = cells[:len(cells)-1]
		}
		return []page.Wanted{{Text: cells[0]}}
	case place.Selector != "" || place.Name != "":
		return []page.Wanted{{Selector: place.Selector, Text: strings.Join(strings.Fields(place.Name), " ")}}
	}
	return nil
}

func sendsKeys(kind session.Kind) bool {
	return kind == session.Type || kind == session.Press || kind == session.HoldKey
}

func reachesElement(action session.Action) bool {
	switch action.Kind {
	case session.Navigate, session.Dialog, session.JavaScript, session.NewTab, session.SwitchTab, session.CloseTab:
		return false
	case session.ReadPage, session.PageText:
		return !action.Place().IsZero()
	}
	return !action.Kind.Passive() && (!action.Place().IsZero() || action.Kind != session.Scroll)
}

// locator finds elements in the snapshots of one tab.
type locator struct{ tab *page.Tab }

// receiver returns the element that an action reaches, or nil if it has none.
func (l locator) receiver(ctx context.Context, snapshot *dom.Page, action session.Action) (*dom.Node, error) {
	place := action.Place()
	switch {
	case !place.IsZero():
	case sendsKeys(action.Kind):
		return snapshot.Focus, nil
	case action.Kind == session.Upload:
		return l.waitingFileInput(snapshot)
	default: // a button goes down or up where the mouse is
		at := l.tab.Pointer()
		place.X, place.Y = new(int(at.X)), new(int(at.Y))
	}
	n, err := l.find(ctx, snapshot, place)
	if err != nil {
		return nil, err
	}
	if fillsField(action.Kind) {
		return fieldOf(n), nil
	}
	if n.Tag == "#text" && !n.Receiver().Interactive {
		return n, nil
	}
	// A click on a button's icon, or on a label, is a click on the control.
	if control := n.Receiver(); !action.Kind.Passive() && (place.X != nil || n.Tag != "label") && (place.X != nil || control.Role != dom.RoleClickable) {
		return control, nil
	}
	return n, nil
}

func fillsField(kind session.Kind) bool {
	return kind == session.Type || kind == session.Select || kind == session.FormInput || kind == session.Upload
}

// fieldOf returns the field that n stands for: itself, its label's, or the only one within it.
func fieldOf(n *dom.Node) *dom.Node {
	isField := func(at *dom.Node) bool { return at.TakesText() || at.Is("input", "select") && at.Interactive }
	if control := n.Receiver(); isField(control) {
		return control
	} else if dom.SelectOf(control) != nil {
		return dom.SelectOf(control)
	}
	fields := slices.DeleteFunc(slices.Collect(n.Descendants()), func(at *dom.Node) bool { return !isField(at) || !at.Rendered() })
	if len(fields) == 1 && !n.Is("html", "body") {
		return fields[0]
	}
	return n.Receiver()
}

// find returns the one element at a place.
func (l locator) find(ctx context.Context, snapshot *dom.Page, place session.Place) (*dom.Node, error) {
	switch {
	case place.Target != "":
		return l.tab.Refs.Find(snapshot, place.Target)
	case place.Selector != "":
		matches, err := l.tab.Root.Context.Reader.Query(ctx, snapshot, place.Selector)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, page.Missf("nothing matches the selector %s; use a ref from the latest observation, or wait for the page", page.Quote(place.Selector))
		}
		return l.only(snapshot, matches, place)
	case place.X != nil:
		return l.at(ctx, snapshot, dom.Point{X: float64(*place.X), Y: float64(*place.Y)})
	}
	if matches := snapshot.Named(place.Role, place.Name); len(matches) > 0 {
		return l.only(snapshot, matches, place)
	}
	wanted := strings.TrimSpace(place.Role + " named " + page.Quote(place.Name))
	if place.Role == "" {
		wanted = "element " + wanted
	}
	if near := snapshot.Search(place.Name, 5); len(near) > 0 && place.Name != "" {
		return nil, page.Missf("there is no %s. The nearest are: %s", wanted, l.list(snapshot, near))
	}
	return nil, page.Missf("there is no %s; use a ref from the latest observation, or wait for the page", wanted)
}

func (l locator) at(ctx context.Context, snapshot *dom.Page, point dom.Point) (*dom.Node, error) {
	if view := snapshot.Main.View; !view.Holds(point) {
		return nil, page.Missf("(%.0f, %.0f) is outside the %.0fx%.0f viewport; scroll first, or use a ref", point.X, point.Y, view.W, view.H)
	}
	if option := snapshot.OptionAt(point); option != nil {
		return option, nil
	}
	hit, err := l.tab.Root.Context.Reader.HitTest(ctx, snapshot, point)
	if err == nil && hit == nil {
		err = page.Missf("the page is changing at (%.0f, %.0f); look at it again", point.X, point.Y)
	}
	return hit, err
}

// only picks among matches. Those that nobody could see or click do not count against one that can be.
func (l locator) only(snapshot *dom.Page, matches []*dom.Node, place session.Place) (*dom.Node, error) {
	if place.Frame != "" {
		if matches = slices.DeleteFunc(slices.Clone(matches), func(n *dom.Node) bool { return n.Doc.Path() != place.Frame }); len(matches) == 0 {
			return nil, page.Missf(`%s is on the page, but not in the frame %s; correct "frame", or leave it out`, place, place.Frame)
		}
	}
	if place.Row != "" {
		inRow := dom.InRow(matches, place.Row)
		if len(inRow) == 0 {
			return nil, page.Missf("there is no %s, so nothing was done. The like ones are: %s", place, l.list(snapshot, matches))
		}
		matches = inRow
	}
	for _, unusable := range []func(*dom.Node) bool{
		func(n *dom.Node) bool { return !n.Rendered() },
		func(n *dom.Node) bool { return n.Covered },
	} {
		if usable := slices.DeleteFunc(slices.Clone(matches), unusable); len(usable) > 0 {
			matches = usable
		}
	}
	if len(matches) > 1 && place.Name != "" && dom.SameLinks(matches) {
		return matches[max(0, slices.IndexFunc(matches, func(n *dom.Node) bool { return !n.Visible().Empty() }))], nil
	}
	if len(matches) > 1 {
		return nil, page.Missf("%s matches %d elements; point at one by its ref: %s", place, len(matches), l.list(snapshot, matches))
	}
	return matches[0], nil
}

func (l locator) list(snapshot *dom.Page, nodes []*dom.Node) string {
	const most = 10
	var lines []string
	for _, n := range nodes[:min(len(nodes), most)] {
		lines = append(lines, snapshot.Line(n, l.tab.Refs.Of(n)))
	}
	if len(nodes) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(nodes)-most))
	}
	return strings.Join(lines, "; ")
}
