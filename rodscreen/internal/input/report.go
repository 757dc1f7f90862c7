package input

import (
	"context"
	"fmt"
	"net/http"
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
		if s.frame, s.after, err = s.context.Observer.Capture(ctx); err != nil {
			return session.Outcome{}, err
		}
	}
	s.context.Observer.KeepFrame(s.frame)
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
	for _, report := range r.seen.surfaces {
		outcome.Effects = append(outcome.Effects, r.surfaceEffects(report, after)...)
	}
	if r.before != nil && after != nil && r.before.Main.Source == after.Main.Source {
		switch r.Kind {
		case session.Scroll:
			outcome.Text = r.scrollResult(text, after)
		case session.Drag:
			if sentence, moved := r.dragResult(after); moved {
				outcome.Effects = slices.Insert(outcome.Effects, 0, sentence)
			} else {
				outcome.Text = strings.TrimSpace(text + " " + sentence)
			}
		}
		if outcome.Effects = append(outcome.Effects, r.pageChanges(after)...); len(outcome.Effects) == 0 {
			r.discountOwnMarks()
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
		wantsLogin := strings.Contains(request.Failure, "INVALID_AUTH_CREDENTIALS")
		if request.URL == url && request.Failure != "" && (request.Status < 400 || wantsLogin) {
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
		sentences = append(sentences, r.context.Downloads.Describe(d))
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
		return r.Method != http.MethodGet || r.Status == 204
	}
	return false
}

func firstFew(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
