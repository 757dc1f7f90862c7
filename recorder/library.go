// Package recorder keeps runs in a data folder: it records live ones, opens
// stored ones for replay or a fork, and removes them. It decides what a
// recording is made of: how frames are encoded, and what is sealed or masked.
package recorder

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// The conditions to test for with [errors.Is], besides those of package store.
var (
	// ErrNoRun reports a reference that names no run, or more than one.
	ErrNoRun = schema.ErrNoRun
	// ErrLive reports that a process is recording the run.
	ErrLive = errors.New("the run is live")
	// ErrNoKey reports that the key which sealed a run is gone.
	ErrNoKey = errors.New("the run's key is missing")
)

// Library is a data folder of runs. It is safe for concurrent use, and any
// number of processes may have the same folder open.
type Library struct {
	home string
	db   schema.DB
	zstd compressor
}

// Open opens the data folder home, and creates it if need be.
func Open(home string) (*Library, error) {
	db, err := store.Open(filepath.Join(home, "tabstep.db"))
	if err != nil {
		return nil, err
	}
	return &Library{home: filepath.Dir(db.Path()), db: db}, nil
}

// Close closes the library. Close its recorders and views first.
func (l *Library) Close() error { return l.db.Close() }

// Path returns the path of the database file.
func (l *Library) Path() string { return l.db.Path() }

// Check returns nil if the database is sound and can be written, and the key
// file, if there is one, can be read.
func (l *Library) Check(ctx context.Context) error {
	if err := l.db.Check(ctx); err != nil {
		return err
	}
	return l.checkKey()
}

// List returns every run, newest first. An imported run is as new as its import.
func (l *Library) List(ctx context.Context) ([]session.ListedRun, error) {
	return l.list(ctx, l.db.List)
}

// ListBriefly is like [Library.List], and faster. It fills in only ID, Task,
// Status, Agent, Started, the cost, Steps and Branches.
func (l *Library) ListBriefly(ctx context.Context) ([]session.ListedRun, error) {
	return l.list(ctx, l.db.ListBriefly)
}

func (l *Library) list(ctx context.Context, read func(context.Context) ([]session.ListedRun, error)) ([]session.ListedRun, error) {
	runs, err := read(ctx)
	if err != nil {
		return nil, err
	}
	dead := map[string]bool{}
	var unwritable error
	for _, run := range runs {
		if run.Status == session.RunLive && !l.IsLive(run.ID) {
			if dead[run.ID] = true; unwritable == nil {
				unwritable = l.recover(ctx, run.ID)
			}
		}
	}
	if len(dead) > 0 {
		runs, err = read(ctx)
	}
	for i, run := range runs {
		// On a full disk the list is still right, though it could not be stored.
		if unwritable != nil && dead[run.ID] && run.Status == session.RunLive {
			runs[i].Status = session.RunInterrupted
		}
	}
	if runs == nil {
		runs = []session.ListedRun{}
	}
	return runs, err
}

// Resolve returns the id that ref stands for: an id, a unique prefix of one, or "last".
func (l *Library) Resolve(ctx context.Context, ref string) (string, error) {
	const shown = 5
	prefix := strings.TrimSpace(ref)
	if prefix == "" {
		return "", schema.Faultf(ErrNoRun, "no run was named: give an id from `tabstep ls`, or last")
	}
	last := strings.EqualFold(prefix, "last")
	if last {
		prefix = ""
	}
	ids, err := l.db.Matching(ctx, prefix)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 && last:
		return "", schema.Faultf(ErrNoRun, "there are no runs yet: record one with `tabstep demo` or `tabstep run`")
	case len(ids) == 0:
		return "", schema.NoRun(ref)
	case len(ids) == 1 || last:
		return ids[0], nil
	case slices.Contains(ids, prefix):
		return prefix, nil
	case len(ids) > shown:
		ids = append(ids[:shown], "…")
	}
	return "", schema.Faultf(ErrNoRun, "%q could be any of the runs %s: give more of the id", ref, strings.Join(ids, ", "))
}

// SpentSince returns what the model calls of all stored runs have used from a
// moment on. Imported runs do not count.
func (l *Library) SpentSince(ctx context.Context, since time.Time) (session.Usage, error) {
	return l.db.SpentSince(ctx, since)
}

func (l *Library) reader(id string) *reader { return &reader{db: l.db, zstd: &l.zstd, run: id} }
