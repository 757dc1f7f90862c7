// Package panes has the tabs of the viewer's card. A new pane is one file here,
// and one line in [All].
package panes

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// All returns a new set of the panes, in the order of their tabs and number keys.
func All() []Pane {
	return []Pane{
		&action{},
		&result{},
		&page{},
		&net{},
		&consoleLog{},
		&model{},
		&run{},
		&output{},
	}
}

// Pane is one tab of the card. The card scrolls and copies its text, and keeps
// that text until the run, the selected step or the size changes, a load ends or
// the pane takes a key.
type Pane interface {
	Name() string
	// Write writes the pane's text. It does no I/O.
	Write(s *widget.Text, c *Context)
}

// Loader is a pane that needs more than the snapshot holds.
type Loader interface {
	// Load is called after every update while the pane is in view. See [async.Value].
	Load(c *Context) tea.Cmd
}

// Interactive is a pane that takes keys while it has the whole window. It shows
// a selection by calling [widget.Text.Select] in Write.
type Interactive interface {
	// Press reports whether the pane took the key. If not, the viewer's bindings get it.
	Press(c *Context, key tea.KeyMsg) (command tea.Cmd, taken bool)
	// Hints lists the pane's keys for the footer.
	Hints(c *Context) []widget.Hint
}

// Optional is a pane that only some runs have. It goes at the end of [All], so
// that the other panes keep their numbers.
type Optional interface {
	Applies(c *Context) bool
}

// Context is what a pane may read.
type Context struct {
	*runview.View
	// Ctx ends with the UI. It and Reader are for the commands of Load and Press.
	Ctx    context.Context
	Reader session.Reader
	// Pictured is the frame that the picture shows.
	Pictured session.FrameID
	// StepProblem says how the live page has changed so that the waiting step cannot run.
	StepProblem string
	// Inspected is set while the pane has the whole window.
	Inspected bool
	// MostRows is about how many rows the card can grow to without being inspected.
	MostRows int
	// Low is set if the card has few rows.
	Low bool
}

// ready reports whether a loaded value can be shown. If loading failed, it writes the error.
func ready[ID comparable, T any](s *widget.Text, value *async.Value[ID, T], id ID) bool {
	if value.Has(id) && value.Err != nil {
		s.Paragraph(s.Bad, value.Err.Error())
	}
	return value.Has(id) && value.Err == nil
}
