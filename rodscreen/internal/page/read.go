package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// How long a snapshot may stand in for a new one: for reading or checking the
// page, and for finding and aiming at an element, which a hit test confirms.
const (
	snapshotLife = 25 * time.Millisecond
	aimingLife   = 100 * time.Millisecond
)

// FrameTimeout is how long a cross-site frame may keep the rest of its page waiting.
const FrameTimeout = 5 * time.Second

// Read takes a new snapshot of the whole tab. It changes nothing in the page.
func (t *Tab) Read(ctx context.Context) (*dom.Page, error) {
	return t.readWhile(ctx, false, func() {})
}

// ReadNear is Read, but of a large document it reads only the viewport's surroundings.
func (t *Tab) ReadNear(ctx context.Context) (*dom.Page, error) {
	return t.readWhile(ctx, true, func() {})
}

// layoutMetrics is the browser's answer to Page.getLayoutMetrics.
type layoutMetrics struct {
	VisualViewport    struct{ ClientWidth float64 }
	CSSVisualViewport struct{ ClientWidth, OffsetX, OffsetY, Scale float64 }
}

func (m layoutMetrics) scaling() dom.Scaling {
	css := m.CSSVisualViewport
	scaling := dom.Scaling{Device: 1, Zoom: cmp.Or(css.Scale, 1), Offset: dom.Point{X: css.OffsetX, Y: css.OffsetY}}
	if css.ClientWidth > 0 && m.VisualViewport.ClientWidth > 0 {
		scaling.Device = m.VisualViewport.ClientWidth / css.ClientWidth
	}
	return scaling
}

// readWhile calls meanwhile once the snapshot has been asked for.
func (t *Tab) readWhile(ctx context.Context, mayBePartial bool, meanwhile func()) (*dom.Page, error) {
	c := t.Root.Context
	if status := t.Status(); status.PendingURL != "" && (c.Network.Frozen() || c.Network.Holding(status.PendingSince.Add(-time.Second))) {
		meanwhile()
		return nil, errors.New("a navigation is held")
	}
	asked := t.Root.Start(ctx, proto.PageGetLayoutMetrics{})
	metrics := sync.OnceValues(func() (metrics layoutMetrics, err error) {
		err = asked.Wait(&metrics)
		return metrics, err
	})
	var partialScale func() float64
	if mayBePartial && t.readsInPart(ctx) {
		partialScale = func() float64 {
			sizes, _ := metrics() // the error is returned below
			return sizes.scaling().Device
		}
	}
	main, err := t.readDocuments(ctx, partialScale, meanwhile)
	if err != nil {
		return nil, err
	}
	sizes, err := metrics()
	if err != nil {
		return nil, err
	}
	page := dom.Compose(main, dom.Rect{W: float64(c.Browser.Options.Width), H: float64(c.Browser.Options.Height)}, sizes.scaling())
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
// been done since, and else a new one. Either may be partial.
func (t *Tab) Recent(ctx context.Context) (*dom.Page, error) {
	if time.Since(t.readAt) < aimingLife {
		return t.Snapshot, nil
	}
	return t.ReadNear(ctx)
}

// Zoom returns the viewport's pixels for each CSS pixel. A phone shrinks a page that is not made for it.
func (t *Tab) Zoom() float64 {
	if t.Snapshot == nil {
		return 1
	}
	return t.Snapshot.Zoom
}

// Pointer returns where the mouse is in the viewport.
func (t *Tab) Pointer() dom.Point {
	at := t.Root.Context.Held.Pointer()
	return dom.Point{X: at.X * t.Zoom(), Y: at.Y * t.Zoom()}
}

// rendering is one renderer's documents, and the element that shows them.
type rendering struct {
	target    *Target
	documents []*dom.Document
	owner     proto.DOMBackendNodeID
	// partialScale, if not nil, asks for a partial snapshot, and gives its pixels for each CSS pixel.
	partialScale func() float64
}

// readDocuments joins the documents of all the tab's renderers. A cross-site
// frame that does not answer is left empty.
func (t *Tab) readDocuments(ctx context.Context, partialScale func() float64, meanwhile func()) (*dom.Document, error) {
	var (
		group      errgroup.Group
		renderings []*rendering
		main       *rendering
	)
	for _, target := range t.renderers() {
		r := &rendering{target: target}
		if renderings = append(renderings, r); target == t.Root {
			r.partialScale = partialScale
		}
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
	tree := link.Start(ctx, proto.PageGetFrameTree{})
	var whole *chrome.Pending
	if r.partialScale == nil {
		whole = link.Start(ctx, dom.Request())
	}
	return func() (err error) {
		var (
			frames struct {
				FrameTree struct {
					Frame       struct{ ID, LoaderID string }
					ChildFrames []struct{}
				}
			}
			snapshot = &dom.Snapshot{}
			element  proto.DOMGetFrameOwnerResult
		)
		if err := tree.Wait(&frames); err != nil {
			return err
		}
		if whole == nil {
			if snapshot, err = partialSnapshot(ctx, link, r.partialScale(), len(frames.FrameTree.ChildFrames) > 0); errors.Is(err, errNotPartial) {
				snapshot, whole = &dom.Snapshot{}, link.Start(ctx, dom.Request())
			}
		}
		if whole != nil {
			err = whole.Wait(snapshot)
		}
		if err != nil {
			return err
		}
		if owner != nil && owner.Wait(&element) == nil {
			r.owner = element.BackendNodeID
		}
		if r.documents, err = snapshot.Read(dom.Source{Session: string(link.ID), Loader: frames.FrameTree.Frame.LoaderID}); err == nil {
			r.documents[0].FrameID = frames.FrameTree.Frame.ID
		}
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

// WithSnapshot reads the whole tab for use, and explains whatever goes wrong.
func (t *Tab) WithSnapshot(ctx context.Context, use func(context.Context, *dom.Page) error) error {
	return t.withSnapshot(ctx, false, use)
}

// WithNearSnapshot is WithSnapshot for a use that can do with a partial snapshot.
func (t *Tab) WithNearSnapshot(ctx context.Context, use func(context.Context, *dom.Page) error) error {
	return t.withSnapshot(ctx, true, use)
}

func (t *Tab) withSnapshot(parent context.Context, mayBePartial bool, use func(context.Context, *dom.Page) error) error {
	c := t.Root.Context
	ctx, done := c.Health.WhileResponsive(parent, t)
	defer done()
	// A step is often located right after an observation, whose reading then serves, but not for a miss.
	age := time.Since(t.readAt)
	fresh := mayBePartial && age < aimingLife || age < snapshotLife && !t.Snapshot.IsPartial()
	if ctx.Err() == nil && fresh && use(ctx, t.Snapshot) == nil {
		return nil
	}
	page, err := t.readWhile(ctx, mayBePartial, func() {})
	if chrome.IsRefusal(err) { // it was navigating
		page, err = t.readWhile(ctx, mayBePartial, func() {})
	}
	if err == nil {
		err = use(ctx, page)
	}
	return c.Health.ExplainAndRecover(parent, t, err)
}
