package textfile

import (
	"strings"
	"unicode"
)

// TOMLAdvice names the usual cause of a TOML syntax error on a line of text,
// counted from 1, and its fix. It returns "" if it knows none.
func TOMLAdvice(text string, number int) string {
	lines := strings.Split(text, "\n")
	switch line := lines[min(max(number, 1), len(lines))-1]; {
	case strings.ContainsAny(line, "“”‘’"):
		return `use straight quotes (")`
	case strings.ContainsFunc(line, func(c rune) bool { return c > unicode.MaxASCII && unicode.IsSpace(c) }):
		return "replace each no-break space or wide space on this line with a plain one"
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return "delete the lines of the Markdown code fence (```)"
	case strings.Contains(line, `\`):
		return "put a text with backslashes in single quotes"
	case !strings.ContainsAny(line, `"'[{`):
		return `write it as key = "text"`
	}
	return ""
}
