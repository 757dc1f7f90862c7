package cli

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
)

// printf is the one way that text reaches a terminal. Every argument that is
// text is made safe and kept to one line; only format may hold line breaks.
func printf(out io.Writer, format string, args ...any) error {
	args = slices.Clone(args)
	for i, arg := range args {
		if _, isError := arg.(error); isError || reflect.ValueOf(arg).Kind() == reflect.String {
			args[i] = safetext.Line(fmt.Sprint(arg))
		}
	}
	_, err := fmt.Fprintf(out, format, args...)
	return err
}

// document collects text for one write.
type document struct{ bytes.Buffer }

func (d *document) printf(format string, args ...any) { _ = printf(d, format, args...) }

func (d *document) writeTo(out io.Writer) error {
	_, err := d.WriteTo(out)
	return err
}

// printJSON writes value as one line. Characters that a terminal would obey are
// escaped, which changes nothing for a JSON reader.
func printJSON[Value any](out io.Writer, value Value) error {
	return plainjson.NewEncoder(safetext.JSONWriter(out)).Encode(value)
}

// array returns list in a form that JSON never writes as null.
func array[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	count := 0
	for at := range text {
		if count++; count > limit {
			return text[:at] + "…"
		}
	}
	return text
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// field prints a labelled value, unless it is empty. Its further lines are
// indented, so that none can pass for a field.
func (d *document) field(label, value string) {
	for line := range strings.Lines(value) {
		d.printf("%-9s %s\n", label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}
