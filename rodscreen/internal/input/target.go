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

// target describes the element that an action reaches, for the operator and for finding it again.
func (l locator) target(snapshot *dom.Page, n *dom.Node, action session.Action) *session.Target {
	return &session.Target{
		Element: l.tab.Element(n), Handle: n.Handle(), Selector: snapshot.Selector(n),
		Nth: max(0, slices.Index(snapshot.Alike(n.Kind(), n.Name()), n)), Ambiguous: dom.Ambiguous(n),
		FrameURL: originAddress(n.Doc), Link: dom.LinkOf(n), Submits: submits(n, action), Payment: dom.IsPayment(n),
	}
}

// fullTarget is target with what only the page can add: the text that is to be
// replaced, and how the element stands in the rest of a large document.
func (l locator) fullTarget(ctx context.Context, snapshot *dom.Page, n *dom.Node, action session.Action) *session.Target {
	target := l.target(snapshot, n, action)
	target.Replaces = l.replaced(ctx, n, action)
	if snapshot.IsPartial() && n.Doc == snapshot.Main && n.IsElement() {
		rank, _ := l.tab.Root.Context.Reader.Rank(ctx, n, target.Selector) // without it, the selector is left out
		if target.Nth = max(target.Nth, rank.Nth); !rank.SelectorIsUnique {
			target.Selector = ""
		}
		target.Ambiguous = target.Ambiguous || rank.Others > 0 && target.Row == "" && n.Name() != "" && n.Role != "link"
	}
	return target
}

// replaced returns the text that typing will overwrite: a field's content, or at the focus its selection.
func (l locator) replaced(ctx context.Context, n *dom.Node, action session.Action) string {
	const longest = 20000
	c := l.tab.Root.Context
	switch {
	case action.Kind != session.Type && action.Kind != session.FormInput || !n.TakesText() || n.IsPassword():
		return ""
	case !action.Place().IsZero():
		return dom.Shorten(n.Value(), longest)
	case n.Value() == "" || c.Network.Frozen():
		return ""
	}
	object, err := c.Reader.Resolve(ctx, n)
	if err != nil {
		return ""
	}
	selected, _ := page.ValueOf[string](c.Reader.SessionOf(n.Doc).Start(ctx, page.Invoke("selected", object))) // typing meets the same error
	return dom.Shorten(selected, longest)
}

// originAddress returns a document's URL, or for a blank or inline frame that of the page which wrote it.
func originAddress(document *dom.Document) string {
	for document.Owner != nil && strings.HasPrefix(document.URL, "about:") {
		document = document.Owner.Doc
	}
	return document.URL
}

// keyOf reads a [dom.Node.Handle]. What is not one gives a key that no node has.
func keyOf(handle string) (key dom.Key) {
	_, _ = fmt.Sscan(handle, &key.Session, &key.Loader, &key.Backend)
	return key
}

func nodeOf(snapshot *dom.Page, handle string) *dom.Node { return snapshot.Node(keyOf(handle)) }

func submits(n *dom.Node, action session.Action) bool {
	switch action.Kind {
	case session.Click, session.DoubleClick, session.TripleClick, session.MouseDown, session.MouseUp, session.Drag:
		return dom.SubmitsOnClick(n)
	case session.Type:
		return strings.ContainsAny(action.Value, "\r\n") && dom.SubmitsOnEnter(n) || strings.Contains(action.Value, " ") && dom.SubmitsOnClick(n)
	case session.Press, session.HoldKey:
		chords, _ := keys.Parse(action.Value, false) // checkKeys has refused a bad one
		tabbed := false
		for _, key := range slices.Concat(chords...) {
			tabbed = tabbed || key.Code == "Tab"
			// After a Tab the focus may be on any button.
			if key.Code == "Enter" && (tabbed || dom.SubmitsOnEnter(n)) || key.Code == "Space" && (tabbed || dom.SubmitsOnClick(n)) {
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
	t, err := d.Context.Tabs.For(ctx, action)
	if err != nil {
		return order, err
	}
	err = t.WithNearSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
		var n *dom.Node
		if place := action.Place(); place.IsZero() || place.X != nil {
			n, err = locator{t}.receiver(ctx, snapshot, action)
		} else {
			snapshot, n, err = locator{t}.recogniseAnywhere(ctx, snapshot, recorded)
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

// recogniseAnywhere is recognise for a snapshot that may be partial, which
// serves only if it has one element of that name and row.
func (l locator) recogniseAnywhere(ctx context.Context, snapshot *dom.Page, recorded *session.Target) (*dom.Page, *dom.Node, error) {
	snapshot, err := l.tab.Including(ctx, snapshot, l.wanted(session.Place{Name: recorded.Name, Row: recorded.Row})...)
	if err != nil {
		return nil, nil, err
	}
	alike := snapshot.Alike(recorded.Role, recorded.Name)
	if recorded.Row != "" {
		alike = dom.InRow(alike, recorded.Row)
	}
	if len(alike) == 1 && (!snapshot.IsPartial() || !recorded.Ambiguous && (recorded.Nth == 0 || recorded.Row != "")) {
		return snapshot, alike[0], nil
	}
	if snapshot.IsPartial() {
		if snapshot, err = l.tab.Read(ctx); err != nil {
			return nil, nil, err
		}
	}
	return snapshot, l.recognise(ctx, snapshot, recorded), nil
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
