package tui

import (
	"cmp"
	"slices"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// Each of these says why a key is disabled, or returns "" if it is not.

func whyNotLive(v *viewer) string {
	return format.Unless(v.run.Live, "this is a replay, which touches nothing")
}

func hasAgent(v *viewer) bool { return v.run.Agent != outcome.OperatorAgent }

func whyNotInstruct(v *viewer) string {
	return cmp.Or(whyNotLive(v), format.Unless(hasAgent(v), "this run has no agent; t takes a step"))
}

func whyNotReplay(v *viewer) string { return format.Unless(!v.run.Live, "only a replay plays") }

func whyNotAtLiveEdge(v *viewer) string {
	return cmp.Or(whyNotLive(v), format.Unless(v.run.Cursor.Following, "you are reading history; esc goes back to the live step"))
}

func whyNothingWaits(v *viewer) string {
	return cmp.Or(whyNotLive(v), format.Unless(len(v.run.Queue) > 0 || !v.run.Halted(), "the run is "+format.Words(v.run.State)+"; c continues"),
		format.Unless(len(v.run.Queue) > 0, "nothing is waiting"))
}

func whyNoNextQuestion(v *viewer) string { return format.Unless(nextRun(v) != "", whyNothingWaits(v)) }

func whyNoQuestion(v *viewer) string { return cmp.Or(whyNotAtLiveEdge(v), whyNothingWaits(v)) }

func whyNotApprove(v *viewer) string {
	return cmp.Or(whyNoQuestion(v), format.Unless(v.run.State != session.StateStopped, "the run is stopped; c continues"),
		format.Unless(v.sender.arming.armed, "that came before the question was on the screen; press it again"))
}

func whyNotAlways(v *viewer) string {
	return cmp.Or(whyNoQuestion(v), format.Unless(v.run.AsksAboutNetwork(), "only for a held request or a new site"), whyNotApprove(v))
}

func whyNoWaitingStep(v *viewer) string {
	return cmp.Or(whyNoQuestion(v), format.Unless(v.run.WaitingStep() != nil, "only for a step; this is the page's own request"))
}

// heldWrite returns the write that an answer would go to, or nil.
func heldWrite(v *viewer) *session.HeldWrite {
	if question := v.run.Question(); question != nil {
		return question.Write
	}
	return nil
}

func whyNoNewerCookies(v *viewer) string {
	stale := v.run.Live && v.run.Rewind != nil && len(v.run.Rewind.StaleCookies) > 0
	return format.Unless(stale, "no cookie is out of date; this key is for just after a rewind")
}

func whyNoRules(v *viewer) string {
	return format.Unless(len(v.run.Rules) > 0, "there is no standing answer; A and V give one")
}

func whyNotEdit(v *viewer) string {
	if write := heldWrite(v); write != nil {
		return cmp.Or(write.NotEditable, format.Unless(v.run.State != session.StateStopped, "the run is stopped; c continues"))
	}
	return cmp.Or(whyNoWaitingStep(v), format.Unless(!v.run.AgentAsks(), "this is a question; a answers it"))
}

// needsOwnAnswer reports whether the question is one that continuing does not answer.
func needsOwnAnswer(v *viewer) bool { return v.run.AsksAboutNetwork() || v.run.AgentAsks() }

func whyNotContinue(v *viewer) string {
	if reason := cmp.Or(whyNotAtLiveEdge(v), format.Unless(!v.run.Finished(), "the task has ended; i gives the next, and r rewinds")); reason != "" {
		return reason
	}
	if v.run.Halted() || v.run.Question() == nil {
		return ""
	}
	return cmp.Or(format.Unless(!needsOwnAnswer(v), "answer this first, with a or v"), whyNotApprove(v))
}

func whyNotTakeOver(v *viewer) string {
	return cmp.Or(whyNotLive(v), format.Unless(v.run.State != session.StateRewinding, "a rewind is under way"),
		format.Unless(!holdsTheStep(v), "a held request keeps the page busy; answer that first, with a or v"),
		format.Unless(v.run.Frame != 0, "the page is not open yet"))
}

// holdsTheStep reports whether a step that has started waits for an answer to its request.
func holdsTheStep(v *viewer) bool {
	return v.run.State != session.StateStopped && slices.ContainsFunc(v.run.Queue, func(item session.Pending) bool {
		step := v.run.Step(item.Step)
		return !item.Background && (step == nil || step.Status != session.Waiting)
	})
}

func whyNoStep(v *viewer) string {
	return format.Unless(v.run.Cursor.Step() != nil, "select a step first")
}

func whyNotRewind(v *viewer) string {
	if v.run.Live {
		return cmp.Or(format.Unless(v.run.State != session.StateRewinding, "a rewind is under way; ctrl+c stops it"), whyNoStep(v))
	}
	return cmp.Or(format.Unless(v.options.Forkable, "this recording cannot be forked"),
		format.Unless(v.run.Status != session.RunLive, "the run is live in another process; tabstep attach can rewind it"), whyNoStep(v))
}

func whyNotDetach(v *viewer) string {
	return cmp.Or(whyNotLive(v), format.Unless(v.options.Detachable, "this terminal owns the run; only tabstep attach can detach"))
}

func whyNoSearch(v *viewer) string { return format.Unless(v.search.query != "", "search with / first") }

func whyOneSided(v *viewer) string {
	step := v.run.Cursor.Step()
	return cmp.Or(whyNoStep(v), format.Unless(step == nil || step.After != 0, "this step has no picture of afterwards"))
}

func whyNoComparison(v *viewer) string {
	return format.Unless(v.run.Comparison().Rebuilt != 0, "this branch has no rebuilt page that differs from its recording")
}

func whyNotPan(v *viewer) string {
	return format.Unless(v.picture.zoom.Level > 0, "zoom in with + first")
}

func whyNotAskAgain(v *viewer) string {
	if _, can := v.controller.(dialog.Reasker); can && !v.run.Live {
		return whyNoStep(v)
	}
	return whyNoWaitingStep(v)
}

func whyNoConsole(v *viewer) string {
	_, can := v.controller.(dialog.Inspector)
	return cmp.Or(format.Unless(can, "this viewer cannot rebuild pages; use tabstep inspect"), format.Unless(v.run.Opening != 0, "no page has been recorded"))
}
