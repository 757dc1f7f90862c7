package session

import (
	"context"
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
