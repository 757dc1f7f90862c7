package dom

import (
	"fmt"
	"strings"
)

// Overflow is how much of a pane's content lies beyond each of its edges, in viewport pixels.
type Overflow struct{ Above, Below, Left, Right float64 }

// Toward returns how much is hidden in the direction of delta.
func (o Overflow) Toward(delta Point) float64 {
	switch {
	case delta.Y < 0:
		return o.Above
	case delta.Y > 0:
		return o.Below
	case delta.X < 0:
		return o.Left
	}
	return o.Right
}

// String lists the sides that hide something, as in "40 px above, 300 px below".
func (o Overflow) String() string {
	var sides []string
	for i, hidden := range []float64{o.Above, o.Below, o.Left, o.Right} {
		if hidden > 0 {
			sides = append(sides, fmt.Sprintf("%.0f px %s", hidden, []string{"above", "below", "to the left", "to the right"}[i]))
		}
	}
	return strings.Join(sides, ", ")
}

func overflowOf(content, window Rect) Overflow {
	// Glyphs and borders stick out by a few pixels without anything being hidden.
	beyond := func(pixels float64) float64 {
		if pixels <= 4 {
			return 0
		}
		return pixels
	}
	return Overflow{
		beyond(window.Y - content.Y), beyond(content.Y + content.H - window.Y - window.H),
		beyond(window.X - content.X), beyond(content.X + content.W - window.X - window.W),
	}
}

// Overflow returns how much of the document lies outside its viewport.
func (d *Document) Overflow() Overflow {
	return overflowOf(Rect{d.View.X - d.Scroll.X, d.View.Y - d.Scroll.Y, d.Size.X, d.Size.Y}, d.View)
}

// OverflowOf returns what a scrolling element or a frame hides. It is zero for any other node.
func OverflowOf(n *Node) Overflow {
	if !n.shown || !n.IsElement() || n.Is("html", "textarea", "input", "select") || n.Tag == "body" && n.Parent.style(styleOverflow) == "visible" {
		return Overflow{}
	}
	if content := n.Content(); content != nil {
		return content.Overflow()
	}
	across, down := overflowStyles(n)
	scrolls := func(style string) bool { return style == "auto" || style == "scroll" }
	if !scrolls(across) && !scrolls(down) {
		return Overflow{}
	}
	hidden := overflowOf(contentExtent(n, n.Box), n.Box)
	if !scrolls(across) {
		hidden.Left, hidden.Right = 0, 0
	}
	if !scrolls(down) {
		hidden.Above, hidden.Below = 0, 0
	}
	return hidden
}

// IsPane reports whether the element can be scrolled to show more.
func IsPane(n *Node) bool { return OverflowOf(n) != Overflow{} }

func overflowStyles(n *Node) (across, down string) {
	across, down, differ := strings.Cut(n.style(styleOverflow), " ")
	if !differ {
		down = across
	}
	return across, down
}

// contentExtent returns extent, grown to hold what scrolls with n's content.
func contentExtent(n *Node, extent Rect) Rect {
	for _, child := range n.Children {
		position := child.style(stylePosition)
		escapes := position == "fixed" || position == "absolute" && child.clip != clipChildren(n)
		if child.Doc != n.Doc || child.IsElement() && escapes {
			continue
		}
		if child.layout != nil && child.Box.W+child.Box.H > 0 {
			extent = extent.union(child.Box)
		}
		if overflow := child.style(styleOverflow); overflow == "" || overflow == "visible" {
			extent = contentExtent(child, extent)
		}
	}
	return extent
}

// PaneToScroll returns the pane that a scroll with no element should move, or
// nil for the page itself. The page comes first, unless a dialog lies over it.
func (p *Page) PaneToScroll(delta Point) *Node {
	var best *Node
	score := func(n *Node) float64 {
		area := n.Visible()
		size := area.W * area.H
		if floats(n) && area.Holds(p.Main.View.Center()) {
			size += p.Main.View.W * p.Main.View.H
		}
		return size
	}
	vertical := delta.Y != 0
	for _, n := range p.Nodes {
		if n.transparent || n.Visible().Empty() {
			continue
		}
		hidden := OverflowOf(n)
		onAxis := vertical && hidden.Above+hidden.Below > 0 || !vertical && hidden.Left+hidden.Right > 0
		if onAxis && (best == nil || score(n) >= score(best)) {
			best = n
		}
	}
	inDialog := best != nil && floats(best) && best.Visible().Holds(p.Main.View.Center())
	// A page that is at its end is not swapped for a small pane, such as a menu.
	page := p.Main.Overflow()
	pageScrolls := vertical && page.Above+page.Below > 0 || !vertical && page.Left+page.Right > 0
	large := best != nil && score(best) >= p.Main.View.W*p.Main.View.H/4
	if !inDialog && (page.Toward(delta) > 0 || pageScrolls && !large) {
		return nil
	}
	return best
}

// floats reports whether n stays in place when the page scrolls.
func floats(n *Node) bool {
	return n.Closest(func(at *Node) bool { return at.style(stylePosition) == "fixed" }) != nil
}
