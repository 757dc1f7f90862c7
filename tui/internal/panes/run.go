package panes

import (
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// run shows the facts of the run, and the outcome of the branch in view.
type run struct{}

func (*run) Name() string { return "Run" }

func (*run) Write(s *widget.Text, c *Context) {
	snapshot, own := &c.Snapshot, c.Outcome()
	s.Field("Task", own.Task)
	s.Field("Status", format.Words(own.Status))
	s.Field("Summary", outcome.Summary(new(c.OnBranch(c.Cursor.Branch))))
	s.Field("Run", snapshot.ID)
	s.Field("Start", snapshot.URL)
	s.Field("Agent", own.Agent)
	s.Field("Backend", format.Join(", ", snapshot.Backend, format.Unless(snapshot.Width == 0, fmt.Sprintf("%dx%d", snapshot.Width, snapshot.Height))))
	s.Field("Started", format.Clock(own.Started))
	s.Field("Totals", strings.Join(c.Totals(), " · "))
	if len(snapshot.Branches) > 1 {
		s.Field("This branch", format.UsageLine(own.Usage))
	}
	s.Field("Tape gaps", snapshot.TapeGaps)
	for _, breakpoint := range snapshot.Breakpoints {
		s.Field("Break at", string(breakpoint))
	}
	if len(own.Checks) > 0 {
		s.Section("Checks")
		writeChecks(s, c)
	}
	writeChecklist(s, c)
	if len(snapshot.Writes) > 0 {
		s.Section("Sent to servers")
		s.Writes(snapshot.Writes)
	}
	if len(snapshot.Notes) > 0 {
		s.Section("Notes")
		for _, note := range snapshot.Notes {
			s.Item(s.Info.Render(fmt.Sprintf("#%d", note.Step)), s.Plain, note.Text)
		}
	}
}
