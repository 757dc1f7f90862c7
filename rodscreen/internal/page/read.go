package page

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// snapshotLife is how long a snapshot may stand in for a new one in WithSnapshot.
const snapshotLife = 25 * time.Millisecond

// FrameTimeout is how long a cross-site frame may keep the rest of its page waiting.
const FrameTimeout = 5 * time.Second

// Read takes a new snapshot of the tab. It changes nothing in the page.
func (t *Tab) Read(ctx context.Context) (*dom.Page, error) {
	return t.readWhile(ctx, func() {})
}

// readWhile calls meanwhile once the snapshot has been asked for.
func (t *Tab) readWhile(ctx context.Context, meanwhile func()) (*dom.Page, error) {
	c := t.Root.Context
	if status := t.Status(); status.PendingURL != "" && (c.Network.Frozen() || c.Network.Holding(status.PendingSince.Add(-time.Second))) {
		meanwhile()
		return nil, errors.New("a navigation is held")
	}
	metrics := t.Root.Start(ctx, proto.PageGetLayoutMetrics{})
	main, err := t.readDocuments(ctx, meanwhile)
	if err != nil {
		return nil, err
	}
	var sizes struct{ VisualViewport, CSSVisualViewport struct{ ClientWidth float64 } }
	if err := metrics.Wait(&sizes); err != nil {
		return nil, err
	}
	scale := 1.0
	if sizes.CSSVisualViewport.ClientWidth > 0 && sizes.VisualViewport.ClientWidth > 0 {
		scale = sizes.VisualViewport.ClientWidth / sizes.CSSVisualViewport.ClientWidth
	}
	page := dom.Compose(main, dom.Rect{W: float64(c.Browser.Options.Width), H: float64(c.Browser.Options.Height)}, scale)
	c.Reader.markCovered(ctx, page)
	if !c.Network.Frozen() {
		c.Reader.findFocus(ctx, page)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	t.Refs.assign(page)
	t.Snapshot, t.readAt = page, time.Now()
	return page, nil
}

// Invalidate says that the last snapshot may be out of date.
func (t *Tab) Invalidate() { t.readAt = time.Time{} }

// Recent returns the last reading if it was taken a moment ago and nothing has
// been done since, and else a new one.
func (t *Tab) Recent(ctx context.Context) (*dom.Page, error) {
	if time.Since(t.readAt) < 100*time.Millisecond {
		return t.Snapshot, nil
	}
	return t.Read(ctx)
}

// rendering is one renderer's documents, and the element that shows them.
type rendering struct {
	target    *Target
	documents []*dom.Document
	owner     proto.DOMBackendNodeID
}

// readDocuments joins the documents of all the tab's renderers. A cross-site
// frame that does not answer is left empty.
func (t *Tab) readDocuments(ctx context.Context, meanwhile func()) (*dom.Document, error) {
	var (
		group      errgroup.Group
		renderings []*rendering
		main       *rendering
	)
	for _, target := range t.renderers() {
		r := &rendering{target: target}
		renderings = append(renderings, r)
		finish := r.start(ctx)
		if target == t.Root {
			main = r
			group.Go(finish)
		} else {
			group.Go(func() error { _ = finish(); return nil })
		}
	}
	meanwhile()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if main == nil {
		return nil, ErrTabGone
	}
	var owners []*dom.Node
	for _, r := range renderings {
		owners = append(owners, r.embedChildren(renderings)...)
	}
	t.Root.Context.Reader.measureFrames(ctx, owners)
	return main.documents[0], nil
}

func (r *rendering) start(ctx context.Context) (finish func() error) {
	link := r.target.Session
	var owner *chrome.Pending
	if r.target.parent != nil {
		link = link.WithTimeout(FrameTimeout)
		owner = r.target.parent.WithTimeout(FrameTimeout).Start(ctx, proto.DOMGetFrameOwner{FrameID: proto.PageFrameID(r.target.TargetID)})
	}
	tree, captured := link.Start(ctx, proto.PageGetFrameTree{}), link.Start(ctx, dom.Request())
	return func() (err error) {
		var (
			frames struct {
				FrameTree struct{ Frame struct{ LoaderID string } }
			}
			snapshot dom.Snapshot
			element  proto.DOMGetFrameOwnerResult
		)
		if err := errors.Join(tree.Wait(&frames), captured.Wait(&snapshot)); err != nil {
			return err
		}
		if owner != nil && owner.Wait(&element) == nil {
			r.owner = element.BackendNodeID
		}
		r.documents, err = snapshot.Read(dom.Source{Session: string(link.ID), Loader: frames.FrameTree.Frame.LoaderID})
		return err
	}
}

// embedChildren gives r's frame elements their cross-site documents, and
// returns all of its elements that show a document.
func (r *rendering) embedChildren(all []*rendering) []*dom.Node {
	if len(r.documents) == 0 || len(all) == 1 && len(r.documents) == 1 {
		return nil
	}
	var owners []*dom.Node
	for n := range r.documents[0].Root.Descendants() {
		if n.IsFrame() && n.Doc.Source == r.documents[0].Source {
			owners = append(owners, n)
		}
	}
	for _, child := range all {
		at := slices.IndexFunc(owners, func(n *dom.Node) bool { return BackendID(n) == child.owner })
		if child.target.parent == r.target && len(child.documents) > 0 && at >= 0 {
			owners[at].Embed(child.documents[0])
		}
	}
	return slices.DeleteFunc(owners, func(n *dom.Node) bool { return n.Content() == nil })
}

// measureFrames finds each frame's content box, inside its border and padding.
func (r *Reader) measureFrames(ctx context.Context, owners []*dom.Node) {
	calls := make([]*chrome.Pending, len(owners))
	for i, owner := range owners {
		calls[i] = r.SessionOf(owner.Doc).WithTimeout(FrameTimeout).Start(ctx, proto.DOMGetBoxModel{BackendNodeID: BackendID(owner)})
	}
	for i, call := range calls {
		var box struct{ Model struct{ Content [8]float64 } }
		if call.Wait(&box) == nil { // a hidden frame has no box
			quad := box.Model.Content
			owners[i].Inner = dom.Rect{X: quad[0], Y: quad[1], W: quad[4] - quad[0], H: quad[5] - quad[1]}
		}
	}
}

// HitTest returns the element that a click at the point would reach now. It is
// nil if that element is newer than the page's reading.
func (r *Reader) HitTest(ctx context.Context, page *dom.Page, point dom.Point) (*dom.Node, error) {
	for document := page.Main; ; {
		at := document.ToPage(point)
		var found proto.DOMGetNodeForLocationResult
		if err := r.SessionOf(document).Start(ctx, proto.DOMGetNodeForLocation{X: int(at.X), Y: int(at.Y)}).Wait(&found); err != nil {
			if chrome.IsRefusal(err) { // nothing is there
				return nil, nil
			}
			return nil, err
		}
		hit := page.Node(dom.Key{Source: document.Source, Backend: int(found.BackendNodeID)})
		if hit == nil {
			// A snapshot leaves out the backdrop, whose clicks go to its dialog.
			unknown, err := proto.DOMDescribeNode{BackendNodeID: found.BackendNodeID}.Call(r.SessionOf(document).In(ctx))
			if err == nil && unknown.Node.PseudoType == proto.DOMPseudoTypeBackdrop {
				hit = page.Modal(document.Source)
			}
			return hit, nil
		}
		if hit.Content() == nil || hit.Content().Source == document.Source || !hit.Content().View.Holds(point) {
			return hit, nil
		}
		document = hit.Content()
	}
}

// markCovered finds the controls in view that no click can reach.
func (r *Reader) markCovered(ctx context.Context, page *dom.Page) {
	var group errgroup.Group
	group.SetLimit(32)
	for _, suspect := range page.Suspects() {
		group.Go(func() error {
			for _, point := range suspect.Points() {
				hit, err := r.HitTest(ctx, page, point)
				if err != nil || hit == nil || suspect.Receives(hit) || hit.Contains(suspect) && suspect.Disabled() {
					return nil
				}
				if !hit.Contains(suspect) && (hit.Visible().Encloses(suspect.Visible()) || hit.Tag == "dialog" && !hit.Box.Holds(point)) {
					break
				}
			}
			suspect.Covered = true
			return nil
		})
	}
	_ = group.Wait() // a control that could not be tested counts as reachable
}

// findFocus follows the focus down through frames and shadow roots, closed ones too.
func (r *Reader) findFocus(ctx context.Context, page *dom.Page) {
	for document := page.Main; document != nil; {
		realm, scripted := r.RealmOf(document)
		if !scripted {
			return
		}
		realm.Session = realm.WithTimeout(FrameTimeout)
		focus, object := focusedIn(ctx, realm)
		n := page.Node(dom.Key{Source: document.Source, Backend: int(focus)})
		if n == nil || n.Is("body", "html") && !n.TakesText() {
			return
		}
		page.Focus, document = n, n.Content()
		if n.Tag == "select" {
			if fontSize, _ := ValueOf[float64](realm.Start(ctx, Invoke("dropdown", object))); fontSize > 0 {
				page.Unfold(n, fontSize)
			}
		}
	}
}

func focusedIn(ctx context.Context, realm Realm) (node proto.DOMBackendNodeID, object proto.RuntimeRemoteObjectID) {
	next := realm.Start(ctx, proto.RuntimeEvaluate{
		Expression: "(" + script("focused") + ").call(document)", ContextID: realm.context, ObjectGroup: ObjectGroup, Silent: true,
	})
	for {
		inner, err := objectOf(next)
		if err != nil || inner == "" {
			return node, object
		}
		described, err := proto.DOMDescribeNode{ObjectID: inner}.Call(realm.In(ctx))
		if err != nil {
			return node, object
		}
		node, object = described.Node.BackendNodeID, inner
		roots := described.Node.ShadowRoots
		if len(roots) == 0 || roots[0].ShadowRootType == proto.DOMShadowRootTypeUserAgent {
			return node, object
		}
		root, err := proto.DOMResolveNode{BackendNodeID: roots[0].BackendNodeID, ObjectGroup: ObjectGroup}.Call(realm.In(ctx))
		if err != nil {
			return node, object
		}
		next = realm.Start(ctx, Invoke("focused", root.Object.ObjectID).byReference())
	}
}

// WithSnapshot reads the tab for use, and explains whatever goes wrong.
func (t *Tab) WithSnapshot(parent context.Context, use func(context.Context, *dom.Page) error) error {
	c := t.Root.Context
	ctx, done := c.WhileResponsive(parent, t)
	defer done()
	// A step is often located right after an observation, whose reading then serves, but not for a miss.
	if ctx.Err() == nil && time.Since(t.readAt) < snapshotLife && use(ctx, t.Snapshot) == nil {
		return nil
	}
	page, err := t.Read(ctx)
	if chrome.IsRefusal(err) { // it was navigating
		page, err = t.Read(ctx)
	}
	if err == nil {
		err = use(ctx, page)
	}
	return c.ExplainAndRecover(parent, t, err)
}
