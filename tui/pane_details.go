package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tabstep/tabstep/session"
)

func (v *viewer) writeResult(s *sheet) {
	step := v.trail.step()
	if step == nil || !step.Status.Finished() {
		s.text(v.muted, "No result"+unless(step == nil, " yet")+".")
		return
	}
	s.text(v.plain, step.Result)
	s.gap()
	s.field("Status", words(step.Status))
	s.field("Decided", unless(step.DecidedBy == "", "by "+words(step.DecidedBy)))
	s.field("Note", step.Note)
	if step.Status.Succeeded() && step.Before != 0 && step.After != 0 {
		s.field("Changed", fmt.Sprintf("%.3g%% of the pixels", 100*step.Changed))
	}
	s.field("Then at", step.URL)
	s.field("Took", took(step))
	s.field("When", clock(step.Created))
	s.field("Usage", usageLine(step.Usage))
}

func clock(moment time.Time) string {
	return unless(moment.IsZero(), moment.Local().Format(time.DateTime))
}

func (v *viewer) writePage(s *sheet) {
	if v.pageFrame() == 0 {
		s.text(v.muted, "No page was recorded for this step.")
		return
	}
	if !v.details.frame.ready(v.pageFrame(), s) {
		return
	}
	frame := v.details.frame.value
	s.text(v.bad, frame.Problem)
	s.text(v.strong, frame.Title)
	s.text(v.info, frame.URL)
	if dialog := frame.Dialog; dialog != nil {
		s.text(v.warn, "Open "+dialog.Type+": "+dialog.Message)
	}
	if len(frame.Tabs) > 1 {
		s.section("Tabs")
		for _, tab := range frame.Tabs {
			s.item(v.accent.on(cmp.Or(unless(!tab.Active, "▶"), " ")), v.plain, joined(" · ", tab.ID, tab.Title, tab.URL))
		}
	}
	if frame.Tree != "" {
		s.section("Elements")
		s.text(v.plain, frame.Tree)
	}
	if len(frame.Text) > 0 {
		s.section("Visible text")
		s.text(v.plain, frame.VisibleText())
	}
}

// writeEvents writes the step's events that write takes up, or says that there are none.
func (v *viewer) writeEvents(s *sheet, none string, write func(session.Event)) {
	id := v.eventStep()
	if !v.details.events.ready(id, s) {
		return
	}
	if id != v.trail.stepID() {
		s.text(v.muted, cmp.Or(unless(id != 0, "Since the page opened:"), fmt.Sprintf("Since step %d:", id)))
	}
	start := len(s.lines)
	for _, event := range v.details.events.value {
		write(event)
	}
	if len(s.lines) == start {
		s.text(v.muted, none)
	}
}

func (v *viewer) writeNet(s *sheet) {
	v.writeEvents(s, "No requests.", func(event session.Event) {
		request := joined(" ", event.Method, event.URL)
		switch event.Kind {
		case session.EventRequest:
			sign := v.good.on(fmt.Sprint(event.Status))
			if event.Status >= 400 {
				sign = v.bad.on(fmt.Sprint(event.Status))
			} else if event.Status < 100 {
				sign = v.bad.on("  !")
			}
			facts := joined(", ", event.Text, event.MIME, unless(event.Duration == 0, shortDuration(event.Duration)))
			s.item(sign, v.plain, request+unless(facts == "", " ("+facts+")"))
		case session.EventWrite:
			s.item(v.warn.on("  ↑"), v.warn, joined(": ", "sent "+request, event.Text))
		case session.EventRefused:
			s.item(v.bad.on("  ■"), v.bad, joined(": ", "kept in "+request, event.Text))
		case session.EventDownload:
			if file := event.Download; file != nil {
				s.item(v.info.on("  ↓"), v.plain, fmt.Sprintf("download %s: %s, %s", file.State, file.Name, plural(int(file.Size), "byte")))
			}
		}
	})
}

func (v *viewer) writeConsole(s *sheet) {
	v.writeEvents(s, "Nothing was logged.", func(event session.Event) {
		switch {
		case event.Kind == session.EventOperator:
			s.item(v.accent.on("»"), v.muted, "operator: "+event.Text)
		case event.Kind == session.EventNotice:
			s.item(v.warn.on("»"), v.muted, "tabstep: "+event.Text)
		case event.Kind != session.EventConsole:
		case strings.HasPrefix(event.Text, "error"):
			s.item(v.bad.on("!"), v.bad, event.Text)
		case strings.HasPrefix(event.Text, "warn"):
			s.item(v.warn.on("▲"), v.warn, event.Text)
		default:
			s.item(v.muted.on("·"), v.plain, event.Text)
		}
	})
}

func (v *viewer) writeModel(s *sheet) {
	if v.turnID() == 0 {
		s.text(v.muted, "No model call was recorded for this step.")
		return
	}
	if !v.details.turn.ready(v.turnID(), s) {
		return
	}
	turn := v.details.turn.value
	s.text(v.muted, joined(" · ", fmt.Sprintf("Turn %d", turn.ID), turn.Model, shortDuration(turn.Latency), usageLine(turn.Usage)))
	if turn.Reply == "" && len(turn.Sent) == 0 {
		s.text(v.muted, "This agent has no prompt or reply to show.")
	}
	if turn.Reply != "" {
		s.section("Answered")
		s.text(v.plain, turn.Reply)
	}
	for _, part := range turn.Sent {
		s.section("Sent as " + part.Role)
		s.text(v.plain, part.Text)
		if len(part.Image) > 0 {
			s.text(v.info, fmt.Sprintf("[%s, %s bytes; m shows it]", cmp.Or(part.MediaType, "image"), shortCount(len(part.Image))))
		}
	}
}

func (v *viewer) writeRun(s *sheet) {
	snapshot := &v.snapshot
	s.field("Task", snapshot.Task)
	s.field("Status", words(snapshot.Status))
	s.field("Summary", snapshot.Summary)
	s.field("Run", snapshot.ID)
	s.field("Start", snapshot.URL)
	s.field("Agent", snapshot.Agent)
	s.field("Backend", joined(", ", snapshot.Backend, unless(snapshot.Width == 0, fmt.Sprintf("%dx%d", snapshot.Width, snapshot.Height))))
	s.field("Started", clock(snapshot.Started))
	s.field("Totals", strings.Join(v.totals(), " · "))
	s.field("Tape gaps", snapshot.TapeGaps)
	for _, breakpoint := range snapshot.Breakpoints {
		s.field("Break at", string(breakpoint))
	}
	if len(snapshot.Checks) > 0 {
		s.section("Checks")
		v.writeChecks(s)
	}
	v.writeChecklist(s)
	if len(snapshot.Writes) > 0 {
		s.section("Sent to servers")
		v.writeWrites(s, snapshot.Writes)
	}
	if len(snapshot.Notes) > 0 {
		s.section("Notes")
		for _, note := range snapshot.Notes {
			s.item(v.info.on(fmt.Sprintf("#%d", note.Step)), v.plain, note.Text)
		}
	}
}

func (v *viewer) writeWrites(s *sheet, writes []session.Event) {
	for _, write := range writes {
		s.item(v.warn.on("↑"), v.plain, fmt.Sprintf("%s %s (step %d)", write.Method, write.URL, write.Step))
	}
}
