package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/prompt"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/runview"
)

// search looks through a run in the background, since page text is on disk.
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
	query, from := s.query, s.run.Cursor.StepID()
	finder := newFinder(query, s.reader, s.run.Recording)
	return tea.Batch(s.say(fmt.Sprintf("Searching for %q… esc cancels", query)), func() tea.Msg {
		found, err := finder.first(ctx, from, direction)
		return async.Result(func() tea.Cmd {
			switch {
			case ctx.Err() != nil:
				return nil
			case err != nil:
				return s.showError(err.Error())
			case found == nil:
				return s.showError(fmt.Sprintf("No match for %q in this run", query))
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

// order lists the steps of all branches: the path that was last live, and then the others.
func (f finder) order() []*session.Step {
	steps, listed := f.recording.Path(f.recording.Tip(f.recording.Branch)), map[session.StepID]bool{}
	for _, step := range steps {
		listed[step.ID] = true
	}
	return append(steps, slices.DeleteFunc(slices.Clone(f.recording.Steps), func(step *session.Step) bool { return listed[step.ID] })...)
}

// first goes through all steps, from the one beside start round to start.
func (f finder) first(ctx context.Context, start session.StepID, direction int) (*match, error) {
	steps := f.order()
	at := slices.IndexFunc(steps, func(step *session.Step) bool { return step.ID == start })
	if at < 0 && direction < 0 {
		at = 0
	}
	// A page is found at the step that was decided on it, or else at the one that led to it.
	decidedOn := map[session.FrameID]bool{}
	for _, step := range steps {
		decidedOn[step.Before] = true
	}
	for i := range steps {
		step := steps[(at+direction*(i+1)+len(steps))%len(steps)]
		found, err := f.inStep(step), ctx.Err()
		if found == nil && err == nil {
			found, err = f.inFrame(ctx, step.ID, step.Before)
		}
		if found == nil && err == nil && !decidedOn[step.After] {
			found, err = f.inFrame(ctx, step.ID, step.After)
		}
		if found == nil && err == nil {
			found, err = f.inTurn(ctx, step)
		}
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

func (f finder) inTurn(ctx context.Context, step *session.Step) (*match, error) {
	if parent := f.recording.Step(step.Parent); step.Turn == 0 || parent != nil && parent.Turn == step.Turn {
		return nil, nil
	}
	turn, err := prompt.Load(ctx, f.reader, step.Turn)
	if err != nil {
		return nil, err
	}
	if excerpt := f.excerpt(turn.Reply); excerpt != "" {
		return &match{step.ID, "model's reply", excerpt}, nil
	}
	// A prompt repeats the history, so only its new lines count.
	var earlier prompt.Earlier
	if id := prompt.TurnBefore(&f.recording, step); id != 0 {
		before, err := prompt.Load(ctx, f.reader, id)
		if err != nil {
			return nil, err
		}
		earlier = prompt.LinesOf(before)
	}
	for _, part := range turn.Sent {
		for _, hunk := range earlier.Compare(part.Text) {
			if excerpt := f.excerpt(strings.Join(hunk.Lines, " ")); hunk.New && excerpt != "" {
				return &match{step.ID, "prompt", excerpt}, nil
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
