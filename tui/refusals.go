package tui

import (
	"cmp"

	"github.com/tabstep/tabstep/session"
)

// Each of these says why a key is disabled, or returns "" if it is not.

func (v *viewer) whyNotLive() string {
	return unless(v.snapshot.Live, "this is a replay, which touches nothing")
}

func (v *viewer) whyNotReplay() string { return unless(!v.snapshot.Live, "only a replay plays") }

func (v *viewer) whyNotAtLiveEdge() string {
	return cmp.Or(v.whyNotLive(), unless(v.trail.following, "you are reading history; esc goes back to the live step"))
}

func (v *viewer) whyNothingWaits() string {
	return cmp.Or(v.whyNotLive(), unless(len(v.snapshot.Queue) > 0 || !v.halted(), "the run is "+words(v.snapshot.State)+"; c continues"),
		unless(len(v.snapshot.Queue) > 0, "nothing is waiting"))
}

func (v *viewer) whyNoQuestion() string { return cmp.Or(v.whyNotAtLiveEdge(), v.whyNothingWaits()) }

func (v *viewer) whyNotApprove() string {
	return cmp.Or(v.whyNoQuestion(), unless(v.snapshot.State != session.StateStopped, "the run is stopped; c continues"),
		unless(v.arming.armed, "that came before the question was on the screen; press it again"))
}

func (v *viewer) whyNotAlways() string {
	return cmp.Or(v.whyNoQuestion(), unless(v.asksAboutNetwork(), "only for a held request or a new site"), v.whyNotApprove())
}

func (v *viewer) whyNoWaitingStep() string {
	return cmp.Or(v.whyNoQuestion(), unless(v.waitingStep() != nil, "only for a step; this is the page's own request"))
}

func (v *viewer) whyNotContinue() string {
	if reason := cmp.Or(v.whyNotAtLiveEdge(), unless(!v.finished(), "the run is over; r rewinds it")); reason != "" {
		return reason
	}
	if v.halted() || v.question() == nil {
		return ""
	}
	return cmp.Or(unless(!v.asksAboutNetwork(), "answer this first, with a or v"), v.whyNotApprove())
}

func (v *viewer) whyNotTakeOver() string {
	return cmp.Or(v.whyNotLive(), unless(v.snapshot.State != session.StateRewinding, "a rewind is under way"),
		unless(v.snapshot.Frame != 0, "the page is not open yet"))
}

func (v *viewer) whyNoStep() string { return unless(v.trail.step() != nil, "select a step first") }

func (v *viewer) whyNotRewind() string {
	if v.snapshot.Live {
		return cmp.Or(unless(v.snapshot.State != session.StateRewinding, "a rewind is under way; ctrl+c stops it"), v.whyNoStep())
	}
	return cmp.Or(unless(v.options.Forkable, "this recording cannot be forked"),
		unless(v.snapshot.Status != session.RunLive, "the run is live in another process; tabstep attach can rewind it"), v.whyNoStep())
}

func (v *viewer) whyNotDetach() string {
	return cmp.Or(v.whyNotLive(), unless(v.options.Detachable, "this terminal owns the run; only tabstep attach can detach"))
}

func (v *viewer) whyNoSearch() string { return unless(v.search.query != "", "search with / first") }

func (v *viewer) whyOneSided() string {
	step := v.trail.step()
	return cmp.Or(v.whyNoStep(), unless(step == nil || step.After != 0, "this step has no picture of afterwards"))
}

func (v *viewer) whyNoComparison() string {
	return unless(v.comparison().Rebuilt != 0, "this branch has no rebuilt page that differs from its recording")
}

func (v *viewer) whyNotPan() string { return unless(v.view.lens.level > 0, "zoom in with + first") }

func (s *stage) whyNoImage() string {
	photo := s.gallery.photo()
	return unless(photo != nil && photo.size.X > 0, "there is no image here")
}
