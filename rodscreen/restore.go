package rodscreen

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// Restore implements [session.Restorer].
func (s *Screen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	recording, err := tape.Load(opening.Tape)
	if err != nil {
		return nil, err
	}
	return s.restore(ctx, opening, recording, nil, false)
}

// LastCheckpoint implements [session.QuickRestorer].
func (s *Screen) LastCheckpoint(path []session.TapeRef, by time.Time) (time.Time, error) {
	checkpoint, err := tape.LastCheckpoint(path, tapeformat.At(by))
	if checkpoint == nil {
		return time.Time{}, err
	}
	return time.UnixMilli(int64(checkpoint.Began)), nil
}

// RestoreQuickly implements [session.QuickRestorer].
func (s *Screen) RestoreQuickly(ctx context.Context, opening session.Opening, path []session.TapeRef, from time.Time) (session.Rebuild, error) {
	if from.IsZero() {
		recording, err := tape.Read(path)
		if err != nil {
			return nil, err
		}
		return s.restore(ctx, opening, recording, nil, true)
	}
	found, err := tape.LastCheckpoint(path, tapeformat.At(from))
	if found == nil {
		return nil, cmp.Or(err, errors.New("the tape has no checkpoint at that time"))
	}
	var checkpoint page.Checkpoint
	if state, err := found.State(); err != nil {
		return nil, err
	} else if err := json.Unmarshal(state, &checkpoint); err != nil {
		return nil, fmt.Errorf("read a checkpoint: %w", err)
	}
	recording, err := tape.ReadFrom(path, found)
	if err != nil {
		return nil, err
	}
	return s.restore(ctx, opening, recording, &checkpoint, true)
}

// restore opens a context that is played from a recording, at its checkpoint if it has one.
func (s *Screen) restore(ctx context.Context, opening session.Opening, recording *tape.Recording, checkpoint *page.Checkpoint, takesShortcuts bool) (session.Rebuild, error) {
	if s.current() == nil {
		return nil, errNotOpen
	}
	undone, err := tape.ReadUndone(opening.Undone, recording)
	if err != nil {
		return nil, err
	}
	player := tape.NewPlayer(recording, undone, tapeformat.At(opening.Span.Started), takesShortcuts)
	config := page.ContextConfig{Player: player}
	if checkpoint == nil {
		config.Storage = recording.StorageState
	}
	c, err := s.browser.NewContext(ctx, config)
	if err != nil {
		return nil, err
	}
	r := &rebuild{
		screen: s, context: c, driver: input.NewDriver(c, s.currentExecutor), recording: recording, undone: undone, player: player,
		frames: frameSkipper{player: player, allowed: takesShortcuts}, fromCheckpoint: checkpoint != nil, observed: tapeformat.At(opening.Span.Observed),
	}
	err = r.unlessCrashed(ctx, func(ctx context.Context) error {
		if checkpoint != nil {
			return r.openCheckpoint(ctx, checkpoint)
		}
		return r.openStartPage(ctx, opening.URL)
	})
	if err != nil {
		r.Discard()
		return nil, err
	}
	return r, nil
}

func (r *rebuild) openStartPage(ctx context.Context, url string) error {
	// Each setup script ends the stretch before it, and the opening frame the last.
	var ends []tapeformat.Time
	for _, script := range r.recording.Setup {
		ends = append(ends, script.At)
	}
	ends = append(ends, r.observed)
	r.player.Enter(ends[0])
	if _, err := r.context.Tabs.Open(ctx, true); err != nil {
		return err
	}
	if err := r.screen.network.CopyUserCookies(ctx, r.context.ID); err != nil {
		return err
	}
	if err := r.driver.OpenURL(ctx, url); err != nil {
		return err
	}
	if err := r.player.Play(ctx, true); err != nil {
		return err
	}
	for i, script := range r.recording.Setup {
		order := session.Order{Action: session.Action{Kind: session.JavaScript, Value: string(script.Body)}}
		// If it throws, the comparison with the opening frame tells.
		if err := r.Redo(ctx, order, session.Span{Started: script.At.Go(), Observed: ends[i+1].Go()}); err != nil && !errors.As(err, new(session.Miss)) {
			return err
		}
	}
	return nil
}

func (r *rebuild) openCheckpoint(ctx context.Context, checkpoint *page.Checkpoint) error {
	r.player.ServeBlanks()
	if err := r.context.PrepareCheckpoint(ctx, checkpoint); err != nil {
		return err
	}
	r.player.Enter(r.observed)
	if err := r.context.EnterCheckpoint(ctx, checkpoint); err != nil {
		return err
	}
	return r.player.Play(ctx, true)
}
