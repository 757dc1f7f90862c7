package rodscreen

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/keys"
	"github.com/tabstep/tabstep/session"
)

func (w *world) locate(ctx context.Context, action session.Action) (*session.Target, error) {
	t, err := w.tabFor(ctx, action)
	if err != nil {
		return nil, err
	}
	if err := w.screen.checkKeys(action); err != nil {
		return nil, err
	}
	if !reachesElement(action) {
		return nil, nil
	}
	// The check before a dispatch must not rest on the reading that the operator was shown.
	if t.located == t.page {
		t.readAt = time.Time{}
	}
	var target *session.Target
	err = w.withPage(ctx, t, func(ctx context.Context, page *dom.Page) error {
		t.located = page
		n, err := t.receiver(ctx, page, action)
		if n != nil {
			target = t.target(page, n, action)
		}
		return err
	})
	return target, err
}

// withPage reads the tab for use, and explains whatever goes wrong.
func (w *world) withPage(parent context.Context, t *tab, use func(context.Context, *dom.Page) error) error {
	ctx, done := w.responsive(parent, t)
	defer done()
	// A step is often located right after an observation, whose reading then serves, but not for a miss.
	if ctx.Err() == nil && time.Since(t.readAt) < quietPeriod && use(ctx, t.page) == nil {
		return nil
	}
	page, err := t.read(ctx)
	if isRefusal(err) { // it was navigating
		page, err = t.read(ctx)
	}
	if err == nil {
		err = use(ctx, page)
	}
	return w.rescue(parent, t, err)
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

// receiver returns the element that an action reaches, or nil if it has none.
func (t *tab) receiver(ctx context.Context, page *dom.Page, action session.Action) (*dom.Node, error) {
	place := action.Place()
	switch {
	case !place.IsZero():
	case sendsKeys(action.Kind):
		return page.Focus, nil
	case action.Kind == session.Upload:
		return t.waitingFileInput(page)
	default: // a button goes down or up where the mouse is
		at := t.root.world.hands.pointer()
		place.X, place.Y = new(int(at.X)), new(int(at.Y))
	}
	n, err := t.find(ctx, page, place)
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
func (t *tab) find(ctx context.Context, page *dom.Page, place session.Place) (*dom.Node, error) {
	switch {
	case place.Target != "":
		return t.refs.find(page, place.Target)
	case place.Selector != "":
		matches, err := t.root.world.query(ctx, page, place.Selector)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, missf("nothing matches the selector %s; use a ref from the latest observation, or wait for the page", quote(place.Selector))
		}
		return t.only(page, matches, place)
	case place.X != nil:
		return t.at(ctx, page, dom.Point{X: float64(*place.X), Y: float64(*place.Y)})
	}
	if matches := page.Named(place.Role, place.Name); len(matches) > 0 {
		return t.only(page, matches, place)
	}
	wanted := strings.TrimSpace(place.Role + " named " + quote(place.Name))
	if place.Role == "" {
		wanted = "element " + wanted
	}
	if near := page.Search(place.Name, 5); len(near) > 0 && place.Name != "" {
		return nil, missf("there is no %s. The nearest are: %s", wanted, t.list(page, near))
	}
	return nil, missf("there is no %s; use a ref from the latest observation, or wait for the page", wanted)
}

func (t *tab) at(ctx context.Context, page *dom.Page, point dom.Point) (*dom.Node, error) {
	if view := page.Main.View; !view.Holds(point) {
		return nil, missf("(%.0f, %.0f) is outside the %.0fx%.0f viewport; scroll first, or use a ref", point.X, point.Y, view.W, view.H)
	}
	if option := page.OptionAt(point); option != nil {
		return option, nil
	}
	hit, err := t.root.world.hitTest(ctx, page, point)
	if err == nil && hit == nil {
		err = missf("the page is changing at (%.0f, %.0f); look at it again", point.X, point.Y)
	}
	return hit, err
}

// only picks among matches. Those that nobody could see or click do not count against one that can be.
func (t *tab) only(page *dom.Page, matches []*dom.Node, place session.Place) (*dom.Node, error) {
	for _, unusable := range []func(*dom.Node) bool{
		func(n *dom.Node) bool { return !n.Rendered() },
		func(n *dom.Node) bool { return n.Covered },
	} {
		if usable := slices.DeleteFunc(slices.Clone(matches), unusable); len(usable) > 0 {
			matches = usable
		}
	}
	if len(matches) > 1 {
		return nil, missf("%s matches %d elements; point at one by its ref: %s", place, len(matches), t.list(page, matches))
	}
	return matches[0], nil
}

func (t *tab) list(page *dom.Page, nodes []*dom.Node) string {
	const most = 10
	var lines []string
	for _, n := range nodes[:min(len(nodes), most)] {
		lines = append(lines, page.Line(n, t.refs.of(n)))
	}
	if len(nodes) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(nodes)-most))
	}
	return strings.Join(lines, "; ")
}

// query returns a selector's matches in every document and shadow root.
func (w *world) query(ctx context.Context, page *dom.Page, selector string) ([]*dom.Node, error) {
	scopes := page.ClosedRootMembers()
	for _, document := range page.Documents {
		if document.Owner == nil || document.Owner.Rendered() {
			scopes = append(scopes, document.Root)
		}
	}
	var matches []*dom.Node
	for _, scope := range scopes {
		ids, err := w.queryRoot(ctx, scope, selector)
		if thrown := scriptError(""); errors.As(err, &thrown) {
			return nil, missf(`%s is not a valid CSS selector; to point by text, use "name"`, quote(selector))
		} else if err != nil && scope == page.Main.Root {
			return nil, err
		}
		for _, id := range ids {
			if n := page.Node(dom.Key{Source: scope.Doc.Source, Backend: int(id)}); n != nil && !slices.Contains(matches, n) {
				matches = append(matches, n)
			}
		}
	}
	return matches, nil
}

// queryRoot searches the tree that holds scope. Deep serialisation gives the
// nodes' ids in the same answer.
func (w *world) queryRoot(ctx context.Context, scope *dom.Node, selector string) ([]proto.DOMBackendNodeID, error) {
	object, err := w.resolve(ctx, scope)
	if err != nil {
		return nil, err
	}
	request := struct {
		invocation
		Serialization proto.RuntimeSerializationOptions `json:"serializationOptions"`
	}{invoke("query", object, selector).byReference(), proto.RuntimeSerializationOptions{Serialization: "deep", MaxDepth: new(1)}}
	request.Await = false
	var answer struct {
		Result struct {
			DeepSerializedValue struct {
				Value []struct{ Value proto.DOMBackendNode }
			}
		}
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	if err := w.peerOf(scope.Doc).Start(ctx, request).Wait(&answer); answer.ExceptionDetails != nil {
		return nil, scriptError(describeException(answer.ExceptionDetails))
	} else if err != nil {
		return nil, err
	}
	var ids []proto.DOMBackendNodeID
	for _, item := range answer.Result.DeepSerializedValue.Value {
		ids = append(ids, item.Value.BackendNodeID)
	}
	return ids, nil
}

func (t *tab) target(page *dom.Page, n *dom.Node, action session.Action) *session.Target {
	return &session.Target{
		Element: t.element(n), Handle: handleOf(n), Selector: page.Selector(n),
		Nth:      max(0, slices.Index(page.Alike(n.Kind(), n.Name()), n)),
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

func nodeOf(page *dom.Page, handle string) *dom.Node {
	var key dom.Key
	if _, err := fmt.Sscan(handle, &key.Session, &key.Loader, &key.Backend); err != nil {
		return nil
	}
	return page.Node(key)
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

// refind returns a recorded order with its target found again in this world,
// by what the element is, since handles and refs do not carry over.
func (w *world) refind(ctx context.Context, order session.Order) (session.Order, error) {
	recorded, action := order.Target, order.Action
	if recorded == nil {
		return order, nil
	}
	t, err := w.tabFor(ctx, action)
	if err != nil {
		return order, err
	}
	err = w.withPage(ctx, t, func(ctx context.Context, page *dom.Page) (err error) {
		var n *dom.Node
		if place := action.Place(); place.IsZero() || place.X != nil {
			n, err = t.receiver(ctx, page, action)
		} else {
			n = w.recognise(ctx, page, recorded)
		}
		if err == nil && n == nil {
			err = missf("%s is not on the page", recorded)
		}
		if err == nil {
			order.Target = t.target(page, n, action)
		}
		return err
	})
	return order, err
}

// recognise prefers role and name. A name that varies, with a time or a count
// in it, is made up for by the selector or by the very same box.
func (w *world) recognise(ctx context.Context, page *dom.Page, recorded *session.Target) *dom.Node {
	alike := page.Alike(recorded.Role, recorded.Name)
	if len(alike) == 1 {
		return alike[0]
	}
	if recorded.Nth < len(alike) {
		return alike[recorded.Nth]
	}
	if recorded.Selector != "" {
		if matches, _ := w.query(ctx, page, recorded.Selector); len(matches) == 1 && matches[0].Kind() == recorded.Role {
			return matches[0]
		}
	}
	for _, n := range page.Nodes {
		const leeway = 4
		box := n.Face().Box
		apart := math.Hypot(box.X-float64(recorded.Box.X), box.Y-float64(recorded.Box.Y))
		if n.Kind() == recorded.Role && n.Rendered() && apart <= leeway {
			return n
		}
	}
	return nil
}
