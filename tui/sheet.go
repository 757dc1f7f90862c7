package tui

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// sheet collects wrapped, styled lines. Every method but add sanitises its text.
type sheet struct {
	*theme
	width int
	// tight leaves out blank lines and headings' own rows, for a low pane.
	tight bool
	lines []string
	// source is the text without wrapping, for copying.
	source []string
}

func (t *theme) newSheet(width int, tight bool) *sheet {
	return &sheet{theme: t, width: max(width, 4), tight: tight}
}

// add appends a line that is already safe and styled.
func (s *sheet) add(line string) {
	s.lines = append(s.lines, line)
	s.source = append(s.source, ansi.Strip(line))
}

func (s *sheet) gap() {
	if !s.tight && len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.add("")
	}
}

func (s *sheet) section(name string) {
	s.gap()
	s.add(s.heading.on(safetext.Line(name)))
}

func (s *sheet) text(color ink, text string) { s.hang("", "", color, text) }

// item writes text behind a styled sign, and indents what wraps.
func (s *sheet) item(sign string, color ink, text string) {
	s.hang(sign+" ", strings.Repeat(" ", ansi.StringWidth(sign)+1), color, text)
}

// quote writes the agent's own words, set apart from what is known to be true.
func (s *sheet) quote(text string) { s.hang(s.accent.on("▎"), s.accent.on("▎"), s.plain, text) }

func (s *sheet) field(name, value string) {
	const nameWidth = 9
	s.item(s.muted.on(name+strings.Repeat(" ", max(nameWidth-len(name), 0))), s.plain, value)
}

func (s *sheet) hang(first, rest string, color ink, text string) {
	if text == "" {
		return
	}
	text = strings.TrimRight(safetext.Block(text), "\n")
	s.source = append(s.source, ansi.Strip(first)+text)
	for _, line := range wrap(text, s.width-ansi.StringWidth(first)) {
		s.lines = append(s.lines, first+color.on(line))
		first = rest
	}
}

var jsonKey = regexp.MustCompile(`"[a-z_]+":`)

func (s *sheet) action(action session.Action, compact bool) {
	text := actionJSON(action)
	if compact {
		text = oneLineJSON(text)
	}
	s.source = append(s.source, text)
	for _, line := range wrap(text, s.width) {
		s.lines = append(s.lines, jsonKey.ReplaceAllStringFunc(line, s.info.on))
	}
}

// wrap breaks safe text into lines of at most width cells, at spaces where it
// can, and loses nothing but the spaces that it breaks at.
func wrap(text string, width int) []string {
	width = max(width, 2)
	var lines []string
	for rest := range strings.SplitSeq(text, "\n") {
		for {
			end, space := fitting(rest, width)
			if end == len(rest) {
				lines = append(lines, rest)
				break
			}
			next := end
			if space > 0 && wordFits(rest[space+1:], width) {
				end, next = space, space+1
			}
			lines, rest = append(lines, rest[:end]), rest[next:]
		}
	}
	return lines
}

// wordFits reports whether text's first word fits on a line of its own.
func wordFits(text string, width int) bool {
	end, space := fitting(text, width)
	return end == len(text) || space > 0
}

// fitting returns how many bytes of text fit in width cells, and the last space to break at.
func fitting(text string, width int) (end, space int) {
	for used := 0; end < len(text); {
		cluster, cells := ansi.FirstGraphemeCluster(text[end:], ansi.GraphemeWidth)
		if cluster == " " {
			space = end
		}
		if used += cells; used > width && end > 0 {
			break
		}
		end += len(cluster)
	}
	return end, space
}
