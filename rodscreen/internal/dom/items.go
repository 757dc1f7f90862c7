package dom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// markItems makes controls of the like items within n, which listens for the
// mouse on their behalf. It reports whether there are any.
func markItems(n *Node, holdsControl bool) bool {
	list := n
	for children := shownElements(list); len(children) == 1 && !children[0].Interactive; children = shownElements(list) {
		list = children[0]
	}
	if body := slices.IndexFunc(list.Children, func(child *Node) bool { return child.Tag == "tbody" }); body >= 0 {
		list = list.Children[body]
	}
	items := shownElements(list)
	if len(items) < 2 || slices.ContainsFunc(list.Children, isShownText) {
		return false
	}
	// Other elements count only if they are clearly repeats, not the parts of one card.
	declared := items[0].Is("li", "tr") || items[0].Role == "listitem" || items[0].Role == "row"
	if !declared && (holdsControl || !areRepeats(items, n.style(styleCursor) == "pointer")) {
		return false
	}
	marked := false
	for _, item := range cellsOfGrid(items) {
		ownLines := renderedLines(item, func(at *Node) bool { return at.Interactive })
		if !item.Interactive && mayBeClickable(item) && (len(ownLines) > 0 || !holdsControl) {
			item.Role, item.Interactive, marked = RoleClickable, true, true
		}
	}
	return marked
}

func shownElements(n *Node) []*Node {
	var elements []*Node
	for _, child := range n.Children {
		if child.IsElement() && child.shown && !child.Box.Empty() && child.Doc == n.Doc {
			elements = append(elements, child)
		}
	}
	return elements
}

func isShownText(n *Node) bool { return n.Tag == "#text" && strings.TrimSpace(ownText(n)) != "" }

// areRepeats reports whether the elements have one tag and one first class. In
// something that the cursor marks as a single control, they need to have a class.
func areRepeats(items []*Node, needClass bool) bool {
	class := func(n *Node) string {
		first, _, _ := strings.Cut(strings.TrimSpace(n.Attr("class")), " ")
		return first
	}
	first := items[0]
	if class(first) == "" && (needClass || len(items) < 3) || first.closestTag("svg") != nil && needClass {
		return false
	}
	return !slices.ContainsFunc(items, func(item *Node) bool { return item.Tag != first.Tag || class(item) != class(first) })
}

// cellsOfGrid returns the cells of rows that hold only short labels, as a
// calendar's do, and otherwise the rows.
func cellsOfGrid(rows []*Node) []*Node {
	var cells []*Node
	for _, row := range rows {
		for _, cell := range shownElements(row) {
			if row.Tag != "tr" || len([]rune(cell.RenderedText())) > 3 {
				return rows
			}
			cells = append(cells, cell)
		}
	}
	if len(cells) == 0 {
		return rows
	}
	return cells
}

// ItemOf returns n, or the near ancestor that it is the handle or the label of,
// if that has siblings like itself. Otherwise it returns nil.
func ItemOf(n *Node) *Node {
	const levels = 3
	var repeated *Node
	for at, level := n, 0; level <= levels && at.Parent != nil && !at.Is("body", "html"); at, level = at.Parent, level+1 {
		if at.Is("li", "tr") || at.Attr("draggable") == "true" || at.Role == "listitem" || at.Role == "option" {
			return at
		} else if repeated == nil && len(fellows(at)) > 1 {
			repeated = at
		}
	}
	return repeated
}

// fellows returns n and its siblings of the same tag that flow with it.
func fellows(n *Node) []*Node {
	return slices.DeleteFunc(shownElements(n.Parent), func(other *Node) bool {
		return other.Tag != n.Tag || other.style(stylePosition) == "fixed" || other.style(stylePosition) == "absolute"
	})
}

// PlacementOf says where in its list n's item is, as in `item 2 of 3 in ul#done,
// after "Ann"`. It is empty if n is in no list.
func PlacementOf(n *Node) string {
	item := ItemOf(n)
	if item == nil {
		return ""
	}
	items := fellows(item)
	at, list := slices.Index(items, item), item.Parent.Kind()+authorID(item.Parent)
	if label := firstOf(item.Parent.Attr("aria-label")); label != "" {
		list = item.Parent.Kind() + " " + Quote(Shorten(label, longestRow))
	}
	text := fmt.Sprintf("item %d of %d in %s", at+1, len(items), list)
	switch {
	case at < 0 || item.Parent.pruned:
		return "in " + list
	case at > 0:
		return text + ", after " + Quote(Shorten(collapse(items[at-1].RenderedText()), longestRow))
	case len(items) > 1:
		return text + ", before " + Quote(Shorten(collapse(items[1].RenderedText()), longestRow))
	}
	return text
}

// DropPoint returns where to let go of dragged so that it lands before or after
// n. Many lists swap two items as soon as the pointer enters the second, so
// within one list the pointer stops in the last item that has to be passed.
func DropPoint(n, dragged *Node, after bool) Point {
	item := cmp.Or(ItemOf(n), n)
	items := fellows(item)
	at, from := slices.Index(items, item), slices.Index(items, ItemOf(dragged))
	switch {
	case at >= 0 && from >= 0 && from < at && !after:
		item, after = items[at-1], true
	case at >= 0 && from > at && after:
		item, after = items[at+1], false
	}
	edge := 0.2
	if after {
		edge = 0.8
	}
	area := item.Visible()
	if area.Empty() {
		area = n.Visible()
	}
	if len(items) > 1 && items[1].Box.X >= items[0].Box.X+items[0].Box.W/2 { // the list runs across
		return area.at(edge, 0.5)
	}
	return area.at(0.5, edge)
}
