package widget

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// Text collects wrapped, styled lines. Every method but Add sanitises its text.
type Text struct {
	*Theme
	Width int
	// Tight leaves out blank lines and headings' own rows, for a low pane.
	Tight bool
	Lines []string
	// Source is the text without wrapping, for copying.
	Source []string
	// Folded counts the values that were cut or left out, and Essential the lines
	// from the top that an answer rests on.
	Folded, Essential int
	// SelectedLine is the line at which the selected item starts, if HasSelection is set.
	SelectedLine int
	HasSelection bool
}

// NewText returns an empty text that wraps at width.
func (t *Theme) NewText(width int, tight bool) *Text {
	return &Text{Theme: t, Width: max(width, 4), Tight: tight}
}

// Add appends a line that is already safe and styled.
func (s *Text) Add(line string) {
	s.Lines = append(s.Lines, line)
	s.Source = append(s.Source, ansi.Strip(line))
}

// Select marks the next line as the start of the selected item, which the card keeps in view.
func (s *Text) Select() { s.SelectedLine, s.HasSelection = len(s.Lines), true }

// Gap adds one blank line between two parts.
func (s *Text) Gap() {
	if !s.Tight && len(s.Lines) > 0 && s.Lines[len(s.Lines)-1] != "" {
		s.Add("")
	}
}

// Section starts a part with a heading.
func (s *Text) Section(name string) {
	s.Gap()
	s.Add(s.Heading.Render(safetext.Line(name)))
}

// Paragraph writes wrapped text. Like Item, Quote and Field, it writes nothing for "".
func (s *Text) Paragraph(style Style, text string) { s.indented("", "", style, text) }

// Item writes text behind a styled sign, and indents what wraps.
func (s *Text) Item(sign string, style Style, text string) {
	s.indented(sign+" ", strings.Repeat(" ", ansi.StringWidth(sign)+1), style, text)
}

// Quote writes the agent's own words, set apart from what is known to be true.
func (s *Text) Quote(text string) {
	s.indented(s.Accent.Render("▎"), s.Accent.Render("▎"), s.Plain, text)
}

// Field writes a value beside its name.
func (s *Text) Field(name, value string) {
	const nameWidth = 9
	s.Item(s.Muted.Render(name+strings.Repeat(" ", max(nameWidth-len(name), 0))), s.Plain, value)
}

func (s *Text) indented(first, rest string, style Style, text string) {
	if text == "" {
		return
	}
	text = strings.TrimRight(safetext.Block(text), "\n")
	s.Source = append(s.Source, ansi.Strip(first)+text)
	for _, line := range Wrap(text, s.Width-ansi.StringWidth(first)) {
		s.Lines = append(s.Lines, first+style.Render(line))
		first = rest
	}
}

var jsonKey = regexp.MustCompile(`"[a-z_]+":`)

// Action writes an action as JSON, on one line if compact is set.
func (s *Text) Action(action session.Action, compact bool) {
	text := format.ActionJSON(action)
	if compact {
		text = format.OneLineJSON(text)
	}
	s.Source = append(s.Source, text)
	for _, line := range Wrap(text, s.Width) {
		s.Lines = append(s.Lines, jsonKey.ReplaceAllStringFunc(line, s.Info.Render))
	}
}

// Comparison writes how a rebuilt page compared with its recording. The hint, if
// not empty, follows the differences.
func (s *Text) Comparison(subject string, comparison session.Comparison, hint string) {
	style := s.FidelityStyle(comparison.Fidelity)
	s.Item(style.Render("◆"), style, format.Join(": ", subject, string(comparison.Fidelity)))
	for _, difference := range comparison.Differences {
		s.Item(" ", s.Plain, difference)
	}
	for _, note := range comparison.Notes {
		s.Item(" ", s.Muted, note)
	}
	s.Item(" ", s.Muted, hint)
	if len(comparison.Checked) > 0 {
		s.Item(" ", s.Muted, "Compared: "+strings.Join(comparison.Checked, ", "))
	}
}

// Writes lists requests that were sent to servers.
func (s *Text) Writes(writes []session.Event) {
	for _, write := range writes {
		what := write.Method + " " + write.URL
		if write.Method == session.MethodMessage {
			what += " " + write.Text
		}
		s.Item(s.Warn.Render("↑"), s.Plain, fmt.Sprintf("%s (step %d)", what, write.Step))
	}
}

// FitAbove returns top and bottom together in height rows, cutting the end of top if need be.
func (t *Theme) FitAbove(top, bottom []string, height int) []string {
	if room := height - len(bottom); height > 0 && len(top) > room {
		if room < 1 {
			return bottom
		}
		top = append(slices.Clone(top[:room-1]), t.Muted.Render("… and "+format.Plural(len(top)-room+1, "more line")))
	}
	return slices.Concat(top, bottom)
}

// Wrap breaks safe text into lines of at most width cells, between words where it can.
func Wrap(text string, width int) []string {
	width = max(width, 2)
	// ansi.Wrap lets an indented line run over.
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
}
