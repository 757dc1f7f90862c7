package panes

import (
	"cmp"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// stepEvents loads the selected step's events, for the panes that list some of them.
type stepEvents struct {
	events async.Value[session.StepID, []session.Event]
}

// Load reads them again whenever the run has changed, since there may be more.
func (p *stepEvents) Load(c *Context) tea.Cmd {
	return p.events.Load(c.Ctx, c.EventStep(), c.Version, c.Reader.Events)
}

// writeSince says so if the events are not the selected step's own. It reports whether they have been loaded.
func (p *stepEvents) writeSince(s *widget.Text, c *Context) bool {
	id := c.EventStep()
	if !ready(s, &p.events, id) {
		return false
	}
	if id != c.Cursor.StepID() {
		s.Paragraph(s.Muted, cmp.Or(format.Unless(id != 0, "Since the page opened:"), fmt.Sprintf("Since step %d:", id)))
	}
	return true
}

// writeEvents calls write for each event, and writes none if that adds no line.
func (p *stepEvents) writeEvents(s *widget.Text, c *Context, none string, write func(session.Event)) {
	if !p.writeSince(s, c) {
		return
	}
	start := len(s.Lines)
	for _, event := range p.events.Value {
		write(event)
	}
	if len(s.Lines) == start {
		s.Paragraph(s.Muted, none)
	}
}
