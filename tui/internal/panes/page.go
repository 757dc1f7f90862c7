package panes

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// page shows the pictured frame as text.
type page struct {
	frame async.Value[session.FrameID, *session.Frame]
}

func (*page) Name() string { return "Page" }

func (p *page) Load(c *Context) tea.Cmd {
	if c.Pictured == 0 {
		return nil
	}
	return p.frame.Load(c.Ctx, c.Pictured, 0, c.Reader.Frame)
}

func (p *page) Write(s *widget.Text, c *Context) {
	if c.Pictured == 0 {
		s.Paragraph(s.Muted, "No page was recorded for this step.")
		return
	}
	if !ready(s, &p.frame, c.Pictured) {
		return
	}
	frame := p.frame.Value
	s.Paragraph(s.Bad, frame.Problem)
	s.Paragraph(s.Strong, frame.Title)
	s.Paragraph(s.Info, frame.URL)
	if open := frame.Dialog; open != nil {
		s.Paragraph(s.Warn, "Open "+open.Type+": "+open.Message)
	}
	if len(frame.Tabs) > 1 {
		s.Section("Tabs")
		for _, tab := range frame.Tabs {
			s.Item(s.Accent.Render(cmp.Or(format.Unless(!tab.Active, "▶"), " ")), s.Plain, format.Join(" · ", tab.ID, tab.Title, tab.URL))
		}
	}
	if frame.Tree != "" {
		s.Section("Elements")
		s.Paragraph(s.Plain, frame.Tree)
	}
	if len(frame.Text) > 0 {
		s.Section("Visible text")
		s.Paragraph(s.Plain, frame.VisibleText())
	}
}
