package panes

import (
	"fmt"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// writeRequest writes the Action pane for a held request or a new site.
func writeRequest(s *widget.Text, c *Context, question *session.Pending) {
	if question.Write != nil {
		writeHeldWrite(s, c, question)
	} else {
		s.Paragraph(s.Info, question.Detail)
	}
	s.Essential = len(s.Lines)
	s.Gap()
	cause := "The page wants this by itself; the run goes on meanwhile."
	if step := c.Step(question.Step); step != nil && !question.Background {
		cause = fmt.Sprintf("Step %d waits for this: %s", step.ID, step.Headline())
	}
	s.Paragraph(s.Muted, cause)
	if step := c.WaitingStep(); step != nil {
		s.Quote(step.Reason)
	}
	if question.Kind == session.PendingRequest {
		s.Paragraph(s.Muted, "It has not left the browser. A rewind cannot take it back once it has.")
	}
	if question.Write != nil && question.Write.Rule != "" {
		s.Paragraph(s.Muted, "A and V would cover "+question.Write.Rule+".")
	}
}

// writeQuestion writes the Action pane for a question of the agent's.
func writeQuestion(s *widget.Text, c *Context, question *session.Pending) {
	s.Paragraph(s.Strong, question.Summary)
	s.Essential = len(s.Lines)
	s.Gap()
	if step := c.WaitingStep(); step != nil {
		s.Quote(step.Reason)
		s.Gap()
	}
	s.Paragraph(s.Muted, format.Unless(question.YesOrNo, "An answer can be a secret, which the agent can type but not read."))
}

func writeQueue(s *widget.Text, c *Context) {
	if len(c.Queue) < 2 {
		return
	}
	s.Section(fmt.Sprintf("Queue of %d", len(c.Queue)))
	for _, item := range c.Queue {
		sign := s.Muted.Render("·")
		if item.ID == c.Question().ID {
			sign = s.Warn.Render("▶")
		}
		s.Item(sign+" "+s.Muted.Render(format.Words(item.Kind)), s.Plain, format.Shorten(format.PendingHeadline(&item), s.Width))
	}
}
