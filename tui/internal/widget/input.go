package widget

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// Field is an input for one line of text.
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

func (f *Field) prompt(t *Theme) string {
	if f.Input.Focused() {
		return t.Strong.Render(f.label+" ") + t.Heading.Render("› ")
	}
	return t.Muted.Render(f.label+" ") + t.Faint.Render("› ")
}

// Line draws the field in one row, in which long text scrolls.
func (f *Field) Line(t *Theme, width int) string {
	if room := max(width-len(f.label)-4, 4); room != f.Input.Width {
		f.Input.Width = room
		f.Input.SetCursor(f.Input.Position())
	}
	return f.prompt(t) + f.Input.View()
}

// Lines draws the field with its text wrapped, in at most that many rows around the cursor.
func (f *Field) Lines(t *Theme, width, rows int) []string {
	indent := len(f.label) + 3
	text := []rune(f.Input.Value() + " ") // the cursor may be after the last character
	if rows < 2 || f.Input.EchoMode != textinput.EchoNormal || ansi.StringWidth(string(text)) < width-indent {
		return []string{f.Line(t, width)}
	}
	var lines []string
	cursorRow := 0
	for at := f.Input.Position(); len(text) > 0; {
		row := text[:rowLength(text, max(width-indent, 2))]
		line := string(row)
		if at >= 0 && at < len(row) && f.Input.Focused() {
			f.Input.Cursor.SetChar(string(row[at]))
			line, cursorRow = string(row[:at])+f.Input.Cursor.View()+string(row[at+1:]), len(lines)
		}
		lines, text, at = append(lines, line), text[len(row):], at-len(row)
	}
	top := Clamp(cursorRow-rows/2, 0, len(lines)-rows)
	lines = lines[top:min(top+rows, len(lines))]
	for i := range lines {
		lines[i] = cmp.Or(format.Unless(i > 0, f.prompt(t)), strings.Repeat(" ", indent)) + lines[i]
	}
	return lines
}

// rowLength returns how much of text goes in a row. Unlike [Wrap] it keeps the
// space that it breaks after, since the cursor may be on it.
func rowLength(text []rune, width int) int {
	afterSpace := 0
	for i, letter := range text {
		if width -= ansi.StringWidth(string(letter)); width < 0 {
			return cmp.Or(afterSpace, i, 1)
		}
		if letter == ' ' {
			afterSpace = i + 1
		}
	}
	return len(text)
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
