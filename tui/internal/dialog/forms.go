package dialog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// NewVeto refuses the question, with an optional note.
func NewVeto(c *Context) Dialog {
	question, note := *c.Run.Question(), c.NewField("Note", "why not, for the agent (optional)")
	_, verb := c.Run.AnswerWords()
	form := &form{name: fmt.Sprintf("Veto step %d", question.Step), verb: "veto", fields: []*widget.Field{note}}
	if question.Kind != session.PendingStep {
		form.name, form.verb = strings.ToUpper(verb[:1])+verb[1:]+" this "+format.Words(question.Kind), verb
	}
	effect := "It will not happen, and the agent is told."
	if question.Kind == session.PendingQuestion {
		effect = "The agent is told that you gave no answer."
	}
	if question.YesOrNo {
		form.name, form.verb, effect = "Answer no", "answer no", "The agent is told that you do not agree."
	}
	form.intro = func(s *widget.Text) {
		s.Paragraph(c.Strong, format.Shorten(question.Summary, 2*s.Width))
		s.Paragraph(c.Muted, effect)
	}
	form.accept = func() Command {
		return Send{Command: session.Command{Verb: session.Veto, ID: question.ID, Text: note.Value()}}
	}
	return form.focused()
}

// NewInstruct sends the agent an instruction, or its next task if the last has ended.
func NewInstruct(c *Context) Dialog {
	if c.Run.Finished() {
		return newNextTask(c)
	}
	text := c.NewField("Say", "what the agent should do, or know")
	form := &form{name: "Instruct the agent", verb: "send", fields: []*widget.Field{text}}
	form.intro = func(s *widget.Text) { s.Paragraph(c.Muted, "The agent reads this with its next look at the page.") }
	form.accept = func() Command {
		return Send{Command: session.Command{Verb: session.Say, Text: text.Value()}, Done: "The agent will read that with its next look at the page"}
	}
	return form.focused()
}

func newNextTask(c *Context) Dialog {
	task := c.NewField("Task", "what the agent should do now")
	form := &form{name: "The next task", verb: "start", fields: []*widget.Field{task}}
	form.intro = func(s *widget.Text) {
		s.Paragraph(c.Muted, "The agent goes on from this page, on a new branch. The finished task keeps its outcome.")
	}
	form.accept = func() Command { return Send{Command: session.Command{Verb: session.Say, Text: task.Value()}} }
	return form.focused()
}

func hintAndModel(c *Context) (hint, model *widget.Field) {
	return c.NewField("Hint ", "for the agent (optional)"), c.NewField("Model", "PROVIDER/NAME to switch (optional)")
}

// NewAskAgain withdraws the waiting step, and asks the agent for another.
func NewAskAgain(c *Context) Dialog {
	question := *c.Run.Question()
	hint, model := hintAndModel(c)
	form := &form{name: fmt.Sprintf("Ask again for step %d", question.Step), verb: "ask again", fields: []*widget.Field{hint, model}}
	form.intro = func(s *widget.Text) { s.Paragraph(c.Muted, "The step is withdrawn, and the agent proposes another.") }
	form.accept = func() Command {
		return Send{Command: session.Command{Verb: session.AskAgain, ID: question.ID, Text: hint.Value(), Model: model.Value()}}
	}
	return form.focused()
}

// NewNote writes a note on the selected step.
func NewNote(c *Context) Dialog {
	step, text := c.Run.Cursor.Step(), c.NewField("Note", "for whoever reads this run")
	form := &form{name: fmt.Sprintf("Note on step %d", step.ID), verb: "save", fields: []*widget.Field{text}}
	form.intro = func(s *widget.Text) { s.Paragraph(c.Muted, "It is kept with the run. The agent does not see it.") }
	form.accept = func() Command {
		return Send{Command: session.Command{Verb: session.Note, Step: step.ID, Text: text.Value()}, Done: "Note saved"}
	}
	return form.focused()
}

// NewBreakpoints sets or clears a breakpoint.
func NewBreakpoints(c *Context) Dialog {
	text := c.NewField("Break at", "")
	form := &form{name: "Breakpoints", verb: "set or clear", fields: []*widget.Field{text}}
	form.intro = func(s *widget.Text) {
		s.Paragraph(c.Muted, "action:KIND, url:PATTERN, text:TEXT, step:N or error")
		s.Gap()
		for i, breakpoint := range c.Run.Breakpoints {
			s.Item(c.Bad.Render("●")+c.Muted.Render(fmt.Sprintf(" %d", i+1)), c.Plain, string(breakpoint))
		}
		s.Paragraph(c.Muted, format.Unless(len(c.Run.Breakpoints) == 0, "To clear one, enter its number."))
	}
	form.accept = func() Command {
		known := c.Run.Breakpoints
		breakpoint, err := session.ParseBreakpoint(text.Value())
		if number, _ := strconv.Atoi(text.Value()); number >= 1 && number <= len(known) {
			breakpoint, err = known[number-1], nil
		}
		switch {
		case err != nil:
			form.problem = err.Error()
			return nil
		case slices.Contains(known, breakpoint):
			return Send{Command: session.Command{Verb: session.ClearBreak, Breakpoint: breakpoint}, Done: "Cleared " + string(breakpoint)}
		}
		return Send{Command: session.Command{Verb: session.SetBreak, Breakpoint: breakpoint}, Done: "Will wait at " + string(breakpoint)}
	}
	return form.focused()
}

// NewJump goes to a step by its number.
func NewJump(c *Context) Dialog {
	number := c.NewField("Step", "")
	form := &form{name: "Go to a step", verb: "go", fields: []*widget.Field{number}}
	form.intro = func(s *widget.Text) {
		s.Paragraph(c.Muted, "This run has "+format.Plural(len(c.Run.Steps), "step")+".")
	}
	form.accept = func() Command {
		id, err := strconv.Atoi(strings.TrimPrefix(number.Value(), "#"))
		if err != nil || id != 0 && c.Run.Step(session.StepID(id)) == nil {
			form.problem = fmt.Sprintf("enter a number from 0 to %d", len(c.Run.Steps))
			return nil
		}
		return Show{Step: new(session.StepID(id))}
	}
	return form.focused()
}

// NewSearch asks what to search for. Last is the previous query.
func NewSearch(c *Context, last string) Dialog {
	query := c.NewField("Find", last)
	form := &form{name: "Search all branches", verb: "search", fields: []*widget.Field{query}}
	form.intro = func(s *widget.Text) {
		s.Paragraph(c.Muted, "In actions, reasons, results, notes, page text and the model's prompts and replies.")
	}
	form.accept = func() Command { return Search{Query: query.Value()} }
	return form.focused()
}
