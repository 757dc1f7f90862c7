package dom

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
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
	// Ref names a control or a pane.
	Ref func(*Node) string
	// Ticking are the areas that change by themselves. A text with digits in one is marked.
	Ticking []Rect
}

// Offered reports whether n is a control that an agent should be told of.
func Offered(n *Node) bool {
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
	// firstText starts the running text, and ticking is set if part of that text ticks.
	firstText *Node
	ticking   bool
	// onText, if not nil, is given each finished run of text.
	onText func(run string, first *Node)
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
	first, mark := w.firstText, ""
	if w.ticking {
		mark = " ticking"
	}
	w.text.Reset()
	w.firstText, w.ticking = nil, false
	if text == "" {
		return
	}
	w.add(w.textDepth, "text "+Quote(Shorten(text, longestText))+mark)
	if w.onText != nil && first != nil {
		w.onText(text, first)
	}
}

func (w *outliner) addText(n *Node, depth int) {
	text := ownText(n)
	blank := strings.TrimSpace(text) == ""
	if !blank && !w.wants(n) {
		return
	}
	w.text.WriteString(text)
	w.textDepth = depth
	if !blank && w.firstText == nil {
		w.firstText = n
	}
	w.ticking = w.ticking || slices.ContainsFunc(w.Ticking, n.isWithin) && strings.ContainsFunc(text, unicode.IsDigit)
}

// visit writes n. named is set within an element whose line already holds the text.
func (w *outliner) visit(n *Node, depth int, named bool) {
	if n.Tag == "#text" || n.generated {
		if !named && !w.ControlsOnly {
			w.addText(n, depth)
		}
		return
	}
	defer w.separate(n)()
	start := -1
	switch {
	case n.Interactive:
		if Offered(n) && w.wants(n) {
			w.endText()
			w.add(depth, w.page.Line(n, w.Ref(n)))
			depth++
		}
		named = named || n.Covered || n.Tag == "textarea" || n.Value() != "" || nameCoversText(n) && !n.hasItems
	case n.widgetInput != nil:
		named = named || Offered(n.widgetInput)
	case !n.transparent && w.wants(n) && IsPane(n):
		w.endText()
		w.add(depth, w.page.paneLine(n, w.Ref(n)))
		depth++
	case w.ControlsOnly || n.transparent || named:
	case labelsControl(n):
		named = Offered(n.labelled()) && n.labelled().Name() == textAlternative(n.labelled(), n)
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
func nameCoversText(n *Node) bool {
	return namedByContent(n) && !strings.HasSuffix(n.Name(), "…") && (n.Role != RoleClickable || n.Name() == textAlternative(n, n))
}

// separate ends the running text around a block, and marks the end of a table's cell.
func (w *outliner) separate(n *Node) (after func()) {
	switch {
	case n.style(styleDisplay) == "table-cell":
		return func() { w.text.WriteString(" | ") }
	case breaksLine(n):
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

// paneLine describes a pane, as in `pane [E7] #side hides 300 px below:`.
func (p *Page) paneLine(n *Node, ref string) string {
	kind, name := "pane", firstOf(n.Attr("aria-label"))
	if isRegion(n.Role) {
		kind, name = n.Role, n.Name()
	}
	if name != "" {
		return fmt.Sprintf("%s %s [%s] hides %s:", kind, Quote(name), ref, OverflowOf(n))
	}
	return collapse(fmt.Sprintf("%s [%s] %s hides %s:", kind, ref, authorID(n), OverflowOf(n)))
}

// shownName returns the name for the tree. A plain element keeps the line breaks of its text.
func shownName(n *Node) string {
	if n.Role != RoleClickable || n.Name() == "" {
		return n.Name()
	}
	text := n.RenderedText()
	switch {
	case Shorten(collapse(text), longestName) != n.Name():
		return n.Name()
	case n.hasItems:
		return "" // its items say it all
	}
	return Shorten(text, longestName)
}

// Line describes a control, as in `textbox "Name" [E2] value="Ada" required`.
func (p *Page) Line(n *Node, ref string) string {
	words := []string{n.Kind()}
	name := shownName(n)
	if name != "" {
		words = append(words, Quote(name))
	}
	words = append(words, "["+ref+"]")
	if name == "" && authorID(n) != "" {
		words = append(words, authorID(n))
	}
	if value := n.Value(); value != "" {
		words = append(words, "value="+Quote(Shorten(value, longestName)))
	}
	words = append(words, n.States()...)
	if n == p.Focus {
		words = append(words, "focused")
	}
	if row := RowOf(n); row != "" {
		words = append(words, "row="+Quote(row))
	}
	if n.Name() == "" && n.Rendered() {
		words = append(words, appearanceOf(n))
	}
	if IsPane(n) {
		words = append(words, "hides "+OverflowOf(n).String())
	}
	if n.Role == "link" && LinkOf(n) != "" && (!linksToOwnPage(n) || n.Name() == "") {
		words = append(words, "-> "+Shorten(relative(LinkOf(n), p.Main.URL), 80))
	}
	if n.Tag == "select" && n.Role == "combobox" && n != p.OpenSelect {
		words = append(words, "options: "+ListOptions(n, 12))
	}
	return strings.Join(words, " ")
}

// ListOptions names a select element's first options.
func ListOptions(n *Node, most int) string {
	options := OptionsOf(n)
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
