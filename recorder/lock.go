package recorder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// A run is live while a process holds an exclusive lock on its folder. Others
// find out by taking a shared one, for a moment.

const (
	// claimPatience outlasts a recovery, which may itself wait for the database.
	claimPatience = 15 * time.Second
	claimInterval = 5 * time.Millisecond
)

var runIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func checkID(id string) error {
	if !runIDPattern.MatchString(id) {
		return schema.Faultf(ErrNoRun, "%q is no run id: one has up to 64 letters, digits, - and _", id)
	}
	return nil
}

// RunDir returns the folder for a run's own files, such as downloads. It
// exists while the run is live, and is removed with the run.
func (l *Library) RunDir(id string) string { return filepath.Join(l.home, "runs", id) }

// IsLive reports whether a process is recording the run, or may still add to it.
func (l *Library) IsLive(id string) bool {
	lock, err := filelock.Shared(l.RunDir(id))
	lock.Release()
	return errors.Is(err, filelock.ErrHeld)
}

// claim takes the run's exclusive lock, or fails with ErrLive and advice.
func (l *Library) claim(ctx context.Context, id, advice string) (*filelock.Lock, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(claimPatience); ctx.Err() == nil; time.Sleep(claimInterval) {
		if err := os.MkdirAll(l.RunDir(id), 0o700); err != nil {
			return nil, fmt.Errorf("cannot create the run's folder (%w): make %s writable and check that its disk has space, "+
				"or set TABSTEP_HOME to another folder", err, l.home)
		}
		lock, err := filelock.Exclusive(l.RunDir(id))
		switch held := errors.Is(err, filelock.ErrHeld); {
		case held && (l.IsLive(id) || time.Now().After(deadline)):
			return nil, schema.Faultf(ErrLive, "run %s is live: %s", id, advice)
		case !held && !errors.Is(err, fs.ErrNotExist):
			return lock, err
		}
	}
	return nil, ctx.Err()
}

// recover marks a run as interrupted, unless a process holds it.
func (l *Library) recover(ctx context.Context, id string) error {
	if err := checkID(id); err != nil {
		return err
	}
	if err := os.MkdirAll(l.RunDir(id), 0o700); err != nil {
		return err
	}
	// The shared lock is kept meanwhile, so that no fork can make the run live again.
	lock, err := filelock.Shared(l.RunDir(id))
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return l.db.Interrupt(ctx, id)
}

// unsettled reports whether the outline needs a process to finish it.
func unsettled(outline schema.Outline) bool {
	return outline.Status == session.RunLive ||
		slices.ContainsFunc(outline.Steps, func(step *session.Step) bool { return !step.Status.Finished() })
}

// interrupted returns the statuses that recover would have stored.
func interrupted(outline schema.Outline) schema.Outline {
	if outline.Status == session.RunLive {
		outline.Status = session.RunInterrupted
	}
	final := map[session.Status]session.Status{session.Running: session.Unknown, session.Waiting: session.Withdrawn}
	outline.Steps = slices.Clone(outline.Steps)
	for i, step := range outline.Steps {
		if !step.Status.Finished() {
			outline.Steps[i] = new(*step)
			outline.Steps[i].Status = final[step.Status]
		}
	}
	return outline
}
