package page

import (
	"context"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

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
			} else if err == nil && unknown.Node.PseudoType != "" && page.IsPartial() && document == page.Main {
				hit = r.elementAt(ctx, page, at)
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
				if dom.Hides(hit, suspect) || hit.Tag == "dialog" && !hit.Contains(suspect) && !hit.Box.Holds(point) {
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
