package dom

import (
	"slices"
)

// layerOf is the paint order of the node, or of the nearest ancestor that has one.
func layerOf(n *Node) int {
	if laid := n.Closest(func(at *Node) bool { return at.layout != nil }); laid != nil {
		return laid.layout.paint
	}
	return 0
}

// paintedAbove reports whether n is painted above other, wherever they overlap.
func paintedAbove(n, other *Node) bool {
	for other.Doc != n.Doc {
		if other = other.Doc.Owner; other == nil {
			return false
		}
	}
	return n.layout.paint > layerOf(other) && !other.Contains(n) && !n.Contains(other)
}

// layers returns the visible elements that start a paint layer of their own.
func (p *Page) layers() []*Node {
	var layers []*Node
	for _, n := range p.Nodes {
		if n.layout != nil && n.Parent != nil && n.Tag != "#text" && !n.Is("#document", "html") &&
			n.layout.paint != layerOf(n.Parent) && !n.Visible().Empty() {
			layers = append(layers, n)
		}
	}
	return layers
}

// Suspects returns the controls in view that something may cover. Only these
// need the browser's hit test, which costs a call each.
func (p *Page) Suspects() []*Node {
	layers := p.layers()
	modal := slices.ContainsFunc(layers, func(n *Node) bool { return n.Tag == "dialog" })
	var suspects []*Node
	for _, n := range p.Controls {
		area := n.Visible()
		if area.Empty() || InDropDown(n) {
			continue
		}
		center, face := area.Center(), n.Face()
		overlaps := func(layer *Node) bool { return layer.Visible().Holds(center) && paintedAbove(layer, face) }
		if modal || n.Closest(func(at *Node) bool { return at.Has("inert") }) != nil || slices.ContainsFunc(layers, overlaps) || underSVGShape(n, center) {
			suspects = append(suspects, n)
		}
	}
	return suspects
}

// underSVGShape reports whether a later shape of the same drawing may lie over
// the point. The shapes of a drawing share one paint layer.
func underSVGShape(n *Node, point Point) bool {
	const mostNodes = 1000 // a map's thousands of shapes would cost a hit test each
	drawing := n.closestTag("svg")
	return drawing != nil && drawing.last-drawing.order <= mostNodes && drawing.first(func(at *Node) bool { return at.order > n.last && isSVGShape(at) && at.Visible().Holds(point) }) != nil
}

// Hides reports whether n, which a hit test found at one point of other, is
// known to cover the rest of other too.
func Hides(n, other *Node) bool {
	return !n.Contains(other) && (!isSVGShape(n) || n.Tag == "rect") && n.Visible().Encloses(other.Visible())
}

// Modal returns the uppermost dialog that shows in the source's documents, or nil.
func (p *Page) Modal(source Source) *Node {
	var top *Node
	for _, n := range p.Nodes {
		if n.Tag == "dialog" && n.layout != nil && n.Key.Source == source && (top == nil || n.layout.paint > top.layout.paint) {
			top = n
		}
	}
	return top
}
