package schema

import (
	"context"

	"github.com/tabstep/tabstep/session"
)

// Unsealed is the sealed part of a run, opened for reading. Nothing in it is masked.
type Unsealed struct {
	Secrets []session.Secret
	Entries []UnsealedEntry
	// Turn loads a turn with its Wire, unless the run is Locked.
	Turn func(context.Context, session.TurnID) (*session.Turn, error)
	// Page loads a frame without its picture.
	Page func(context.Context, session.FrameID) (*session.Frame, error)
	// Gaps is the run's TapeGaps.
	Gaps string
	// Locked says that the run's key is missing. There are then no Secrets and no Entries.
	Locked error
}

// UnsealedEntry is a tape entry whose Body is left to be loaded.
type UnsealedEntry struct {
	// ID rises along the tape.
	ID int
	session.TapeEntry
	LoadBody func(context.Context) ([]byte, error)
}
