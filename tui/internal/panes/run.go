package panes

import (
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// run shows the facts of the whole run.
type run struct{}

func (*run) Name() string { return "Run" }

func (*run) Write(s *widget.Text, c *Context) {
	snapshot := &c.Snapshot
	s.Field("Task", snapshot.Task)
	s.Field("Status", format.Words(snapshot.Status))
	s.Field("Summary", snapshot.Summary)
	s.Field("Run", snapshot.ID)
	s.Field("Start", snapshot.URL)
	s.Field("Agent", snapshot.Agent)
	s.Field("Backend", format.Join(", ", snapshot.Backend, format.Unless(snapshot.Width == 0, fmt.Sprintf("%dx%d", snapshot.Width, snapshot.Height))))
	s.Field("Started", format.Clock(snapshot.Started))
	s.Field("Totals", strings.Join(c.Totals(), " · "))
	s.Field("Tape gaps", snapshot.TapeGaps)
	for _, breakpoint := range snapshot.Breakpoints {
		s.Field("Break at", string(breakpoint))
	}
	if len(snapshot.Checks) > 0 {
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
