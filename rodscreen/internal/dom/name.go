package dom

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

const longestName = 200

// Name returns the accessible name, or the text of an element that has no role.
func (n *Node) Name() string {
	if n.name == nil {
		n.name = new(Shorten(computeName(n), longestName))
	}
	return *n.name
}

func computeName(n *Node) string {
	if n.Tag == "#text" {
		return collapse(ownText(n))
	}
	var labels []*Node
	for _, id := range strings.Fields(n.Attr("aria-labelledby")) {
		if label := n.byID(id); label != nil {
			labels = append(labels, label)
		}
	}
	if name := firstOf(textAlternative(n, labels...), n.Attr("aria-label"), textAlternative(n, n.Doc.labels[n]...), nativeName(n)); name != "" {
		return name
	}
	if namedByContent(n) {
		if name := textAlternative(n, n); name != "" {
			return name
		}
	}
	return firstOf(n.Attr("title"), n.Attr("placeholder"), n.Attr("aria-placeholder"), n.Attr("data-placeholder"))
}

func nativeName(n *Node) string {
	switch n.InputType() {
	case "submit":
		return firstOf(n.value, "Submit")
	case "reset":
		return firstOf(n.value, "Reset")
	case "button", "image":
		return firstOf(n.Attr("alt"), n.value)
	case "file":
		return firstOf(n.Attr("title"), "Choose File")
	}
	switch n.Tag {
	case "img", "area":
		return n.Attr("alt")
	case "option", "optgroup":
		return n.Attr("label")
	case "fieldset", "table", "svg":
		for _, child := range n.Children {
			if child.Is("legend", "caption", "title") {
				return textAlternative(n, child)
			}
		}
	}
	return ""
}

func namedByContent(n *Node) bool {
	if n.Tag == "input" {
		return false
	}
	switch n.Role {
	case "textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider":
		return false
	case "":
		// The text of a whole region would say that a click hit all of it.
		return !n.Is("html", "body") && n.first(func(at *Node) bool { return at.Interactive }) == nil
	}
	return n.Interactive || n.Role == "heading" || n.Role == "option" || strings.HasSuffix(n.Role, "cell")
}

// textAlternative returns what a screen reader would say for the nodes, without n's own value.
func textAlternative(n *Node, nodes ...*Node) string {
	var text strings.Builder
	for _, node := range nodes {
		for _, child := range node.Children {
			writeAlternative(n, &text, child, !node.shown || node.Tag == "option")
		}
		text.WriteByte(' ')
	}
	return collapse(text.String())
}

func writeAlternative(n *Node, text *strings.Builder, at *Node, evenHidden bool) {
	switch {
	case text.Len() > 8*longestName || at == n || at.Doc != n.Doc:
		return
	case at.Tag == "#text":
		if at.shown || evenHidden || strings.TrimSpace(at.text) == "" || forScreenReaders(at) {
			text.WriteString(at.text)
		}
		return
	case at.generated:
		if at.shown && at.Tag != "::marker" {
			text.WriteString(at.layout.text)
		}
		return
	case at.Attr("aria-hidden") == "true" || at.Is("script", "style", "select", "textarea", "input", "template", "noscript"):
		return
	}
	if breaksLine(at) {
		text.WriteByte(' ')
		defer text.WriteByte(' ')
	}
	if own := firstOf(at.Attr("aria-label"), nativeName(at)); own != "" && (at.layout != nil || evenHidden) {
		text.WriteString(" " + own + " ")
		return
	}
	for _, child := range at.Children {
		writeAlternative(n, text, child, evenHidden)
	}
}

// forScreenReaders reports whether a text is laid out in a box too small to see.
func forScreenReaders(n *Node) bool {
	return n.layout != nil && n.style(styleVisibility) == "visible"
}

func breaksLine(n *Node) bool {
	display := n.style(styleDisplay)
	return n.Tag == "br" || n.IsElement() && display != "" && !strings.HasPrefix(display, "inline") && !strings.HasPrefix(display, "ruby")
}

// String describes the node for a result: `button "Save"`, or `div#veil` if it has no name.
func (n *Node) String() string {
	description, row := n.Kind()+` "`+Shorten(n.Name(), 80)+`"`, ""
	switch {
	case n.Name() == "" && n.Role == "":
		return n.Tag + authorID(n)
	case n.Name() == "":
		description, row = strings.TrimSpace(n.Role+" "+authorID(n)), nearbyLine(n)
	}
	if n.Interactive {
		row = cmp.Or(RowOf(n), row)
	}
	if row != "" {
		description += ` beside "` + row + `"`
	}
	return description
}

// nearbyLine returns the one short line of text that a nameless control stands in, or "".
func nearbyLine(n *Node) string {
	const levels, longest = 3, 80
	for around, level := n.Parent, 0; n.Interactive && around != nil && around.IsElement() && level < levels; around, level = around.Parent, level+1 {
		if lines := renderedLines(around, func(at *Node) bool { return at.Interactive && at.Role != RoleClickable }); len(lines) > 0 {
			if len(lines) > 1 || len([]rune(lines[0])) > longest {
				break
			}
			return lines[0]
		}
	}
	return ""
}

// Kind returns the role, or the tag of an element that has none.
func (n *Node) Kind() string { return cmp.Or(n.Role, strings.TrimPrefix(n.Tag, "#")) }

// authorID returns the element's id, name attribute or first classes, whichever it has.
func authorID(n *Node) string {
	if id := n.Attr("id"); id != "" {
		return "#" + Shorten(collapse(id), 40)
	}
	if name := n.Attr("name"); name != "" {
		return "name=" + strconv.Quote(Shorten(name, 40))
	}
	if classes := strings.Fields(n.Attr("class")); len(classes) > 0 {
		return "." + Shorten(strings.Join(classes[:min(2, len(classes))], "."), 40)
	}
	return ""
}

func firstOf(texts ...string) string {
	for _, text := range texts {
		if text = collapse(text); text != "" {
			return text
		}
	}
	return ""
}

// collapse joins white space, and drops invisible marks and the private characters of icon fonts.
func collapse(text string) string {
	if text == "" {
		return ""
	}
	if strings.ContainsFunc(text, isInvisible) {
		text = strings.Join(strings.FieldsFunc(text, isInvisible), "")
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isIcon(r) }), " ")
}

// isInvisible is true of direction marks, soft hyphens and spaces of no width.
// Joiners are kept, since they change how letters and emoji look.
func isInvisible(r rune) bool {
	return r == '\u00ad' || r >= '\u061c' && (unicode.Is(unicode.Bidi_Control, r) || r == '\u200b' || r == '\u2060' || r == '\ufeff')
}

func isIcon(r rune) bool { return r >= 0xE000 && unicode.Is(unicode.Co, r) }

// Shorten cuts text to at most limit characters, and then ends it in "…".
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
