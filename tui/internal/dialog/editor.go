package dialog

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// editor changes the action of a waiting step.
type editor struct {
	question session.Pending
	original string
	text     textarea.Model
	problem  string
}

// NewEditor edits the waiting step's action, and runs the result in its place.
func NewEditor(c *Context) Dialog {
	editor := &editor{question: *c.Run.Question(), original: format.ActionJSON(c.Run.WaitingStep().Action), text: c.NewTextArea()}
	editor.replace(editor.original)
	return editor
}

func (e *editor) SetProblem(reason string) { e.problem = reason }

// replace sets the text, with the cursor at the end of the last value, which is what most edits change.
func (e *editor) replace(text string) {
	e.text.SetValue(text)
	if strings.HasSuffix(text, "\n}") {
		e.text.CursorUp()
		e.text.CursorEnd()
	}
	if strings.HasSuffix(text, "\"\n}") {
		e.text, _ = e.text.Update(tea.KeyMsg{Type: tea.KeyLeft})
	}
}

func (e *editor) Title() string { return fmt.Sprintf("Edit step %d", e.question.Step) }

func (e *editor) HasDraft() bool { return e.text.Value() != e.original }

func (e *editor) Hints() []widget.Hint {
	return []widget.Hint{
		{Key: "ctrl+s", Meaning: "run it"}, {Key: "esc", Meaning: "cancel"},
		{Key: "ctrl+u", Meaning: "clear"}, {Key: "ctrl+o", Meaning: "$EDITOR"},
	}
}

func (e *editor) Lines(c *Context, width, height int) []string {
	verdict := c.NewText(width, true)
	action, err := session.ParseAction([]byte(e.text.Value()))
	switch {
	case e.problem != "":
		verdict.Item(c.Bad.Render("!"), c.Bad, e.problem)
	case err != nil:
		verdict.Item(c.Warn.Render("…"), c.Muted, format.Shorten(err.Error(), 2*width))
	default:
		verdict.Item(c.Good.Render("✓"), c.Muted, format.Shorten((&session.Step{Action: action}).Headline(), width-2))
	}
	if height == 0 {
		// The same room whatever is typed, so that the picture stays put.
		return make([]string, strings.Count(e.original, "\n")+3)
	}
	e.text.SetWidth(width)
	e.text.SetHeight(widget.Clamp(height-len(verdict.Lines), 1, max(e.text.LineCount()+2, 8)))
	return append(strings.Split(e.text.View(), "\n"), verdict.Lines...)
}

func (e *editor) Press(_ *Context, key tea.KeyMsg) Command {
	e.problem = ""
	switch widget.KeyName(key) {
	case "esc":
		return Close{}
	case "ctrl+u":
		e.text.Reset()
	case "ctrl+o":
		return EditOutside{Text: e.text.Value(), Edited: func(text string) {
			e.replace(strings.TrimSpace(string(widget.Typeable(tea.KeyMsg{Runes: []rune(text)}).Runes)))
		}}
	case "ctrl+s":
		action, err := session.ParseAction([]byte(e.text.Value()))
		if err != nil {
			e.problem = err.Error()
			return nil
		}
		return Send{Command: session.Command{Verb: session.Edit, ID: e.question.ID, Action: &action}}
	default:
		e.text, _ = e.text.Update(widget.Typeable(key))
	}
	return nil
}
