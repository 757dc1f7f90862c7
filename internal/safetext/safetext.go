// Package safetext makes text from a page, a model or a file safe to print:
// control, escape and bidi characters become visible instead of taking effect.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
)

// Line returns text as one printable line; a line break shows as ↵.
func Line(text string) string { return clean(text, "↵") }

// Block is like [Line] but keeps line breaks.
func Block(text string) string { return clean(text, "\n") }

const controlPictures = 0x2400 // ␀, followed by the rest of C0

func clean(text, lineBreak string) string {
	if !strings.ContainsFunc(text, func(letter rune) bool { return letter == unicode.ReplacementChar || Unsafe(letter) }) {
		return text
	}
	var safe strings.Builder
	safe.Grow(len(text))
	for _, letter := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case letter == '\n':
			safe.WriteString(lineBreak)
		case letter == '\t':
			safe.WriteByte(' ')
		case letter < ' ':
			safe.WriteRune(controlPictures + letter)
		case Unsafe(letter):
			fmt.Fprintf(&safe, "<U+%04X>", letter)
		default:
			safe.WriteRune(letter)
		}
	}
	return safe.String()
}

// Unsafe reports whether a terminal would obey the character instead of showing it.
func Unsafe(letter rune) bool {
	return unicode.IsControl(letter) || letter > unicode.MaxLatin1 && unicode.In(letter, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
