package dom

import (
	"fmt"
	"net/url"
	"strings"
)

// Outline says which part of a page to write as a tree.
type Outline struct {
	// Within limits the tree to one element; nil is the whole page.
	Within *Node
	// Everything includes what lies outside the viewport.
	Everything bool
	// ControlsOnly leaves out text and structure.
	ControlsOnly bool
	// Depth, if not zero, limits the nesting.
	Depth int
	// Ref names a control.
	Ref func(*Node) string
}

// Offered reports whether n is a control that an agent should be told of.
func (n *Node) Offered() bool {
	// Pages often put a transparent native control on top of a styled one.
	transparentByDesign := n.Is("input", "select") && !n.TakesText() && (n.Parent == nil || !n.Parent.transparent)
	return n.Interactive && n.Rendered() && !n.Covered && (!n.Face().transparent || transparentByDesign)
}

// Lines writes the compact accessibility tree.
func (p *Page) Lines(outline Outline) []string {
	w := &outliner{Outline: outline, page: p}
	if outline.Within == nil {
		outline.Within = p.Main.Root
	}
	w.visit(outline.Within, 0, false)
	w.endText()
	return w.lines
}

type outliner struct {
	Outline
	page      *Page
	lines     []string
	text      strings.Builder
	textDepth int
}

func (w *outliner) wants(n *Node) bool {
	if w.Everything {
		return n.Rendered()
	}
	return !n.Visible().Empty()
}

func (w *outliner) add(depth int, line string) {
	if w.Depth == 0 || depth < w.Depth {
		w.lines = append(w.lines, strings.Repeat("  ", depth)+line)
	}
}

func (w *outliner) endText() {
	const longestText = 600
	text := strings.Trim(collapse(w.text.String()), "| ")
	w.text.Reset()
	if text != "" {
		w.add(w.textDepth, "text "+Quote(Shorten(text, longestText)))
	}
}

// visit writes n. named is set within an element whose line already holds the text.
func (w *outliner) visit(n *Node, depth int, named bool) {
	if n.Tag == "#text" || n.generated {
		if !named && !w.ControlsOnly && (w.wants(n) || strings.TrimSpace(n.ownText()) == "") {
			w.text.WriteString(n.ownText())
			w.textDepth = depth
		}
		return
	}
	defer w.separate(n)()
	start := -1
	switch {
	case n.Interactive:
		if n.Offered() && w.wants(n) {
			w.endText()
			w.add(depth, w.page.Line(n, w.Ref(n)))
			depth++
		}
		named = named || n.Covered || n.Tag == "textarea" || n.Value() != "" || n.nameCoversText()
	case w.ControlsOnly || n.transparent || named:
	case n.labelsControl():
		named = n.labelled().Offered() && n.labelled().Name() == n.labelled().textAlternative(n)
	case (n.Role == "heading" || n.Role == "img" || n.Role == "progressbar") && w.wants(n) && n.Name() != "":
		w.endText()
		w.add(depth, n.Role+" "+Quote(n.Name()))
		named = true
	case isRegion(n.Role):
		w.endText()
		start = len(w.lines)
		w.add(depth, strings.TrimSuffix(n.Role+" "+Quote(n.Name()), ` ""`)+":")
		depth++
	}
	for _, child := range n.Children {
		w.visit(child, depth, named && child.Doc == n.Doc)
	}
	if start >= 0 {
		if w.endText(); len(w.lines) == start+1 {
			w.lines = w.lines[:start] // nothing of the region is in view
		}
	}
}

// nameCoversText reports whether a control's name says all that its text does.
func (n *Node) nameCoversText() bool {
	return n.namedByContent() && !strings.HasSuffix(n.Name(), "…") && (n.Role != RoleClickable || n.Name() == n.textAlternative(n))
}

// separate ends the running text around a block, and marks the end of a table's cell.
func (w *outliner) separate(n *Node) (after func()) {
	switch {
	case n.style(styleDisplay) == "table-cell":
		return func() { w.text.WriteString(" | ") }
	case n.breaksLine():
		w.endText()
		return w.endText
	}
	return func() {}
}

func isRegion(role string) bool {
	switch role {
	case "dialog", "alertdialog", "alert", "status", "navigation", "form", "search", "table", "grid",
		"menu", "tablist", "radiogroup", "group", "iframe":
		return true
	}
	return false
}

// Line describes a control, as in `textbox "Name" [E2] value="Ada" required`.
func (p *Page) Line(n *Node, ref string) string {
	words := []string{n.Kind()}
	if n.Name() != "" {
		words = append(words, Quote(n.Name()))
	}
	words = append(words, "["+ref+"]")
	if n.Name() == "" && n.authorID() != "" {
		words = append(words, n.authorID())
	}
	if value := n.Value(); value != "" {
		words = append(words, "value="+Quote(Shorten(value, longestName)))
	}
	words = append(words, n.States()...)
	if n == p.Focus {
		words = append(words, "focused")
	}
	if n.Role == "link" && n.Link() != "" {
		words = append(words, "-> "+Shorten(relative(n.Link(), p.Main.URL), 80))
	}
	if n.Tag == "select" && n.Role == "combobox" && n != p.OpenSelect {
		words = append(words, "options: "+n.ListOptions(12))
	}
	return strings.Join(words, " ")
}

// ListOptions names a select element's first options.
func (n *Node) ListOptions(most int) string {
	options := n.Options()
	var labels []string
	for _, option := range options[:min(most, len(options))] {
		labels = append(labels, Quote(Shorten(option.Name(), 60)))
	}
	if len(options) > most {
		labels = append(labels, fmt.Sprintf("and %d more", len(options)-most))
	}
	return strings.Join(labels, ", ")
}

// relative drops the origin of an address on the page's own site.
func relative(address, page string) string {
	address = collapse(address)
	if here, err := url.Parse(page); err == nil && here.Host != "" {
		if path, same := strings.CutPrefix(address, here.Scheme+"://"+here.Host+"/"); same {
			return "/" + path
		}
	}
	return address
}

// Quote keeps page text on its line and inside its quotes, escaped as in JSON.
func Quote(text string) string {
	if strings.ContainsAny(text, "\\\"\n\r") {
		text = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text)
	}
	return `"` + text + `"`
}
