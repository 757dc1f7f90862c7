package tui

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/runview"
)

// search looks through a branch in the background, since page text is on disk.
type search struct {
	*window
	run    *runview.View
	reader session.Reader
	player *player
	query  string
	stop   context.CancelFunc
}

// cancel ends the search that is under way, if there is one.
func (s *search) cancel() {
	if s.stop != nil {
		s.stop()
	}
}

type match struct {
	step           session.StepID
	where, excerpt string
}

// next goes to the next match in a direction.
func (s *search) next(direction int) tea.Cmd {
	s.cancel()
	ctx, cancel := context.WithCancel(s.ctx)
	s.stop = cancel
	query, from := s.query, s.run.Cursor
	finder := newFinder(query, s.reader, s.run.Recording)
	return tea.Batch(s.say(fmt.Sprintf("Searching for %q… esc cancels", query)), func() tea.Msg {
		found, err := finder.first(ctx, &from, direction)
		return async.Result(func() tea.Cmd {
			switch {
			case ctx.Err() != nil:
				return nil
			case err != nil:
				return s.showError(err.Error())
			case found == nil:
				return s.showError(fmt.Sprintf("No match for %q on this branch", query))
			}
			s.player.playing = false
			s.run.Cursor.Show(found.step)
			return s.say(fmt.Sprintf("In the %s: %s   (n next, N previous)", found.where, found.excerpt))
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

func (f finder) first(ctx context.Context, from *runview.Cursor, direction int) (*match, error) {
	for _, position := range from.PositionsFrom(direction) {
		step := from.At(position)
		if step == nil {
			continue
		}
		if found := f.inStep(step); found != nil {
			return found, nil
		}
		frames := []session.FrameID{step.Before}
		if next := from.At(position + 1); next == nil || next.Before != step.After {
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
	return format.Unless(from == 0, "…") + strings.Join(strings.Fields(strings.ToValidUTF8(text[from:to], "")), " ") + format.Unless(to == len(text), "…")
}
