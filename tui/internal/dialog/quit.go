package dialog

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

type quit struct{ detachable bool }

// NewQuit asks before a live run is ended, and offers to detach if that is possible.
func NewQuit(detachable bool) Dialog { return quit{detachable} }

func (quit) Title() string  { return "End this run?" }
func (quit) HasDraft() bool { return false }

func (q quit) Lines(c *Context, width, _ int) []string {
	s := c.NewText(width, true)
	s.Paragraph(c.Plain, "The browser closes and nothing that waits is sent. The recording is kept.")
	s.Paragraph(c.Muted, format.Unless(!q.detachable, "Detach instead to leave the run as it is, for another tabstep attach."))
	return s.Lines
}

func (q quit) Hints() []widget.Hint {
	hints := []widget.Hint{{Key: "y", Meaning: "end the run"}, {Key: "n", Meaning: "stay"}}
	if q.detachable {
		hints = append(hints, widget.Hint{Key: "d", Meaning: "detach"})
	}
	return hints
}

func (q quit) Press(_ *Context, key tea.KeyMsg) Command {
	switch name := widget.KeyName(key); {
	case name == "y" || name == "Y":
		return EndRun{}
	case name == "d" && q.detachable:
		return Detach{}
	case name == "n" || name == "N" || name == "esc":
		return Close{}
	}
	return nil
}
