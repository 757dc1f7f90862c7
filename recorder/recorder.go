package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/recorder/internal/seal"
	"github.com/tabstep/tabstep/session"
)

// Recorder is the [session.Recorder] of one run, which is live until Close.
type Recorder struct {
	*reader
	library *Library
	key     *seal.Key
	// lastTurn spares an agent, which reads its last turn at every step, the encoding of its images.
	lastTurn atomic.Pointer[session.Turn]

	mutex   sync.Mutex
	lock    *filelock.Lock // nil once closed
	encoder encoder
	stored  bool // the run has a row
	sealed  bool // the run has something sealed
	secrets []session.Secret
	// unerased is set while the database's files may hold what has since been masked.
	unerased bool
}

var _ session.Recorder = (*Recorder)(nil)

// Create starts recording a new run. It is listed from its first commit on,
// which must hold the [session.Run].
func (l *Library) Create(ctx context.Context, id string) (*Recorder, error) {
	lock, err := l.claim(ctx, id, "record under another id")
	if err != nil {
		return nil, err
	}
	recorder := &Recorder{reader: l.reader(id), library: l, lock: lock}
	taken, err := l.db.Has(ctx, id)
	if taken {
		err = fmt.Errorf("there is already a run %s: record under another id", id)
	}
	if err == nil {
		recorder.key, err = l.newKey(id)
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	recorder.startChains()
	return recorder, nil
}

// Reopen makes a stored run live again, so that a session can fork it. It
// fails with [ErrLive] or [ErrNoKey] if it cannot.
func (l *Library) Reopen(ctx context.Context, id string) (*Recorder, *session.Past, error) {
	lock, err := l.claimStored(ctx, id, "rewind it with `tabstep attach "+id+"`, or end it before you fork it")
	if err != nil {
		return nil, nil, err
	}
	recorder := &Recorder{reader: l.reader(id), library: l, lock: lock, stored: true}
	past, err := recorder.resume(ctx)
	if err != nil {
		lock.Release()
		return nil, nil, err
	}
	return recorder, past, nil
}

// claimStored claims a run that must exist, and leaves no folder if it does not.
func (l *Library) claimStored(ctx context.Context, id, advice string) (*filelock.Lock, error) {
	stored, err := l.db.Has(ctx, id)
	if err != nil {
		return nil, err
	}
	if !stored {
		return nil, schema.NoRun(id)
	}
	return l.claim(ctx, id, advice)
}

func (r *Recorder) resume(ctx context.Context) (*session.Past, error) {
	outline, err := r.db.Outline(ctx, r.run, schema.Outline{})
	if err == nil && unsettled(outline) {
		if err = r.db.Interrupt(ctx, r.run); err == nil {
			outline, err = r.db.Outline(ctx, r.run, outline)
		}
	}
	if err != nil {
		return nil, err
	}
	if r.sealed = outline.Secrets != nil; r.sealed {
		r.key, r.secrets, err = r.library.unlock(outline)
	} else {
		r.key, err = r.library.newKey(r.run)
	}
	r.startChains()
	return &session.Past{
		Recording: outline.Recording, Secrets: slices.Clone(r.secrets),
		LastFrame: outline.LastFrame, LastTurn: outline.LastTurn,
	}, err
}

// startChains makes the next blobs independent of all earlier ones.
func (r *Recorder) startChains() { r.encoder = encoder{zstd: r.zstd, key: r.key} }

// Commit stores a change, all or nothing, and durably. It does so even if ctx has ended.
func (r *Recorder) Commit(ctx context.Context, change session.Change) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.lock == nil {
		return errors.New("the recorder is closed")
	}
	if err := r.commit(context.WithoutCancel(ctx), change); err != nil {
		r.startChains()
		return err
	}
	return nil
}

func (r *Recorder) commit(ctx context.Context, change session.Change) (err error) {
	var rows schema.Change
	secrets := slices.Concat(r.secrets, change.Secrets)
	if len(change.Secrets) > 0 || !r.sealed && needsSealing(change) {
		if rows.Secrets, err = sealSecrets(r.key, secrets); err != nil {
			return err
		}
	}
	if mask := maskIfNew(change.Secrets, secrets); mask != nil {
		err = r.commitMasked(ctx, mask, change, rows)
	} else if err = r.encoder.encode(change, &rows); err == nil {
		err = r.db.Commit(ctx, r.run, rows)
	}
	if err != nil {
		return err
	}
	r.stored, r.sealed, r.secrets = true, r.sealed || rows.Secrets != nil, secrets
	if len(change.Secrets) > 0 {
		r.lastTurn.Store(nil)
	} else if len(change.Turns) > 0 {
		last := *change.Turns[len(change.Turns)-1]
		last.Proposals = nil
		r.lastTurn.Store(&last)
	}
	return nil
}

func needsSealing(change session.Change) bool {
	return len(change.Tape) > 0 || slices.ContainsFunc(change.Turns, func(turn *session.Turn) bool { return len(turn.Wire) > 0 })
}

// Frame returns one of the run's frames, with every pixel as it was recorded.
func (r *Recorder) Frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return r.frame(ctx, id)
}

// Events returns the events stamped with step, oldest first.
func (r *Recorder) Events(ctx context.Context, step session.StepID) ([]session.Event, error) {
	return r.db.Events(ctx, r.run, step)
}

// Turn returns one of the run's turns, with its Wire byte for byte. A PNG in
// its prompt that is not in the Wire has the same pixels, maybe in other bytes.
func (r *Recorder) Turn(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	if last := r.lastTurn.Load(); last != nil && last.ID == id {
		return new(*last), nil
	}
	return steadily(func() (*session.Turn, error) { return r.turn(ctx, id, r.key) })
}

// Tape returns the entries for which keep is true, oldest first.
func (r *Recorder) Tape(ctx context.Context, keep func(session.StepID, session.BranchID) bool) ([]session.TapeEntry, error) {
	return r.tape(ctx, r.key, keep)
}

// Close ends the recording. A run that is still live by its status will read
// as interrupted. The run can be read until the library is closed.
func (r *Recorder) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.lock == nil {
		return nil
	}
	var err error
	if r.unerased {
		if err = r.db.Erase(context.Background()); err != nil {
			err = fmt.Errorf("a masked password may remain in the database's files until every program has closed it: %w", err)
		}
	}
	if !r.stored {
		err = errors.Join(err, os.RemoveAll(r.library.RunDir(r.run)))
	}
	r.lock.Release()
	r.lock, r.encoder = nil, encoder{}
	return err
}
