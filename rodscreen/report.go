package rodscreen

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// report says what followed an action. The observation that it needs is kept
// for the Observe that comes next.
func (a *act) report(ctx context.Context, text string) (_ session.Outcome, err error) {
	if a.frame == nil {
		if a.frame, a.after, err = a.world.look(ctx); err != nil {
			return session.Outcome{}, err
		}
	}
	frame, after := a.frame, a.after
	a.world.prepared, a.world.preparedAt = frame, time.Now()
	outcome := session.Outcome{Text: text, Busy: a.sensed.busy}
	a.world.mu.Lock()
	navigations, loaded := a.navigations(frame)
	outcome.Effects = slices.Concat(navigations, a.tabChanges(), a.trace.notes, a.transfers())
	outcome.Busy = outcome.Busy || frame.Dialog == nil && slices.ContainsFunc(a.trace.requests, (*request).delays)
	a.world.mu.Unlock()
	outcome.Effects = slices.Compact(outcome.Effects)
	if !loaded {
		return session.Outcome{}, session.Miss(strings.Join(append([]string{text}, outcome.Effects...), " "))
	}
	if frame.Dialog != nil {
		outcome.Effects = append(outcome.Effects, "The page waits on "+describeDialog(frame.Dialog)+"; answer it with the dialog action.")
	}
	if a.page != nil && after != nil && a.page.Main.Source == after.Main.Source {
		outcome.Effects = append(outcome.Effects, a.pageChanges(after)...)
		if len(outcome.Effects) == 0 {
			a.discountOwnMarks()
		}
		if a.textRefused(after) {
			outcome.Text += " The field did not take it."
		}
	}
	for _, area := range a.sensed.restless {
		// What a click does to a moving canvas shows in its pixels alone.
		if a.node == nil || a.node.Tag != "canvas" || !area.Holds(a.point) {
			outcome.Restless = append(outcome.Restless, area.Round())
		}
	}
	return outcome, nil
}

// textRefused reports whether a field holds what it held before, although another text was typed.
func (a *act) textRefused(after *dom.Page) bool {
	if !fillsField(a.Kind) || a.node == nil || !a.node.TakesText() || a.node.IsPassword() || strings.Contains(a.Value, "\n") {
		return false
	}
	field := after.Node(a.node.Key)
	return field != nil && !a.sensed.mutated && field.SameValue(a.node) && field.Value() != a.Value
}

// navigations, tabChanges and transfers run under world.mu. loaded is false if
// the action led to the browser's error page.
func (a *act) navigations(frame *session.Frame) (sentences []string, loaded bool) {
	for _, landed := range slices.Backward(a.trace.arrivals) {
		if !landed.main || landed.tab != a.tab || a.Kind == session.NewTab {
			continue
		}
		if landed.failed {
			return []string{fmt.Sprintf("%s could not be loaded: %s.", landed.url, a.failureOf(landed.url))}, false
		}
		sentence := "The page is now " + frame.URL
		if frame.Title != "" {
			sentence += ", " + quote(frame.Title)
		}
		if landed.status != 0 {
			sentence += fmt.Sprintf(" (HTTP %d)", landed.status)
		}
		return []string{sentence + "."}, true
	}
	if a.tab == a.first && a.url != a.tab.url {
		sentences = append(sentences, "The URL changed to "+frame.URL+".")
	}
	for _, landed := range a.trace.arrivals {
		if !landed.main && strings.HasPrefix(landed.url, "http") && len(sentences) < 3 {
			sentences = append(sentences, "A frame loaded "+dom.Shorten(landed.url, 200)+".")
		}
	}
	return sentences, true
}

func (a *act) failureOf(url string) string {
	for _, r := range slices.Backward(a.trace.requests) {
		if r.url == url && r.failure != "" && r.status < 400 {
			return describeNetError(r.failure)
		} else if r.url == url && r.status != 0 {
			return fmt.Sprintf("HTTP %d", r.status)
		}
	}
	return "the browser shows an error page"
}

func (a *act) tabChanges() []string {
	var sentences []string
	for _, t := range a.trace.opened {
		switch {
		case t.closed:
		case t == a.world.active:
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, is now the active one.", t.id))
		default:
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, opened behind this one at %s.", t.id, t.url))
		}
	}
	for _, t := range a.trace.closed {
		switch {
		case slices.Contains(a.trace.opened, t):
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, opened and closed again.", t.id))
		case a.world.active.closed:
			sentences = append(sentences, fmt.Sprintf("Tab %s has closed.", t.id))
		default:
			sentences = append(sentences, fmt.Sprintf("Tab %s has closed, and %s is active.", t.id, a.world.active.id))
		}
	}
	return sentences
}

func (a *act) transfers() []string {
	var sentences, requests []string
	for _, d := range a.trace.downloads {
		sentences = append(sentences, a.world.describeDownload(d))
	}
	for _, r := range a.trace.requests {
		if r.worthTelling() {
			requests = append(requests, r.String())
		}
	}
	if len(requests) > 0 {
		sentences = append(sentences, "Requests: "+firstFew(requests, 4)+".")
	}
	if errors := slices.Compact(slices.Clone(a.trace.errors)); len(errors) > 0 {
		for i := range errors {
			errors[i] = quote(errors[i])
		}
		sentences = append(sentences, "Console error: "+firstFew(errors, 2)+".")
	}
	return sentences
}

// worthTelling leaves out images, scripts and the like, and a document that the navigation names.
func (r *request) worthTelling() bool {
	switch r.kind {
	case proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeEventSource, proto.NetworkResourceTypePing:
		return true
	case proto.NetworkResourceTypeDocument:
		return r.method != "GET" || r.status == 204
	}
	return false
}

func firstFew(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// pageChanges compares two readings of one document.
func (a *act) pageChanges(after *dom.Page) []string {
	sentences := a.controlChanges(after)
	if after.OpenSelect != nil && a.page.OpenSelect == nil {
		sentences = append(sentences, "Its list is open; click an option, or use select.")
	} else if after.OpenSelect == nil && a.page.OpenSelect != nil {
		sentences = append(sentences, "The list has closed.")
	}
	sentences = append(sentences, a.focusChange(after)...)
	if from, to := a.page.Main.Scroll, after.Main.Scroll; math.Abs(from.Y-to.Y) >= 1 {
		sentences = append(sentences, fmt.Sprintf("The page is scrolled to %.0f of %.0f px.", to.Y, after.Main.Size.Y-after.Main.View.H))
	} else if math.Abs(from.X-to.X) >= 1 {
		sentences = append(sentences, fmt.Sprintf("The page is scrolled across to %.0f of %.0f px.", to.X, after.Main.Size.X-after.Main.View.W))
	}
	for _, pane := range a.sensed.panes[:min(len(a.sensed.panes), 2)] {
		sentences = append(sentences, "The pane "+dom.Shorten(pane, 120)+".")
	}
	was, is := a.page.Passages(a.sensed.restless), after.Passages(a.sensed.restless)
	if added := dom.Added(was, is); len(added) > 0 {
		sentences = append(sentences, "New text: "+quoteFew(added)+".")
	} else if removed := dom.Added(is, was); len(removed) > 0 {
		sentences = append(sentences, "Text gone: "+quoteFew(removed)+".")
	}
	if a.page.Main.Title != after.Main.Title {
		sentences = append(sentences, "The title is now "+quote(after.Main.Title)+".")
	}
	return sentences
}

func quoteFew(passages []string) string {
	quoted := make([]string, len(passages))
	for i, passage := range passages {
		quoted[i] = quote(dom.Shorten(passage, 100))
	}
	return firstFew(quoted, 4)
}

func (a *act) controlChanges(after *dom.Page) []string {
	const most = 4
	var sentences []string
	for _, is := range after.Controls {
		was := a.page.Node(is.Key)
		if was == nil || len(sentences) == most || !is.Rendered() && is.InputType() != "file" || is.InDropDown() {
			continue
		}
		gained := slices.DeleteFunc(is.States(), func(state string) bool { return slices.Contains(was.States(), state) })
		switch {
		case !is.SameValue(was) && is.IsPassword():
			sentences = append(sentences, fmt.Sprintf("The value of %s changed.", is))
		case !is.SameValue(was):
			sentences = append(sentences, fmt.Sprintf("The value of %s is now %s.", is, quote(is.Value())))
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
func (a *act) focusChange(after *dom.Page) []string {
	was, is := a.page.Focus, after.Focus
	acted := is != nil && a.node != nil && (is.Key == a.node.Key || is.Contains(after.Node(a.node.Key)))
	switch {
	case was != nil && is != nil && was.Key == is.Key:
	case acted && (fillsField(a.Kind) || !is.TakesText() && !sendsKeys(a.Kind)):
	case is != nil:
		return []string{fmt.Sprintf("The focus is on %s.", is)}
	case was != nil && was.TakesText() && after.Node(was.Key) != nil && (a.node == nil || !a.node.Interactive):
		return []string{fmt.Sprintf("The focus left %s.", was)}
	}
	return nil
}

// discountOwnMarks keeps our own traces from passing for an effect: the scroll
// to the element, and the styles of hover and focus.
func (a *act) discountOwnMarks() {
	pointsOnly := a.Kind == session.Hover || a.Kind == session.MouseMove
	keysOnly := a.Kind == session.Press && a.node == a.page.Focus // neither the pointer nor the focus moved
	if a.node == nil || a.sensed.mutated || pointsOnly || keysOnly || a.node.Is("canvas", "video", "embed", "object") {
		return
	}
	if a.scrolled {
		a.sensed.restless = []dom.Rect{a.page.Main.View}
		return
	}
	const ring = 8
	for _, n := range a.page.Controls {
		if box := n.Face().Box; n == a.node || n == a.page.Focus || box.Holds(a.from) {
			a.sensed.restless = append(a.sensed.restless, dom.Rect{X: box.X - ring, Y: box.Y - ring, W: box.W + 2*ring, H: box.H + 2*ring})
		}
	}
}
