package diff

import (
	"encoding/json"
	"fmt"
	"strings"
	"unique"

	"github.com/tabstep/tabstep/session"
)

// traits is what a step is compared by. Texts are interned, since aligning
// compares each step with many others.
type traits struct {
	step *session.Step
	kind unique.Handle[session.Kind]
	// what is the action without its place, written its place as given, and
	// element what was really there, if that is known.
	what, written, element unique.Handle[string]
	resolved               bool
	address                string
}

func traitsOf(step *session.Step, site string) *traits {
	action := step.Action
	written := action.Place().String()
	action.Target, action.Selector, action.Name, action.Role, action.X, action.Y, action.Reason = "", "", "", "", nil, nil, ""
	if action.Kind == session.Navigate || action.Kind == session.NewTab {
		action.Value = withinSite(action.Value, site)
	}
	what, _ := json.Marshal(action)
	found := &traits{
		step: step, kind: unique.Make(action.Kind), what: unique.Make(string(what)), written: unique.Make(written),
		address: withinSite(step.URL, site),
	}
	if target := step.Target; target != nil && target.Role != "" {
		element := fmt.Sprintf("%s %d", target.Element, target.Nth)
		if target.Name == "" && step.Action.X != nil {
			// On a canvas or a map, the spot is what matters.
			element += written
		}
		found.element, found.resolved = unique.Make(element), true
	}
	return found
}

func withinSite(address, site string) string {
	if rest, found := strings.CutPrefix(address, site); found && site != "" && (rest == "" || strings.ContainsAny(rest[:1], "/?#")) {
		return "/" + strings.TrimPrefix(rest, "/")
	}
	return address
}

func (t *traits) samePlace(other *traits) bool {
	if t.resolved && other.resolved {
		return t.element == other.element
	}
	return t.written == other.written
}

func (t *traits) sameAction(other *traits) bool { return t.what == other.what && t.samePlace(other) }

// likeness scores a pairing. Any two steps score a little, so that what each
// side did instead of the other stands in one row.
func (t *traits) likeness(other *traits) int32 {
	switch {
	case t.sameAction(other) && t.step.Status == other.step.Status:
		return 20
	case t.sameAction(other):
		return 16
	case t.kind == other.kind && t.samePlace(other):
		return 6
	case t.kind == other.kind:
		return 2
	}
	return 1
}

// pair is two aligned steps, of which one may be nil.
type pair struct{ a, b *traits }

func (p pair) row() Row {
	if p.b == nil {
		return Row{A: p.a.step, Differences: []string{OnlyInA}}
	}
	if p.a == nil {
		return Row{B: p.b.step, Differences: []string{OnlyInB}}
	}
	row := Row{A: p.a.step, B: p.b.step, Differences: []string{}}
	if !p.a.sameAction(p.b) {
		row.Differences = append(row.Differences, OtherAction)
	}
	if row.A.Status != row.B.Status {
		row.Differences = append(row.Differences, OtherStatus)
	}
	if p.a.address != p.b.address && p.a.address != "" && p.b.address != "" {
		row.Differences = append(row.Differences, OtherAddress)
	}
	return row
}

// SameAction reports whether two steps of one run do the same to the same element.
func SameAction(a, b *session.Step) bool { return traitsOf(a, "").sameAction(traitsOf(b, "")) }
