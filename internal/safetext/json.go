package safetext

import (
	"bytes"
	"fmt"
	"io"
)

// JSONWriter returns a writer of JSON to out that escapes the characters which a
// terminal would obey. That changes nothing for a JSON reader. No write may end
// within a character.
func JSONWriter(out io.Writer) io.Writer { return jsonWriter{out} }

type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(encoded []byte) (int, error) {
	var safe bytes.Buffer
	safe.Grow(len(encoded))
	for _, letter := range string(encoded) {
		// An encoder has escaped the ASCII controls within strings already.
		if letter > '~' && Unsafe(letter) {
			fmt.Fprintf(&safe, `\u%04x`, letter)
		} else {
			safe.WriteRune(letter)
		}
	}
	if _, err := safe.WriteTo(w.out); err != nil {
		return 0, err
	}
	return len(encoded), nil
}
