package dialog

import (
	"cmp"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// NewRewind rewinds to before the selected step, or forks there in a replay.
func NewRewind(c *Context) Dialog {
	if !c.Run.Live {
		return NewFork(c, Fork{Step: c.Run.Cursor.StepID(), BaseURL: c.ForkBaseURL}, "")
	}
	step := c.Run.Step(guest.RewindPoint(&c.Run.Recording, c.Run.Cursor.StepID()))
	hint, model := hintAndModel(c)
	form := &form{name: fmt.Sprintf("Rewind to before step %d", step.ID), verb: "rewind", fields: []*widget.Field{hint, model}}
	form.intro = func(s *widget.Text) { writeRewindWarning(s, c, step) }
	form.accept = func() Command {
		return Rewind{Command: session.Command{Verb: session.Rewind, Step: step.ID, Text: hint.Value(), Model: model.Value(), Cautious: true}}
	}
	return forAgent(c, form)
}

// NewFork asks how to go on live from a replay. It starts with the values of
// draft, and with the problem that kept an earlier try from starting.
func NewFork(c *Context, draft Fork, problem string) Dialog {
	draft.Step = guest.RewindPoint(&c.Run.Recording, draft.Step)
	hint, model := hintAndModel(c)
	server := c.NewField("URL  ", "the model's server, if not the provider's")
	hint.Input.SetValue(draft.Hint)
	model.Input.SetValue(draft.Model)
	server.Input.SetValue(draft.BaseURL)
	form := &form{
		name: fmt.Sprintf("Fork before step %d, and go on live", draft.Step), verb: "fork",
		fields: []*widget.Field{hint, model, server}, problem: problem,
	}
	form.intro = func(s *widget.Text) { writeRewindWarning(s, c, c.Run.Step(draft.Step)) }
	form.accept = func() Command {
		return Fork{Step: draft.Step, Hint: hint.Value(), Model: model.Value(), BaseURL: server.Value()}
	}
	return forAgent(c, form)
}

// forAgent leaves out the fields for a program, which takes no hint and chooses its own model.
func forAgent(c *Context, f *form) Dialog {
	if c.Run.Agent == guest.AgentName {
		f.fields = nil
		return f
	}
	return f.focused()
}

func writeRewindWarning(s *widget.Text, c *Context, step *session.Step) {
	s.Paragraph(c.Strong, format.Shorten(step.Headline(), s.Width))
	s.Gap()
	if writes := c.Run.WritesUndoneBy(step.ID); len(writes) > 0 {
		has := cmp.Or(format.Unless(len(writes) == 1, "have"), "has")
		s.Item(c.Warn.Render("▲"), c.Warn, fmt.Sprintf("The server is not rewound. %s %s already happened:", format.Plural(len(writes), "write"), has))
		s.Writes(writes)
	} else {
		s.Item(c.Good.Render("✓"), c.Plain, "No write was recorded since then.")
	}
	s.Gap()
	s.Item(c.Warn.Render("▲"), c.Warn, format.Unless(c.Run.TapeGaps == "", "The tape has gaps: "+c.Run.TapeGaps))
	if c.Run.Agent == guest.AgentName {
		s.Item(c.Warn.Render("▲"), c.Warn, "The program starts again: "+guest.RerunWarning+".")
		s.Paragraph(c.Muted, "It gets its pages and model replies from the tape, up to the model call that led to this step.")
		return
	}
	s.Paragraph(c.Muted, "The page is rebuilt from the tape, on a new branch.")
}

// divergence shows how a rebuilt page differs from its recording.
type divergence struct {
	// refused, if not nil, is the rewind to repeat should the operator take the page anyway.
	refused    *session.Command
	comparison session.Comparison
	view       picture.PairView
}

// NewDivergence compares a rebuilt page with its recording. If refused is not nil,
// it offers to repeat that rewind and keep the page anyway.
func NewDivergence(comparison session.Comparison, refused *session.Command) Dialog {
	return &divergence{refused: refused, comparison: comparison}
}

func (d *divergence) Title() string {
	return "The rebuilt page " + format.Unless(d.comparison.Fidelity == session.FidelityDiverged, "is ") + format.Words(d.comparison.Fidelity)
}

func (d *divergence) HasDraft() bool { return false }

func (d *divergence) Hints() []widget.Hint {
	flip := widget.Hint{Key: "f", Meaning: "both/difference/each"}
	if d.refused == nil {
		return []widget.Hint{flip, {Key: "esc", Meaning: "back"}}
	}
	return []widget.Hint{{Key: "y", Meaning: "go on from it anyway"}, {Key: "n", Meaning: "keep the old page"}, flip}
}

func (d *divergence) Picture(c *Context) (picture.Spec, string) {
	return d.view.Of(c.Frames.Subject(d.comparison.Recorded), c.Frames.Subject(d.comparison.Rebuilt), "recorded", "rebuilt")
}

func (d *divergence) Lines(c *Context, width, height int) []string {
	s := c.NewText(width, true)
	where := "The opening page"
	if d.comparison.DifferedAt != 0 {
		where = fmt.Sprintf("The page after step %d", d.comparison.DifferedAt)
	}
	s.Comparison(where, d.comparison, "")
	ending := c.NewText(width, true)
	ending.Paragraph(c.Plain, format.Unless(d.refused == nil, "The old page is still live and unchanged."))
	if height == 0 {
		height = 8
	}
	return c.FitAbove(s.Lines, ending.Lines, height)
}

func (d *divergence) Press(_ *Context, key tea.KeyMsg) Command {
	switch widget.KeyName(key) {
	case "y":
		if d.refused != nil {
			d.refused.Cautious = false
			return Rewind{Command: *d.refused}
		}
	case "n", "esc", "x":
		return Close{}
	case "f", "tab":
		d.view = d.view.Next()
	}
	return nil
}
