package session

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A page may write a secret as "5555 4444" or ["7","3"], and base64 may be
// wrapped or escaped. All of these are found by comparing letters and digits alone.

// maxGap is how many other characters may stand between two letters of a
// regrouped secret. A run of white space counts as one.
const maxGap = 4

// letterAt is a letter or digit in lower case, and the bytes that write it.
type letterAt struct {
	letter     rune
	start, end int
}

// lettersOf yields the letters and digits of text, and a zero for each gap that is too wide.
func lettersOf(text string) iter.Seq[letterAt] {
	return func(yield func(letterAt) bool) {
		gap, previous := 0, rune(0)
		for at := 0; at < len(text); {
			letter, size := readCharacter(text[at:])
			switch {
			case unicode.IsLetter(letter) || unicode.IsDigit(letter):
				if gap > maxGap && !yield(letterAt{0, at, at}) || !yield(letterAt{unicode.ToLower(letter), at, at + size}) {
					return
				}
				gap = 0
			case letter != '\\' && (!unicode.IsSpace(letter) || !unicode.IsSpace(previous)):
				gap++
			}
			at, previous = at+size, letter
		}
	}
}

var separatorEscape = regexp.MustCompile(`^(?:\\[nrt]|\\u00a0|\\u20[0-9a-fA-F]{2}|&(?:nbsp|thinsp|quot|#\d{2,4}|#x[0-9a-fA-F]{2,4});)`)

// readCharacter reads the first character of text. An escape for anything but a
// plain letter or digit reads as a space.
func readCharacter(text string) (letter rune, size int) {
	switch text[0] {
	case '%':
		if code, err := strconv.ParseUint(text[1:min(3, len(text))], 16, 8); err == nil && len(text) >= 3 {
			if code > unicode.MaxASCII {
				return ' ', 3
			}
			return rune(code), 3
		}
	case '\\', '&':
		if escape := separatorEscape.FindString(text[:min(8, len(text))]); escape != "" {
			return ' ', len(escape)
		}
	}
	return utf8.DecodeRuneInString(text)
}

func joinLetters(text string) string {
	var joined strings.Builder
	for at := range lettersOf(text) {
		joined.WriteRune(at.letter)
	}
	return joined.String()
}

// bareLetters returns the letters and digits of a value, in lower case.
func bareLetters(value string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, value)
}

// encodedForms returns the bare letters that a value leaves in hex, and in
// base64 wherever it stands in the encoded text, as in Basic authentication.
func encodedForms(value string) []string {
	if len(value) < minPieceLength {
		return nil
	}
	forms := []string{hex.EncodeToString([]byte(value))}
	inJSON, _ := json.Marshal(value) // a string always encodes
	for _, inner := range slices.Compact([]string{value, string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(value)}) {
		for shift := range 3 {
			encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", shift) + inner))
			// The characters at either end also depend on the value's neighbours.
			if form := bareLetters(encoded[(shift*8+5)/6 : (shift+len(inner))*8/6]); len(form) >= minPieceLength {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

// findRegrouped finds the secrets by their bare letters.
func findRegrouped(text string, secrets []*spellings) []occurrence {
	joined := joinLetters(text)
	var words, encoded []occurrence
	for _, secret := range secrets {
		if secret.regrouped {
			for _, at := range indexes(joined, secret.bare) {
				words = append(words, occurrence{at, at + len(secret.bare), secret.name})
			}
		}
		for _, form := range secret.encoded {
			for _, at := range indexes(joined, form) {
				encoded = append(encoded, occurrence{at, at + len(form), secret.name})
			}
		}
	}
	return append(placedIn(text, words, true), placedIn(text, encoded, false)...)
}

// placedIn turns occurrences in the joined letters of text into occurrences in
// text. With wholeWords it drops those that begin or end inside a word.
func placedIn(text string, found []occurrence, wholeWords bool) []occurrence {
	if len(found) == 0 {
		return nil
	}
	// A boundary lies between two of the joined letters: the one ends at before, and the next starts at after.
	type boundary struct{ before, after int }
	boundaries := map[int]boundary{}
	for _, o := range found {
		boundaries[o.start], boundaries[o.end] = boundary{}, boundary{}
	}
	offset, before := 0, -1
	for at := range lettersOf(text) {
		if _, wanted := boundaries[offset]; wanted {
			boundaries[offset] = boundary{before, at.start}
		}
		if offset += utf8.RuneLen(at.letter); at.letter != 0 {
			before = at.end
		}
	}
	boundaries[offset] = boundary{before, len(text) + 1}

	var placed []occurrence
	for _, o := range found {
		first, last := boundaries[o.start], boundaries[o.end]
		if !wholeWords || first.before < first.after && last.before < last.after {
			placed = append(placed, occurrence{first.after, last.before, o.name})
		}
	}
	return placed
}
