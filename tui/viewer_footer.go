package tui

import (
	"slices"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// footerHints puts first the key that leads back to a running task, so that no window is too narrow for it.
func footerHints(v *viewer) []widget.Hint {
	hints := v.keymap.hints(v)
	if index := slices.IndexFunc(hints, func(hint widget.Hint) bool { return hint.Key == "c" }); index > 0 && v.run.Halted() {
		hints = slices.Concat(hints[index:index+1], hints[:index], hints[index+1:])
	}
	if v.run.Live && !v.run.Cursor.Following && escapeWord(v) == "" {
		hints = append([]widget.Hint{{Key: "esc", Meaning: "back to live"}}, hints...)
	}
	own := v.card.hints(v.paneContext())
	hints = slices.DeleteFunc(hints, func(hint widget.Hint) bool {
		return slices.ContainsFunc(own, func(taken widget.Hint) bool {
			return taken.Key == hint.Key || taken.Key == "j/k" && (hint.Key == "j" || hint.Key == "k")
		})
	})
	return append(own, hints...)
}

func approveWord(v *viewer) string {
	yes, _ := v.run.AnswerWords()
	if v.card.unseen != "" {
		yes += " (" + v.card.unseen + ")"
	}
	return format.Unless(v.run.State == session.StateStopped, yes)
}

func vetoWord(v *viewer) string {
	_, no := v.run.AnswerWords()
	return no
}

func editWord(v *viewer) string {
	// It stays between steps, so that the footer does not jump about.
	aboutStep := v.run.AtLiveEdge() && !v.run.Halted() && !v.run.Finished() && !needsOwnAnswer(v)
	return format.Unless(!aboutStep && (heldWrite(v) == nil || whyNotEdit(v) != ""), "edit")
}

func instructWord(v *viewer) string {
	if !hasAgent(v) {
		return ""
	}
	if v.run.Finished() {
		return format.Unless(!v.run.AtLiveEdge(), "next task")
	}
	return format.Unless(!v.run.AtLiveEdge(), "instruct")
}

func rewindWord(v *viewer) string {
	switch {
	case v.run.Live:
		return "rewind"
	case whyNotRewind(v) == "":
		return "fork"
	}
	return ""
}

func spaceWord(v *viewer) string {
	switch {
	case v.player.playing, v.run.Live && v.run.Approval != session.ApproveAll && !v.run.Halted() && !v.run.Finished():
		return "pause"
	case !v.run.Live:
		return "play"
	}
	return ""
}

func backWord(v *viewer) string {
	if v.run.AtLiveEdge() {
		return "history"
	}
	return "previous"
}

func escapeWord(v *viewer) string {
	if v.focus != onBoth || v.picture.zoom.Level > 0 {
		return "back"
	}
	return ""
}
