// Package search finds text in recordings: it matches a query, and picks the
// text of each frame that is worth storing for that.
package search

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxQueryLength is in characters.
	maxQueryLength = 1000
	// excerptMargin is how many characters an excerpt keeps on each side of the match.
	excerptMargin = 40
)

// Query is a text to find. Letter case and the amount of white space do not matter.
type Query struct{ folded string }

// NewQuery refuses a text that is empty or too long.
func NewQuery(text string) (Query, error) {
	text = oneLine(norm.NFC.String(text))
	switch {
	case text == "":
		return Query{}, errors.New("there is nothing to search for; give a word or a phrase")
	case utf8.RuneCountInString(text) > maxQueryLength:
		return Query{}, fmt.Errorf("a search takes up to %d characters; give a part of the text", maxQueryLength)
	}
	return Query{strings.ToLower(text)}, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Like returns a pattern for SQL's LIKE that every match fits, in plain text or
// within a JSON string. Other text may fit it too.
func (q Query) Like() string {
	return "%" + strings.Map(func(letter rune) rune {
		switch {
		case letter <= ' ' || letter == '"' || letter == '\\':
			return '%'
		case letter == '%', letter > unicode.MaxASCII && unicode.SimpleFold(letter) != letter: // LIKE folds only ASCII
			return '_'
		}
		return letter
	}, q.folded) + "%"
}

// Find returns the first match in text with some words around it, on one line.
func (q Query) Find(text string) (excerpt string, found bool) {
	text = oneLine(text)
	before, _, found := strings.Cut(strings.ToLower(text), q.folded)
	if !found {
		return "", false
	}
	// Lower-casing keeps the number of characters, though not of bytes.
	letters, start := []rune(text), utf8.RuneCountInString(before)
	from, to := max(start-excerptMargin, 0), min(start+utf8.RuneCountInString(q.folded)+excerptMargin, len(letters))
	if excerpt = string(letters[from:to]); from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(letters) {
		excerpt += "…"
	}
	return excerpt, true
}
