package input

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// reporter puts into words what followed a step.
type reporter struct {
	*step
	seen     observations
	activity page.Activity
}

// report says what followed an action. The observation that it needs is kept
// for the Observe that comes next.
func (s *settler) report(ctx context.Context, text string) (_ session.Outcome, err error) {
	if s.frame == nil {
		if s.frame, s.after, err = s.context.Capture(ctx); err != nil {
			return session.Outcome{}, err
		}
	}
	s.context.KeepFrame(s.frame)
	r := &reporter{step: s.step, seen: s.seen, activity: s.trace.Activity(s.tab)}
	return r.outcome(text, s.frame, s.after)
}

// outcome describes the step. after is the snapshot behind frame, or nil if the page could not be read.
func (r *reporter) outcome(text string, frame *session.Frame, after *dom.Page) (session.Outcome, error) {
	outcome := session.Outcome{Text: text, Busy: r.seen.busy}
	navigations, loaded := r.navigations(frame)
	outcome.Effects = slices.Concat(navigations, r.tabChanges(), r.activity.Notes, r.transfers())
	outcome.Busy = outcome.Busy || frame.Dialog == nil && slices.ContainsFunc(r.activity.Requests, (*page.Request).Pending)
	outcome.Effects = slices.Compact(outcome.Effects)
	if !loaded {
		return session.Outcome{}, session.Miss(strings.Join(append([]string{text}, outcome.Effects...), " "))
	}
	if frame.Dialog != nil {
		outcome.Effects = append(outcome.Effects, "The page waits on "+page.DescribeDialog(frame.Dialog)+"; answer it with the dialog action.")
	}
	if r.before != nil && after != nil && r.before.Main.Source == after.Main.Source {
		outcome.Effects = append(outcome.Effects, r.pageChanges(after)...)
		if len(outcome.Effects) == 0 {
			r.discountOwnMarks()
		}
		if r.textRefused(after) {
			outcome.Text += " The field did not take it."
		}
	}
	for _, area := range r.seen.restless {
		// What a click does to a moving canvas shows in its pixels alone.
		if r.node == nil || r.node.Tag != "canvas" || !area.Holds(r.point) {
			outcome.Restless = append(outcome.Restless, area.Round())
		}
	}
	return outcome, nil
}

// textRefused reports whether a field holds what it held before, although another text was typed.
func (r *reporter) textRefused(after *dom.Page) bool {
	if !fillsField(r.Kind) || r.node == nil || !r.node.TakesText() || r.node.IsPassword() || strings.Contains(r.Value, "\n") {
		return false
	}
	field := after.Node(r.node.Key)
	return field != nil && !r.seen.mutated && field.SameValue(r.node) && field.Value() != r.Value
}

// navigations says where the step went. loaded is false if
// it led to the browser's error page.
func (r *reporter) navigations(frame *session.Frame) (sentences []string, loaded bool) {
	for _, landed := range slices.Backward(r.activity.Arrivals) {
		if !landed.Main || landed.Tab != r.tab || r.Kind == session.NewTab {
			continue
		}
		if landed.Failed {
			return []string{fmt.Sprintf("%s could not be loaded: %s.", landed.URL, r.failureOf(landed.URL))}, false
		}
		sentence := "The page is now " + frame.URL
		if frame.Title != "" {
			sentence += ", " + page.Quote(frame.Title)
		}
		if landed.Status != 0 {
			sentence += fmt.Sprintf(" (HTTP %d)", landed.Status)
		}
		return []string{sentence + "."}, true
	}
	if r.tab == r.first && r.url != r.activity.Tab.URL {
		sentences = append(sentences, "The URL changed to "+frame.URL+".")
	}
	for _, landed := range r.activity.Arrivals {
		if !landed.Main && strings.HasPrefix(landed.URL, "http") && len(sentences) < 3 {
			sentences = append(sentences, "A frame loaded "+dom.Shorten(landed.URL, 200)+".")
		}
	}
	return sentences, true
}

func (r *reporter) failureOf(url string) string {
	for _, request := range slices.Backward(r.activity.Requests) {
		if request.URL == url && request.Failure != "" && request.Status < 400 {
			return page.DescribeNetError(request.Failure)
		} else if request.URL == url && request.Status != 0 {
			return fmt.Sprintf("HTTP %d", request.Status)
		}
	}
	return "the browser shows an error page"
}

func (r *reporter) tabChanges() []string {
	var sentences []string
	for _, t := range r.activity.Opened {
		switch {
		case t.Closed:
		case t.Tab == r.activity.Active.Tab:
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, is now the active one.", t.Tab.ID))
		default:
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, opened behind this one at %s.", t.Tab.ID, t.URL))
		}
	}
	for _, t := range r.activity.Closed {
		switch {
		case slices.ContainsFunc(r.activity.Opened, func(opened page.TabState) bool { return opened.Tab == t.Tab }):
			sentences = append(sentences, fmt.Sprintf("A new tab, %s, opened and closed again.", t.Tab.ID))
		case r.activity.Active.Closed:
			sentences = append(sentences, fmt.Sprintf("Tab %s has closed.", t.Tab.ID))
		default:
			sentences = append(sentences, fmt.Sprintf("Tab %s has closed, and %s is active.", t.Tab.ID, r.activity.Active.Tab.ID))
		}
	}
	return sentences
}

func (r *reporter) transfers() []string {
	var sentences, requests []string
	for _, d := range r.activity.Downloads {
		sentences = append(sentences, r.context.DescribeDownload(d))
	}
	for _, request := range r.activity.Requests {
		if worthTelling(request) {
			requests = append(requests, request.String())
		}
	}
	if len(requests) > 0 {
		sentences = append(sentences, "Requests: "+firstFew(requests, 4)+".")
	}
	if errors := slices.Compact(slices.Clone(r.activity.Errors)); len(errors) > 0 {
		for i := range errors {
			errors[i] = page.Quote(errors[i])
		}
		sentences = append(sentences, "Console error: "+firstFew(errors, 2)+".")
	}
	return sentences
}

// worthTelling leaves out images, scripts and the like, and a document that the navigation names.
func worthTelling(r *page.Request) bool {
	switch r.Kind {
	case proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeEventSource, proto.NetworkResourceTypePing:
		return true
	case proto.NetworkResourceTypeDocument:
		return r.Method != "GET" || r.Status == 204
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
		sentences = append(sentences, "The pane "+dom.Shorten(pane, 120)+".")
	}
	was, is := r.before.Passages(r.seen.restless), after.Passages(r.seen.restless)
	if added := dom.Added(was, is); len(added) > 0 {
		sentences = append(sentences, "New text: "+quoteFew(added)+".")
	} else if removed := dom.Added(is, was); len(removed) > 0 {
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
		if was == nil || len(sentences) == most || !is.Rendered() && is.InputType() != "file" || is.InDropDown() {
			continue
		}
		gained := slices.DeleteFunc(is.States(), func(state string) bool { return slices.Contains(was.States(), state) })
		switch {
		case !is.SameValue(was) && is.IsPassword():
			sentences = append(sentences, fmt.Sprintf("The value of %s changed.", is))
		case !is.SameValue(was):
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
