package webuse

import (
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/session"
)

const (
	// An action's answer holds at most this many lines that are new, and that are gone.
	maxNewLines  = 80
	maxGoneLines = 8
)

// describeChange tells a caller that knows before what is different in after.
// Before is nil if the caller knows nothing.
func describeChange(before, after *session.Frame) string {
	if after.Dialog != nil || after.Problem != "" {
		return condition(after)
	}
	lines := treeLines(after)
	if before == nil || boundTab(before) != boundTab(after) {
		return describeNew(after, lines)
	}
	added, gone := subtract(lines, treeLines(before)), subtract(treeLines(before), lines)
	if len(added) > 0 && 3*len(added) >= 2*len(lines) {
		return describeNew(after, lines)
	}
	var parts []string
	if heading(before) != heading(after) {
		parts = append(parts, heading(after))
	}
	if len(added)+len(gone) > 0 {
		parts = append(parts, "Changes (+ new, - gone; the rest is as before):")
		parts = append(parts, marked("- ", abridge(withoutReplaced(gone, added), maxGoneLines))...)
		parts = append(parts, marked("+ ", abridge(added, maxNewLines))...)
		if len(added) > maxNewLines {
			parts = append(parts, "Use observe to see all of it.")
		}
	}
	return strings.Join(parts, "\n")
}

func describeNew(frame *session.Frame, lines []string) string {
	text := joinLines(heading(frame), strings.Join(abridge(lines, maxNewLines), "\n"))
	if len(lines) > maxNewLines {
		text += "\nUse observe to see all of it."
	}
	return text
}

func treeLines(frame *session.Frame) []string {
	return strings.FieldsFunc(frame.Tree, func(letter rune) bool { return letter == '\n' })
}

// subtract returns the lines that others lack, counting repeats and ignoring indentation.
func subtract(lines, others []string) []string {
	left := map[string]int{}
	for _, line := range others {
		left[strings.TrimSpace(line)]++
	}
	var rest []string
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if left[line]--; left[line] < 0 {
			rest = append(rest, line)
		}
	}
	return rest
}

// withoutReplaced drops the old line of an element whose new line says it all.
func withoutReplaced(gone, added []string) []string {
	replaced := map[string]bool{}
	for _, line := range added {
		replaced[identity(line)] = true
	}
	var rest []string
	for _, line := range gone {
		if id := identity(line); id == "" || !replaced[id] {
			rest = append(rest, line)
		}
	}
	return rest
}

// identity returns a line's role, name and ref, or "" if it has no ref.
func identity(line string) string {
	start := strings.Index(line, " [E")
	if start < 0 {
		return ""
	}
	return line[:start+strings.Index(line[start:], "]")+1]
}

func abridge(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("… and %d more", len(items)-limit))
}

func marked(mark string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = mark + line
	}
	return out
}
