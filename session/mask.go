package session

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// minEchoLength is the shortest typed password, in characters, that is searched
// for in other text; masking a shorter one would shred every page. It is also
// the shortest start of a cut secret that is masked.
const minEchoLength = 4

// Mask replaces secrets with their {{NAME}}. It knows them in clear, in any
// letter case, URL-, JSON- and HTML-encoded in any mix, in base64, and cut
// short before a "…". A Mask is immutable; nil masks nothing.
type Mask struct {
	// pattern's first group is a placeholder, which stays; group i+2 is names[i].
	pattern *regexp.Regexp
	names   []string
}

// NewMask returns a mask for the secrets.
func NewMask(secrets []Secret) *Mask {
	secrets = slices.SortedStableFunc(slices.Values(secrets), func(a, b Secret) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	var names, placeholders, spellings []string
	for _, secret := range secrets {
		if strings.TrimSpace(secret.Value) == "" || secret.Typed && len([]rune(secret.Value)) < minEchoLength {
			continue
		}
		names = append(names, secret.Name)
		placeholders = append(placeholders, regexp.QuoteMeta(placeholder(secret.Name)))
		spellings = append(spellings, secretPattern(secret.Value))
	}
	if len(names) == 0 {
		return nil
	}
	return &Mask{
		pattern: regexp.MustCompile("(" + strings.Join(placeholders, "|") + ")|(" + strings.Join(spellings, ")|(") + ")"),
		names:   names,
	}
}

func placeholder(name string) string { return "{{" + name + "}}" }

// cutStartLength bounds the nesting of the pattern for a cut secret.
const cutStartLength = 200

func secretPattern(value string) string {
	letters := []rune(value)
	var whole, cut strings.Builder
	for _, letter := range letters {
		whole.WriteString(letterPattern(letter))
	}
	forms := []string{"(?i:" + whole.String() + ")"}
	if len(letters) > minEchoLength {
		rest := letters[minEchoLength:min(len(letters), cutStartLength)]
		cut.WriteString(regexp.QuoteMeta(string(letters[:minEchoLength])))
		for _, letter := range rest {
			cut.WriteString("(?:" + regexp.QuoteMeta(string(letter)))
		}
		forms = append(forms, cut.String()+strings.Repeat(")?", len(rest))+"…",
			regexp.QuoteMeta(base64.RawStdEncoding.EncodeToString([]byte(value))),
			regexp.QuoteMeta(base64.RawURLEncoding.EncodeToString([]byte(value))))
	}
	return strings.Join(forms, "|")
}

// letterPattern matches one character however an encoder writes it.
func letterPattern(letter rune) string {
	text := string(letter)
	if letter < unicode.MaxASCII && (unicode.IsLetter(letter) || unicode.IsDigit(letter)) {
		return text
	}
	// Backslashes pile up, and are URL-encoded in turn, when one encoding holds another.
	const backslashes = `(?:\\|%5c)+`
	var percent, escaped string
	for _, octet := range []byte(text) {
		percent += fmt.Sprintf("%%(?:25)*%02x", octet)
	}
	for _, unit := range utf16.Encode([]rune{letter}) {
		escaped += fmt.Sprintf("%su%04x", backslashes, unit)
	}
	forms := []string{percent, escaped, fmt.Sprintf("&#0*%d;|&#x0*%x;", letter, letter), regexp.QuoteMeta(html.EscapeString(text))}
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

// occurrence is where a secret stands in a text, in bytes.
type occurrence struct {
	start, end int
	name       string
}

func (m *Mask) find(text string) []occurrence {
	if m == nil {
		return nil
	}
	var found []occurrence
	for _, groups := range m.pattern.FindAllStringSubmatchIndex(text, -1) {
		for i, name := range m.names {
			if groups[2*(i+2)] >= 0 {
				found = append(found, occurrence{groups[0], groups[1], name})
			}
		}
	}
	return found
}

// Text returns text with its secrets masked.
func (m *Mask) Text(text string) string {
	for _, secret := range slices.Backward(m.find(text)) {
		text = text[:secret.start] + placeholder(secret.name) + text[secret.end:]
	}
	return text
}
