package playwright

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

// move is a call that a person would call a step, with the calls folded into it.
type move struct {
	*call
	arguments params
	folded    map[string]int
}

// moves picks the steps from the calls, and learns from all of them about their pages.
func (t *trace) moves() []move {
	var moves []move
	folded, pageID := map[string]int{}, t.firstPage()
	for _, entry := range foldRunner(t.calls) {
		arguments := part[params](entry.Params)
		pageID = cmp.Or(entry.PageID, pageID)
		entry.PageID = pageID
		t.page(pageID).learn(entry, arguments)
		opening := entry.Method == "newPage" && len(moves) == 0
		if entry.plumbing() || entry.Error == nil && (opening || entry.incidental(arguments)) {
			folded[cmp.Or(entry.APIName, entry.Method)]++
			continue
		}
		if len(moves) > 0 {
			folded = map[string]int{}
		}
		moves = append(moves, move{entry, arguments, folded})
	}
	for _, shown := range t.pages {
		shown.sort()
	}
	return moves
}

// firstPage stands in where calls do not name their page, as in version 10 without snapshots.
func (t *trace) firstPage() string {
	first, earliest := "", math.Inf(1)
	for _, id := range slices.Sorted(maps.Keys(t.pages)) {
		if images := t.pages[id].images; len(images) > 0 && images[0].at < earliest {
			first, earliest = id, images[0].at
		}
	}
	return first
}

func (p *page) learn(entry *call, arguments params) {
	type result struct{ Value, Snapshot, Full string }
	if entry.Error != nil || entry.EndTime == 0 {
		return
	}
	switch entry.Method {
	case "title":
		p.titles = append(p.titles, timed[string]{entry.EndTime, part[result](entry.Result).Value})
	case "ariaSnapshot", "snapshotForAI":
		if read := part[result](entry.Result); arguments.Selector == "" {
			p.trees = append(p.trees, timed[string]{entry.EndTime, cmp.Or(read.Snapshot, read.Full)})
		}
	case "goto": // a snapshot, if there is one, follows with where it led
		p.urls = append(p.urls, timed[string]{entry.acted + 1, arguments.URL})
	}
}

// settled returns the moment that shows what the first of the moves did. That
// is when the next one acts, but images trail the page: they are given a little
// longer while nothing else acts, or if a new address has not been painted yet.
func (t *trace) settled(moves []move) float64 {
	const lag, lookahead = 500, 100
	if len(moves) == 1 {
		return math.Inf(1)
	}
	current, shown := moves[0], t.page(moves[0].PageID)
	until := max(current.EndTime, moves[1].acted)
	if current.passive() {
		return until
	}
	quiet := until + lag
	if next := slices.IndexFunc(moves[1:min(len(moves), lookahead)], func(m move) bool { return !m.passive() }); next >= 0 {
		quiet = max(until, min(quiet, moves[1+next].acted))
	}
	moved := shown.urls.asOf(current.acted).value != shown.urls.asOf(until).value
	if painted := shown.images.count(current.EndTime); moved && painted < len(shown.images) && shown.images[painted].at < until+lag {
		return max(quiet, shown.images[painted].at)
	}
	return quiet
}

// passive reports whether the move leaves the page alone.
func (m move) passive() bool {
	action, _ := m.action(m.arguments)
	return action.Kind.Passive() || action.Kind == expectKind
}

// stepper turns moves into steps.
type stepper struct {
	*trace
	foreign.Builder
	files  fs.FS
	frames map[look]session.FrameID
	// inPassword is set while the focus is, as far as is known, in a password field.
	inPassword bool
}

// step shows a move by its page at two moments.
func (s *stepper) step(current move, since, until float64) *session.Step {
	shown := s.page(current.PageID)
	before, after := shown.lookAt(since), shown.lookAt(max(since, until))
	action, known := current.action(current.arguments)
	step := &session.Step{
		Action: action, Reason: current.reason, URL: after.url,
		Before: s.frame(before, current.acted), After: s.frame(after, max(current.EndTime, current.acted)),
		Created: foreign.Time(current.StartTime), Started: foreign.Time(current.StartTime), Ended: foreign.Time(current.EndTime),
	}
	current.aim(step, current.arguments, shown.trees.asOf(current.acted).value)
	s.maskTyping(step)

	var lines []string
	step.Status, lines = current.outcome()
	if !known {
		lines = append(lines, foreign.UnknownAction)
	}
	step.Result = strings.Join(append(lines, current.foldedLine()...), "\n")
	s.AddStep(step)
	return step
}

func (s *stepper) frame(seen look, at float64) session.FrameID {
	if s.frames[seen] == 0 {
		s.frames[seen] = s.AddShot(seen.shot(s.files, at))
	}
	return s.frames[seen]
}

func (s *stepper) maskTyping(step *session.Step) {
	action := &step.Action
	switch {
	case action.Kind == session.Navigate:
		s.inPassword = false
	case !action.Place().IsZero() && action.Kind != expectKind && action.Kind != session.Hover && action.Kind != session.MouseMove:
		s.inPassword = step.Target != nil && step.Target.Password
	}
	key := action.Kind == session.Press || strings.HasPrefix(string(action.Kind), "keyboard")
	switch {
	case action.Kind == session.Type && (s.inPassword || s.passwords[action.Value]):
		action.Value = s.Password(action.Value)
	case key && s.inPassword && utf8.RuneCountInString(action.Value) == 1:
		action.Value = "•"
	case key && strings.HasSuffix(action.Value, "Tab"):
		s.inPassword = false
	}
}

func (m move) outcome() (session.Status, []string) {
	var doing []string
	if m.lastLog != "" {
		doing = []string{"Its last log line: " + m.lastLog}
	}
	switch {
	case m.EndTime <= 0:
		return session.Unknown, append([]string{"The recording ends before this call did."}, doing...)
	case m.Error != nil && strings.Contains(m.Error.text(), "Call log:"):
		return session.Failed, []string{plainError(m.Error.text())}
	case m.Error != nil:
		return session.Failed, append([]string{plainError(m.Error.text())}, doing...)
	case m.Method == "expect" && m.mismatched():
		return session.Failed, append([]string{"The expectation was not met."}, doing...)
	}
	lines := []string{fmt.Sprintf("%s took %.0f ms.", cmp.Or(m.APIName, m.Method), max(0, m.EndTime-m.StartTime))}
	if returned := part[struct{ Value json.RawMessage }](m.Result).Value; returned != nil {
		lines = append(lines, "It returned "+shortened(spell(returned)))
	}
	return session.OK, lines
}

// mismatched reads the result of an expect in the versions where a failure is no error.
func (m move) mismatched() bool {
	matches := part[struct{ Matches *bool }](m.Result).Matches
	return matches != nil && *matches == m.arguments.IsNot
}

// plainError drops the colours that the test runner writes into its messages.
func plainError(text string) string { return strings.TrimSpace(ansi.Strip(text)) }

func (m move) foldedLine() []string {
	if len(m.folded) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(m.folded))
	for i, name := range names {
		if count := m.folded[name]; count > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, count)
		}
	}
	return []string{"Calls folded into this step: " + strings.Join(names, ", ")}
}
