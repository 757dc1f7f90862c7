package textfile

import "strings"

// TOMLAdvice names the usual cause of a TOML syntax error on a line of text,
// counted from 1, and its fix. It returns "" if it knows none.
func TOMLAdvice(text string, number int) string {
	lines := strings.Split(text, "\n")
	switch line := lines[min(max(number, 1), len(lines))-1]; {
	case strings.ContainsAny(line, "“”‘’"):
		return `use straight quotes (")`
	case strings.Contains(line, "\u00a0"):
		return "replace the no-break space on this line with a plain one"
	case strings.Contains(line, `\`):
		return "put a text with backslashes in single quotes"
	case !strings.ContainsAny(line, `"'[{`):
		return `write it as key = "text"`
	}
	return ""
}
