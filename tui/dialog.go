package tui

import (
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

// dialog takes the card's place and the keys. It holds its own copy of what it
// is about, so that no change in the run alters it or what was typed.
type dialog interface {
	title() string
	// lines fit in height rows; with a height of 0 they take what they need.
	lines(v *viewer, width, height int) []string
	hints() []keyHint
	press(v *viewer, key tea.KeyMsg) tea.Cmd
	// hasDraft reports whether closing it would lose typed text.
	hasDraft() bool
}

// illustratedDialog is a dialog that chooses the picture.
type illustratedDialog interface {
	picture(v *viewer) (shot shot, caption string)
}

func (v *viewer) drawDialog(canvas *console.Canvas) {
	frame := v.layout.card
	room := frame.text()
	fill(canvas, room, v.dialog.lines(v, room.Dx(), room.Dy()))
	frame.draw(canvas, v.accent, v.heading.on(v.dialog.title()), "")
	v.drawFooter(canvas, v.dialog.hints())
}

// submit closes the dialog and sends its command. If that fails the dialog comes
// back, with its text and the reason.
func (v *viewer) submit(command session.Command, problem *string, done string) tea.Cmd {
	dialog := v.dialog
	v.dialog, *problem = nil, ""
	return v.send(command, func(err error) tea.Cmd {
		switch {
		case err == nil:
			return v.say(done)
		case v.dialog != nil:
			return v.complain(err.Error())
		}
		v.dialog, *problem = dialog, err.Error()
		return nil
	})
}

// fitAbove returns top and bottom together in height rows, cutting the end of top if need be.
func (t *theme) fitAbove(top, bottom []string, height int) []string {
	if room := height - len(bottom); height > 0 && len(top) > room {
		if room < 1 {
			return bottom
		}
		top = append(slices.Clone(top[:room-1]), t.muted.on("… and "+plural(len(top)-room+1, "more line")))
	}
	return slices.Concat(top, bottom)
}

// field is a one-line text input.
type field struct {
	label string
	input textinput.Model
}

func (t *theme) newField(label, placeholder string) *field {
	input := textinput.New()
	input.Prompt, input.Placeholder = "", placeholder
	input.TextStyle, input.PlaceholderStyle = t.plain.style, t.muted.style
	input.Cursor.Style, input.Cursor.TextStyle = t.accent.style, t.plain.style
	input.Cursor.SetMode(cursor.CursorStatic) // blinking would keep an idle UI busy
	input.KeyMap.Paste.SetEnabled(false)      // it runs a clipboard program; the terminal pastes
	input.Focus()
	return &field{label, input}
}

// typeable drops what a terminal would obey from typed or pasted text.
func typeable(key tea.KeyMsg) tea.KeyMsg {
	key.Runes = slices.DeleteFunc(slices.Clone(key.Runes), func(letter rune) bool {
		return safetext.Unsafe(letter) && !strings.ContainsRune("\r\n\t", letter)
	})
	return key
}

func (f *field) press(key tea.KeyMsg) { f.input, _ = f.input.Update(typeable(key)) }

func (f *field) text() string { return strings.TrimSpace(f.input.Value()) }

func (f *field) line(t *theme, width int) string {
	prompt := t.muted.on(f.label+" ") + t.faint.on("› ")
	if f.input.Focused() {
		prompt = t.strong.on(f.label+" ") + t.heading.on("› ")
	}
	if room := max(width-len(f.label)-4, 4); room != f.input.Width {
		f.input.Width = room
		f.input.SetCursor(f.input.Position())
	}
	return prompt + f.input.View()
}

// form is a dialog of some text above some fields.
type form struct {
	name, verb string
	intro      func(*sheet)
	fields     []*field
	focus      int
	problem    string
	// accept is called on enter.
	accept func() tea.Cmd
}

func (v *viewer) open(form *form) tea.Cmd {
	form.moveFocus(0)
	v.dialog, v.player.playing = form, false
	return nil
}

func (f *form) title() string { return f.name }

func (f *form) hasDraft() bool {
	return slices.ContainsFunc(f.fields, func(field *field) bool { return field.text() != "" })
}

func (f *form) hints() []keyHint {
	hints := []keyHint{{key: "enter", meaning: f.verb}, {key: "esc", meaning: "cancel"}}
	if len(f.fields) > 1 {
		hints = append(hints, keyHint{key: "tab", meaning: "next field"})
	}
	return hints
}

func (f *form) lines(v *viewer, width, height int) []string {
	intro, inputs := v.newSheet(width, v.size.X < wideFrom), v.newSheet(width, true)
	f.intro(intro)
	intro.gap()
	for _, field := range f.fields {
		inputs.add(field.line(v.theme, width))
	}
	inputs.item(v.bad.on("!"), v.bad, f.problem)
	return v.fitAbove(intro.lines, inputs.lines, height)
}

func (f *form) moveFocus(by int) {
	f.focus = (f.focus + by + len(f.fields)) % len(f.fields)
	for _, field := range f.fields {
		field.input.Blur()
	}
	f.fields[f.focus].input.Focus()
}

func (f *form) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	switch keyName(key) {
	case "esc":
		v.dialog = nil
	case "enter":
		return f.accept()
	case "tab", "down":
		f.moveFocus(1)
	case "shift+tab", "up":
		f.moveFocus(-1)
	default:
		f.fields[f.focus].press(key)
	}
	return nil
}

// chooser is a cursor in a list that is too long to show whole.
type chooser struct{ index, top int }

// farthest is a move to either end of any list.
const farthest = 1 << 30

func (c *chooser) move(by, count int) { c.index = clamp(c.index+by, 0, count-1) }

// rows renders the part of the list that is in view.
func (c *chooser) rows(count int, size image.Point, row func(index int) (left, right string), t *theme) []string {
	c.index = clamp(c.index, 0, count-1)
	c.top = window(c.top, c.index, count, size.Y)
	var rows []string
	for index := c.top; index < min(count, c.top+size.Y); index++ {
		left, right := row(index)
		rows = append(rows, t.listRow(left, right, size.X, index == c.index))
	}
	return rows
}
