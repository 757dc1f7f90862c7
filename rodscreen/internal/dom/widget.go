package dom

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A widget is a field that the page draws itself, such as a code editor or a
// searchable drop-down. It takes keys through an input that is tiny or hidden.
// That input is the control, and the element around it is its face.

// findWidgets links each such input with its face.
func (p *Page) findWidgets() {
	for _, n := range p.Nodes {
		if n.layout == nil || !n.IsElement() || !n.TakesText() || isEditingHost(n) || !isWidgetInput(n) {
			continue
		}
		if face := widgetFace(n); face != nil && face.widgetInput == nil {
			n.widget, face.widgetInput = face, n
		}
	}
}

func isWidgetInput(n *Node) bool {
	if n.style(styleVisibility) != "visible" || n.Attr("aria-hidden") == "true" || n.Attr("tabindex") == "-1" {
		return false
	}
	tiny := n.Box.W <= 10 || n.Box.H <= 3
	if n.shown && !n.transparent && n.Tag == "input" {
		return tiny
	}
	// A trap for spam robots is hidden too, but is not set up for typing.
	declared := n.Has("role") || n.Has("aria-autocomplete") || n.Attr("wrap") == "off" || n.Attr("autocorrect") == "off"
	return declared && (tiny || !n.shown || n.transparent || n.Tag != "textarea" && len(n.Children) == 0)
}

// widgetFace returns the nearest ancestor that is large enough to be a field, or nil.
func widgetFace(n *Node) *Node {
	const levels, padding = 4, 16
	var face *Node
	for at, level := n.Parent, 0; level < levels && at.IsElement() && !at.Is("body", "form"); at, level = at.Parent, level+1 {
		if !at.shown || at.transparent || at.Box.W < 40 || at.Box.H < 14 {
			continue
		}
		if n.Tag != "input" {
			return at
		}
		// A drop-down shows its choice beside the input's wrapper.
		wraps := face != nil && face.Parent == at && n.Attr("role") == "combobox" && at.style(styleDisplay) == "flex"
		otherField := func(other *Node) bool {
			return other != n && other.shown && other.Is("input", "select", "textarea", "label")
		}
		if face != nil && at.Box.H > face.Box.H+padding && !wraps || at.first(otherField) != nil {
			break
		}
		if face = at; len(renderedLines(at, func(*Node) bool { return false })) > 0 {
			break
		}
	}
	return face
}

// IsEditor reports whether the field keeps a document of its own, which may
// differ from the keys that it is given.
func IsEditor(n *Node) bool {
	return n.TakesText() && n.Tag != "input" && (n.Tag != "textarea" || n.widget != nil)
}

// widgetValue returns what a widget shows. For an editor, that is the lines that it has drawn.
func widgetValue(n *Node) string {
	if n.Tag != "input" {
		return drawnLines(n.widget)
	}
	hints := strings.Fields(n.Attr("aria-describedby"))
	chosen := renderedLines(n.widget, func(at *Node) bool { return slices.Contains(hints, at.Attr("id")) })
	return cmp.Or(n.value, strings.Join(chosen, ", "))
}

// drawnLines reads an editor's text by position, since editors reuse their line
// elements in any order. Line numbers are told from content by the mouse cursor.
func drawnLines(n *Node) string {
	var texts, content []*Node
	for at := range n.Descendants() {
		if at.Tag == "#text" && at.shown && !at.transparent && at.layout != nil && at.Box.H > 0 {
			if texts = append(texts, at); at.style(styleCursor) == "text" {
				content = append(content, at)
			}
		}
	}
	if n.first(func(at *Node) bool { return at.style(styleCursor) == "text" && at.Tag == "div" }) != nil {
		texts = content
	}
	slices.SortStableFunc(texts, func(a, b *Node) int {
		if math.Abs(a.Box.Y-b.Box.Y) < a.Box.H/2 {
			return cmp.Compare(a.Box.X, b.Box.X)
		}
		return cmp.Compare(a.Box.Y, b.Box.Y)
	})
	lineHeight := math.Inf(1)
	for i := 1; i < len(texts); i++ {
		if gap := texts[i].Box.Y - texts[i-1].Box.Y; gap >= texts[i].Box.H/2 {
			lineHeight = min(lineHeight, gap, 1.5*texts[i].Box.H)
		}
	}
	var drawn strings.Builder
	for i, text := range texts {
		if i > 0 {
			drawn.WriteString(strings.Repeat("\n", int(min(max(math.Round((text.Box.Y-texts[i-1].Box.Y)/lineHeight), 0), 100))))
		}
		drawn.WriteString(text.layout.text)
	}
	return tidyLines(drawn.String())
}

// editedText returns an editable element's text with its blank lines and its indentation.
func editedText(n *Node) string {
	var text strings.Builder
	endLine := func() {
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
	var write func(at *Node)
	write = func(at *Node) {
		switch {
		case at.Tag == "br" && at.layout != nil:
			text.WriteByte('\n')
		case at.Tag == "#text" && at.shown:
			text.WriteString(laidOutText(at))
		case at.IsElement() && at.Doc == n.Doc:
			if breaksLine(at) {
				endLine()
				defer endLine()
			}
			for _, child := range at.Children {
				write(child)
			}
		}
	}
	write(n)
	return tidyLines(text.String())
}

// laidOutText returns a text node's text without the white space that CSS collapses.
func laidOutText(n *Node) string {
	if collapsing := n.style(styleSpaceCollapse); collapsing == "preserve" || collapsing == "break-spaces" {
		return n.layout.text
	}
	return collapsibleSpace.ReplaceAllString(n.layout.text, " ")
}

var collapsibleSpace = regexp.MustCompile(`[ \t\n]+`)

// tidyLines drops the characters that editors draw to keep a line open, and blank lines at both ends.
func tidyLines(text string) string {
	lines := strings.Split(strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
