package tui

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// search looks through a branch in the background, since page text is on disk.
type search struct {
	query  string
	cancel context.CancelFunc
}

func (s *search) abandon() {
	if s.cancel != nil {
		s.cancel()
	}
}

type match struct {
	step           session.StepID
	where, excerpt string
}

func (v *viewer) nextMatch(direction int) tea.Cmd {
	v.search.abandon()
	ctx, cancel := context.WithCancel(v.ctx)
	v.search.cancel = cancel
	query, trail := v.search.query, v.trail
	finder := newFinder(query, v.controller, v.snapshot.Recording)
	return tea.Batch(v.say(fmt.Sprintf("Searching for %q… esc cancels", query)), func() tea.Msg {
		found, err := finder.first(ctx, &trail, direction)
		return later(func() tea.Cmd {
			switch {
			case ctx.Err() != nil:
				return nil
			case err != nil:
				return v.complain(err.Error())
			case found == nil:
				return v.complain(fmt.Sprintf("No match for %q on this branch", query))
			}
			v.player.playing = false
			v.trail.show(&v.snapshot, found.step)
			return v.say(fmt.Sprintf("In the %s: %s   (n next, N previous)", found.where, found.excerpt))
		})
	})
}

type finder struct {
	pattern   *regexp.Regexp
	reader    session.Reader
	recording session.Recording
}

func newFinder(query string, reader session.Reader, recording session.Recording) finder {
	return finder{regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(query, ""))), reader, recording}
}

func (f finder) first(ctx context.Context, trail *trail, direction int) (*match, error) {
	for _, position := range trail.ring(direction) {
		step := trail.at(position)
		if step == nil {
			continue
		}
		if found := f.inStep(step); found != nil {
			return found, nil
		}
		frames := []session.FrameID{step.Before}
		if next := trail.at(position + 1); next == nil || next.Before != step.After {
			frames = append(frames, step.After)
		}
		for _, id := range frames {
			if found, err := f.inFrame(ctx, step.ID, id); found != nil || err != nil {
				return found, err
			}
		}
	}
	return nil, nil
}

func (f finder) inStep(step *session.Step) *match {
	notes := step.Note
	for _, note := range f.recording.Notes {
		if note.Step == step.ID {
			notes += "\n" + note.Text
		}
	}
	places := [][2]string{
		{"action", step.Headline()}, {"action", step.Action.Place().String()}, {"reason", step.Reason}, {"result", step.Result},
		{"instruction", strings.Join(step.Instructions, "\n")}, {"note", notes},
	}
	for _, place := range places {
		if excerpt := f.excerpt(place[1]); excerpt != "" {
			return &match{step.ID, place[0], excerpt}
		}
	}
	return nil
}

func (f finder) inFrame(ctx context.Context, step session.StepID, id session.FrameID) (*match, error) {
	if id == 0 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	frame, err := f.reader.Frame(ctx, id)
	if err != nil {
		return nil, err
	}
	// Spaces join the boxes, so that a phrase is found across a line break.
	for _, text := range []string{strings.ReplaceAll(frame.VisibleText(), "\n", " "), frame.Title, frame.URL, frame.Tree} {
		if excerpt := f.excerpt(text); excerpt != "" {
			return &match{step, "page", excerpt}, nil
		}
	}
	return nil, nil
}

// excerpt returns the first match with a little of what surrounds it, or "".
func (f finder) excerpt(text string) string {
	const margin = 16
	at := f.pattern.FindStringIndex(text)
	if at == nil {
		return ""
	}
	from, to := max(at[0]-margin, 0), min(at[1]+margin, len(text))
	return unless(from == 0, "…") + strings.Join(strings.Fields(strings.ToValidUTF8(text[from:to], "")), " ") + unless(to == len(text), "…")
}
