package panes

import (
	"fmt"

	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// result shows all that a step returned.
type result struct{}

func (*result) Name() string { return "Result" }

func (*result) Write(s *widget.Text, c *Context) {
	step := c.Cursor.Step()
	if step == nil || !step.Status.Finished() {
		s.Paragraph(s.Muted, "No result"+format.Unless(step == nil, " yet")+".")
		return
	}
	s.Paragraph(s.Plain, step.Result)
	s.Gap()
	s.Field("Status", format.Words(step.Status))
	s.Field("Decided", format.Unless(step.DecidedBy == "", "by "+format.Words(step.DecidedBy)))
	s.Field("Note", step.Note)
	if step.Status.Succeeded() && step.Before != 0 && step.After != 0 {
		s.Field("Changed", fmt.Sprintf("%.3g%% of the pixels", 100*step.Changed))
	}
	s.Field("Then at", step.URL)
	s.Field("Took", format.Took(step))
	if step.Held > 0 {
		s.Field("Held", format.ShortDuration(step.Held)+", for the operator")
	}
	s.Field("When", format.Clock(step.Created))
	s.Field("Usage", format.UsageLine(step.Usage))
}
