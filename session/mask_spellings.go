package session

import (
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/htmlindex"
)

const (
	// cutStartLength bounds the nesting of the pattern for a cut secret.
	cutStartLength = 200
	// minPieceLength is the shortest part of a secret that is recognised on its own.
	minPieceLength = 6
)

// spellings are the ways in which one secret may be written.
type spellings struct {
	name, value string
	// pattern matches the secret letter by letter, however each is escaped. Every
	// match holds hint, in some letter case, so most texts need not be matched.
	pattern *regexp.Regexp
	hint    string
	// literals are its base64 forms when it is encoded alone.
	literals []string
	// bare is its letters and digits alone, and regrouped says whether those
	// give it away. encoded are the same of its base64 and hex forms.
	bare      string
	regrouped bool
	encoded   []string
}

var plainRun = regexp.MustCompile(`[A-Za-z0-9]+`)

func spellingsOf(secret Secret) *spellings {
	letters := []rune(secret.Value)
	s := &spellings{
		name: secret.Name, value: secret.Value, pattern: regexp.MustCompile(secretPattern(letters)),
		hint: strings.ToLower(plainRun.FindString(string(letters[:min(len(letters), minEchoLength)]))),
		bare: bareLetters(secret.Value), encoded: encodedForms(secret.Value),
	}
	// "Password!" must not hide every "Password".
	s.regrouped = len(s.bare) >= minPieceLength && (isDistinctive(s.bare) || strings.EqualFold(s.bare, s.value))
	if len(letters) > minEchoLength {
		s.literals = []string{base64.RawStdEncoding.EncodeToString([]byte(s.value)), base64.RawURLEncoding.EncodeToString([]byte(s.value))}
	}
	return s
}

// isDistinctive reports whether text is unlikely to be an ordinary word or number of a page.
func isDistinctive(text string) bool {
	const longerThanWords = 12
	return len(text) >= longerThanWords || len(text) >= minPieceLength && strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) })
}

// findSpelt finds the secret where it is written out or cut short. lower is text in lower case.
func (s *spellings) findSpelt(text, lower string) []occurrence {
	var found []occurrence
	if strings.Contains(lower, s.hint) {
		for _, match := range s.pattern.FindAllStringIndex(text, -1) {
			found = append(found, occurrence{match[0], match[1], s.name})
		}
	}
	for _, literal := range s.literals {
		for _, at := range indexes(text, literal) {
			found = append(found, occurrence{at, at + len(literal), s.name})
		}
	}
	return found
}

// findInPairs finds the secret where a value is its start, or where values in a row spell it.
func (s *spellings) findInPairs(pairs []pair) []occurrence {
	var found []occurrence
	for i, first := range pairs {
		count := max(spelt(s.value, pairs[i:]), spelt(s.bare, pairs[i:]))
		if count == 0 && isDistinctive(first.value) && strings.HasPrefix(s.value, first.value) {
			count = 1
		}
		for _, p := range pairs[i : i+count] {
			found = append(found, occurrence{p.start, p.end, s.name})
		}
	}
	return found
}

// spelt returns how many of the first pairs, two or more, make up secret; or 0.
func spelt(secret string, pairs []pair) int {
	if len(secret) < minEchoLength {
		return 0
	}
	for i, p := range pairs {
		if p.value == "" || len(p.value) > len(secret) || !strings.EqualFold(p.value, secret[:len(p.value)]) {
			break
		}
		if secret = secret[len(p.value):]; secret == "" && i > 0 {
			return i + 1
		}
	}
	return 0
}

func secretPattern(letters []rune) string {
	var whole, cut strings.Builder
	for _, letter := range letters {
		whole.WriteString(letterPattern(letter))
	}
	if len(letters) <= minEchoLength {
		return "(?i:" + whole.String() + ")"
	}
	rest := letters[minEchoLength:min(len(letters), cutStartLength)]
	cut.WriteString(regexp.QuoteMeta(string(letters[:minEchoLength])))
	for _, letter := range rest {
		cut.WriteString("(?:" + regexp.QuoteMeta(string(letter)))
	}
	return "(?i:" + whole.String() + ")|" + cut.String() + strings.Repeat(")?", len(rest)) + "…"
}

// letterPattern matches one character however an encoder writes it.
func letterPattern(letter rune) string {
	text := string(letter)
	if letter < unicode.MaxASCII && (unicode.IsLetter(letter) || unicode.IsDigit(letter)) {
		return text
	}
	// Backslashes pile up, and are URL-encoded in turn, when one encoding holds another.
	const backslashes = `(?:\\|%5c)+`
	var escaped string
	for _, unit := range utf16.Encode([]rune{letter}) {
		escaped += fmt.Sprintf("(?:%s|%%)u%04x", backslashes, unit)
	}
	forms := []string{percentPattern(text), escaped, fmt.Sprintf("&#0*%d;|&#x0*%x;", letter, letter), regexp.QuoteMeta(html.EscapeString(text))}
	if letter > unicode.MaxASCII {
		forms = append(forms, legacyForms(letter)...)
	}
	switch letter {
	case '"':
		forms = append(forms, "&quot;")
	case '\\':
		forms = append(forms, backslashes)
	case ' ':
		forms = append(forms, `\+|%(?:25)*2b|[\s\x{a0}]*`) // a line that wraps swallows its space
	case '\n', '\r', '\t':
		forms = append(forms, backslashes+`[nrt]|\s*`)
	}
	pattern := "(?:" + strings.Join(append(forms, regexp.QuoteMeta(text)), "|") + ")"
	if strings.ContainsRune(`"'/`, letter) {
		return "(?:" + backslashes + ")?" + pattern
	}
	return pattern
}

// percentPattern matches bytes that are URL-encoded once or more.
func percentPattern(octets string) string {
	var pattern strings.Builder
	for _, octet := range []byte(octets) {
		// In a two-byte character the second may be a plain letter.
		if plainRun.Match([]byte{octet}) || strings.IndexByte("*-._", octet) >= 0 && len(octets) > 1 {
			fmt.Fprintf(&pattern, "(?:%s|%%(?:25)*%02x)", regexp.QuoteMeta(string(octet)), octet)
		} else {
			fmt.Fprintf(&pattern, "%%(?:25)*%02x", octet)
		}
	}
	return pattern.String()
}

// legacyForms match a character as the forms of pages that are not UTF-8 send it:
// in the page's own encoding, or as a character reference if that lacks it.
func legacyForms(letter rune) []string {
	forms := []string{fmt.Sprintf("%%26%%23%d%%3b", letter)}
	const encodings = "windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 windows-1255 windows-1256 windows-1257 " +
		"windows-1258 windows-874 iso-8859-2 iso-8859-5 iso-8859-7 iso-8859-15 koi8-r gbk big5 shift_jis euc-jp euc-kr"
	for name := range strings.FieldsSeq(encodings) {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			continue
		}
		if octets, err := encoding.NewEncoder().String(string(letter)); err == nil && !slices.Contains(forms, percentPattern(octets)) {
			forms = append(forms, percentPattern(octets))
		}
	}
	return forms
}
