package widget

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
)

// Field is a one-line text input.
type Field struct {
	label string
	Input textinput.Model
}

// NewField returns an empty field that has the focus.
func (t *Theme) NewField(label, placeholder string) *Field {
	input := textinput.New()
	input.Prompt, input.Placeholder = "", placeholder
	input.TextStyle, input.PlaceholderStyle = t.Plain.lipgloss, t.Muted.lipgloss
	input.Cursor.Style, input.Cursor.TextStyle = t.Accent.lipgloss, t.Plain.lipgloss
	input.Cursor.SetMode(cursor.CursorStatic) // blinking would keep an idle UI busy
	input.KeyMap.Paste.SetEnabled(false)      // it runs a clipboard program; the terminal pastes
	input.Focus()
	return &Field{label, input}
}

// Typeable removes control characters from typed or pasted text.
func Typeable(key tea.KeyMsg) tea.KeyMsg {
	key.Runes = slices.DeleteFunc(slices.Clone(key.Runes), func(letter rune) bool {
		return safetext.Unsafe(letter) && !strings.ContainsRune("\r\n\t", letter)
	})
	return key
}

// Press gives the field a key.
func (f *Field) Press(key tea.KeyMsg) { f.Input, _ = f.Input.Update(Typeable(key)) }

// Value is the text without the spaces around it.
func (f *Field) Value() string { return strings.TrimSpace(f.Input.Value()) }

// Line draws the label and the input.
func (f *Field) Line(t *Theme, width int) string {
	prompt := t.Muted.Render(f.label+" ") + t.Faint.Render("› ")
	if f.Input.Focused() {
		prompt = t.Strong.Render(f.label+" ") + t.Heading.Render("› ")
	}
	if room := max(width-len(f.label)-4, 4); room != f.Input.Width {
		f.Input.Width = room
		f.Input.SetCursor(f.Input.Position())
	}
	return prompt + f.Input.View()
}

// NewTextArea returns an empty input of several lines that has the focus.
func (t *Theme) NewTextArea() textarea.Model {
	text := textarea.New()
	plain := t.Plain.lipgloss
	text.FocusedStyle = textarea.Style{
		Base: plain, CursorLine: plain, CursorLineNumber: plain, EndOfBuffer: plain, LineNumber: plain,
		Placeholder: t.Muted.lipgloss, Prompt: t.Accent.lipgloss, Text: plain,
	}
	text.Prompt, text.ShowLineNumbers, text.MaxHeight, text.CharLimit = "┃ ", false, 0, 0
	text.Cursor.Style = t.Accent.lipgloss
	text.Cursor.SetMode(cursor.CursorStatic)
	text.KeyMap.Paste.SetEnabled(false)
	text.Focus()
	return text
}

// KeyName names a key as Bubble Tea does, except that the space bar is "space".
func KeyName(key tea.KeyMsg) string {
	if key.Type == tea.KeySpace && !key.Alt {
		return "space"
	}
	return key.String() // in brackets if pasted, so a paste presses nothing
}

// Hint is a key with what it does.
type Hint struct {
	Key, Meaning string
	Disabled     bool
}

// RenderHint draws a hint for the footer.
func (t *Theme) RenderHint(hint Hint) string {
	if hint.Disabled {
		return t.Faint.Render(hint.Key + " " + hint.Meaning)
	}
	return t.Heading.Render(hint.Key) + " " + t.Muted.Render(hint.Meaning)
}
