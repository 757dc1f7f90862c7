package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// stagedScreen rebuilds in stages, always by a shortcut first, and can damage the page at any of them.
type stagedScreen struct {
	*watchedScreen
	// damaged names the stages at which the page looks wrong, and at is called as each begins.
	damaged []string
	at      func(ctx context.Context, stage string) error
	stage   string
	// quickOnly limits the damage to the quick rebuild.
	quickOnly, full bool
}

type stagedRebuild struct {
	session.Rebuild
	*stagedScreen
}

func (s *stagedScreen) enter(ctx context.Context, stage string) error {
	if s.stage = stage; s.at != nil {
		return s.at(ctx, stage)
	}
	return nil
}

func (s *stagedScreen) spoil(frame *session.Frame, err error) (*session.Frame, error) {
	if err == nil && slices.Contains(s.damaged, s.stage) && (!s.quickOnly || !s.full) {
		frame.Text[0].Text = "Connection lost"
	}
	return frame, err
}

func (s *stagedScreen) Observe(ctx context.Context) (*session.Frame, error) {
	return s.spoil(s.watchedScreen.Observe(ctx))
}

func (s *stagedScreen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	defer func() { s.full = true }()
	return s.RestoreQuickly(ctx, opening, nil, time.Time{})
}

func (s *stagedScreen) LastCheckpoint([]session.TapeRef, time.Time) (time.Time, error) {
	return time.Time{}, nil
}

func (s *stagedScreen) RestoreQuickly(ctx context.Context, opening session.Opening, _ []session.TapeRef, _ time.Time) (session.Rebuild, error) {
	rebuild, err := s.watchedScreen.Restore(ctx, opening)
	s.stage = "opening"
	return stagedRebuild{rebuild, s}, err
}

func (r stagedRebuild) Redo(ctx context.Context, order session.Order, span session.Span) error {
	if err := r.enter(ctx, fmt.Sprint("step ", order.Step)); err != nil {
		return err
	}
	return r.Rebuild.Redo(ctx, order, span)
}

func (r stagedRebuild) Observe(ctx context.Context) (*session.Frame, error) {
	return r.spoil(r.Rebuild.Observe(ctx))
}

func (r stagedRebuild) Glance(ctx context.Context) (*session.Frame, error) { return r.Observe(ctx) }
func (r stagedRebuild) PlayUntil(ctx context.Context, _ time.Time) error {
	return r.enter(ctx, "final")
}
func (r stagedRebuild) MovingParts(context.Context) []session.Box { return nil }

func (r stagedRebuild) Finish(ctx context.Context) (session.Handover, error) {
	return session.Handover{PlayedOn: true}, r.enter(ctx, "tail")
}

func (r stagedRebuild) Shortcuts() int {
	if r.full {
		return 0
	}
	return 1
}

func (r stagedRebuild) Adopt(ctx context.Context) error {
	return errors.Join(r.enter(ctx, "adopted"), r.Rebuild.Adopt(ctx))
}

// rewindWithFidelity runs three steps, rewinds to one of them, and returns the new branch.
func rewindWithFidelity(t *testing.T, screen session.Screen, step session.StepID, want session.Fidelity) session.Branch {
	t.Helper()
	r := unattended(t, session.Config{Screen: screen, Linger: true}, typeBye, typeHello, done)
	r.in(session.StateDone)
	r.send(session.Command{Verb: session.Rewind, Step: step})
	branch := r.now().Branches[1]
	if branch.Fidelity != want {
		t.Errorf("want %s, got %+v", want, branch.Comparison)
	}
	return branch
}

func TestAPageThatIsWrongWhenItIsHandedOverIsNeverExact(t *testing.T) {
	stages := []string{"opening", "step 1", "step 2", "final", "tail", "adopted"}
	missAt := func(_ context.Context, stage string) error {
		if stage == "step 1" {
			return session.Miss("the field is gone")
		}
		return nil
	}
	type outcome struct {
		screen stagedScreen
		want   session.Fidelity
		says   string
	}
	tests := map[string]*outcome{
		"only on the way":       {stagedScreen{damaged: []string{"step 1"}}, session.FidelityExact, "on the way, at step 1"},
		"behind until the tail": {stagedScreen{damaged: []string{"final"}}, session.FidelityExact, ""},
		"only by the shortcut":  {stagedScreen{damaged: stages, quickOnly: true}, session.FidelityExact, ""},
		"a step that is missed": {stagedScreen{at: missAt}, session.FidelityDiverged, "step 1: it could not be done again"},
	}
	for i, stage := range stages {
		tests["from "+stage] = &outcome{stagedScreen{damaged: stages[i:]}, session.FidelityDiverged, "Connection lost"}
	}
	// No frame was recorded there, so the page may rightly have changed.
	tests["from tail"].want = session.FidelityClose
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.screen.watchedScreen = newScreen()
			branch := rewindWithFidelity(t, &test.screen, 3, test.want)
			wantText(t, fmt.Sprint(branch.Differences, branch.Notes), test.says)
		})
	}
}

func TestAStopOrACrashAtTheEndOfARewindKeepsTheOldPage(t *testing.T) {
	for name, want := range map[string]string{"stop": "stopped before", "crash": "crashed"} {
		t.Run(name, func(t *testing.T) {
			var r *run
			screen := &stagedScreen{watchedScreen: newScreen(), at: func(_ context.Context, stage string) error {
				if stage == "tail" && name == "stop" {
					return r.Stop()
				} else if stage == "tail" {
					return session.ErrRebuildCrashed
				}
				return nil
			}}
			r = unattended(t, session.Config{Screen: screen, Linger: true}, typeHello, done)
			r.in(session.StateDone)
			r.refuses(session.Command{Verb: session.Rewind, Step: 2}, want)
			if branches := r.now().Branches; len(branches) != 1 || screen.stage != "tail" || screen.full {
				t.Errorf("it went on to %q, with branches %+v", screen.stage, branches)
			}
		})
	}
}
