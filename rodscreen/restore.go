package rodscreen

import (
	"context"
	"errors"
	"time"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

const (
	// retryPause is the real time that a page gets, more at each repeat, when it
	// is observed again because it did not match its recording.
	retryPause = 100 * time.Millisecond
	// tailLimit bounds the playing of what followed the last frame.
	tailLimit = 30 * time.Second
)

// rebuild is a browser context that is being played from the tape.
type rebuild struct {
	screen    *Screen
	context   *page.Context
	driver    *input.Driver
	recording *tape.Recording
	player    *tape.Player
	// observed is when the reading of the last step's recorded frame began.
	observed tapeformat.Time
	looks    int // since the last step
}

// Restore implements [session.Restorer].
func (s *Screen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	if s.current() == nil {
		return nil, errNotOpen
	}
	recording, err := tape.Load(opening.Tape)
	if err != nil {
		return nil, err
	}
	player := tape.NewPlayer(recording, tapeformat.At(opening.Span.Started))
	c, err := s.browser.NewContext(ctx, page.ContextConfig{Storage: recording.StorageState, Player: player})
	if err != nil {
		return nil, err
	}
	r := &rebuild{
		screen: s, context: c, driver: input.NewDriver(c, s.currentExecutor), recording: recording, player: player, observed: tapeformat.At(opening.Span.Observed),
	}
	if err := r.open(ctx, opening.URL); err != nil {
		r.Discard()
		return nil, err
	}
	return r, nil
}

func (r *rebuild) open(ctx context.Context, url string) error {
	r.player.Enter(r.observed)
	if _, err := r.context.OpenTab(ctx, true); err != nil {
		return err
	}
	if err := r.screen.network.CopyUserCookies(ctx, r.context.ID); err != nil {
		return err
	}
	if err := r.driver.OpenURL(ctx, url); err != nil {
		return err
	}
	return r.player.Play(ctx, true)
}

// Redo plays the time since the last frame, gives the input, and plays on to the next frame.
func (r *rebuild) Redo(ctx context.Context, order session.Order, span session.Span) error {
	r.looks, r.observed = 0, tapeformat.At(span.Observed)
	p := r.player
	p.Enter(tapeformat.At(span.Started))
	if err := p.Play(ctx, false); err != nil {
		return err
	}
	p.Enter(tapeformat.At(span.Observed))
	if _, err := p.Tick(ctx, tapeformat.At(span.Started), false); err != nil {
		return err
	}
	var missed error
	if !order.Action.Kind.Passive() {
		missed = r.give(ctx, order)
	}
	if missed != nil && !errors.As(missed, new(session.Miss)) {
		return missed
	}
	if err := p.Play(ctx, true); err != nil {
		return err
	}
	return missed
}

func (r *rebuild) give(ctx context.Context, order session.Order) error {
	found, err := r.driver.Refind(ctx, order)
	if err != nil {
		return err
	}
	return r.driver.Redo(ctx, found)
}

// Observe is called again if the frame differed from its recording. The page may
// be behind, or the recording may show what happened while it was being read.
func (r *rebuild) Observe(ctx context.Context) (*session.Frame, error) {
	if r.looks++; r.looks > 1 {
		if err := chrome.Sleep(ctx, time.Duration((r.looks-1)*(r.looks-1))*retryPause); err != nil {
			return nil, err
		}
		read := r.recording.ReadUntil(r.observed) - r.observed
		r.player.Extend(r.observed + min(read, read*tapeformat.Time(r.looks-1)/2))
		if err := r.player.Play(ctx, true); err != nil {
			return nil, err
		}
	}
	// Reading would last until the time-out: the tape's answer to this navigation comes later.
	if t := r.context.ActiveTab(); t != nil && r.player.HoldsNavigation(t.MainFrame()) {
		return t.FallbackFrame(ctx, nil, r.context.Explain(ctx, t, chrome.ErrTimeout)), nil
	}
	return r.context.Observe(ctx)
}

func (r *rebuild) Misses() []string { return r.player.TakeMisses() }

// Adopt first plays the rest of the tape. Otherwise a timer that sent a request
// while the operator was thinking would send it again.
func (r *rebuild) Adopt(ctx context.Context) error {
	c, s := r.context, r.screen
	playing, cancel := context.WithTimeout(ctx, tailLimit)
	defer cancel()
	r.player.Enter(r.recording.End)
	if r.player.Play(playing, false) != nil {
		r.player.SkipToEnd(ctx)
	}
	if err := c.Fatal(ctx); err != nil {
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
