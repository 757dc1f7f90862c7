package dialog

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/tui/internal/widget"
)

// form is a dialog of some text above some fields.
type form struct {
	name, verb string
	intro      func(*widget.Text)
	fields     []*widget.Field
	focus      int
	problem    string
	// accept is called on enter.
	accept func() Command
}

// focused puts the cursor in the first field.
func (f *form) focused() Dialog {
	f.moveFocus(0)
	return f
}

func (f *form) SetProblem(reason string) { f.problem = reason }

func (f *form) Title() string { return f.name }

func (f *form) HasDraft() bool {
	return slices.ContainsFunc(f.fields, func(field *widget.Field) bool { return field.Value() != "" })
}

func (f *form) Hints() []widget.Hint {
	hints := []widget.Hint{{Key: "enter", Meaning: f.verb}, {Key: "esc", Meaning: "cancel"}}
	if len(f.fields) > 1 {
		hints = append(hints, widget.Hint{Key: "tab", Meaning: "next field"})
	}
	return hints
}

func (f *form) Lines(c *Context, width, height int) []string {
	intro, inputs := c.NewText(width, c.Narrow), c.NewText(width, true)
	f.intro(intro)
	intro.Gap()
	// A field grows with its text, into the rows that the introduction leaves.
	const leastRows = 4
	rows := max(leastRows, (height-len(intro.Lines)-1)/max(len(f.fields), 1))
	if height > 0 {
		rows = min(rows, height/max(len(f.fields), 1))
	}
	for _, field := range f.fields {
		inputs.Lines = append(inputs.Lines, field.Lines(c.Theme, width, rows)...)
	}
	inputs.Item(c.Bad.Render("!"), c.Bad, f.problem)
	return c.FitAbove(intro.Lines, inputs.Lines, height)
}

func (f *form) moveFocus(by int) {
	f.focus = (f.focus + by + len(f.fields)) % len(f.fields)
	for _, field := range f.fields {
		field.Input.Blur()
	}
	f.fields[f.focus].Input.Focus()
}

func (f *form) Press(c *Context, key tea.KeyMsg) Command {
	switch name := widget.KeyName(key); {
	case name == "esc":
		return Close{}
	case name == "enter":
		return f.accept()
	case len(f.fields) == 0:
	case name == "tab" || name == "down":
		f.moveFocus(1)
	case name == "shift+tab" || name == "up":
		f.moveFocus(-1)
	default:
		f.fields[f.focus].Press(key)
	}
	return nil
}
