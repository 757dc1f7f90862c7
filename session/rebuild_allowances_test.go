package session_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

var counterBox = session.Box{X: 700, Y: 700, Width: 40, Height: 20}

// counterScreen adds a counter to the text of its pages, and none to their pictures.
type counterScreen struct {
	*stagedScreen
	// recorded is the count after each step, and looks that at each look at the rebuilt page.
	recorded, looks []int
	// still is set if the rebuilt page does not find the counter to be moving.
	still bool
}

type counterRebuild struct {
	stagedRebuild
	screen *counterScreen
	looks  int
}

// withCount shows counts[i], or the last count if there are too few.
func withCount(frame *session.Frame, counts []int, i int) *session.Frame {
	if frame != nil {
		frame.Text = append(slices.Clone(frame.Text), session.TextBox{Text: fmt.Sprint(counts[min(i, len(counts)-1)]), Box: counterBox})
	}
	return frame
}

func (s *counterScreen) Observe(ctx context.Context) (*session.Frame, error) {
	frame, err := s.stagedScreen.Observe(ctx)
	if s.stage != "" {
		return withCount(frame, s.looks, len(s.looks)), err
	}
	return withCount(frame, s.recorded, len(s.done())), err
}

func (s *counterScreen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	return s.counting(s.stagedScreen.Restore(ctx, opening))
}

func (s *counterScreen) RestoreQuickly(ctx context.Context, opening session.Opening, path []session.TapeRef, from time.Time) (session.Rebuild, error) {
	return s.counting(s.stagedScreen.RestoreQuickly(ctx, opening, path, from))
}

func (s *counterScreen) counting(rebuild session.Rebuild, err error) (session.Rebuild, error) {
	return &counterRebuild{stagedRebuild: rebuild.(stagedRebuild), screen: s}, err
}

func (r *counterRebuild) Observe(ctx context.Context) (*session.Frame, error) {
	frame, err := r.stagedRebuild.Observe(ctx)
	r.looks++
	return withCount(frame, r.screen.looks, r.looks-1), err
}

func (r *counterRebuild) MovingParts(context.Context) []session.Box {
	if r.screen.still {
		return nil
	}
	return []session.Box{counterBox}
}

func TestACounterThatDiffersIsCloseOnlyIfItWasRunning(t *testing.T) {
	const running = "a part that keeps changing was recorded at another moment"
	tests := map[string]struct {
		screen counterScreen
		want   session.Fidelity
		says   string
	}{
		"it ran while the frame was read": {counterScreen{recorded: []int{0, 20}, looks: []int{19, 21, 22}}, session.FidelityClose, running},
		"it ran on in the next step":      {counterScreen{recorded: []int{0, 20, 23}, looks: []int{21}}, session.FidelityClose, running},
		"it had stopped":                  {counterScreen{recorded: []int{0, 20}, looks: []int{21}}, session.FidelityDiverged, `was "20" and is "21"`},
		"only steps change it":            {counterScreen{recorded: []int{0, 20, 23}, looks: []int{21}, still: true}, session.FidelityDiverged, `was "20" and is "21"`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.screen.stagedScreen = &stagedScreen{watchedScreen: newScreen()}
			branch := rewindWithFidelity(t, &test.screen, 2, test.want)
			wantText(t, fmt.Sprint(branch.Differences), test.says)
		})
	}
}
