package session

import (
	"fmt"
	"slices"
	"strings"
)

// briefLength is the most characters of a URL, a body or a line that a sentence quotes.
const briefLength = 200

func quote(text string) string { return `"` + text + `"` }

// sentence ends a clause, such as an error's text, with a full stop. It keeps
// the first letter, which may belong to a role or a selector.
func sentence(clause string) string {
	if clause == "" || strings.HasSuffix(clause, ".") || strings.Contains(clause, "\n") {
		return clause
	}
	return clause + "."
}

func percent(share float64) string {
	if share < 0.001 {
		return "Under 0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func joinNonEmpty(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), separator)
}

// shorten cuts text to briefLength characters. Mask the text first.
func shorten(text string) string {
	count := 0
	for index := range text {
		if count++; count > briefLength {
			return text[:index] + "…"
		}
	}
	return text
}
