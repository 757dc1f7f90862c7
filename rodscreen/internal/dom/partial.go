package dom

import (
	"errors"
	"math"
	"slices"
)

// Partial is what a partial snapshot says of the rest of its one document.
type Partial struct {
	// Pruned lists the nodes that lack children, and Changed those that lead to what the last action changed.
	Pruned, Changed []int
	// OfType gives the :nth-of-type of the children of pruned nodes.
	OfType sparse
	// FormValues is [Page.FormValues] for the whole document.
	FormValues []string
	// ControlsLeftOut counts the links, buttons and fields that the snapshot lacks.
	ControlsLeftOut int
}

// CompletePartial gives a partial snapshot the ids of its nodes, which its script
// cannot know: one for each node that is not generated content. The script runs
// among the page's own, so its result is checked too.
func (s *Snapshot) CompletePartial(ids []int) error {
	if len(s.Documents) != 1 || s.Partial == nil || !s.Documents[0].consistent(s.Partial, len(ids)) {
		return errors.New("the partial snapshot is inconsistent")
	}
	nodes := &s.Documents[0].Nodes
	nodes.BackendNodeID = make([]int, len(nodes.ParentIndex))
	for _, generated := range nodes.PseudoType.Index {
		nodes.BackendNodeID[generated] = -generated
	}
	for i, id := range nodes.BackendNodeID {
		if id == 0 && len(ids) > 0 {
			nodes.BackendNodeID[i], ids = ids[0], ids[1:]
		}
	}
	return nil
}

// consistent reports whether every index leads somewhere, and the nodes form a tree.
func (raw *rawDocument) consistent(partial *Partial, ids int) bool {
	nodes, laid, boxes := &raw.Nodes, &raw.Layout, &raw.TextBoxes
	count := len(nodes.ParentIndex)
	within := func(limit int, lists ...[]int) bool {
		return !slices.ContainsFunc(slices.Concat(lists...), func(index int) bool { return index < 0 || index >= limit })
	}
	equal := func(lengths ...int) bool { return slices.Min(lengths) == slices.Max(lengths) }
	for i, parent := range nodes.ParentIndex {
		if parent >= i || parent < 0 && i > 0 {
			return false
		}
	}
	return equal(count, ids+len(nodes.PseudoType.Index), len(nodes.NodeName), len(nodes.NodeValue), len(nodes.Attributes)) &&
		equal(len(laid.NodeIndex), len(laid.Text), len(laid.Styles), len(laid.Bounds)) &&
		equal(len(boxes.LayoutIndex), len(boxes.Start), len(boxes.Length), len(boxes.Bounds)) &&
		equal(len(partial.OfType.Index), len(partial.OfType.Value)) && equal(0, len(nodes.ContentDocumentIndex.Index), len(nodes.TextValue.Index)) &&
		within(count, laid.NodeIndex, partial.Pruned, partial.Changed, partial.OfType.Index, nodes.ShadowRootType.Index, nodes.InputValue.Index,
			nodes.PseudoType.Index, nodes.InputChecked.Index, nodes.OptionSelected.Index, nodes.IsClickable.Index) &&
		within(len(laid.NodeIndex), boxes.LayoutIndex) && within(math.MaxInt32, boxes.Start, boxes.Length) && !slices.Contains(nodes.PseudoType.Index, 0)
}

func (p *Partial) markNodes(nodes []Node) {
	for _, index := range p.Pruned {
		nodes[index].pruned = true
	}
	for _, index := range p.Changed {
		nodes[index].changed = true
	}
	for i, index := range p.OfType.Index {
		nodes[index].ofType = p.OfType.Value[i]
	}
}

// IsPartial reports whether the page holds only the surroundings of the viewport
// and the nodes that were asked for.
func (p *Page) IsPartial() bool { return p.Main.partial != nil }

// IsNear is false of a node that a partial page holds only by chance or on
// request. Such a node gets no ref, which keeps refs in document order.
func (p *Page) IsNear(n *Node) bool {
	view := p.Main.View
	return !p.IsPartial() || !n.Face().Box.Intersect(Rect{-view.W / 2, -view.H / 2, 2 * view.W, 2 * view.H}).Empty()
}

// ControlsLeftOut counts the controls that a partial page lacks.
func (p *Page) ControlsLeftOut() int {
	if !p.IsPartial() {
		return 0
	}
	return p.Main.partial.ControlsLeftOut
}

// onlyReadIn reports whether n is missing from other just because that is a
// partial reading of the same document.
func onlyReadIn(n *Node, other *Page, scrolled bool) bool {
	if n.Parent == nil || other.Node(n.Key) != nil {
		return false
	}
	parent := other.Node(n.Parent.Key)
	return parent != nil && parent.pruned && !n.changed && (scrolled || n.Visible().Empty())
}
