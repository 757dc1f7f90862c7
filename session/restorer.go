package session

import (
	"context"
	"errors"
	"time"
)

// TapeEntry is one thing that a rewind needs in place of a server, a clock or
// randomness. Only the screen that wrote it reads Meta and Body.
type TapeEntry struct {
	// The session sets Step, Branch and At, as for an [Event].
	Step   StepID
	Branch BranchID
	At     time.Time
	Meta   []byte
	Body   []byte // stored once, however often it occurs
	// Media entries are the first to be left out when the tape grows large.
	Media bool
}

// Restorer is a Screen that can rewind.
type Restorer interface {
	// Restore opens a second page, cut off from the network, and loads the run's
	// opening page in it. The screen is frozen meanwhile, and its own page stays as it is.
	Restore(ctx context.Context, opening Opening) (Rebuild, error)
}

// Opening is what a rewind starts from.
type Opening struct {
	// URL is the run's start URL, and Span when it was first loaded.
	URL  string
	Span Span
	// Tape stands in for every server, up to the step that is rewound to.
	Tape []TapeEntry
	// Undone is the rest of the run's tape: that step and the later ones, on every branch.
	Undone []TapeRef
}

// TapeRef is a [TapeEntry] that is read only when it is needed. Its functions work
// for as long as the run is live, on any goroutine.
type TapeRef struct {
	Step       StepID
	Branch     BranchID
	At         time.Time
	Meta, Body func() ([]byte, error)
}

// QuickRestorer is a Restorer that can take shortcuts. If its page then differs
// from the recording, the session rebuilds that once more with Restore.
type QuickRestorer interface {
	Restorer
	// LastCheckpoint returns the last time, no later than by, from which the screen
	// can rebuild a path without its earlier steps. It is zero if there is none.
	LastCheckpoint(path []TapeRef, by time.Time) (time.Time, error)
	// RestoreQuickly is Restore with path in place of opening.Tape, and returns a
	// [StagedRebuild]. If from is not zero, it opens the page of that checkpoint.
	RestoreQuickly(ctx context.Context, opening Opening, path []TapeRef, from time.Time) (Rebuild, error)
}

// Span is when a recorded action began and when its frame was observed.
type Span struct{ Started, Observed time.Time }

// Rebuild is a page that a rewind is building. It ends with Adopt or Discard.
type Rebuild interface {
	// Redo does a recorded order again. Its Target has no Handle and its refs
	// may be stale: the element is found by what it is.
	Redo(ctx context.Context, order Order, span Span) error
	// Observe is [Screen.Observe] for this page.
	Observe(ctx context.Context) (*Frame, error)
	// Misses returns the requests, as "METHOD URL", that were not on the tape,
	// since it was last called.
	Misses() []string
	// Adopt makes this the screen's page, still frozen, and closes the old one
	// in silence. Thaw then takes it live.
	Adopt(ctx context.Context) error
	// Discard closes this page in silence, and leaves the screen's own as it is.
	Discard()
}

// ErrRebuildCrashed is the error of a Rebuild whose page has crashed. The rewind is not tried again.
var ErrRebuildCrashed = errors.New("the page that was being rebuilt crashed")

// StagedRebuild is a Rebuild that does all its playing before Adopt, so that
// the session can judge the very page that goes live, and can stop until then.
type StagedRebuild interface {
	Rebuild
	// Glance is a cheap Observe: it need fill in only URL, Dialog, Text, Problem and the form values.
	Glance(ctx context.Context) (*Frame, error)
	// PlayUntil plays what the page did by itself, up to the time of a recorded frame.
	PlayUntil(ctx context.Context, at time.Time) error
	// MovingParts returns the regions of the last observed page that never rest.
	MovingParts(ctx context.Context) []Box
	// Finish plays the rest of the tape.
	Finish(ctx context.Context) (Handover, error)
	// Shortcuts counts what has been left out so far, such as parts of the tape.
	Shortcuts() int
}

// Handover says what it will mean for a rebuilt page to go live.
type Handover struct {
	// PlayedOn is set if the page did anything during Finish.
	PlayedOn bool
	// Unanswered are the writes under way, as "METHOD URL", that will fail since the tape has no answer to them.
	Unanswered []string
	// StaleCookies names the page's cookies that a server has since replaced or
	// removed. UseNewestCookies brings those up to date; call it before Thaw.
	StaleCookies     []string
	UseNewestCookies func(ctx context.Context) error
	// Connections, if not nil, returns after Thaw a sentence on what became of each open connection.
	Connections func() []string
}
