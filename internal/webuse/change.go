package webuse

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// maxLines bounds the page or the changes in an action's answer.
const maxLines = 80

// describeChange tells a caller that knows before what is different in after.
// Before is nil if the caller knows nothing.
func describeChange(before, after *session.Frame) string {
	if after.Dialog != nil || after.Problem != "" {
		return condition(after)
	}
	lines := treeLines(after)
	if before == nil || boundTab(before) != boundTab(after) || document(before) != document(after) {
		return joinLines(heading(after), excerpt(lines))
	}
	differing := hunks(treeLines(before), lines)
	outOfView := dropLinesOutOfView(differing, before.State["scroll"] != after.State["scroll"])
	changes := describeHunks(differing)
	mostlyNew := slices.ContainsFunc(differing, func(h hunk) bool { return len(h.added) > 0 }) && 4*len(changes) > 3*len(lines)
	if mostlyNew {
		return joinLines(heading(after), excerpt(lines))
	}
	var title, legend string
	if heading(before) != heading(after) {
		title = heading(after)
	}
	if len(changes) > 0 {
		legend = "Changes (+ new, - gone):"
	}
	if outOfView > 0 {
		changes = append(changes, fmt.Sprintf("(%d earlier lines are no longer in view.)", outOfView))
	}
	return joinLines(title, legend, excerpt(changes))
}

var pixelsBelow = regexp.MustCompile(`(?m)^\[The page goes on .* (\d+) px below`)

// dropLinesOutOfView takes from the hunks the lines that may only have left the
// viewport, by a scroll or because the page grew above them, and counts them.
// The step's result names the text that has really gone.
func dropLinesOutOfView(all []hunk, scrolled bool) (count int) {
	below := func(lines []string) (pixels int) {
		if match := pixelsBelow.FindStringSubmatch(strings.Join(lines, "\n")); match != nil {
			pixels, _ = strconv.Atoi(match[1]) // the pattern has only digits
		}
		return pixels
	}
	var added []string
	for _, h := range all {
		added = append(added, h.added...)
	}
	for i, h := range all {
		if !scrolled && below(h.added) <= below(h.gone) {
			continue
		}
		for _, line := range withoutReplaced(h.gone, added) {
			if !strings.HasPrefix(line, "[") {
				count++
			}
		}
		all[i].gone = nil
	}
	return count
}

// document returns the frame's URL without its fragment.
func document(frame *session.Frame) string {
	url, _, _ := strings.Cut(frame.URL, "#")
	return url
}

func excerpt(lines []string) string {
	if len(lines) <= maxLines {
		return strings.Join(lines, "\n")
	}
	return strings.Join(abridge(lines, maxLines), "\n") + " lines; observe shows them."
}

func treeLines(frame *session.Frame) []string {
	return strings.FieldsFunc(frame.Tree, func(letter rune) bool { return letter == '\n' })
}

// hunk is a run of lines that differ, below a line that both pages have.
type hunk struct {
	below       string
	gone, added []string
}

var (
	// focusMark finds the state that the step's result already reports.
	focusMark = regexp.MustCompile(`(\[E\d+\].*?) focused\b`)
	// placeOnScreen finds where a nameless control is, which every scroll changes.
	placeOnScreen = regexp.MustCompile(` at \(\d+, \d+\)`)
	digits        = regexp.MustCompile(`\d+`)
)

// tickingMark ends the line of a text that changes by itself, such as a clock.
const tickingMark = " ticking"

// essences returns both pages' lines without what is not worth telling as a change.
func essences(before, after []string) (a, b []string) {
	pattern := func(line string) string {
		return digits.ReplaceAllString(strings.TrimSuffix(strings.TrimSpace(line), tickingMark), "0")
	}
	ticking := map[string]bool{}
	for _, line := range after {
		if strings.HasSuffix(line, tickingMark) {
			ticking[pattern(line)] = true
		}
	}
	essence := func(lines []string) []string {
		out := make([]string, len(lines))
		for i, line := range lines {
			if out[i] = pattern(line); !ticking[out[i]] {
				out[i] = strings.TrimSuffix(strings.TrimSpace(line), tickingMark)
				out[i] = placeOnScreen.ReplaceAllString(focusMark.ReplaceAllString(out[i], "$1"), "")
			}
		}
		return out
	}
	return essence(before), essence(after)
}

// hunks keeps the longest common subsequence of the lines, and returns the rest.
func hunks(before, after []string) []hunk {
	a, b := essences(before, after)
	common := make([][]int32, len(a)+1) // of a[i:] and b[j:]
	for i := len(a); i >= 0; i-- {
		common[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	all := []hunk{{}}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch last := &all[len(all)-1]; {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			all, i, j = append(all, hunk{below: after[j]}), i+1, j+1
		case i < len(a) && (j == len(b) || common[i+1][j] >= common[i][j+1]):
			last.gone, i = append(last.gone, before[i]), i+1
		default:
			last.added, j = append(last.added, after[j]), j+1
		}
	}
	return slices.DeleteFunc(all, func(h hunk) bool { return len(h.gone)+len(h.added) == 0 })
}

func describeHunks(all []hunk) []string {
	const maxGone = 5
	var lines, added []string
	for _, h := range all {
		added = append(added, h.added...)
	}
	for _, h := range all {
		gone := withoutReplaced(h.gone, added)
		if len(gone)+len(h.added) == 0 {
			continue
		}
		// An element that only changed its state is placed by its ref.
		if restated := len(gone) == 0 && len(h.gone) == len(h.added); !restated && h.below != "" {
			lines = append(lines, "  "+h.below)
		}
		lines = slices.Concat(lines, marked("- ", abridge(gone, maxGone)), marked("+ ", h.added))
	}
	return lines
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
	line = strings.TrimSpace(line)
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
