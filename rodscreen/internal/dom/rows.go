package dom

import (
	"slices"
	"strings"
)

// longestRow caps a row's text, in characters.
const longestRow = 80

type roleAndName struct{ role, name string }

// namesakesOf returns the rendered nodes with n's role and name, in document order.
func namesakesOf(n *Node) []*Node {
	p := n.Doc.page
	if !n.Interactive {
		return p.Alike(n.Kind(), n.Name())
	}
	if p.byName == nil {
		p.byName = map[roleAndName][]*Node{}
		for _, control := range p.Controls {
			if key := (roleAndName{control.Role, control.Name()}); control.Rendered() {
				p.byName[key] = append(p.byName[key], control)
			}
		}
	}
	return p.byName[roleAndName{n.Role, n.Name()}]
}

// RowOf returns the text around n that tells it from other nodes of the same role
// and name, with " | " between its cells. It is empty if there are no others.
func RowOf(n *Node) string {
	if n.row == nil {
		n.row = new("")
		if others := namesakesOf(n); len(others) > 1 && !areSameLinks(others) {
			if scopes := rowScopes(n, others); len(scopes) > 0 {
				*n.row = textOfRow(n, scopes[len(scopes)-1])
			}
			if *n.row == "" {
				*n.row = textBefore(n, others)
			}
		}
	}
	return *n.row
}

// Ambiguous reports whether n's role, name and row also describe another node.
func Ambiguous(n *Node) bool {
	others := namesakesOf(n)
	if len(others) < 2 || areSameLinks(others) {
		return false
	}
	return RowOf(n) == "" || len(InRow(others, RowOf(n))) > 1
}

// areSameLinks is SameLinks for a whole list of namesakes. It keeps the answer on the first.
func areSameLinks(namesakes []*Node) bool {
	first := namesakes[0]
	if first.sameLinks == nil {
		first.sameLinks = new(SameLinks(namesakes))
	}
	return *first.sameLinks
}

// SameLinks reports whether the nodes are all links to one other page, so that any will do.
func SameLinks(nodes []*Node) bool {
	first := nodes[0]
	if first.Role != "link" || !strings.HasPrefix(LinkOf(first), "http") || linksToOwnPage(first) {
		return false
	}
	return !slices.ContainsFunc(nodes, func(n *Node) bool {
		return n.Role != "link" || n.Attr("href") != first.Attr("href") || n.Doc != first.Doc
	})
}

// InRow returns the candidates, which are in document order, whose row has that
// text. The whole text must match, apart from letter case: a row that only
// contains it may be another one. A text that ends in "…" matches by its start.
func InRow(candidates []*Node, row string) []*Node {
	row = collapse(row)
	var found []*Node
	for _, n := range candidates {
		matches := func(scope *Node) bool { return matchesShortened(textOfRow(n, scope), row) }
		if slices.ContainsFunc(rowScopes(n, candidates), matches) || matchesShortened(textBefore(n, candidates), row) {
			found = append(found, n)
		}
	}
	return found
}

// matchesShortened reports whether shown is text, whole or as [Shorten] cuts it.
func matchesShortened(text, shown string) bool {
	if start, cut := strings.CutSuffix(shown, "…"); cut && start != "" {
		return strings.HasPrefix(strings.ToLower(text), strings.ToLower(start))
	}
	return strings.EqualFold(text, shown)
}

// neighboursOf returns the nodes just before and after n among others.
func neighboursOf(n *Node, others []*Node) (previous, next *Node) {
	at, found := slices.BinarySearchFunc(others, n.order, func(other *Node, order int) int { return other.order - order })
	if at > 0 {
		previous = others[at-1]
	}
	if found {
		at++
	}
	if at < len(others) {
		next = others[at]
	}
	return previous, next
}

// rowScopes returns the ancestors that hold none of the others, nearest first,
// up to a table row or a list item.
func rowScopes(n *Node, others []*Node) []*Node {
	const levels = 8
	previous, next := neighboursOf(n, others)
	var scopes []*Node
	for at := n.Parent; len(scopes) < levels && at != nil && at.IsElement() && !at.pruned && !at.Contains(previous) && !at.Contains(next); at = at.Parent {
		scopes = append(scopes, at)
		if (at.Is("tr", "li", "article") || at.Role == "row" || at.Role == "listitem") && textOfRow(n, at) != "" {
			break
		}
	}
	return scopes
}

// textOfRow joins the text within the scopes, without n and without buttons.
func textOfRow(n *Node, scopes ...*Node) string {
	var text strings.Builder
	var write func(at *Node)
	write = func(at *Node) {
		if at == n || at.Role == "button" || at.Is("select", "textarea") || at.Doc != n.Doc || text.Len() > 16*longestRow {
			return
		}
		gap := ""
		if breaksLine(at) {
			gap = "\n"
		}
		if own := ownText(at); own != " " || !strings.HasSuffix(text.String(), " ") {
			text.WriteString(gap + own)
		}
		for _, child := range at.Children {
			write(child)
		}
		text.WriteString(gap)
	}
	for _, scope := range scopes {
		write(scope)
	}
	cells := slices.DeleteFunc(nonBlankLines(text.String()), func(cell string) bool { return cell == n.Name() })
	return Shorten(strings.Join(cells, " | "), longestRow)
}

// textBefore returns the text that leads up to n on its line, for rows that have no element of their own.
func textBefore(n *Node, others []*Node) string {
	previous, next := neighboursOf(n, others)
	own := n
	for own.Parent != nil && !own.Parent.Contains(previous) && !own.Parent.Contains(next) {
		own = own.Parent
	}
	if own.Parent == nil {
		return ""
	}
	siblings := own.Parent.Children
	end, _ := slices.BinarySearchFunc(siblings, own.order, func(sibling *Node, order int) int { return sibling.order - order })
	start := end
	for ; start > 0; start-- {
		sibling := siblings[start-1]
		if sibling.Contains(previous) || !sibling.Box.Empty() && sibling.Box.Y+sibling.Box.H <= own.Box.Y {
			break
		}
	}
	return textOfRow(n, siblings[start:end]...)
}
