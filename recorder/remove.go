package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// Remove erases a run and its folder, and frees their space. It refuses a live run with [ErrLive].
func (l *Library) Remove(ctx context.Context, id string) error {
	if err := l.remove(ctx, id); err != nil {
		return err
	}
	return l.erase(ctx)
}

// Prune removes the runs that ended, or were imported, before a moment, and
// returns their ids, also with an error. It leaves live runs alone.
func (l *Library) Prune(ctx context.Context, before time.Time) (removed []string, err error) {
	runs, err := l.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if !run.Started.Before(before) || !run.Ended.Before(before) || !run.Imported.Before(before) {
			continue
		}
		failure := l.remove(ctx, run.ID)
		if failure == nil {
			removed = append(removed, run.ID)
		} else if !errors.Is(failure, ErrLive) && !errors.Is(failure, ErrNoRun) {
			err = failure
			break
		}
	}
	l.sweep(ctx, before)
	if len(removed) > 0 {
		err = errors.Join(err, l.erase(ctx))
	}
	return removed, err
}

// sweep deletes the old folders that belong to no run: their process died
// before its first commit, or in the middle of a removal.
func (l *Library) sweep(ctx context.Context, before time.Time) {
	const lockedBy = time.Minute // a new folder may be about to be locked
	folders, _ := os.ReadDir(l.RunDir(""))
	for _, folder := range folders {
		info, err := folder.Info()
		if err != nil || !info.IsDir() || !info.ModTime().Before(before) || time.Since(info.ModTime()) < lockedBy {
			continue
		}
		if stored, err := l.db.Has(ctx, folder.Name()); !stored && err == nil && !l.IsLive(folder.Name()) {
			_ = os.RemoveAll(l.RunDir(folder.Name())) // the next prune tries again
		}
	}
}

func (l *Library) remove(ctx context.Context, id string) error {
	lock, err := l.claimStored(ctx, id, "end it first, with `tabstep ctl quit --run "+id+"`")
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := l.db.Delete(ctx, id); err != nil {
		return err
	}
	if err := os.RemoveAll(l.RunDir(id)); err != nil {
		return fmt.Errorf("run %s is deleted, but not its files (%w): delete %s yourself", id, err, l.RunDir(id))
	}
	return nil
}

func (l *Library) erase(ctx context.Context) error {
	if err := l.db.Erase(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("deleted, but not yet erased from the database's files: %w", err)
	}
	return nil
}
