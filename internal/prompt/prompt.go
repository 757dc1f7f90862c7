// Package prompt reads recorded prompts for people: without their images, and
// as the difference from the turn before.
package prompt

import (
	"context"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// System is the role of the text that stays the same from turn to turn.
const System = "system"

// Load returns a turn. It leaves the images out if the reader can, which is much faster.
func Load(ctx context.Context, reader session.Reader, id session.TurnID) (*session.Turn, error) {
	if texts, ok := reader.(interface {
		TurnText(context.Context, session.TurnID) (*session.Turn, error)
	}); ok {
		return texts.TurnText(ctx, id)
	}
	return reader.Turn(ctx, id)
}

// IsImage reports whether a part is an image, loaded or not.
func IsImage(part session.Part) bool { return part.MediaType != "" || len(part.Image) > 0 }

// TurnBefore returns the turn that came before a step's on its path, or 0.
func TurnBefore(run *session.Recording, step *session.Step) session.TurnID {
	for earlier := step; earlier != nil; earlier = run.Step(earlier.Parent) {
		if earlier.Turn != 0 && earlier.Turn != step.Turn {
			return earlier.Turn
		}
	}
	return 0
}

// Hunk is neighbouring lines of a prompt that are all new, or all as they were.
type Hunk struct {
	Lines []string
	New   bool
}

// Earlier holds the lines of an earlier turn's prompt.
type Earlier map[string]bool

// LinesOf returns the lines of a turn's prompt.
func LinesOf(turn *session.Turn) Earlier {
	lines := Earlier{}
	for _, part := range turn.Sent {
		for line := range strings.SplitSeq(part.Text, "\n") {
			lines[line] = true
		}
	}
	return lines
}

// Compare splits a text by which of its lines the earlier prompt had anywhere.
func (e Earlier) Compare(text string) (hunks []Hunk) {
	for line := range strings.SplitSeq(text, "\n") {
		if isNew := !e[line]; len(hunks) == 0 || hunks[len(hunks)-1].New != isNew {
			hunks = append(hunks, Hunk{New: isNew})
		}
		hunks[len(hunks)-1].Lines = append(hunks[len(hunks)-1].Lines, line)
	}
	return hunks
}

// Gone returns the lines of before that now lacks, in order.
func Gone(before, now *session.Turn) (lines []string) {
	present := LinesOf(now)
	for _, part := range before.Sent {
		// A model that holds a conversation is sent the system text only once.
		if part.Role == System && (len(now.Sent) == 0 || now.Sent[0].Role != System) {
			continue
		}
		for line := range strings.SplitSeq(part.Text, "\n") {
			if !present[line] && line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
