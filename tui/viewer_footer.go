package tui

import (
	"slices"

	"github.com/tabstep/tabstep/session"
)

// footerHints puts first the key that leads back to a going run, so that no window is too narrow for it.
func (v *viewer) footerHints() []keyHint {
	hints := v.keymap.hints(v)
	if index := slices.IndexFunc(hints, func(hint keyHint) bool { return hint.key == "c" }); index > 0 && v.halted() {
		hints = slices.Concat(hints[index:index+1], hints[:index], hints[index+1:])
	}
	if v.snapshot.Live && !v.trail.following && v.escapeWord() == "" {
		hints = append([]keyHint{{key: "esc", meaning: "back to live"}}, hints...)
	}
	return hints
}

func (v *viewer) answerWords() (yes, no string) {
	question := v.question()
	switch {
	case question != nil && question.Kind == session.PendingRequest:
		return "send", "drop"
	case question != nil && question.Kind == session.PendingSite:
		return "allow once", "refuse"
	case question != nil || v.atLiveEdge() && !v.halted() && !v.finished():
		return "approve", "veto"
	}
	return "", ""
}

func (v *viewer) approveWord() string {
	yes, _ := v.answerWords()
	return unless(v.snapshot.State == session.StateStopped, yes)
}

func (v *viewer) vetoWord() string {
	_, no := v.answerWords()
	return no
}

func (v *viewer) rewindWord() string {
	switch {
	case v.snapshot.Live:
		return "rewind"
	case v.whyNotRewind() == "":
		return "fork"
	}
	return ""
}

func (v *viewer) spaceWord() string {
	switch {
	case v.player.playing, v.snapshot.Live && v.snapshot.Approval != session.ApproveAll && !v.halted() && !v.finished():
		return "pause"
	case !v.snapshot.Live:
		return "play"
	}
	return ""
}

func (v *viewer) backWord() string {
	if v.atLiveEdge() {
		return "history"
	}
	return "previous"
}

func (v *viewer) escapeWord() string {
	if v.view.focus != onBoth || v.view.lens.level > 0 {
		return "back"
	}
	return ""
}
