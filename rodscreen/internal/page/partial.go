package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// The browser's own snapshot takes time in proportion to the document. A large
// document is therefore read by js/near.js, which leaves out what is far from
// the viewport. Whatever goes wrong there, the browser's snapshot serves.

// largeDocument is the number of elements past which snapshots are partial.
const largeDocument = 3000

// errNotPartial says that the browser's own snapshot is needed.
var errNotPartial = errors.New("the document is not read in part")

// deepValue is a value in DevTools' deep serialization, which gives the ids of nodes.
type deepValue struct{ Value json.RawMessage }

// readsInPart reports whether the tab's document is large. It asks the page
// unless the last snapshot, at the same address, showed it to be small.
func (t *Tab) readsInPart(ctx context.Context) bool {
	last := t.Snapshot
	if t.Root.Context.Network.Frozen() || last != nil && !last.IsPartial() && len(last.Nodes) <= largeDocument && last.Main.URL == t.Status().URL {
		return false
	}
	large, _ := ValueOf[bool](t.Root.Realm().Watch(ctx, fmt.Sprintf("isLarge(%d)", largeDocument))) // the snapshot meets the same error
	return large
}

// partialSnapshot reads the surroundings of the viewport. hasFrames says whether
// the document has frames in its own renderer, which the script cannot read.
func partialSnapshot(ctx context.Context, link chrome.Session, deviceScale float64, hasFrames bool) (*dom.Snapshot, error) {
	// Only an evaluation has the console's getEventListeners.
	expression := fmt.Sprintf("(%s)(%s, getEventListeners)", script("near"), argumentList(dom.Request().ComputedStyles, deviceScale, hasFrames))
	var answer struct {
		Result struct{ DeepSerializedValue struct{ Value []deepValue } }
	}
	err := link.Start(ctx, proto.RuntimeEvaluate{
		Expression: expression, IncludeCommandLineAPI: true, Silent: true, ObjectGroup: ObjectGroup,
		SerializationOptions: &proto.RuntimeSerializationOptions{Serialization: "deep", MaxDepth: new(1)},
	}).Wait(&answer)
	values := answer.Result.DeepSerializedValue.Value
	if errors.Is(err, chrome.ErrTimeout) {
		return nil, err
	} else if err != nil || len(values) < 2 {
		return nil, errNotPartial
	}
	var (
		encoded  string
		snapshot dom.Snapshot
	)
	err = chrome.Decode(values[0].Value, &encoded)
	ids := make([]int, len(values)-1)
	for i, value := range values[1:] {
		var node struct{ BackendNodeID int }
		err, ids[i] = errors.Join(err, chrome.Decode(value.Value, &node)), node.BackendNodeID
	}
	if errors.Join(err, chrome.Decode([]byte(encoded), &snapshot)) != nil || snapshot.CompletePartial(ids) != nil {
		return nil, errNotPartial
	}
	return &snapshot, nil
}

// Wanted names nodes that a partial snapshot must hold. One field is set.
type Wanted struct {
	Key      dom.Key
	Selector string
	// Text stands for the nodes that show it, or are labelled with it.
	Text string
}

// Including returns snapshot, or a newer one, that holds the wanted nodes if the
// page does. Later snapshots hold them too, until the next call.
func (t *Tab) Including(ctx context.Context, snapshot *dom.Page, wanted ...Wanted) (*dom.Page, error) {
	if !snapshot.IsPartial() {
		return snapshot, nil
	}
	reader := t.Root.Context.Reader
	var answers []string
	for _, want := range wanted {
		n := &dom.Node{Key: want.Key, Doc: snapshot.Main}
		if want.Key == (dom.Key{}) {
			n = snapshot.Main.Root
		} else if want.Key.Source != snapshot.Main.Source {
			answers = append(answers, map[bool]string{true: "many", false: "included"}[snapshot.Node(want.Key) == nil])
			continue
		}
		object, err := reader.Resolve(ctx, n)
		if chrome.IsRefusal(err) { // it is gone
			continue
		} else if err != nil {
			return nil, err
		}
		answer, err := ValueOf[string](t.Root.Start(ctx, Invoke("pin", object, want.Selector, want.Text, len(answers) > 0)))
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	switch {
	case slices.Contains(answers, "many"):
		return t.Read(ctx)
	case slices.Contains(answers, "missing"):
		return t.ReadNear(ctx)
	}
	return snapshot, nil
}

// Rank is what a partial snapshot cannot tell about one of its elements.
type Rank struct {
	// Others counts the elements with the same tag and text, and Nth those of them that come earlier.
	Others, Nth      int
	SelectorIsUnique bool
}

// Rank compares an element with the rest of its document.
func (r *Reader) Rank(ctx context.Context, n *dom.Node, selector string) (Rank, error) {
	object, err := r.Resolve(ctx, n)
	if err != nil {
		return Rank{}, err
	}
	return ValueOf[Rank](r.SessionOf(n.Doc).Start(ctx, Invoke("rank", object, selector)))
}

// elementAt is a hit test that gives an element in place of its generated
// content, whose id a partial snapshot does not know.
func (r *Reader) elementAt(ctx context.Context, page *dom.Page, at dom.Point) *dom.Node {
	link := r.SessionOf(page.Main)
	document, err := r.Resolve(ctx, page.Main.Root)
	if err != nil {
		return nil
	}
	element, err := objectOf(link.Start(ctx, Invoke("hit", document, at.X, at.Y).byReference()))
	if err != nil || element == "" {
		return nil
	}
	described, err := proto.DOMDescribeNode{ObjectID: element}.Call(link.In(ctx))
	if err != nil {
		return nil
	}
	return page.Node(dom.Key{Source: page.Main.Source, Backend: int(described.Node.BackendNodeID)})
}
