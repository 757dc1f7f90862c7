package cli

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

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
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	safe.Grow(encoded.Len())
	for _, letter := range encoded.String() {
		if letter > '~' && safetext.Unsafe(letter) {
			fmt.Fprintf(&safe, `\u%04x`, letter)
		} else {
			safe.WriteRune(letter)
		}
	}
	_, err := safe.WriteTo(out)
	return err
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

// writeOutput fills the file that -o names; "-" is standard output. A file
// that is there already is replaced only once write has succeeded. It
// may show private pages, so only its owner can read it.
func (a *app) writeOutput(path string, write func(io.Writer) error) error {
	if path == "-" {
		if terminal(a.Stdout) != nil {
			return usagef("this output is not for a terminal; give -o FILE, or redirect it")
		}
		return write(a.Stdout)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fill(path, path, os.O_WRONLY, write) // a pipe or a device
	}
	draft := filepath.Join(filepath.Dir(path), ".tabstep-"+rand.Text())
	defer func() { _ = os.Remove(draft) }()
	if err := fill(path, draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, write); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func fill(name, path string, mode int, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, mode, 0o600)
	if refused, ok := errors.AsType[*fs.PathError](err); ok {
		return usagef("cannot write %s (%w); name a file in a folder that exists and that you may write to", name, refused.Err)
	}
	return errors.Join(write(file), file.Close())
}
