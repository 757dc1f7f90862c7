package panes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// writeHeldWrite writes a held request's body with the telling fields first.
// Until the pane is inspected, it folds hidden fields, tokens and long values.
func writeHeldWrite(s *widget.Text, c *Context, question *session.Pending) {
	write, whole := question.Write, question.Detail
	s.Item(s.Bad.Render("▲"), s.Bad, format.Unless(write.Override == "", "It tells the server to treat it as "+write.Override+"."))
	s.Item(s.Warn.Render("▲"), s.Warn, write.Note)
	if c.Inspected && len(write.URL) > 2*s.Width { // the card's head may not hold it
		s.Paragraph(s.Strong, write.URL)
	}
	short := len(whole) < c.MostRows*s.Width/2 && strings.Count(whole, "\n") < c.MostRows
	switch {
	case whole == "" && len(write.Fields) == 0:
		s.Paragraph(s.Muted, "It has no body.")
	case len(write.Fields) == 0 || (c.Inspected || short) && json.Valid([]byte(whole)):
		writeValue(s, c, "", s.Info, whole, max(c.MostRows, 1))
	default:
		writeFields(s, c, write.Fields)
	}
}

func writeFields(s *widget.Text, c *Context, fields []session.WriteField) {
	const valueRows, mostFields = 3, 200
	var hidden, tokens []string
	for i, field := range fields {
		name := safetext.Line(field.Name)
		switch value := cmp.Or(field.Value, "(empty)"); {
		case i >= mostFields && !c.Inspected:
			s.Folded++
		case field.Kind == session.FieldTyped:
			writeValue(s, c, s.Accent.Render("✎ ")+s.Heading.Render(name), s.Strong, value, valueRows)
		case field.Kind == session.FieldPlain:
			writeValue(s, c, "  "+s.Info.Render(name), s.Plain, value, valueRows)
		case c.Inspected:
			writeValue(s, c, "  "+s.Muted.Render(name+" ("+format.Words(field.Kind)+")"), s.Muted, value, valueRows)
		case field.Kind == session.FieldToken:
			tokens = append(tokens, name)
			s.Folded++
		default:
			// A hidden value can be the id of what is deleted, so its start is shown.
			whole := safetext.Line(format.FirstBytes(field.Value, 200))
			start := format.Shorten(whole, 24)
			if hidden = append(hidden, name+"="+start); start != whole {
				s.Folded++
			}
		}
	}
	s.Item(s.Muted.Render("  hidden:"), s.Muted, strings.Join(hidden, "  "))
	s.Item(s.Muted.Render("  tokens:"), s.Muted, strings.Join(tokens, "  "))
}

// writeValue writes a value beside its styled name, cut to about that many rows unless the pane is inspected.
func writeValue(s *widget.Text, c *Context, name string, style widget.Style, value string, rows int) {
	if !c.Inspected {
		room := rows * max(s.Width-ansi.StringWidth(name)-3, s.Width/3)
		lines := strings.SplitN(format.FirstBytes(value, room), "\n", rows+1)
		if start := strings.Join(lines[:min(rows, len(lines))], "\n"); len(start) < len(strings.TrimRight(value, "\r\n")) {
			value = fmt.Sprintf("%s… (%s more bytes)", strings.TrimRight(start, "\r"), format.ShortCount(len(value)-len(start)))
			s.Folded++
		}
	}
	switch value = strings.ReplaceAll(value, "\r\n", "\n"); {
	case name == "":
		s.Paragraph(style, value)
	case ansi.StringWidth(name) > s.Width*2/3:
		s.Paragraph(s.Info, ansi.Strip(name)+" =")
		s.Item("   ", style, value)
	default:
		s.Item(name+s.Muted.Render(" ="), style, value)
	}
}
