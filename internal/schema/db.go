package schema

import (
	"context"
	"time"

	"github.com/tabstep/tabstep/session"
)

// DB is an open database, as package store implements it. It is safe for concurrent use.
type DB interface {
	// Path returns the absolute path of the database file.
	Path() string
	// Close closes the database.
	Close() error
	// Check reads the whole database and tries a write. It returns nil if the
	// database is sound and can take a new run.
	Check(ctx context.Context) error

	// Commit stores a change to a run, all or nothing, and durably.
	Commit(ctx context.Context, run string, change Change) error
	// Interrupt records that a run's process has died: a live run becomes
	// interrupted, a running step unknown and a waiting one withdrawn. The caller
	// must make sure that no process is recording the run.
	Interrupt(ctx context.Context, run string) error

	// List returns every run, newest first. An imported run is as new as its import.
	List(ctx context.Context) ([]session.ListedRun, error)
	// ListBriefly is List with only the fields that a table of runs shows.
	ListBriefly(ctx context.Context) ([]session.ListedRun, error)
	// Matching returns the ids that start with prefix, newest first.
	Matching(ctx context.Context, prefix string) ([]string, error)
	// Has reports whether there is a run with that id.
	Has(ctx context.Context, run string) (bool, error)
	// ImportedFrom returns the id of the run whose [Change.Origin] was origin, or "".
	ImportedFrom(ctx context.Context, origin string) (string, error)
	// SpentSince sums the turns made here, not imported, from a moment on.
	SpentSince(ctx context.Context, since time.Time) (usage session.Usage, err error)
	// Outline loads a run. If known is an earlier outline of it, only what has
	// changed since is read; known itself stays as it is.
	Outline(ctx context.Context, run string, known Outline) (outline Outline, err error)

	// Ends loads a run with only count steps at each end of its last branch's path.
	// The other steps have their ID, Parent, Branch and Status.
	Ends(ctx context.Context, run string, count int) (session.Recording, error)

	// Search visits, newest first, the runs that have text like a pattern of SQL's
	// LIKE, until visit returns false.
	Search(ctx context.Context, pattern string, visit func(Candidate) bool) error
	// Unindexed returns the runs that have frames without a NewText.
	Unindexed(ctx context.Context) ([]string, error)
	// Index sets the NewText of frames. It does nothing if the run has changed
	// since revision, as a secret may have been masked in it meanwhile.
	Index(ctx context.Context, run string, revision int, texts map[session.FrameID]string) error

	// Frame returns one frame of a run.
	Frame(ctx context.Context, run string, id session.FrameID) (Frame, error)
	// Turn returns one turn of a run.
	Turn(ctx context.Context, run string, id session.TurnID) (Turn, error)
	// Events returns a run's events that are stamped with step, oldest first.
	Events(ctx context.Context, run string, step session.StepID) ([]session.Event, error)
	// Log returns all of a run's events, oldest first.
	Log(ctx context.Context, run string) ([]session.Event, error)
	// Tape returns a run's tape, oldest first, from the entry whose ID follows after.
	Tape(ctx context.Context, run string, after int) ([]TapeEntry, error)
	// Chain returns a blob after those that it is coded against, in the order in
	// which they are decoded. It leaves out the blob named known and its bases.
	Chain(ctx context.Context, run string, hash, known Hash) (chain []Blob, err error)

	// Mask is like [DB.Commit], and also masks the text that the run holds in its
	// own row, its branches, steps and events. The change must replace the frames
	// and turns that need masking; blobs that this leaves unused are deleted. Mask
	// reports whether it changed any text. Follow it with [DB.Erase].
	Mask(ctx context.Context, run string, mask *session.Mask, change Change) (changed bool, err error)
	// Delete deletes a run and all that belongs to it. Follow it with [DB.Erase].
	Delete(ctx context.Context, run string) error
	// Erase takes what was deleted or replaced out of the files, and gives its
	// space back. It fails with store.ErrLocked while another program keeps reading an
	// older state; call it again later.
	Erase(ctx context.Context) error
}
