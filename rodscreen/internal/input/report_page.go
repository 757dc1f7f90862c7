package input

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// pageChanges compares two readings of one document.
func (r *reporter) pageChanges(after *dom.Page) []string {
	sentences := r.controlChanges(after)
	if after.OpenSelect != nil && r.before.OpenSelect == nil {
		sentences = append(sentences, "Its list is open; click an option, or use select.")
	} else if after.OpenSelect == nil && r.before.OpenSelect != nil {
		sentences = append(sentences, "The list has closed.")
	}
	sentences = append(sentences, r.focusChange(after)...)
	if from, to := r.before.Main.Scroll, after.Main.Scroll; math.Abs(from.Y-to.Y) >= 1 {
		sentences = append(sentences, fmt.Sprintf("The page is scrolled to %.0f of %.0f px.", to.Y, after.Main.Size.Y-after.Main.View.H))
	} else if math.Abs(from.X-to.X) >= 1 {
		sentences = append(sentences, fmt.Sprintf("The page is scrolled across to %.0f of %.0f px.", to.X, after.Main.Size.X-after.Main.View.W))
	}
	for _, pane := range r.seen.panes[:min(len(r.seen.panes), 2)] {
		sentences = append(sentences, "The pane "+dom.Shorten(pane.Text, 120)+".")
	}
	scrolled := r.before.Main.Scroll != after.Main.Scroll || len(r.seen.panes) > 0
	added, removed := dom.TextChanges(r.before, after, r.seen.restless, scrolled)
	if len(added) > 0 {
		sentences = append(sentences, "New text: "+quoteFew(added)+".")
	}
	// New text usually replaces the old. After a scroll, nothing else would tell of a loss.
	if len(removed) > 0 && (len(removed) > len(added) || scrolled && r.Kind != session.Scroll) {
		sentences = append(sentences, "Text gone: "+quoteFew(removed)+".")
	}
	if r.before.Main.Title != after.Main.Title {
		sentences = append(sentences, "The title is now "+page.Quote(after.Main.Title)+".")
	}
	return sentences
}

func quoteFew(passages []string) string {
	quoted := make([]string, len(passages))
	for i, passage := range passages {
		quoted[i] = page.Quote(dom.Shorten(passage, 100))
	}
	return firstFew(quoted, 4)
}

func (r *reporter) controlChanges(after *dom.Page) []string {
	const most = 4
	var sentences []string
	for _, is := range after.Controls {
		was := r.before.Node(is.Key)
		if was == nil || len(sentences) == most || !is.Rendered() && is.InputType() != "file" || dom.InDropDown(is) {
			continue
		}
		changed := !dom.SameValue(is, was) && (!r.valuesTold || !is.TakesText())
		gained := slices.DeleteFunc(is.States(), func(state string) bool { return slices.Contains(was.States(), state) })
		switch {
		case changed && is.IsPassword():
			sentences = append(sentences, fmt.Sprintf("The value of %s changed.", is))
		case changed:
			sentences = append(sentences, fmt.Sprintf("The value of %s is now %s.", is, page.Quote(is.Value())))
		case len(gained) > 0:
			sentences = append(sentences, fmt.Sprintf("%s is now %s.", is, strings.Join(gained, " and ")))
		case was.Disabled() && !is.Disabled():
			sentences = append(sentences, fmt.Sprintf("%s is now enabled.", is))
		}
	}
	return sentences
}

// focusChange leaves out the focus that any button takes by being clicked,
// which would make every dead button look alive.
func (r *reporter) focusChange(after *dom.Page) []string {
	was, is := r.before.Focus, after.Focus
	acted := is != nil && r.node != nil && (is.Key == r.node.Key || is.Contains(after.Node(r.node.Key)))
	switch {
	case was != nil && is != nil && was.Key == is.Key:
	case acted && (fillsField(r.Kind) || !is.TakesText() && !sendsKeys(r.Kind)):
	case is != nil:
		return []string{fmt.Sprintf("The focus is on %s.", is)}
	case was != nil && was.TakesText() && after.Node(was.Key) != nil && (r.node == nil || !r.node.Interactive):
		return []string{fmt.Sprintf("The focus left %s.", was)}
	}
	return nil
}

// discountOwnMarks keeps our own traces from passing for an effect: the scroll
// to the element, and the styles of hover and focus.
func (r *reporter) discountOwnMarks() {
	pointsOnly := r.Kind == session.Hover || r.Kind == session.MouseMove
	keysOnly := r.Kind == session.Press && r.node == r.before.Focus // neither the pointer nor the focus moved
	if r.node == nil || r.seen.mutated || pointsOnly || keysOnly || r.node.Is("canvas", "video", "embed", "object") {
		return
	}
	if r.scrolled {
		r.seen.restless = []dom.Rect{r.before.Main.View}
		return
	}
	const ring = 8
	for _, n := range r.before.Controls {
		if box := n.Face().Box; n == r.node || n == r.before.Focus || box.Holds(r.from) {
			r.seen.restless = append(r.seen.restless, dom.Rect{X: box.X - ring, Y: box.Y - ring, W: box.W + 2*ring, H: box.H + 2*ring})
		}
	}
}
