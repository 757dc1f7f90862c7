package session

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxDifferenceLines bounds the difference that a card or a result gives.
	maxDifferenceLines = 40
	// maxLinePairs bounds the search for lines that two texts share between their first and last change.
	maxLinePairs = 1 << 20
)

// Replacement says what a step's typing overwrites, as in `replaces "Ada"`; it is
// empty if that is nothing. Where either text has several lines, difference
// has the lines that go, each after "- ", and those that come, after "+ ". Both
// hold page text: sanitise them.
func (s *Step) Replacement() (summary string, difference []string) {
	if s.Target == nil || strings.TrimSpace(s.Target.Replaces) == "" || s.Target.Replaces == s.Action.Value {
		return "", nil
	}
	old, typed := linesOf(s.Target.Replaces), linesOf(s.Action.Value)
	if len(old) == 1 && len(typed) <= 1 {
		return "replaces " + quote(shorten(old[0])), nil
	}
	difference, removed := changedLines(old, typed)
	if len(difference) == 0 {
		return "", nil
	}
	summary = fmt.Sprintf("replaces %s (%d removed, %d added)", countOf(len(old), "line"), removed, len(difference)-removed)
	if more := len(difference) - maxDifferenceLines; more > 0 {
		difference = append(difference[:maxDifferenceLines], "… and "+countOf(more, "more changed line"))
	}
	return summary, difference
}

func linesOf(text string) []string {
	return mapped(slices.Collect(strings.Lines(text)), func(line string) string { return strings.TrimRight(line, "\r\n") })
}

// changedLines returns the lines that are not in the two texts' longest common subsequence.
func changedLines(old, typed []string) (difference []string, removed int) {
	for len(old) > 0 && len(typed) > 0 && old[0] == typed[0] {
		old, typed = old[1:], typed[1:]
	}
	for len(old) > 0 && len(typed) > 0 && old[len(old)-1] == typed[len(typed)-1] {
		old, typed = old[:len(old)-1], typed[:len(typed)-1]
	}
	shared := sharedLines(old, typed)
	for i, j := 0, 0; i < len(old) || j < len(typed); {
		switch {
		case i < len(old) && j < len(typed) && old[i] == typed[j]:
			i, j = i+1, j+1
		case j == len(typed) || i < len(old) && shared(i+1, j) >= shared(i, j+1):
			difference, removed, i = append(difference, "- "+shorten(old[i])), removed+1, i+1
		default:
			difference, j = append(difference, "+ "+shorten(typed[j])), j+1
		}
	}
	return difference, removed
}

// sharedLines returns a function that gives how many lines a[i:] and b[j:] have
// in common. For texts that are too long to compare it says none.
func sharedLines(a, b []string) func(i, j int) int32 {
	if len(a)*len(b) > maxLinePairs {
		return func(int, int) int32 { return 0 }
	}
	width := len(b) + 1
	counts := make([]int32, (len(a)+1)*width)
	shared := func(i, j int) int32 { return counts[i*width+j] }
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if counts[i*width+j] = max(shared(i+1, j), shared(i, j+1)); a[i] == b[j] {
				counts[i*width+j] = shared(i+1, j+1) + 1
			}
		}
	}
	return shared
}

func countOf(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// stepQuestion asks whether a step, which must be masked, may run.
func stepQuestion(step *Step) Pending {
	replaces, difference := step.Replacement()
	return Pending{Kind: PendingStep, Step: step.ID, Summary: joinNonEmpty(", which ", step.Headline(), replaces), Detail: strings.Join(difference, "\n")}
}

// replacedNote is what the result of a step, which must be masked, says of the text that it overwrote.
func replacedNote(step *Step) string {
	replaces, difference := step.Replacement()
	if replaces == "" {
		return ""
	}
	if difference == nil {
		return " This " + replaces + "."
	}
	return " This " + replaces + ":\n" + strings.Join(difference, "\n")
}
