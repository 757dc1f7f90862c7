package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/prompt"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// model shows a step's reply, and what is new in its prompt since the turn before.
type model struct {
	turns async.Value[turnIDs, turnPair]
	// whole shows all of the prompt.
	whole bool
}

type turnIDs struct{ now, before session.TurnID }

// turnPair has no turn before for the first turn of a path.
type turnPair struct{ now, before *session.Turn }

func (*model) Name() string { return "Model" }

func selectedTurns(c *Context) turnIDs {
	if step := c.Cursor.Step(); step != nil && step.Turn != 0 {
		return turnIDs{step.Turn, prompt.TurnBefore(&c.Recording, step)}
	}
	return turnIDs{}
}

func (p *model) Load(c *Context) tea.Cmd {
	ids, reader := selectedTurns(c), c.Reader
	if ids.now == 0 {
		return nil
	}
	return p.turns.Load(c.Ctx, ids, 0, func(ctx context.Context, ids turnIDs) (pair turnPair, err error) {
		if ids.before != 0 {
			if pair.before, err = prompt.Load(ctx, reader, ids.before); err != nil {
				return pair, err
			}
		}
		pair.now, err = prompt.Load(ctx, reader, ids.now)
		return pair, err
	})
}

func (p *model) Press(_ *Context, key tea.KeyMsg) (tea.Cmd, bool) {
	taken := widget.KeyName(key) == "s"
	p.whole = p.whole != taken
	return nil, taken
}

func (p *model) Hints(*Context) []widget.Hint {
	return []widget.Hint{{Key: "s", Meaning: cmp.Or(format.Unless(p.whole, "whole prompt"), "only changes")}}
}

func (p *model) Write(s *widget.Text, c *Context) {
	ids := selectedTurns(c)
	if ids.now == 0 {
		s.Paragraph(s.Muted, "No model call was recorded for this step.")
		return
	}
	if !ready(s, &p.turns, ids) {
		return
	}
	turn, before := p.turns.Value.now, p.turns.Value.before
	s.Paragraph(s.Muted, format.Join(" · ", fmt.Sprintf("Turn %d", turn.ID), turn.Model, format.ShortDuration(turn.Latency), format.UsageLine(turn.Usage)))
	if turn.Reply == "" && len(turn.Sent) == 0 {
		s.Paragraph(s.Muted, "This agent has no prompt or reply to show.")
	}
	if turn.Reply != "" {
		s.Section("Answered")
		s.Paragraph(s.Plain, turn.Reply)
	}
	var earlier prompt.Earlier
	if before != nil && len(before.Sent) > 0 && !p.whole {
		earlier = prompt.LinesOf(before)
	}
	unfold := format.Unless(c.Inspected, "enter, then ") + "s shows all"
	for _, part := range turn.Sent {
		s.Section("Sent as " + part.Role)
		switch hunks := earlier.Compare(part.Text); {
		case prompt.IsImage(part):
			s.Paragraph(s.Info, fmt.Sprintf("[%s; m shows it]", cmp.Or(part.MediaType, "image")))
		case part.Role == prompt.System && !p.whole && (earlier == nil || len(hunks) == 1 && !hunks[0].New):
			first, _, _ := strings.Cut(part.Text, "\n")
			s.Paragraph(s.Plain, format.Shorten(first, s.Width))
			s.Paragraph(s.Muted, fmt.Sprintf("… %s in all; %s", format.Plural(strings.Count(part.Text, "\n")+1, "line"), unfold))
		case earlier == nil:
			s.Paragraph(s.Plain, part.Text)
		default:
			writeHunks(s, hunks, before.ID)
		}
	}
	if earlier == nil {
		return
	}
	if gone := prompt.Gone(before, turn); len(gone) > 0 {
		s.Section(fmt.Sprintf("Only in turn %d", before.ID))
		for _, line := range gone {
			s.Item(s.Bad.Render("−"), s.Muted, line)
		}
	}
}

func writeHunks(s *widget.Text, hunks []prompt.Hunk, before session.TurnID) {
	const shortest = 3 // folding fewer lines would save nothing
	for _, hunk := range hunks {
		lines := slices.DeleteFunc(hunk.Lines, func(line string) bool { return line == "" })
		sign, style := " ", s.Muted
		if hunk.New {
			sign, style = s.Good.Render("+"), s.Plain
		} else if len(lines) >= shortest {
			s.Item(" ", s.Faint, fmt.Sprintf("… %s as in turn %d", format.Plural(len(lines)-1, "line"), before))
			lines = lines[len(lines)-1:] // it often says what the new lines are
		}
		for _, line := range lines {
			s.Item(sign, style, line)
		}
	}
}
