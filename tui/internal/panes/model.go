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

// model shows what the model was sent for a step, and its reply.
type model struct {
	turn async.Value[session.TurnID, *session.Turn]
}

func (*model) Name() string { return "Model" }

func (p *model) Load(c *Context) tea.Cmd {
	if turnID(c) == 0 {
		return nil
	}
	return p.turn.Load(c.Ctx, turnID(c), 0, c.Reader.Turn)
}

func (p *model) Write(s *widget.Text, c *Context) {
	if turnID(c) == 0 {
		s.Paragraph(s.Muted, "No model call was recorded for this step.")
		return
	}
	if !ready(s, &p.turn, turnID(c)) {
		return
	}
	turn := p.turn.Value
	s.Paragraph(s.Muted, format.Join(" · ", fmt.Sprintf("Turn %d", turn.ID), turn.Model, format.ShortDuration(turn.Latency), format.UsageLine(turn.Usage)))
	if turn.Reply == "" && len(turn.Sent) == 0 {
		s.Paragraph(s.Muted, "This agent has no prompt or reply to show.")
	}
	if turn.Reply != "" {
		s.Section("Answered")
		s.Paragraph(s.Plain, turn.Reply)
	}
	for _, part := range turn.Sent {
		s.Section("Sent as " + part.Role)
		s.Paragraph(s.Plain, part.Text)
		if len(part.Image) > 0 {
			s.Paragraph(s.Info, fmt.Sprintf("[%s, %s bytes; m shows it]", cmp.Or(part.MediaType, "image"), format.ShortCount(len(part.Image))))
		}
	}
}

func turnID(c *Context) session.TurnID {
	if step := c.Cursor.Step(); step != nil {
		return step.Turn
	}
	return 0
}
