package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

func (v *viewer) openVeto() tea.Cmd {
	question, note := *v.question(), v.newField("Note", "why not, for the agent (optional)")
	_, verb := v.answerWords()
	v.arming.waiting = false // a change of mind is in time while a is still to act
	form := &form{name: fmt.Sprintf("Veto step %d", question.Step), verb: "veto", fields: []*field{note}}
	if question.Kind != session.PendingStep {
		form.name, form.verb = strings.ToUpper(verb[:1])+verb[1:]+" this "+words(question.Kind), verb
	}
	form.intro = func(s *sheet) {
		s.text(v.strong, shorten(question.Summary, 2*s.width))
		s.text(v.muted, "It will not happen, and the agent is told.")
	}
	form.accept = func() tea.Cmd {
		return v.submit(session.Command{Verb: session.Veto, ID: question.ID, Text: note.text()}, &form.problem, "")
	}
	return v.open(form)
}

func (v *viewer) openInstruct() tea.Cmd {
	text := v.newField("Say", "what the agent should do, or know")
	form := &form{name: "Instruct the agent", verb: "send", fields: []*field{text}}
	form.intro = func(s *sheet) { s.text(v.muted, "The agent reads this with its next look at the page.") }
	form.accept = func() tea.Cmd {
		return v.submit(session.Command{Verb: session.Say, Text: text.text()}, &form.problem, "The agent will read that with its next look at the page")
	}
	return v.open(form)
}

func (v *viewer) hintAndModel() (hint, model *field) {
	return v.newField("Hint ", "for the agent (optional)"), v.newField("Model", "PROVIDER/NAME to switch (optional)")
}

func (v *viewer) openAskAgain() tea.Cmd {
	question := *v.question()
	hint, model := v.hintAndModel()
	form := &form{name: fmt.Sprintf("Ask again for step %d", question.Step), verb: "ask again", fields: []*field{hint, model}}
	form.intro = func(s *sheet) { s.text(v.muted, "The step is withdrawn, and the agent proposes anew.") }
	form.accept = func() tea.Cmd {
		return v.submit(session.Command{Verb: session.AskAgain, ID: question.ID, Text: hint.text(), Model: model.text()}, &form.problem, "")
	}
	return v.open(form)
}

func (v *viewer) openNote() tea.Cmd {
	step, text := v.trail.step(), v.newField("Note", "for whoever reads this run")
	form := &form{name: fmt.Sprintf("Note on step %d", step.ID), verb: "save", fields: []*field{text}}
	form.intro = func(s *sheet) { s.text(v.muted, "It is kept with the run. The agent does not see it.") }
	form.accept = func() tea.Cmd {
		return v.submit(session.Command{Verb: session.Note, Step: step.ID, Text: text.text()}, &form.problem, "Note saved")
	}
	return v.open(form)
}

func (v *viewer) openBreakpoints() tea.Cmd {
	text := v.newField("Break at", "")
	form := &form{name: "Breakpoints", verb: "set or clear", fields: []*field{text}}
	form.intro = func(s *sheet) {
		s.text(v.muted, "action:KIND, url:PATTERN, text:TEXT, step:N or error")
		s.gap()
		for i, breakpoint := range v.snapshot.Breakpoints {
			s.item(v.bad.on("●")+v.muted.on(fmt.Sprintf(" %d", i+1)), v.plain, string(breakpoint))
		}
		s.text(v.muted, unless(len(v.snapshot.Breakpoints) == 0, "To clear one, enter its number."))
	}
	form.accept = func() tea.Cmd {
		known := v.snapshot.Breakpoints
		breakpoint, err := session.ParseBreakpoint(text.text())
		if number, _ := strconv.Atoi(text.text()); number >= 1 && number <= len(known) {
			breakpoint, err = known[number-1], nil
		}
		switch {
		case err != nil:
			form.problem = err.Error()
			return nil
		case slices.Contains(known, breakpoint):
			return v.submit(session.Command{Verb: session.ClearBreak, Breakpoint: breakpoint}, &form.problem, "Cleared "+string(breakpoint))
		}
		return v.submit(session.Command{Verb: session.SetBreak, Breakpoint: breakpoint}, &form.problem, "Will wait at "+string(breakpoint))
	}
	return v.open(form)
}

func (v *viewer) openJump() tea.Cmd {
	number := v.newField("Step", "")
	form := &form{name: "Go to a step", verb: "go", fields: []*field{number}}
	form.intro = func(s *sheet) { s.text(v.muted, "This run has "+plural(len(v.snapshot.Steps), "step")+".") }
	form.accept = func() tea.Cmd {
		id, err := strconv.Atoi(strings.TrimPrefix(number.text(), "#"))
		if err != nil || !v.trail.show(&v.snapshot, session.StepID(id)) {
			form.problem = fmt.Sprintf("enter a number from 0 to %d", len(v.snapshot.Steps))
			return nil
		}
		v.dialog = nil
		return nil
	}
	return v.open(form)
}

func (v *viewer) openSearch() tea.Cmd {
	query := v.newField("Find", v.search.query)
	form := &form{name: "Search this branch", verb: "search", fields: []*field{query}}
	form.intro = func(s *sheet) { s.text(v.muted, "In actions, reasons, results, notes and the text of each page.") }
	form.accept = func() tea.Cmd {
		v.dialog = nil
		if query.text() != "" {
			v.search.query = query.text()
		}
		if v.search.query == "" {
			return nil
		}
		return v.nextMatch(1)
	}
	return v.open(form)
}

// quitDialog asks before a live run is ended.
type quitDialog struct{ detachable bool }

func (quitDialog) title() string  { return "End this run?" }
func (quitDialog) hasDraft() bool { return false }

func (q quitDialog) lines(v *viewer, width, _ int) []string {
	s := v.newSheet(width, true)
	s.text(v.plain, "The browser closes and nothing that waits is sent. The recording is kept.")
	s.text(v.muted, unless(!q.detachable, "Detach instead to leave the run as it is, for another tabstep attach."))
	return s.lines
}

func (q quitDialog) hints() []keyHint {
	hints := []keyHint{{key: "y", meaning: "end the run"}, {key: "n", meaning: "stay"}}
	if q.detachable {
		hints = append(hints, keyHint{key: "d", meaning: "detach"})
	}
	return hints
}

func (q quitDialog) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	switch name := keyName(key); {
	case name == "y" || name == "Y":
		v.dialog = nil
		return v.endRun()
	case name == "d" && q.detachable:
		return v.detach()
	case name == "n" || name == "N" || name == "esc":
		v.dialog = nil
	}
	return nil
}
