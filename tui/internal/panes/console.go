package panes

import (
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// consoleLog lists what the page, the operator and tabstep logged during a step.
type consoleLog struct{ stepEvents }

func (*consoleLog) Name() string { return "Console" }

func (p *consoleLog) Write(s *widget.Text, c *Context) {
	p.writeEvents(s, c, "Nothing was logged.", func(event session.Event) {
		switch {
		case event.Kind == session.EventOperator:
			s.Item(s.Accent.Render("»"), s.Muted, "operator: "+event.Text)
		case event.Kind == session.EventNotice:
			s.Item(s.Warn.Render("»"), s.Muted, "tabstep: "+event.Text)
		case event.Kind != session.EventConsole:
		case event.Level == session.LevelError || event.Level == session.LevelUncaught:
			s.Item(s.Bad.Render("!"), s.Bad, event.Text)
		case event.Level == session.LevelWarning:
			s.Item(s.Warn.Render("▲"), s.Warn, event.Text)
		default:
			s.Item(s.Muted.Render("·"), s.Plain, event.Text)
		}
	})
}
