package input

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Locate finds an action's element. It returns nil for an action that has none.
func (d *Driver) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	c := d.Context
	t, err := c.TabFor(ctx, action)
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
	var target *session.Target
	err = t.WithSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) error {
		d.located = snapshot
		n, err := locator{t}.receiver(ctx, snapshot, action)
		if n != nil {
			target = locator{t}.target(snapshot, n, action)
		}
		return err
	})
	return target, err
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
		at := l.tab.Root.Context.Held.Pointer()
		place.X, place.Y = new(int(at.X)), new(int(at.Y))
	}
	n, err := l.find(ctx, snapshot, place)
	if err != nil {
		return nil, err
	}
	if fillsField(action.Kind) {
		return fieldOf(n), nil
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
	} else if control.Select() != nil {
		return control.Select()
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
	for _, unusable := range []func(*dom.Node) bool{
		func(n *dom.Node) bool { return !n.Rendered() },
		func(n *dom.Node) bool { return n.Covered },
	} {
		if usable := slices.DeleteFunc(slices.Clone(matches), unusable); len(usable) > 0 {
			matches = usable
		}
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

func (l locator) target(snapshot *dom.Page, n *dom.Node, action session.Action) *session.Target {
	return &session.Target{
		Element: l.tab.Element(n), Handle: handleOf(n), Selector: snapshot.Selector(n),
		Nth:      max(0, slices.Index(snapshot.Alike(n.Kind(), n.Name()), n)),
		FrameURL: originAddress(n.Doc), Link: n.Link(), Submits: submits(n, action), Payment: n.IsPayment(),
	}
}

// originAddress returns a document's URL, or for a blank or inline frame that of the page which wrote it.
func originAddress(document *dom.Document) string {
	for document.Owner != nil && strings.HasPrefix(document.URL, "about:") {
		document = document.Owner.Doc
	}
	return document.URL
}

func handleOf(n *dom.Node) string {
	return fmt.Sprint(n.Key.Session, " ", n.Key.Loader, " ", n.Key.Backend)
}

func nodeOf(snapshot *dom.Page, handle string) *dom.Node {
	var key dom.Key
	if _, err := fmt.Sscan(handle, &key.Session, &key.Loader, &key.Backend); err != nil {
		return nil
	}
	return snapshot.Node(key)
}

func submits(n *dom.Node, action session.Action) bool {
	switch action.Kind {
	case session.Click, session.DoubleClick, session.TripleClick, session.MouseDown, session.MouseUp, session.Drag:
		return n.SubmitsOnClick()
	case session.Type:
		return strings.ContainsAny(action.Value, "\r\n") && n.SubmitsOnEnter() || strings.Contains(action.Value, " ") && n.SubmitsOnClick()
	case session.Press, session.HoldKey:
		chords, _ := keys.Parse(action.Value, false) // checkKeys has refused a bad one
		tabbed := false
		for _, key := range slices.Concat(chords...) {
			tabbed = tabbed || key.Code == "Tab"
			// After a Tab the focus may be on any button.
			if key.Code == "Enter" && (tabbed || n.SubmitsOnEnter()) || key.Code == "Space" && (tabbed || n.SubmitsOnClick()) {
				return true
			}
		}
	}
	return false
}

// Refind returns a recorded order with its target found again in this context,
// by what the element is, since handles and refs do not carry over.
func (d *Driver) Refind(ctx context.Context, order session.Order) (session.Order, error) {
	recorded, action := order.Target, order.Action
	if recorded == nil || d.guest != nil { // a guest finds its own
		return order, nil
	}
	t, err := d.Context.TabFor(ctx, action)
	if err != nil {
		return order, err
	}
	err = t.WithSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
		var n *dom.Node
		if place := action.Place(); place.IsZero() || place.X != nil {
			n, err = locator{t}.receiver(ctx, snapshot, action)
		} else {
			n = locator{t}.recognise(ctx, snapshot, recorded)
		}
		if err == nil && n == nil {
			err = page.Missf("%s is not on the page", recorded)
		}
		if err == nil {
			order.Target = locator{t}.target(snapshot, n, action)
		}
		return err
	})
	return order, err
}

// recognise prefers role and name. A name that varies, with a time or a count
// in it, is made up for by the selector or by the very same box.
func (l locator) recognise(ctx context.Context, snapshot *dom.Page, recorded *session.Target) *dom.Node {
	alike := snapshot.Alike(recorded.Role, recorded.Name)
	if len(alike) == 1 {
		return alike[0]
	}
	if recorded.Nth < len(alike) {
		return alike[recorded.Nth]
	}
	if recorded.Selector != "" {
		if matches, _ := l.tab.Root.Context.Reader.Query(ctx, snapshot, recorded.Selector); len(matches) == 1 && matches[0].Kind() == recorded.Role {
			return matches[0]
		}
	}
	for _, n := range snapshot.Nodes {
		const leeway = 4
		box := n.Face().Box
		apart := math.Hypot(box.X-float64(recorded.Box.X), box.Y-float64(recorded.Box.Y))
		if n.Kind() == recorded.Role && n.Rendered() && apart <= leeway {
			return n
		}
	}
	return nil
}
