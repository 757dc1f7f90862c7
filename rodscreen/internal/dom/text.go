package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tabstep/tabstep/session"
)

// RenderedText returns the text within n that is not hidden, a line for each
// block, whether or not it is in the viewport.
func (n *Node) RenderedText() string {
	return strings.Join(renderedLines(n, func(*Node) bool { return false }), "\n")
}

func renderedLines(n *Node, skip func(*Node) bool) []string {
	var text strings.Builder
	renderText(n, &text, skip)
	return nonBlankLines(text.String())
}

func nonBlankLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = collapse(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func renderText(n *Node, text *strings.Builder, skip func(*Node) bool) {
	gap := ""
	switch {
	case skip(n):
		return
	case n.Is("textarea", "select", "input"):
		if n.shown && !n.transparent && n.Role == "button" {
			text.WriteString(" " + nativeName(n) + " ")
		}
		return
	case n.style(styleDisplay) == "table-cell" && n.IsElement() || n.Tag == "button":
		gap = " "
	case breaksLine(n) || n.IsFrame():
		gap = "\n"
	}
	text.WriteString(gap + ownText(n))
	for _, child := range n.Children {
		renderText(child, text, skip)
	}
	text.WriteString(gap)
}

// ownText returns what a text node or generated content shows, as it is painted.
func ownText(n *Node) string {
	switch {
	case n.Tag == "#text" && strings.TrimSpace(n.text) == "":
		return " "
	case !n.shown || n.transparent || n.layout == nil || n.Tag == "::marker" || n.Tag == "br":
		return ""
	case n.generated && !strings.ContainsFunc(n.layout.text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.Sc) }):
		return "" // a decoration, such as an arrow
	case n.Parent != nil && n.Parent.closestTag("pre") != nil:
		return n.layout.text
	}
	return strings.ReplaceAll(n.layout.text, "\n", " ")
}

// Shows reports whether the page's rendered text, in any frame, contains want.
// How white space falls does not matter.
func (p *Page) Shows(want string) bool {
	return strings.Contains(collapse(p.Main.Root.RenderedText()), collapse(want))
}

// Article returns the page's rendered text, with its main content first.
func (p *Page) Article() string {
	whole := p.Main.Root.RenderedText()
	main := p.Main.Root.first(func(n *Node) bool { return n.shown && (n.Role == "main" || n.Tag == "article") })
	if main == nil {
		return whole
	}
	text := main.RenderedText()
	before, after, found := strings.Cut(whole, text)
	rest := strings.TrimSpace(strings.TrimSpace(before) + "\n" + strings.TrimSpace(after))
	if !found || text == "" || rest == "" {
		return whole
	}
	return text + "\n\n[The rest of the page]\n" + rest
}

// TextBoxes returns the text that is painted in the viewport, line by line.
func (p *Page) TextBoxes() []session.TextBox {
	opaqueLayers := slices.DeleteFunc(p.layers(), func(n *Node) bool { return !isOpaque(n) })
	var boxes []session.TextBox
	for _, n := range p.Nodes {
		if !n.shown || n.transparent || n.layout == nil && !InDropDown(n) || n.Visible().Empty() {
			continue
		}
		for _, line := range paintedLines(n) {
			seen := line.bounds.Intersect(n.clip)
			hides := func(layer *Node) bool { return layer.Visible().Encloses(seen) && paintedAbove(layer, n) }
			if seen.W < 2 || seen.H < 2 || collapse(line.text) == "" || !InDropDown(n) && slices.ContainsFunc(opaqueLayers, hides) {
				continue
			}
			color, _ := parseColor(n.style(styleColor))
			weight, _ := strconv.Atoi(n.style(styleWeight))
			boxes = append(boxes, session.TextBox{Text: line.text, Box: line.bounds.Round(), Color: color, Bold: weight >= 600})
		}
	}
	return boxes
}

func isOpaque(n *Node) bool {
	_, solid := parseColor(n.style(styleBackground))
	return solid && n.Closest(func(at *Node) bool { return at.style(styleOpacity) != "1" && at.style(styleOpacity) != "" }) == nil
}

// paintedLines returns the node's lines in viewport pixels. A snapshot has none
// for what a field shows, so that gets the field's whole box.
func paintedLines(n *Node) []line {
	if n.Is("input", "textarea", "select", "option") {
		return []line{{strings.ReplaceAll(fieldText(n), "\n", " "), n.Box}}
	}
	lines := make([]line, len(n.layout.lines))
	for i, laid := range n.layout.lines {
		lines[i] = line{laid.text, n.Doc.toViewport(laid.bounds)}
	}
	return lines
}

func fieldText(n *Node) string {
	switch {
	case n.Tag == "option":
		return n.Name()
	case n.Role == "button":
		return firstOf(n.Value(), nativeName(n))
	case n.IsToggle() || n.Tag == "select" && n.Role == "listbox" || n.InputType() == "range" || n.InputType() == "color":
		return ""
	case n.Tag == "select":
		return n.Value()
	case n.InputType() == "password" && n.value != "":
		return "••••••••"
	}
	return cmp.Or(n.value, n.Attr("placeholder"))
}

// TextChanges compares two readings of a document, and returns the lines of
// rendered text that are new and those that are gone. It leaves out what is being
// edited and what lies within the ignored areas. scrolled says whether anything
// scrolled between the readings.
func TextChanges(before, after *Page, ignored []Rect, scrolled bool) (added, removed []string) {
	lines := func(p, other *Page) []string {
		return renderedLines(p.Main.Root, func(n *Node) bool {
			editing := isEditingHost(n) || n.widgetInput != nil && IsEditor(n.widgetInput)
			return editing || n.Tag == "#text" && slices.ContainsFunc(ignored, n.isWithin) || other.IsPartial() && onlyReadIn(n, other, scrolled)
		})
	}
	was, is := lines(before, after), lines(after, before)
	return surplus(was, is), surplus(is, was)
}

// isWithin reports whether a text lies in the area, even if it has grown since
// the area was measured, as a clock's may.
func (n *Node) isWithin(area Rect) bool {
	if area.Holds(n.Box.Center()) {
		return true
	}
	return area.Holds(Point{X: n.Box.X, Y: n.Box.Center().Y}) && n.Box.Holds(area.Center())
}

// surplus returns the lines that after has more often than before.
func surplus(before, after []string) []string {
	counts := make(map[string]int, len(before))
	for _, passage := range before {
		counts[passage]++
	}
	var added []string
	for _, passage := range after {
		if counts[passage]--; counts[passage] < 0 {
			added = append(added, passage)
		}
	}
	return added
}
