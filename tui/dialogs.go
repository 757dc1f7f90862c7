package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// dialogHost holds the open dialog, sends its command, and opens it again if the run refuses that.
type dialogHost struct {
	*window
	run    *runview.View
	sender *sender
	// open is nil while the card is shown.
	open    dialog.Dialog
	refused *refusedRewind
}

// refusedRewind waits for its comparison, which may come after its error.
type refusedRewind struct {
	command session.Command
	asked   dialog.Dialog
}

func (h *dialogHost) draw(canvas *console.Canvas, frame widget.Box, c *dialog.Context) {
	room := frame.TextArea()
	widget.Fill(canvas, room, h.open.Lines(c, room.Dx(), room.Dy()))
	frame.Draw(canvas, h.Accent, h.Heading.Render(h.open.Title()), "")
	h.drawFooter(canvas, h.open.Hints())
}

// close closes the dialog, and returns it if it can be opened again with a reason.
func (h *dialogHost) close() dialog.Refusable {
	closed, _ := h.open.(dialog.Refusable)
	if h.open = nil; closed != nil {
		closed.SetProblem("")
	}
	return closed
}

// reopen brings a dialog back with an error. If it cannot, it shows the error as a message.
func (h *dialogHost) reopen(closed dialog.Refusable, err error) tea.Cmd {
	if closed == nil || h.open != nil {
		return h.showError(err.Error())
	}
	closed.SetProblem(err.Error())
	h.open = closed
	return nil
}

// submit closes the dialog and sends its command.
func (h *dialogHost) submit(send dialog.Send) tea.Cmd {
	closed := h.close()
	return h.sender.send(send.Command, func(err error) tea.Cmd {
		if err != nil {
			return h.reopen(closed, err)
		}
		return h.say(send.Done)
	})
}

// rewind closes the dialog and sends a rewind. If that fails other than by
// diverging or by a stop, a dialog with typed text comes back.
func (h *dialogHost) rewind(command session.Command) tea.Cmd {
	asked, stopCount := h.close(), h.sender.stopsSeen
	h.refused = nil
	return h.sender.send(command, func(err error) tea.Cmd {
		if err == nil {
			return nil
		}
		if command.Cautious {
			h.refused = &refusedRewind{command, asked}
			if h.offerDivergence() {
				return nil
			}
		}
		if asked != nil && asked.HasDraft() && h.sender.stop.count.Load() == stopCount {
			return h.reopen(asked, err)
		}
		return h.showError(err.Error())
	})
}

// offerDivergence asks whether to go on, once a refused rewind is known to have diverged.
func (h *dialogHost) offerDivergence() bool {
	refused, progress := h.refused, h.run.Rewind
	if refused == nil || progress == nil || progress.Step != refused.command.Step || progress.Adopted || progress.Comparison.Fidelity != session.FidelityDiverged {
		return false
	}
	if h.open != nil && h.open != refused.asked {
		return false
	}
	h.open, h.refused, h.message.text = dialog.NewDivergence(progress.Comparison, &refused.command), nil, ""
	return true
}
