package rodscreen

import (
	"context"
	"errors"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

const (
	// secondLook is the real time that a page gets, more at each repeat, when it
	// is observed again because it did not match its recording.
	secondLook = 100 * time.Millisecond
	// tailLimit bounds the playing of what followed the last frame.
	tailLimit = 30 * time.Second
)

// rebuild is a world that is being played from the tape.
type rebuild struct {
	world  *world
	player *player
	// observed is when the reading of the last step's recorded frame began.
	observed tape.Time
	looks    int // since the last step
}

// Restore implements [session.Restorer].
func (s *Screen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	if s.current() == nil {
		return nil, errors.New("the screen is not open")
	}
	reel, err := tape.Load(opening.Tape)
	if err != nil {
		return nil, err
	}
	player := newPlayer(reel)
	l, err := s.net.newLine(player)
	if err != nil {
		return nil, err
	}
	go player.unstick()
	player.cursor = tape.At(opening.Span.Started)
	player.enter(tape.At(opening.Span.Observed))
	w, err := s.newWorld(ctx, true, worldNet{l}, reel.StorageState)
	if err != nil {
		return nil, err
	}
	r := &rebuild{world: w, player: player, observed: tape.At(opening.Span.Observed)}
	if err := r.open(ctx, opening.URL); err != nil {
		r.Discard()
		return nil, err
	}
	return r, nil
}

func (r *rebuild) open(ctx context.Context, url string) error {
	w := r.world
	if err := w.screen.net.loan.lendCookies(ctx, w); err != nil {
		return err
	}
	a, err := w.visit(ctx, url)
	a.stopTracing()
	if err != nil {
		return err
	}
	return r.player.play(ctx, true)
}

// Redo plays the time since the last frame, gives the input, and plays on to the next frame.
func (r *rebuild) Redo(ctx context.Context, order session.Order, span session.Span) error {
	r.looks, r.observed = 0, tape.At(span.Observed)
	p := r.player
	p.enter(tape.At(span.Started))
	if err := p.play(ctx, false); err != nil {
		return err
	}
	p.enter(tape.At(span.Observed))
	if _, err := p.tick(ctx, tape.At(span.Started), false); err != nil {
		return err
	}
	var missed error
	if !order.Action.Kind.Passive() {
		missed = r.give(ctx, order)
	}
	if missed != nil && !errors.As(missed, new(session.Miss)) {
		return missed
	}
	if err := p.play(ctx, true); err != nil {
		return err
	}
	return missed
}

func (r *rebuild) give(ctx context.Context, order session.Order) error {
	found, err := r.world.refind(ctx, order)
	if err != nil {
		return err
	}
	return r.world.redo(ctx, found)
}

// Observe is called again if the frame differed from its recording. The page may
// be behind, or the recording may show what happened while it was being read.
func (r *rebuild) Observe(ctx context.Context) (*session.Frame, error) {
	if r.looks++; r.looks > 1 {
		if err := sleep(ctx, time.Duration((r.looks-1)*(r.looks-1))*secondLook); err != nil {
			return nil, err
		}
		read := r.player.reel.ReadUntil(r.observed) - r.observed
		r.player.extend(r.observed + min(read, read*tape.Time(r.looks-1)/2))
		if err := r.player.play(ctx, true); err != nil {
			return nil, err
		}
	}
	// Reading would last until the time-out: the tape's answer to this navigation comes later.
	if t := r.world.activeTab(); t != nil && r.player.keepsWaiting(t.mainFrame()) {
		return t.standIn(ctx, nil, r.world.explain(ctx, t, chrome.ErrTimeout)), nil
	}
	return r.world.observe(ctx)
}

func (r *rebuild) Misses() []string { return r.player.takeMisses() }

// Adopt first plays the rest of the tape. Otherwise a timer that sent a request
// while the operator was thinking would send it again.
func (r *rebuild) Adopt(ctx context.Context) error {
	w, s := r.world, r.world.screen
	playing, cancel := context.WithTimeout(ctx, tailLimit)
	defer cancel()
	r.player.enter(r.player.reel.End)
	if r.player.play(playing, false) != nil {
		r.player.skipToEnd(ctx)
	}
	if err := w.lost(ctx); err != nil {
		r.Discard()
		return err
	}
	// The page needs no pause: its clock stands, and its requests go to the tape.
	l := w.net.line
	s.net.mu.Lock()
	l.mu.Lock()
	l.stopped, s.net.live = true, l
	l.mu.Unlock()
	s.net.mu.Unlock()

	old := s.adopt(ctx, w)
	old.net.line.seal()
	// A stop at this moment must not leave the old page running.
	old.closeOpenedTabs(s.life)
	old.dispose(s.life)
	return nil
}

func (r *rebuild) Discard() {
	r.world.net.line.seal()
	r.world.dispose(r.world.screen.life)
}
