package panes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// action is the main pane: what the step does, why, and what came of it.
type action struct{}

func (*action) Name() string { return "Action" }

// Write puts what matters most on top, since a low window shows little more.
func (*action) Write(s *widget.Text, c *Context) {
	step := c.Cursor.Step()
	if c.AtLiveEdge() {
		writeState(s, c)
	}
	if c.AtLiveEdge() && c.State == session.StateRewinding {
		return
	}
	if c.AgentAsks() {
		writeQuestion(s, c, c.Question())
		writeQueue(s, c)
		return
	}
	if c.AsksAboutNetwork() {
		writeRequest(s, c, c.Question())
		writeQueue(s, c)
		return
	}
	if c.Cursor.Position == len(c.Cursor.Steps) {
		writeOutcome(s, c)
	}
	writeFindings(s, c)
	if step == nil {
		writeStart(s, c)
		return
	}
	if step.Status == session.Waiting {
		writeDifference(s, step)
	}
	if s.Tight && step.Status.Finished() && step.Status != session.OK {
		writeVerdict(s, c, step)
		writeProposal(s, c, step)
	} else {
		writeProposal(s, c, step)
		writeVerdict(s, c, step)
	}
	writeStepFacts(s, c, step)
	writeRemarks(s, c, step)
	if c.AtLiveEdge() {
		writeQueue(s, c)
		writePrevious(s, c, step)
		writeChecklist(s, c)
	}
}

func writeStart(s *widget.Text, c *Context) {
	s.Gap()
	s.Paragraph(s.Plain, c.Outcome().Task)
	if len(c.Cursor.Steps) == 0 {
		s.Paragraph(s.Muted, "No steps"+format.Unless(!c.Live, " yet")+".")
	}
}

func writeState(s *widget.Text, c *Context) {
	snapshot := &c.Snapshot
	if snapshot.State == session.StateStopped {
		s.Item(s.Bad.Render("■"), s.Bad, "Stopped. Nothing reaches the page or leaves it; c goes on step by step, q quits.")
	}
	rewind := snapshot.Rewind
	if rewind != nil {
		writeRewind(s, c, rewind)
	}
	// The notice of a rewind or of the end repeats what is written in full.
	if (rewind == nil || !rewind.Adopted) && snapshot.Notice != snapshot.Summary {
		s.Item(s.Warn.Render("»"), s.Warn, snapshot.Notice)
	}
	s.Gap()
}

func writeRewind(s *widget.Text, c *Context, rewind *session.RewindProgress) {
	switch {
	case c.State == session.StateRewinding:
		s.Paragraph(s.Accent, fmt.Sprintf("Rewinding to before step %d", rewind.Step)+format.Unless(rewind.Total == 0, fmt.Sprintf(": %d of %d", rewind.Done, rewind.Total)))
		s.Add(s.ProgressBar(rewind.Done, rewind.Total, s.Width))
		s.Paragraph(s.Muted, "The page is rebuilt from the tape; nothing is sent to any server.")
	case rewind.Adopted:
		writeComparison(s, c, fmt.Sprintf("Rewound to before step %d", rewind.Step), rewind.Comparison)
	case rewind.Comparison.Fidelity != "":
		writeComparison(s, c, "The old page was kept; the rebuilt one", rewind.Comparison)
	}
}

func writeOutcome(s *widget.Text, c *Context) {
	own := c.Outcome()
	if own.Status == session.RunLive && !c.Finished() {
		return
	}
	status := own.Status
	if status == session.RunLive {
		status = session.RunStatus(c.State)
	}
	subject := "Run "
	if !c.OnLiveBranch() {
		subject = fmt.Sprintf("Branch %d ", c.Cursor.Branch)
	}
	sign, style := s.RunLook(status)
	if run := new(c.OnBranch(c.Cursor.Branch)); outcome.ChecksFailed(run) {
		writeChecks(s, c)
		s.Item(style.Render(sign), style, format.Join(": ", subject+format.Words(status), outcome.Summary(run)))
	} else {
		s.Item(style.Render(sign), style, format.Join(": ", subject+format.Words(status), own.Summary))
		writeChecks(s, c)
	}
	s.Gap()
}

// writeFindings writes the selected step's HTTP error or exception, and what it made of a watched value.
func writeFindings(s *widget.Text, c *Context) {
	id := c.Cursor.StepID()
	for _, event := range c.Problems {
		if event.Step != id {
			continue
		}
		where := " (4 shows it)"
		if event.Kind == session.EventConsole {
			where = " (5 shows it)"
		}
		s.Item(s.Bad.Render("▲"), s.Bad, format.Shorten(outcome.Problem(event), 2*s.Width)+where)
	}
	if value, changed := c.Cursor.Values[id]; changed {
		s.Item(s.Info.Render("="), s.Info, c.Cursor.Expression+" is then "+format.FirstBytes(value, 4*s.Width))
	}
}

func writeChecks(s *widget.Text, c *Context) {
	for _, check := range c.Outcome().Checks {
		sign, verdict := s.Good.Render("✓"), "passed"
		if !check.Passed {
			sign, verdict = s.Bad.Render("✗"), "failed"
		}
		s.Item(sign, s.Plain, format.Join(": ", fmt.Sprintf("Check of %s “%s” %s", check.Kind, check.Want, verdict), check.Detail))
	}
}

// writeDifference shows the lines that a step's typing would change. Afterwards its result has them.
func writeDifference(s *widget.Text, step *session.Step) {
	_, difference := step.Replacement()
	for _, line := range difference {
		style := s.Good
		if !strings.HasPrefix(line, "+") {
			style = s.Bad
		}
		s.Paragraph(style, line)
	}
}

func writeProposal(s *widget.Text, c *Context, step *session.Step) {
	s.Gap()
	s.Action(step.Action, c.Low)
	s.Gap()
	s.Quote(step.Reason)
}

func writeStepFacts(s *widget.Text, c *Context, step *session.Step) {
	s.Gap()
	if target := step.Target; target != nil && target.Submits {
		s.Field("Sends to", target.Link)
	} else if target != nil && target.Role == "link" {
		s.Field("Leads to", target.Link)
	}
	if step.Status != session.Waiting {
		s.Field("Waited", step.Risk)
	}
	if step.Proposed != nil {
		s.Field("Proposed", format.OneLineJSON(format.ActionJSON(*step.Proposed)))
	}
	for _, instruction := range step.Instructions {
		s.Field("You said", instruction)
	}
}

func writeVerdict(s *widget.Text, c *Context, step *session.Step) {
	if !step.Status.Finished() || outcome.RepeatsChecks(new(c.OnBranch(c.Cursor.Branch)), step) {
		return
	}
	const most = 600 // bytes; the Result pane has it all
	sign, style := s.StatusLook(step.Status)
	result := step.Result
	if len(result) > most {
		result = format.FirstBytes(result, most) + "… (2 shows it all)"
	}
	s.Gap()
	s.Item(style.Render(sign+" "+format.Words(step.Status)), s.Plain, result)
	if result == "" {
		s.Add(style.Render(sign + " " + format.Words(step.Status)))
	}
}

// writeRemarks writes what the timeline marks about a step.
func writeRemarks(s *widget.Text, c *Context, step *session.Step) {
	s.Gap()
	for _, write := range c.Writes {
		if write.Step == step.ID {
			s.Item(s.Warn.Render("↑"), s.Plain, "Sent "+write.Method+" "+write.URL)
		}
	}
	for _, note := range c.Notes {
		if note.Step == step.ID {
			s.Item(s.Info.Render("#"), s.Info, note.Text)
		}
	}
	for _, branch := range c.Branches {
		if parent := c.Step(step.Parent); branch.ID == step.Branch && branch.ForkStep != 0 && (parent == nil || parent.Branch != step.Branch) {
			writeComparison(s, c, fmt.Sprintf("Branch %d, in place of step %d", branch.ID, branch.ForkStep), branch.Comparison)
		} else if branch.ID == step.Branch && branch.Continues != 0 && (parent == nil || parent.Branch != step.Branch) {
			s.Item(s.Accent.Render("◆"), s.Muted, format.Join(": ", fmt.Sprintf("Branch %d goes on after branch %d", branch.ID, branch.Continues), branch.Task))
		} else if branch.ForkStep == step.ID {
			s.Item(s.Accent.Render("◆"), s.Muted, fmt.Sprintf("Branch %d starts here; B shows the tree.", branch.ID))
		}
	}
}

// writePrevious shows what came of the last answer, since the card has moved on to the next step.
func writePrevious(s *widget.Text, c *Context, step *session.Step) {
	previous := c.Step(step.Parent)
	if previous == nil || step.Status.Finished() {
		return
	}
	sign, style := s.StatusLook(previous.Status)
	if !s.Tight {
		s.Section("Before this")
	}
	s.Item(style.Render(fmt.Sprintf("%s %d", sign, previous.ID)), s.Muted, format.Shorten(cmp.Or(previous.Result, previous.Headline()), 5*s.Width))
}

func writeChecklist(s *widget.Text, c *Context) {
	if c.Checklist != "" {
		s.Section("The model's checklist")
		s.Paragraph(s.Plain, c.Checklist)
	}
}

func writeComparison(s *widget.Text, c *Context, subject string, comparison session.Comparison) {
	viewable := comparison.Rebuilt != 0 && comparison.Rebuilt == c.Comparison().Rebuilt
	s.Comparison(subject, comparison, format.Unless(!viewable, "x shows both pages."))
}
