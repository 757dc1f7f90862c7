package tui

import (
	"cmp"
	"fmt"
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

func (v *viewer) openRewind() tea.Cmd {
	step := v.trail.step()
	hint, model := v.hintAndModel()
	form := &form{name: fmt.Sprintf("Rewind to before step %d", step.ID), verb: "rewind", fields: []*field{hint, model}}
	form.intro = func(s *sheet) { v.writeRewindWarning(s, step) }
	form.accept = func() tea.Cmd {
		return v.rewind(session.Command{Verb: session.Rewind, Step: step.ID, Text: hint.text(), Model: model.text(), Cautious: true}, form)
	}
	if !v.snapshot.Live {
		form.name, form.verb = fmt.Sprintf("Fork before step %d, and go on live", step.ID), "fork"
		form.accept = func() tea.Cmd {
			v.result = Result{ForkAt: step.ID, Hint: hint.text(), Model: model.text()}
			return tea.Quit
		}
	}
	return v.open(form)
}

func (v *viewer) writeRewindWarning(s *sheet, step *session.Step) {
	s.text(v.strong, shorten(step.Headline(), s.width))
	s.gap()
	if writes := v.snapshot.WritesUndoneBy(step.ID); len(writes) > 0 {
		has := cmp.Or(unless(len(writes) == 1, "have"), "has")
		s.item(v.warn.on("▲"), v.warn, fmt.Sprintf("The server is not rewound. %s %s already happened:", plural(len(writes), "write"), has))
		v.writeWrites(s, writes)
	} else {
		s.item(v.good.on("✓"), v.plain, "No write was recorded since then.")
	}
	s.gap()
	s.item(v.warn.on("▲"), v.warn, unless(v.snapshot.TapeGaps == "", "The tape has gaps: "+v.snapshot.TapeGaps))
	s.text(v.muted, "The page is rebuilt from the tape, on a new branch.")
}

// rewind sends the command. If it fails other than by diverging, asked comes back with the reason.
func (v *viewer) rewind(command session.Command, asked *form) tea.Cmd {
	v.dialog, v.card.pane, v.view = nil, actionPane, pictureView{caption: v.view.caption}
	v.refusedRewind = nil
	v.trail.follow(&v.snapshot)
	pulls := v.pulls
	return v.send(command, func(err error) tea.Cmd {
		if err == nil {
			return nil
		}
		if command.Cautious {
			v.refusedRewind = &refusedRewind{command, asked}
			if v.offerDivergence() {
				return nil
			}
		}
		if asked != nil && asked.hasDraft() && v.dialog == nil && v.brake.pulls.Load() == pulls {
			v.dialog, asked.problem = asked, err.Error()
			return nil
		}
		return v.complain(err.Error())
	})
}

// refusedRewind waits for its comparison, which may come after its error.
type refusedRewind struct {
	command session.Command
	asked   dialog
}

// offerDivergence asks whether to go on, once a refused rewind is known to have diverged.
func (v *viewer) offerDivergence() bool {
	refused, progress := v.refusedRewind, v.snapshot.Rewind
	if refused == nil || progress == nil || progress.Step != refused.command.Step || progress.Adopted || progress.Comparison.Fidelity != session.FidelityDiverged {
		return false
	}
	if v.dialog != nil && v.dialog != refused.asked {
		return false
	}
	v.dialog, v.refusedRewind, v.message.text = &divergence{refused: &refused.command, comparison: progress.Comparison}, nil, ""
	return true
}

// comparison is how the branch in view was rebuilt.
func (v *viewer) comparison() session.Comparison {
	if index := int(v.trail.branch) - 1; index < len(v.snapshot.Branches) {
		return v.snapshot.Branches[index].Comparison
	}
	return session.Comparison{}
}

func (v *viewer) openComparison() tea.Cmd {
	v.dialog, v.player.playing = &divergence{comparison: v.comparison()}, false
	return nil
}

// divergence shows how a rebuilt page differs from its recording.
type divergence struct {
	// refused, if not nil, is the rewind to repeat should the operator take the page anyway.
	refused    *session.Command
	comparison session.Comparison
	view       pairView
}

// pairView is a way to look at two frames.
type pairView int

const (
	bothFrames pairView = iota
	theirDifference
	firstFrame
	secondFrame
	pairViews
)

func (p pairView) next() pairView { return (p + 1) % pairViews }

// of returns the shot of two subjects, and its caption from their names.
func (p pairView) of(first, second subject, firstName, secondName string) (shot, string) {
	switch p {
	case theirDifference:
		first.target, second.target = image.Rectangle{}, image.Rectangle{}
		return shot{first: first, second: second, treatment: difference}, "difference"
	case firstFrame:
		return shot{first: first}, firstName
	case secondFrame:
		return shot{first: second}, secondName
	}
	return shot{first: first, second: second, treatment: sideBySide}, firstName + " │ " + secondName
}

func (d *divergence) title() string {
	return "The rebuilt page " + unless(d.comparison.Fidelity == session.FidelityDiverged, "is ") + words(d.comparison.Fidelity)
}

func (d *divergence) hasDraft() bool { return false }

func (d *divergence) hints() []keyHint {
	flip := keyHint{key: "f", meaning: "both/difference/each"}
	if d.refused == nil {
		return []keyHint{flip, {key: "esc", meaning: "back"}}
	}
	return []keyHint{{key: "y", meaning: "go on from it anyway"}, {key: "n", meaning: "keep the old page"}, flip}
}

func (d *divergence) picture(v *viewer) (shot, string) {
	return d.view.of(v.subject(d.comparison.Recorded), v.subject(d.comparison.Rebuilt), "recorded", "rebuilt")
}

func (d *divergence) lines(v *viewer, width, height int) []string {
	s := v.newSheet(width, true)
	where := "The opening page"
	if d.comparison.DifferedAt != 0 {
		where = fmt.Sprintf("The page after step %d", d.comparison.DifferedAt)
	}
	v.writeComparison(s, where, d.comparison)
	ending := v.newSheet(width, true)
	ending.text(v.plain, unless(d.refused == nil, "The old page is still live and unharmed."))
	if height == 0 {
		height = 8
	}
	return v.fitAbove(s.lines, ending.lines, height)
}

func (d *divergence) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	switch keyName(key) {
	case "y":
		if d.refused != nil {
			d.refused.Cautious = false
			return v.rewind(*d.refused, nil)
		}
	case "n", "esc", "x":
		v.dialog = nil
	case "f", "tab":
		d.view = d.view.next()
	}
	return nil
}
