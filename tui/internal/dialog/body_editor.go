package dialog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// maxInlineBody is the longest body that is edited in place, in bytes. A longer one would make typing slow.
const maxInlineBody = 32 << 10

// bodyEditor changes the body of a held request before it is sent.
type bodyEditor struct {
	question session.Pending
	text     textarea.Model
	// outside holds the body while text cannot hold it unchanged. Only the user's own editor can edit it then.
	outside *string
	problem string
}

// NewBodyEditor edits the held request's body, and sends the result in its place.
func NewBodyEditor(c *Context) Dialog {
	e := &bodyEditor{question: *c.Run.Question(), text: c.NewTextArea()}
	e.replace(e.question.Write.Body)
	return e
}

func (e *bodyEditor) replace(body string) {
	e.outside = &body
	if len(body) > maxInlineBody {
		return
	}
	// The text area turns tabs into spaces, and drops control characters.
	if e.text.SetValue(string(widget.Typeable(tea.KeyMsg{Runes: []rune(body)}).Runes)); e.text.Value() == body {
		e.outside = nil
		e.text, _ = e.text.Update(tea.KeyMsg{Type: tea.KeyCtrlHome})
		e.text.CursorEnd()
	}
}

func (e *bodyEditor) body() string {
	if e.outside != nil {
		return *e.outside
	}
	return e.text.Value()
}

func (e *bodyEditor) Title() string            { return "Edit the body" }
func (e *bodyEditor) HasDraft() bool           { return e.body() != e.question.Write.Body }
func (e *bodyEditor) SetProblem(reason string) { e.problem = reason }

func (e *bodyEditor) Hints() []widget.Hint {
	return []widget.Hint{
		{Key: "ctrl+s", Meaning: "send it"}, {Key: "esc", Meaning: "cancel"},
		{Key: "ctrl+u", Meaning: "clear"}, {Key: "ctrl+o", Meaning: "$EDITOR"},
	}
}

func (e *bodyEditor) Lines(c *Context, width, height int) []string {
	write := e.question.Write
	if height == 0 {
		// The same room whatever is typed, so that the picture stays put.
		return make([]string, widget.Clamp(strings.Count(write.Body, "\n")+4, 6, 13))
	}
	top, bottom := c.NewText(width, true), c.NewText(width, true)
	top.Paragraph(c.Strong, format.Shorten(safetext.Line(write.Method+" "+write.URL), width))
	bottom.Item(c.Bad.Render("!"), c.Bad, e.problem)
	if e.outside != nil {
		top.Paragraph(c.Plain, format.FirstBytes(*e.outside, width*height))
		bottom.Paragraph(c.Warn, "This body is long, or has tabs or control characters. Edit it with ctrl+o.")
		return c.FitAbove(top.Lines, bottom.Lines, height)
	}
	if e.problem == "" {
		bottom.Paragraph(c.Muted, fmt.Sprintf("Line %d of %d. The record keeps both.", e.text.Line()+1, e.text.LineCount()))
	}
	e.text.SetWidth(width)
	e.text.SetHeight(max(height-len(top.Lines)-len(bottom.Lines), 1))
	return slices.Concat(top.Lines, strings.Split(e.text.View(), "\n"), bottom.Lines)
}

func (e *bodyEditor) Press(_ *Context, key tea.KeyMsg) Command {
	e.problem = ""
	switch widget.KeyName(key) {
	case "esc":
		return Close{}
	case "ctrl+u":
		e.replace("")
	case "ctrl+o":
		return EditOutside{Text: e.body(), Edited: func(saved string) { e.replace(strings.TrimSuffix(saved, "\n")) }}
	case "ctrl+s":
		return Send{Command: session.Command{Verb: session.Edit, ID: e.question.ID, Body: new(e.body())}}
	default:
		if e.outside == nil {
			e.text, _ = e.text.Update(widget.Typeable(key))
		}
	}
	return nil
}
