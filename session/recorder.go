package session

import "context"

// Reader loads the bulky parts of one run. It is safe for concurrent use.
type Reader interface {
	Frame(ctx context.Context, id FrameID) (*Frame, error)
	Turn(ctx context.Context, id TurnID) (*Turn, error)
	// Events returns those stamped with step, oldest first.
	Events(ctx context.Context, step StepID) ([]Event, error)
}

// Recorder keeps one run. The session reports nothing that it has not committed.
type Recorder interface {
	Reader
	// Commit stores a change, all or nothing, and durably. An error halts the
	// run. Calls do not overlap.
	Commit(ctx context.Context, change Change) error
	// Tape returns the entries for which keep is true, oldest first.
	Tape(ctx context.Context, keep func(StepID, BranchID) bool) ([]TapeEntry, error)
}

// Change is one atomic addition to a run. Any field may be empty.
type Change struct {
	Run      *Run     // new, or replacing the stored one
	Branches []Branch // new
	// RevisedBranches replace stored ones, whose outcome, agent or usage has changed.
	RevisedBranches []Branch
	Frames          []*Frame
	Turns           []*Turn
	Steps           []*Step // new, or replacing unfinished ones
	Events          []Event
	Tape            []TapeEntry
	// Secrets are new to the run. A recorder keeps them sealed, and masks them
	// in the text that it already holds: a password is known as one only when
	// it is typed into a password field.
	Secrets []Secret
}

// Secret is a value that is written as {{Name}} wherever it would appear.
type Secret struct {
	Name  string
	Value string
	// Typed is set for a password that the agent or the operator wrote out,
	// rather than one that the run was given.
	Typed bool
	// Found is set for a value that the session came upon, in a field or a URL.
	// If an earlier secret has its Name, it is a form that a page gave to that one.
	Found bool
	// Field is set for a value that is too common to mask everywhere. It is
	// masked only beside this label, ref or parameter name.
	Field string
	// Site is the site whose URL held the value, and in whose URLs it may stand again.
	Site string
}

// Past is a stored run, loaded so that a session can fork it.
type Past struct {
	Recording Recording
	Secrets   []Secret
	LastFrame FrameID
	LastTurn  TurnID
}
