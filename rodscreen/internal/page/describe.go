package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

const (
	// treeLimit caps a frame's tree, in bytes.
	treeLimit = 16000
	// nearbyControls is how many controls outside the viewport the tree names.
	nearbyControls = 20
	// treeFormat must change whenever the same page would get another tree.
	treeFormat = "2"
)

// describe fills in what a frame says of the page in words.
func (t *Tab) describe(page *dom.Page, state pageState, frame *session.Frame) {
	frame.URL, frame.Title, frame.Text = t.addressOf(page), page.Main.Title, page.TextBoxes()
	var outside []*dom.Node
	for _, control := range page.Controls {
		switch {
		case !dom.Offered(control):
		case control.Visible().Empty():
			outside = append(outside, control)
		default:
			element := t.Element(control)
			element.Box = control.Visible().Round()
			frame.Elements = append(frame.Elements, element)
		}
	}
	tree, _ := Excerpt(page.Lines(dom.Outline{Ref: t.Refs.Of, Ticking: state.ticking}), 0, treeLimit, `read_page`)
	if state.isPDF {
		tree += "\n[This is a PDF. get_page_text reads it.]"
	}
	frame.Tree, frame.TreeFormat = strings.TrimSpace(tree+t.describeOutside(page, outside)), treeFormat
	if page.IsPartial() {
		frame.TreeFormat += " partial"
	}
	frame.State, frame.Inputs = state.digests, page.Inputs(t.Refs.known)
}

// addressOf returns the page's URL; for an error page, the one that failed.
func (t *Tab) addressOf(page *dom.Page) string {
	if strings.HasPrefix(page.Main.URL, "chrome-error:") {
		return t.Status().URL
	}
	return page.Main.URL
}

// Element describes a node as the session does.
func (t *Tab) Element(n *dom.Node) session.Element {
	box := n.Face().Box
	if dom.InDropDown(n) && box.Empty() {
		box = dom.SelectOf(n).Box
	}
	row := ""
	if n.Interactive || n.Name() != "" {
		row = dom.RowOf(n)
	}
	return session.Element{
		Row: row, Ref: t.Refs.known(n), Role: n.Kind(), Name: n.Name(), Value: dom.Shorten(n.Value(), 200),
		Box: box.Round(), Password: n.IsPassword(),
	}
}

// describeOutside says what lies beyond the viewport, and names the nearest controls.
func (t *Tab) describeOutside(page *dom.Page, outside []*dom.Node) string {
	var text strings.Builder
	main := page.Main
	if above, below := main.Scroll.Y, main.Size.Y-main.Scroll.Y-main.View.H; above >= 1 || below >= 1 {
		fmt.Fprintf(&text, "\n[The page goes on for %.0f px above and %.0f px below the viewport.]", above, max(below, 0))
	}
	total := len(outside) + page.ControlsLeftOut()
	if total == 0 {
		return text.String()
	}
	outside = slices.DeleteFunc(outside, func(n *dom.Node) bool { return !page.IsNear(n) })
	distance := func(n *dom.Node) float64 { return math.Abs(n.Face().Box.Center().Y - main.View.H/2) }
	nearest := slices.SortedStableFunc(slices.Values(outside), func(a, b *dom.Node) int { return cmp.Compare(distance(a), distance(b)) })
	nearest = nearest[:min(len(nearest), nearbyControls)]
	if len(nearest) > 0 {
		text.WriteString("\n[Out of view; acting on one scrolls to it:]")
	}
	for _, n := range outside {
		if slices.Contains(nearest, n) {
			text.WriteString("\n" + page.Line(n, t.Refs.Of(n)))
		}
	}
	if more := total - len(nearest); more > 0 {
		fmt.Fprintf(&text, "\n"+`[%d more are out of view; scroll, use find, or read_page with "filter": "all".]`, more)
	}
	return text.String()
}

// Excerpt joins as many lines from offset on as fit the limit, and says how to read on.
func Excerpt(lines []string, offset, limit int, action string) (string, error) {
	if offset < 0 || offset > 0 && offset >= len(lines) {
		return "", Missf(`there are %d lines; give an "offset" from 0 to %d`, len(lines), max(0, len(lines)-1))
	}
	end := offset
	for size := 0; end < len(lines) && (end == offset || size+len(lines[end]) < limit); end++ {
		size += len(lines[end]) + 1
	}
	text := dom.Shorten(strings.Join(lines[offset:end], "\n"), limit)
	if end < len(lines) {
		text += fmt.Sprintf("\n"+`[Cut at %d characters, after line %d of %d. Read on with %s and "offset": %d.]`, limit, end, len(lines), action, end)
	}
	return text, nil
}
