package rodscreen

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// retryPause is the real time that a page gets, more at each repeat, when it
// is observed again because it did not match its recording.
const retryPause = 100 * time.Millisecond

// rebuild is a browser context that is being played from the tape. It is a [session.StagedRebuild].
type rebuild struct {
	screen         *Screen
	context        *page.Context
	driver         *input.Driver
	recording      *tape.Recording
	undone         *tape.Undone
	player         *tape.Player
	fromCheckpoint bool
	frames         frameSkipper
	// observed is when the reading of the last recorded frame began.
	observed tapeformat.Time
	looks    int // at that frame
	finished bool
}

// unlessCrashed ends work at once if a renderer crashes, since every call to that would wait for its time-out.
func (r *rebuild) unlessCrashed(parent context.Context, work func(context.Context) error) error {
	ctx, done := r.context.Health.UntilCrash(parent)
	defer done()
	err := work(ctx)
	if errors.Is(context.Cause(ctx), page.ErrCrashed) {
		return session.ErrRebuildCrashed
	}
	return err
}

// Redo plays the time since the last frame, gives the input, and plays on to the next frame.
func (r *rebuild) Redo(ctx context.Context, order session.Order, span session.Span) error {
	return r.unlessCrashed(ctx, func(ctx context.Context) error {
		r.looks, r.observed = 0, tapeformat.At(span.Observed)
		p, started := r.player, tapeformat.At(span.Started)
		if _, err := r.playIdle(ctx, started); err != nil {
			return err
		}
		p.Enter(r.observed)
		r.frames.beforeStep(ctx, r.context.Tabs.Active(), order.Action.Kind)
		if _, err := p.Tick(ctx, started, false); err != nil {
			return err
		}
		var missed error
		if !order.Action.Kind.Passive() {
			missed = r.give(ctx, order)
		}
		if missed != nil && !errors.As(missed, new(session.Miss)) {
			return missed
		}
		defer r.forgetSnapshots()
		return cmp.Or(p.Play(ctx, true), missed)
	})
}

// playIdle plays on to a time, with no input, and reports whether anything had happened by then.
func (r *rebuild) playIdle(ctx context.Context, to tapeformat.Time) (active bool, err error) {
	active = r.recording.ActiveIn(r.player.Cursor(), to)
	if r.player.Enter(to); !active {
		r.player.Leap()
		return false, nil
	}
	defer r.forgetSnapshots()
	return true, r.player.Play(ctx, false)
}

// stopSkippingFrames lets the page draw what the last steps did.
func (r *rebuild) stopSkippingFrames(ctx context.Context) error {
	if !r.frames.stop(ctx) {
		return nil
	}
	defer r.forgetSnapshots()
	return r.player.Play(ctx, true)
}

func (r *rebuild) forgetSnapshots() {
	for _, t := range r.context.Tabs.All() {
		t.Invalidate()
	}
}

func (r *rebuild) give(ctx context.Context, order session.Order) error {
	found, err := r.driver.Refind(ctx, order)
	if err != nil {
		return err
	}
	r.context.Checkpoints.BeforeAction(order.Action.Kind)
	return r.driver.Redo(ctx, found)
}

func (r *rebuild) PlayUntil(ctx context.Context, at time.Time) error {
	// A frame of a frozen page is later than all that the page had done.
	until := min(tapeformat.At(at), r.recording.End)
	if until <= r.observed {
		return nil
	}
	return r.unlessCrashed(ctx, func(ctx context.Context) error {
		if err := r.stopSkippingFrames(ctx); err != nil {
			return err
		}
		r.looks, r.observed = 0, until
		r.player.Enter(until)
		return r.player.Play(ctx, true)
	})
}

// Observe is called again if the frame differed from its recording. The page may
// be behind, or the recording may show what happened while it was being read.
func (r *rebuild) Observe(ctx context.Context) (*session.Frame, error) {
	return r.look(ctx, func(ctx context.Context) error {
		if r.looks++; r.looks == 1 {
			return r.stopSkippingFrames(ctx)
		}
		if err := chrome.Sleep(ctx, time.Duration((r.looks-1)*(r.looks-1))*retryPause); err != nil {
			return err
		}
		read := r.recording.ReadUntil(r.observed) - r.observed
		r.player.Extend(r.observed + min(read, read*tapeformat.Time(r.looks-1)/2))
		return r.player.Play(ctx, true)
	}, r.context.Observer.Observe)
}

func (r *rebuild) Glance(ctx context.Context) (*session.Frame, error) {
	return r.look(ctx, func(context.Context) error { return nil }, r.context.Observer.Glance)
}

func (r *rebuild) look(ctx context.Context, prepare func(context.Context) error, read func(context.Context) (*session.Frame, error)) (frame *session.Frame, err error) {
	err = r.unlessCrashed(ctx, func(ctx context.Context) (err error) {
		if err := prepare(ctx); err != nil {
			return err
		}
		// Reading would last until the time-out: the tape's answer to this navigation comes later.
		if t := r.context.Tabs.Active(); t != nil && r.player.HoldsNavigation(t.MainFrame()) {
			frame = t.FallbackFrame(ctx, nil, r.context.Health.Explain(ctx, t, chrome.ErrTimeout))
			return nil
		}
		frame, err = read(ctx)
		return err
	})
	return frame, err
}

func (r *rebuild) MovingParts(ctx context.Context) []session.Box {
	return r.context.Observer.MovingParts(ctx)
}

func (r *rebuild) Misses() []string { return r.player.TakeMisses() }

func (r *rebuild) Shortcuts() int {
	count := r.player.Skipped() + r.frames.skipped
	if r.fromCheckpoint {
		count++
	}
	return count
}

// Finish plays the rest of the tape. Otherwise a timer that sent a request while
// the operator was thinking would send it again.
func (r *rebuild) Finish(ctx context.Context) (handover session.Handover, err error) {
	var replaced []page.Cookie
	err = r.unlessCrashed(ctx, func(ctx context.Context) (err error) {
		if err := r.stopSkippingFrames(ctx); err != nil {
			return err
		}
		if handover.PlayedOn, err = r.playIdle(ctx, r.recording.End); err != nil {
			return err
		}
		r.looks, r.observed, r.finished = 0, r.player.Cursor(), true
		handover.Unanswered = r.player.PrepareToGoLive(ctx)
		replaced, err = r.context.Storage.ReplacedCookies(ctx, r.undone.NewestCookies(r.recording))
		return cmp.Or(r.context.Health.Fatal(ctx), err)
	})
	for _, cookie := range replaced {
		handover.StaleCookies = append(handover.StaleCookies, cookie.Name)
	}
	handover.StaleCookies, handover.Connections = slices.Compact(handover.StaleCookies), r.context.Network.Reconnected
	handover.UseNewestCookies = func(ctx context.Context) error {
		if err := r.context.Storage.SetCookies(ctx, replaced); err != nil {
			return fmt.Errorf("set the newest cookies: %w", err)
		}
		encoded, _ := json.Marshal(replaced) // all of it was read from JSON
		r.player.NoteCookies(encoded)
		return nil
	}
	return handover, err
}

func (r *rebuild) Adopt(ctx context.Context) error {
	s := r.screen
	err := r.unlessCrashed(ctx, r.context.Health.Fatal)
	if err == nil && !r.finished {
		_, err = r.Finish(ctx)
	}
	if err != nil {
		r.Discard()
		return err
	}
	old := s.makeLive(r.driver).Context
	old.Network.Seal()
	// A stop at this moment must not leave the old page running.
	old.CloseOpenedTabs(s.life)
	old.Dispose(s.life)
	return nil
}

func (r *rebuild) Discard() {
	r.context.Network.Seal()
	r.context.Dispose(r.screen.life)
}
