package session

import (
	"net/url"
	"strings"
)

// pair is a name with its value, found in a text: name=value in a URL or a form,
// "name": "value" in JSON, a part of a multipart body, or a URL's password.
type pair struct {
	// name and value are decoded; start and end are the value's place in the text.
	name, value string
	start, end  int
	inURL       bool
}

const (
	// maxPairName bounds the look back for a name, and maxDecodedValue the values that are decoded.
	maxPairName     = 80
	maxDecodedValue = 256
	// userinfoName is the name of the pair for a URL's password.
	userinfoName = "url password"
)

// pairScanner reads the pairs of any text, in time that grows with its length
// alone. It looks inside values too, which may hold a URL or JSON of their own.
type pairScanner struct {
	text  string
	pairs []pair
	// plainEnd and escapedEnd are where the last unquoted value of each kind ended.
	plainEnd, escapedEnd int
}

func pairsIn(text string) []pair {
	s := pairScanner{text: text}
	for at := range len(text) {
		switch c := text[at]; {
		case c == '=':
			s.equals(at)
		case c == ':' && strings.HasPrefix(text[at:], "://"):
			s.userinfo(at + len("://"))
		case c == ':':
			s.colon(at)
		case c == '%' && (strings.HasPrefix(text[at:], "%3D") || strings.HasPrefix(text[at:], "%3d")):
			s.escapedEquals(at)
		}
	}
	return s.pairs
}

func (s *pairScanner) add(name string, start, end int, inURL bool) {
	if name != "" && start < end {
		s.pairs = append(s.pairs, pair{name, s.text[start:end], start, end, inURL})
	}
}

// addUnquoted leaves out the punctuation of a sentence that ends with the value.
func (s *pairScanner) addUnquoted(name string, start, end int, inURL bool) {
	for trimmed := 0; trimmed < 2 && end > start && strings.IndexByte(".,)", s.text[end-1]) >= 0; trimmed++ {
		end--
	}
	if name != "" && start < end {
		s.pairs = append(s.pairs, pair{unescaped(name), unescaped(s.text[start:end]), start, end, inURL})
	}
}

func unescaped(text string) string {
	if len(text) <= maxDecodedValue {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
	}
	return text
}

// nameBefore returns the name that ends at end.
func (s *pairScanner) nameBefore(end int) string {
	start := end
	for start > max(0, end-maxPairName) && isNameByte(s.text[start-1]) {
		start--
	}
	return s.text[start:end]
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("_-.[]%$", c) >= 0
}

// until returns the place of the first of the stops from start on, or the end of the text.
func (s *pairScanner) until(start int, stops string) int {
	if offset := strings.IndexAny(s.text[start:], stops); offset >= 0 {
		return start + offset
	}
	return len(s.text)
}

const valueStops = "&;#\"'<>\\ \t\r\n"

func (s *pairScanner) equals(at int) {
	name := s.nameBefore(at)
	if start, end, quoted := s.quoted(at + 1); quoted {
		if part := end + len("\"\r\n\r\n"); name == "name" && strings.HasPrefix(s.text[end:], "\"\r\n\r\n") {
			s.add(s.text[start:end], part, s.until(part, "\r"), false)
		} else {
			s.add(name, start, end, false)
		}
		return
	}
	if s.plainEnd <= at {
		s.plainEnd = s.until(at+1, valueStops)
	}
	before := at - len(name) - 1
	inURL := before >= 0 && strings.IndexByte("?&#;", s.text[before]) >= 0
	if rest, inJSON := strings.CutPrefix(name, "u0026"); inJSON {
		name, inURL = rest, true
	}
	s.addUnquoted(name, at+1, s.plainEnd, inURL)
}

// escapedEquals reads a parameter of a URL that is itself a parameter's value.
func (s *pairScanner) escapedEquals(at int) {
	name, start := s.nameBefore(at), at+len("%3D")
	if escape := strings.LastIndexByte(name, '%'); escape >= 0 {
		name = name[min(escape+len("%26"), len(name)):]
	}
	if s.escapedEnd < start {
		s.escapedEnd = start
		for s.escapedEnd < len(s.text) && strings.IndexByte(valueStops, s.text[s.escapedEnd]) < 0 && !strings.HasPrefix(s.text[s.escapedEnd:], "%26") {
			s.escapedEnd++
		}
	}
	s.addUnquoted(name, start, s.escapedEnd, true)
}

// colon reads a member of a JSON object, or of one that a console printed.
func (s *pairScanner) colon(at int) {
	nameEnd := at
	for nameEnd > max(0, at-4) && strings.IndexByte("\"'\\ ", s.text[nameEnd-1]) >= 0 {
		nameEnd--
	}
	from := at + 1
	if strings.HasPrefix(s.text[from:], " ") {
		from++
	}
	start, end, quoted := s.quoted(from)
	if !quoted && nameEnd < at {
		for start, end = from, from; end < len(s.text) && '0' <= s.text[end] && s.text[end] <= '9'; {
			end++
		}
	}
	if start < end {
		s.add(s.nameBefore(nameEnd), start, end, false)
	}
}

// quoted returns the inside of the string that opens at from, if one does. The
// string may be cut short, or stand escaped within another.
func (s *pairScanner) quoted(from int) (start, end int, found bool) {
	rest := s.text[from:]
	switch {
	case strings.HasPrefix(rest, `\"`):
		return from + 2, s.until(from+2, "\\\"\n"), true
	case strings.HasPrefix(rest, "'"):
		return from + 1, s.until(from+1, "'\n"), true
	case !strings.HasPrefix(rest, `"`):
		return 0, 0, false
	}
	end = s.until(from+1, "\\\"\n")
	for end+1 < len(s.text) && s.text[end] == '\\' {
		end = s.until(end+2, "\\\"\n")
	}
	return from + 1, end, true
}

// userinfo reads the password of the URL whose authority begins at start.
func (s *pairScanner) userinfo(start int) {
	authority := s.text[start:s.until(start, "/?#\"<>\\ \t\r\n")]
	if colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@'); colon >= 0 && colon < at {
		s.add(userinfoName, start+colon+1, start+at, true)
	}
}
