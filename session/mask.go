package session

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// minEchoLength is the shortest typed password, in characters, that is searched
// for in other text; masking a shorter one would shred every page. It is also
// the shortest start of a cut secret that is masked.
const minEchoLength = 4

// Mask replaces secrets with their {{NAME}}. It knows them in clear and in any
// letter case; URL-, JSON- and HTML-encoded in any mix; in base64 and hex;
// regrouped by spaces or dashes; split over fields; and cut short.
//
// A Mask is immutable. A nil Mask knows no secrets.
type Mask struct {
	// anywhere are searched for in all text, and beside only next to their Field.
	anywhere []*spellings
	beside   []Secret
	// names are those of the placeholders, which stay as they are.
	names []string
}

// NewMask returns a mask for the secrets.
func NewMask(secrets []Secret) *Mask { return (*Mask)(nil).with(secrets) }

// with returns a mask that also knows the secrets.
func (m *Mask) with(secrets []Secret) *Mask {
	var next Mask
	if m != nil {
		next = Mask{slices.Clip(m.anywhere), slices.Clip(m.beside), slices.Clip(m.names)}
	}
	for _, secret := range secrets {
		next.names = append(next.names, secret.Name)
		switch length := utf8.RuneCountInString(secret.Value); {
		case strings.TrimSpace(secret.Value) == "":
		case secret.Field != "":
			next.beside = append(next.beside, secret)
		case length >= minEchoLength || length > 1 && !secret.Typed:
			next.anywhere = append(next.anywhere, spellingsOf(secret))
		}
	}
	if len(next.anywhere)+len(next.beside) == 0 {
		return nil
	}
	return &next
}

func placeholder(name string) string { return "{{" + name + "}}" }

// Text returns text with its secrets masked.
func (m *Mask) Text(text string) string { return replaced(text, m.find(text, noTokens)) }

// Traffic masks a URL, or the body of a request or a response. Besides the
// secrets it hides a URL's password and the values of well-known parameters
// such as access_token, which it does for a nil Mask too.
func (m *Mask) Traffic(text string) string { return replaced(text, m.find(text, allTokens)) }

// pageText masks what a page shows. Of the well-known parameters it hides only
// those in URLs, since the agent may be reading or editing the rest.
func (m *Mask) pageText(text string) string { return replaced(text, m.find(text, urlTokens)) }

// occurrence is where a secret stands in a text, in bytes.
type occurrence struct {
	start, end int
	name       string
}

// find returns the occurrences in order, none overlapping another.
func (m *Mask) find(text string, tokens tokenScope) []occurrence {
	if m == nil && tokens == noTokens {
		return nil
	}
	return m.findWith(text, pairsIn(text), tokens)
}

// findWith is find for a text whose names and values are known.
func (m *Mask) findWith(text string, pairs []pair, tokens tokenScope) []occurrence {
	var found []occurrence
	if m != nil && len(m.anywhere) > 0 {
		lower := strings.ToLower(text)
		for _, secret := range m.anywhere {
			found = append(found, secret.findSpelt(text, lower)...)
			found = append(found, secret.findInPairs(pairs)...)
		}
		found = append(found, findRegrouped(text, m.anywhere)...)
	}
	if m != nil {
		for _, secret := range m.beside {
			found = append(found, secret.findBeside(text, pairs, tokens)...)
		}
	}
	for _, p := range pairs {
		if name := p.tokenName(tokens); name != "" {
			found = append(found, occurrence{p.start, p.end, name})
		}
	}
	return merged(m.outsidePlaceholders(text, found))
}

// outsidePlaceholders drops what is only a placeholder's own letters, so that masking twice changes nothing.
func (m *Mask) outsidePlaceholders(text string, found []occurrence) []occurrence {
	if m == nil || len(found) == 0 {
		return found
	}
	places := slices.DeleteFunc(anyPlaceholder.FindAllStringSubmatchIndex(text, -1), func(place []int) bool {
		name := text[place[2]:place[3]]
		return name != tokenStem && name != passwordStem && !slices.Contains(m.names, name)
	})
	return slices.DeleteFunc(found, func(o occurrence) bool {
		next, _ := slices.BinarySearchFunc(places, o.start+1, func(place []int, at int) int { return cmp.Compare(place[1], at) })
		return next < len(places) && places[next][0] < o.end && (places[next][0] < o.start || places[next][1] > o.end)
	})
}

// merged joins overlapping occurrences, under the name of the first and longest.
func merged(found []occurrence) []occurrence {
	slices.SortStableFunc(found, func(a, b occurrence) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	var apart []occurrence
	for _, o := range found {
		if last := len(apart) - 1; last >= 0 && o.start < apart[last].end {
			apart[last].end = max(apart[last].end, o.end)
		} else {
			apart = append(apart, o)
		}
	}
	return apart
}

func replaced(text string, found []occurrence) string {
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, o := range found {
		out.WriteString(text[at:o.start] + placeholder(o.name))
		at = o.end
	}
	return out.String() + text[at:]
}

// within returns the parts of the occurrences that lie between start and end, counted from start.
func within(found []occurrence, start, end int) []occurrence {
	first, _ := slices.BinarySearchFunc(found, start+1, func(o occurrence, at int) int { return cmp.Compare(o.end, at) })
	var parts []occurrence
	for _, o := range found[first:] {
		if o.start >= end || start == end {
			break
		}
		parts = append(parts, occurrence{max(o.start, start) - start, min(o.end, end) - start, o.name})
	}
	return parts
}

// findBeside finds a secret that has a Field: as the value of a parameter of
// that name, or in quotes after the field's label or ref on the same line.
func (s Secret) findBeside(text string, pairs []pair, tokens tokenScope) []occurrence {
	var found []occurrence
	for _, p := range pairs {
		// A script may send a field under another name.
		renamed := tokens == allTokens && len(s.Value) >= 3
		if (p.value == s.Value || text[p.start:p.end] == s.Value) && (p.name == s.Field || renamed) {
			found = append(found, occurrence{p.start, p.end, s.Name})
		}
	}
	for _, label := range []string{quote(s.Field), "[" + s.Field + "]"} {
		for _, at := range indexes(text, label) {
			from := at + len(label)
			line, _, _ := strings.Cut(text[from:min(from+briefLength, len(text))], "\n")
			if offset := strings.Index(line, quote(s.Value)); offset >= 0 {
				found = append(found, occurrence{from + offset + 1, from + offset + 1 + len(s.Value), s.Name})
			}
		}
	}
	return found
}

// fieldValue masks what a field holds. names are what the field is known by.
func (m *Mask) fieldValue(value string, names ...string) string {
	if m != nil {
		for _, secret := range m.beside {
			if secret.Value == value && slices.Contains(names, secret.Field) {
				return placeholder(secret.Name)
			}
		}
	}
	return m.pageText(value)
}

// indexes returns where part, which is not empty, stands in text.
func indexes(text, part string) []int {
	var places []int
	for from := 0; ; {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return places
		}
		places, from = append(places, from+at), from+at+len(part)
	}
}
