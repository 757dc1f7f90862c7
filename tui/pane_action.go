package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// writeAction writes the main pane, with what matters most on top: a low window shows little more.
func (v *viewer) writeAction(s *sheet) {
	step := v.trail.step()
	if v.atLiveEdge() {
		v.writeState(s)
	}
	if v.atLiveEdge() && v.snapshot.State == session.StateRewinding {
		return
	}
	if v.asksAboutNetwork() {
		v.writeRequest(s, v.question())
		v.writeQueue(s)
		return
	}
	if v.trail.position == len(v.trail.steps) && v.trail.branch == max(v.snapshot.Branch, 1) {
		v.writeOutcome(s)
	}
	if step == nil {
		v.writeStart(s)
		return
	}
	if s.tight && step.Status.Finished() && step.Status != session.OK {
		v.writeVerdict(s, step)
		v.writeProposal(s, step)
	} else {
		v.writeProposal(s, step)
		v.writeVerdict(s, step)
	}
	v.writeCircumstances(s, step)
	v.writeRemarks(s, step)
	if v.atLiveEdge() {
		v.writeQueue(s)
		v.writePrevious(s, step)
		v.writeChecklist(s)
	}
}

func (v *viewer) writeStart(s *sheet) {
	s.gap()
	s.text(v.plain, v.snapshot.Task)
	if len(v.trail.steps) == 0 {
		s.text(v.muted, "No steps"+unless(!v.snapshot.Live, " yet")+".")
	}
}

func (v *viewer) writeState(s *sheet) {
	snapshot := &v.snapshot
	if snapshot.State == session.StateStopped {
		s.item(v.bad.on("■"), v.bad, "Stopped. Nothing reaches the page or leaves it; c goes on step by step, q quits.")
	}
	rewind := snapshot.Rewind
	if rewind != nil {
		v.writeRewind(s, rewind)
	}
	// The notice of a rewind or of the end repeats what is written in full.
	if (rewind == nil || !rewind.Adopted) && snapshot.Notice != snapshot.Summary {
		s.item(v.warn.on("»"), v.warn, snapshot.Notice)
	}
	s.gap()
}

func (v *viewer) writeRewind(s *sheet, rewind *session.RewindProgress) {
	switch {
	case v.snapshot.State == session.StateRewinding:
		s.text(v.accent, fmt.Sprintf("Rewinding to before step %d", rewind.Step)+unless(rewind.Total == 0, fmt.Sprintf(": %d of %d", rewind.Done, rewind.Total)))
		s.add(progressBar(v.theme, rewind.Done, rewind.Total, s.width))
		s.text(v.muted, "From the tape; no server hears of it.")
	case rewind.Adopted:
		v.writeComparison(s, fmt.Sprintf("Rewound to before step %d", rewind.Step), rewind.Comparison)
	case rewind.Comparison.Fidelity != "":
		v.writeComparison(s, "The old page was kept; the rebuilt one", rewind.Comparison)
	}
}

func (v *viewer) writeComparison(s *sheet, subject string, comparison session.Comparison) {
	color := v.fidelityInk(comparison.Fidelity)
	s.item(color.on("◆"), color, joined(": ", subject, string(comparison.Fidelity)))
	for _, difference := range comparison.Differences {
		s.item(" ", v.plain, difference)
	}
	if v.dialog == nil && comparison.Rebuilt != 0 && comparison.Rebuilt == v.comparison().Rebuilt {
		s.item(" ", v.muted, "x shows both pages.")
	}
	if len(comparison.Checked) > 0 {
		s.item(" ", v.muted, "Compared: "+strings.Join(comparison.Checked, ", "))
	}
}

func (v *viewer) writeOutcome(s *sheet) {
	snapshot := &v.snapshot
	if snapshot.Status == session.RunLive && !v.finished() {
		return
	}
	status := snapshot.Status
	if status == session.RunLive {
		status = session.RunStatus(snapshot.State)
	}
	sign, color := v.runLook(status)
	s.item(color.on(sign), color, joined(": ", "Run "+words(status), snapshot.Summary))
	v.writeChecks(s)
	s.gap()
}

func (v *viewer) writeChecks(s *sheet) {
	for _, check := range v.snapshot.Checks {
		sign, verdict := v.good.on("✓"), "passed"
		if !check.Passed {
			sign, verdict = v.bad.on("✗"), "failed"
		}
		s.item(sign, v.plain, joined(": ", fmt.Sprintf("Check of %s “%s” %s", check.Kind, check.Want, verdict), check.Detail))
	}
}

func (v *viewer) writeProposal(s *sheet, step *session.Step) {
	s.gap()
	s.action(step.Action, v.card.madeFor.low)
	s.gap()
	s.quote(step.Reason)
}

func (v *viewer) writeCircumstances(s *sheet, step *session.Step) {
	s.gap()
	if target := step.Target; target != nil && target.Submits {
		s.field("Sends to", target.Link)
	} else if target != nil && target.Role == "link" {
		s.field("Leads to", target.Link)
	}
	if step.Status != session.Waiting {
		s.field("Waited", step.Risk)
	}
	if step.Proposed != nil {
		s.field("Proposed", oneLineJSON(actionJSON(*step.Proposed)))
	}
	for _, instruction := range step.Instructions {
		s.field("You said", instruction)
	}
}

func (v *viewer) writeVerdict(s *sheet, step *session.Step) {
	if !step.Status.Finished() {
		return
	}
	const most = 600 // bytes; the Result pane has it all
	sign, color := v.statusLook(step.Status)
	result := step.Result
	if len(result) > most {
		result = firstBytes(result, most) + "… (2 shows it all)"
	}
	s.gap()
	s.item(color.on(sign+" "+words(step.Status)), v.plain, result)
	if result == "" {
		s.add(color.on(sign + " " + words(step.Status)))
	}
}

// writeRemarks writes what the timeline marks about a step.
func (v *viewer) writeRemarks(s *sheet, step *session.Step) {
	s.gap()
	for _, write := range v.snapshot.Writes {
		if write.Step == step.ID {
			s.item(v.warn.on("↑"), v.plain, "Sent "+write.Method+" "+write.URL)
		}
	}
	for _, note := range v.snapshot.Notes {
		if note.Step == step.ID {
			s.item(v.info.on("#"), v.info, note.Text)
		}
	}
	for _, branch := range v.snapshot.Branches {
		if parent := v.snapshot.Step(step.Parent); branch.ID == step.Branch && branch.ForkStep != 0 && (parent == nil || parent.Branch != step.Branch) {
			v.writeComparison(s, fmt.Sprintf("Branch %d, in place of step %d", branch.ID, branch.ForkStep), branch.Comparison)
		} else if branch.ForkStep == step.ID {
			s.item(v.accent.on("◆"), v.muted, fmt.Sprintf("Branch %d takes another way here; B shows the tree.", branch.ID))
		}
	}
}

// writePrevious shows what came of the last answer, which the next question has pushed aside.
func (v *viewer) writePrevious(s *sheet, step *session.Step) {
	previous := v.snapshot.Step(step.Parent)
	if previous == nil || step.Status.Finished() {
		return
	}
	sign, color := v.statusLook(previous.Status)
	if !s.tight {
		s.section("Before this")
	}
	s.item(color.on(fmt.Sprintf("%s %d", sign, previous.ID)), v.muted, shorten(cmp.Or(previous.Result, previous.Headline()), 5*s.width))
}

func (v *viewer) writeChecklist(s *sheet) {
	if v.snapshot.Checklist != "" {
		s.section("The model's checklist")
		s.text(v.plain, v.snapshot.Checklist)
	}
}

func (v *viewer) writeRequest(s *sheet, question *session.Pending) {
	s.text(v.info, question.Detail)
	s.gap()
	cause := "The page wants this by itself; the run goes on meanwhile."
	if step := v.snapshot.Step(question.Step); step != nil && !question.Background {
		cause = fmt.Sprintf("Step %d waits for this: %s", step.ID, step.Headline())
	}
	s.text(v.muted, cause)
	if step := v.waitingStep(); step != nil {
		s.quote(step.Reason)
	}
	if question.Kind == session.PendingRequest {
		s.text(v.muted, "It has not left the browser. A rewind cannot take it back once it has.")
	}
}

func (v *viewer) writeQueue(s *sheet) {
	if len(v.snapshot.Queue) < 2 {
		return
	}
	s.section(fmt.Sprintf("Queue of %d", len(v.snapshot.Queue)))
	for _, item := range v.snapshot.Queue {
		sign := v.muted.on("·")
		if item.ID == v.question().ID {
			sign = v.warn.on("▶")
		}
		s.item(sign+" "+v.muted.on(words(item.Kind)), v.plain, shorten(item.Summary, s.width))
	}
}
