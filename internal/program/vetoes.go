package program

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/session"
)

// retryWindow is how long after a refusal the same action counts as the library's own retry.
const retryWindow = 3 * time.Second

// vetoes remembers the last refused gesture. Libraries meet an error by trying
// again for half a minute, and the operator is asked only once.
type vetoes struct {
	mu      sync.Mutex
	refused *gesture
	text    string
	at      time.Time
}

func (v *vetoes) remember(g *gesture, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.refused, v.text, v.at = g, text, time.Now()
	// No library tries these again by itself, so a repeat is the program's own decision.
	if (g.first.Throws || g.target == nil) && !g.first.client.recognizer.Library.TriesOtherWays() {
		v.refused = nil
	}
}

// forget is called at a model call: what follows it is a new decision.
func (v *vetoes) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.refused = nil
}

// match returns the refusal for a retry of the remembered gesture.
func (v *vetoes) match(isRetry func(refused *gesture) bool) (text string, found bool) {
	v.mu.Lock()
	refused, text, recent := v.refused, v.text, time.Since(v.at) < retryWindow
	v.mu.Unlock()
	if refused == nil || !recent || !isRetry(refused) {
		return "", false
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.at = time.Now()
	return text, true
}

func (v *vetoes) repeats(g *gesture) (string, bool) {
	return v.match(func(refused *gesture) bool {
		return refused.first.client.recognizer.Library.TriesOtherWays() && !g.first.observed && g.action.Kind != session.Dialog ||
			g.target != nil && refused.target != nil && g.target.Handle == refused.target.Handle &&
				g.action.Kind == refused.action.Kind && g.action.Value == refused.action.Value
	})
}

// repeatedBy catches Playwright's retry of refused keys at its focus, where an exception ends it.
func (v *vetoes) repeatedBy(ctx context.Context, lead *call) (string, bool) {
	text, found := v.match(func(refused *gesture) bool {
		if !lead.Throws || !slices.ContainsFunc(refused.leads, func(c *call) bool { return c.Input == recognize.Focus }) {
			return false
		}
		node, _ := lead.node(ctx) // an element that has gone is no match
		return node == refused.place.Node
	})
	if found {
		v.forget()
	}
	return text, found
}

// refusal is what the program is told of a step that was not executed as it asked.
func refusal(step *session.Step) string { return "tabstep: " + step.Result }

// staysHeld reports whether a step that did not run leaves the program's call
// waiting, to be offered again. That is so when nobody refused it: the page
// changed under it, or the operator did a step of their own first.
func staysHeld(step, next *session.Step) bool {
	return step.Status == session.Withdrawn && (step.DecidedBy == session.ByPage || step.DecidedBy == session.ByAuto || next != nil && next.Manual)
}

// recordedRefusals holds the steps that a replay has passed and that the program
// was refused. It is used by one goroutine at a time, the one that takes gestures.
type recordedRefusals []*session.Step

func (r *recordedRefusals) add(step *session.Step) { *r = append(*r, step) }

// refusedBefore returns the refusal that a gesture has had already, a moment ago or in the recording.
func (in *instance) refusedBefore(g *gesture) (text string, refused bool) {
	if g.first.observed {
		return "", false
	}
	if text, refused = in.vetoes.repeats(g); refused {
		return text, true
	}
	for len(in.refusals) > 0 {
		step := in.refusals[0]
		in.refusals = in.refusals[1:]
		asked, target := *cmp.Or(step.Proposed, &step.Action), step.Target
		if step.Proposed != nil || step.Status == session.Blocked {
			target = g.target // the recorded one is the edit's, or was never looked for
		}
		if target != nil && target.Password {
			asked.Value = g.action.Value // the recorded one is a placeholder
		}
		if g.matches(g.action, false, asked, target) {
			in.vetoes.remember(g, refusal(step))
			return refusal(step), true
		}
	}
	return "", false
}
