package dialog

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Reasker is a controller that can put its run's steps to a model again.
type Reasker interface {
	// Question calls no model.
	Question(ctx context.Context, settings reask.Settings) (reask.Question, error)
	// Choose makes a proposal the first action of the fork that follows.
	Choose(settings reask.Settings, proposal reask.Proposal)
}

// reaskDialog is a form, and then the proposals that came of it.
type reaskDialog struct {
	*form
	reasker Reasker
	step    *session.Step
	// forkable is unset if the run cannot go on from here.
	forkable                     bool
	model, server, system, times *widget.Field

	// draft is the prompt that edited was made from, for the settings in drafted.
	draft   *reask.Draft
	drafted reask.Settings
	edited  string
	// cancel ends the calls that are under way, and is nil if there are none.
	cancel context.CancelFunc

	report *reask.Report
	list   widget.ListCursor
	view   picture.PairView
}

// NewReask asks a model again for the selected step of a replay. The run must be a [Reasker].
func NewReask(c *Context, forkable bool) Dialog {
	d := &reaskDialog{
		reasker: c.Reader.(Reasker), step: c.Run.Cursor.Step(), forkable: forkable,
		model: c.NewField("Model", "the run's own"), server: c.NewField("Server", "only if it is not the usual one"),
		system: c.NewField("System prompt", "a file with your own rules"), times: c.NewField("Times", "3"),
	}
	d.form = &form{name: fmt.Sprintf("Ask a model again for step %d", d.step.ID), verb: "ask", fields: []*widget.Field{d.model, d.server, d.system, d.times}}
	d.intro = func(s *widget.Text) {
		s.Paragraph(c.Info, format.Unless(d.cancel == nil, "Asking… esc cancels."))
		s.Paragraph(c.Warn, format.Unless(!d.isEdited(), "Your edited prompt is sent."))
		s.Paragraph(c.Muted, "The model gets this step's page and history. No browser starts.")
	}
	d.accept = func() Command { return d.ask(c.Ctx) }
	d.moveFocus(0)
	return d
}

func (d *reaskDialog) settings() reask.Settings {
	return reask.Settings{Step: d.step.ID, Model: d.model.Value(), BaseURL: d.server.Value(), SystemPrompt: d.system.Value()}
}

// isEdited is false again once a setting has changed, since the prompt is then another.
func (d *reaskDialog) isEdited() bool { return d.edited != "" && d.drafted == d.settings() }

func (d *reaskDialog) HasDraft() bool { return d.form.HasDraft() || d.edited != "" }

func (d *reaskDialog) Hints() []widget.Hint {
	if d.report == nil {
		return append(d.form.Hints(), widget.Hint{Key: "ctrl+o", Meaning: "edit the prompt"})
	}
	return []widget.Hint{
		{Key: "r", Meaning: "fork with it", Disabled: d.whyNoFork() != ""}, {Key: "j/k", Meaning: "pick"},
		{Key: "f", Meaning: "both/each"}, {Key: "R", Meaning: "ask again"}, {Key: "esc", Meaning: "back"},
	}
}

func (d *reaskDialog) Press(c *Context, key tea.KeyMsg) Command {
	switch name := widget.KeyName(key); {
	case d.cancel != nil:
		if name == "esc" {
			d.cancel()
		}
		return nil
	case d.report != nil:
		return d.pick(name)
	case name == "ctrl+o":
		return d.edit(c.Ctx)
	}
	return d.form.Press(c, key)
}

// inBackground runs work, and then what it returns on the UI's goroutine.
func (d *reaskDialog) inBackground(ctx context.Context, work func(context.Context, reask.Question) (func() Command, error)) Command {
	settings := d.settings()
	ctx, d.cancel = context.WithCancel(ctx)
	d.problem = ""
	return Start{Work: func() tea.Msg {
		var then func() Command
		question, err := d.reasker.Question(ctx, settings)
		if err == nil {
			then, err = work(ctx, question)
		}
		return async.Result(func() tea.Cmd {
			if err != nil && ctx.Err() == nil {
				d.problem = err.Error()
			}
			d.cancel()
			if d.cancel = nil; then == nil {
				return nil
			}
			command := then()
			return func() tea.Msg { return command }
		})
	}}
}

func (d *reaskDialog) edit(ctx context.Context) Command {
	keep := func(text string) { d.edited = text }
	if d.isEdited() {
		return EditOutside{Text: d.edited, Edited: keep, Suffix: ".txt"}
	}
	return d.inBackground(ctx, func(ctx context.Context, question reask.Question) (func() Command, error) {
		draft, err := question.Draft(ctx)
		if err != nil {
			return nil, err
		}
		return func() Command {
			d.draft, d.drafted, d.edited = draft, d.settings(), ""
			return EditOutside{Text: draft.Text(), Edited: keep, Suffix: ".txt"}
		}, nil
	})
}

func (d *reaskDialog) ask(ctx context.Context) Command {
	times, err := strconv.Atoi(d.times.Value())
	if d.times.Value() == "" {
		times = 3
	} else if err != nil || times < 1 || times > reask.MaxTimes {
		d.problem = fmt.Sprintf("Times is a number from 1 to %d.", reask.MaxTimes)
		return nil
	}
	var edits reask.Edits
	if d.isEdited() {
		if edits, err = d.draft.Edits(d.edited); err != nil {
			d.problem = err.Error()
			return nil
		}
	}
	return d.inBackground(ctx, func(ctx context.Context, question reask.Question) (func() Command, error) {
		question.Edits = edits
		report, err := question.Ask(ctx, times)
		if report == nil || report.Times == 0 {
			return nil, err
		}
		return func() Command {
			d.report, d.list = report, widget.ListCursor{}
			return nil
		}, err
	})
}

func (d *reaskDialog) whyNoFork() string {
	switch {
	case !d.forkable:
		return "This recording cannot be forked."
	case !d.report.Proposals[d.list.Index].Runnable():
		return "This answer is no action that tabstep can start a fork with."
	}
	return ""
}

func (d *reaskDialog) pick(key string) Command {
	switch key {
	case "j", "down":
		d.list.Move(1, len(d.report.Proposals))
	case "k", "up":
		d.list.Move(-1, len(d.report.Proposals))
	case "f", "tab":
		d.view = d.view.Next()
	case "R":
		d.report, d.problem = nil, ""
	case "r":
		if reason := d.whyNoFork(); reason != "" {
			return Say{Text: reason}
		}
		d.reasker.Choose(d.settings(), d.report.Proposals[d.list.Index])
		return Fork{Step: d.step.ID}
	case "esc":
		return Close{}
	}
	return nil
}

func (d *reaskDialog) Picture(c *Context) (picture.Spec, string) {
	then := picture.Subject{Source: c.Frames, Frame: d.step.Before, Target: picture.TargetOf(d.step)}
	if d.report == nil {
		return picture.Spec{First: then}, fmt.Sprintf("before #%d", d.step.ID)
	}
	now := picture.Subject{Source: c.Frames, Frame: d.report.Frame, Target: d.report.Proposals[d.list.Index].Box()}
	return d.view.Of(then, now, "then", "proposed")
}

func (d *reaskDialog) Lines(c *Context, width, height int) []string {
	if d.report == nil {
		return d.form.Lines(c, width, height)
	}
	const mostRows = 5
	report, head, foot := d.report, c.NewText(width, true), c.NewText(width, true)
	rows, chosen := min(len(report.Proposals), mostRows), report.Proposals[d.list.Index]
	if height == 0 {
		return make([]string, rows+6)
	}
	head.Paragraph(c.Muted, format.Join(" · ", report.Model, format.Plural(report.Times, "answer"), format.UsageLine(report.Usage)))
	head.Item(c.Muted.Render("then"), c.Plain, format.Shorten(report.Recorded.Headline, width-6))
	list := d.list.Rows(len(report.Proposals), image.Pt(width, rows), func(index int) (string, string) {
		proposal, line := report.Proposals[index], c.NewText(4*width, true)
		line.Item(c.Strong.Render(fmt.Sprintf("%2d×", proposal.Count)), c.Plain, format.FirstBytes(proposal.Headline, 2*width))
		return line.Lines[0], c.Muted.Render(format.Unless(!proposal.AsRecorded, "as then"))
	}, c.Theme)
	foot.Item(c.Bad.Render("!"), c.Bad, format.Join(" ", d.problem, chosen.Problem))
	if writes := len(c.Run.WritesUndoneBy(d.step.ID)); writes > 0 && d.whyNoFork() == "" {
		foot.Item(c.Warn.Render("▲"), c.Warn, "A fork does not undo the "+format.Plural(writes, "write")+" that the server has had since.")
	}
	for _, reason := range chosen.Reasons {
		foot.Quote(reason)
	}
	foot.Paragraph(c.Muted, chosen.Reply)
	return c.FitAbove(slices.Concat(head.Lines, list, foot.Lines), nil, height)
}
