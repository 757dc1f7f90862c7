package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// editor changes the action of a waiting step.
type editor struct {
	question session.Pending
	original string
	text     textarea.Model
	problem  string
}

func (v *viewer) openEditor() tea.Cmd {
	text := textarea.New()
	plain := v.plain.style
	text.FocusedStyle = textarea.Style{
		Base: plain, CursorLine: plain, CursorLineNumber: plain, EndOfBuffer: plain, LineNumber: plain,
		Placeholder: v.muted.style, Prompt: v.accent.style, Text: plain,
	}
	text.Prompt, text.ShowLineNumbers, text.MaxHeight, text.CharLimit = "┃ ", false, 0, 0
	text.Cursor.Style = v.accent.style
	text.Cursor.SetMode(cursor.CursorStatic)
	text.KeyMap.Paste.SetEnabled(false)
	text.Focus()
	editor := &editor{question: *v.question(), original: actionJSON(v.waitingStep().Action), text: text}
	editor.replace(editor.original)
	v.dialog = editor
	return nil
}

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

func (e *editor) title() string  { return fmt.Sprintf("Edit step %d", e.question.Step) }
func (e *editor) hasDraft() bool { return e.text.Value() != e.original }

func (e *editor) hints() []keyHint {
	return []keyHint{
		{key: "ctrl+s", meaning: "run it"}, {key: "esc", meaning: "cancel"},
		{key: "ctrl+u", meaning: "clear"}, {key: "ctrl+o", meaning: "$EDITOR"},
	}
}

func (e *editor) lines(v *viewer, width, height int) []string {
	verdict := v.newSheet(width, true)
	action, err := session.ParseAction([]byte(e.text.Value()))
	switch {
	case e.problem != "":
		verdict.item(v.bad.on("!"), v.bad, e.problem)
	case err != nil:
		verdict.item(v.warn.on("…"), v.muted, shorten(err.Error(), 2*width))
	default:
		verdict.item(v.good.on("✓"), v.muted, shorten((&session.Step{Action: action}).Headline(), width-2))
	}
	if height == 0 {
		// The same room whatever is typed, so that the picture stays put.
		return make([]string, strings.Count(e.original, "\n")+3)
	}
	e.text.SetWidth(width)
	e.text.SetHeight(clamp(height-len(verdict.lines), 1, max(e.text.LineCount()+2, 8)))
	return append(strings.Split(e.text.View(), "\n"), verdict.lines...)
}

func (e *editor) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	e.problem = ""
	switch keyName(key) {
	case "esc":
		v.dialog = nil
	case "ctrl+u":
		e.text.Reset()
	case "ctrl+o":
		return v.editOutside(e.text.Value(), func(text string) {
			e.replace(strings.TrimSpace(string(typeable(tea.KeyMsg{Runes: []rune(text)}).Runes)))
		})
	case "ctrl+s":
		action, err := session.ParseAction([]byte(e.text.Value()))
		if err != nil {
			e.problem = err.Error()
			return nil
		}
		return v.submit(session.Command{Verb: session.Edit, ID: e.question.ID, Action: &action}, &e.problem, "")
	default:
		e.text, _ = e.text.Update(typeable(key))
	}
	return nil
}
