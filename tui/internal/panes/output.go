package panes

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// output shows what a supervised program wrote during a step.
type output struct{ stepEvents }

func (*output) Name() string { return "Output" }

func (*output) Applies(c *Context) bool { return c.Agent == guest.AgentName }

func (p *output) Write(s *widget.Text, c *Context) {
	p.writeEvents(s, c, "The program wrote nothing.", func(event session.Event) {
		mark := s.Muted.Render("·")
		if event.Kind == session.EventStderr {
			mark = s.Warn.Render("!")
		} else if event.Kind != session.EventStdout {
			return
		}
		for line := range strings.Lines(ansi.Strip(event.Text)) {
			s.Item(mark, s.Plain, strings.TrimRight(line, "\r\n"))
		}
	})
}
