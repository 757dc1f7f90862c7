package dialog

import (
	"image"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// rules lists the operator's standing answers, and revokes one.
type rules struct {
	rules   []session.Rule
	list    widget.ListCursor
	problem string
}

// NewRules lists the answers given with "always" and "never". The run must have one.
func NewRules(c *Context) Dialog { return &rules{rules: c.Run.Rules} }

func (r *rules) Title() string            { return "Standing answers" }
func (r *rules) HasDraft() bool           { return false }
func (r *rules) SetProblem(reason string) { r.problem = reason }

func (r *rules) Hints() []widget.Hint {
	return []widget.Hint{{Key: "x", Meaning: "forget it"}, {Key: "j/k", Meaning: "pick"}, {Key: "esc", Meaning: "back"}}
}

func (r *rules) Lines(c *Context, width, height int) []string {
	const detailRows = 4
	if height == 0 {
		return make([]string, min(len(r.rules), 6)+detailRows)
	}
	detail := c.NewText(width, true)
	detail.Item(c.Bad.Render("!"), c.Bad, r.problem)
	detail.Paragraph(c.Muted, r.rules[r.list.Index].String())
	rows := r.list.Rows(len(r.rules), image.Pt(width, max(height-detailRows, 1)), func(index int) (string, string) {
		rule := r.rules[index]
		answer := c.Bad.Render("never ")
		if rule.Send {
			answer = c.Good.Render("always")
		}
		return answer + " " + safetext.Line(rule.Text), c.Muted.Render(safetext.Line(rule.ID))
	}, c.Theme)
	return c.FitAbove(slices.Concat(rows, []string{""}, detail.Lines), nil, height)
}

func (r *rules) Press(_ *Context, key tea.KeyMsg) Command {
	switch widget.KeyName(key) {
	case "j", "down":
		r.list.Move(1, len(r.rules))
	case "k", "up":
		r.list.Move(-1, len(r.rules))
	case "x":
		rule := r.rules[r.list.Index]
		return Send{Command: session.Command{Verb: session.Forget, ID: rule.ID}, Done: "Forgotten: " + rule.String()}
	case "esc", "D", "q":
		return Close{}
	}
	return nil
}
