package inspect

import (
	"context"
	"errors"
	"sync"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// readOnly is a view as a recorder that stores nothing.
type readOnly struct {
	session.Reader
	sealed schema.Unsealed
}

func (readOnly) Commit(context.Context, session.Change) error {
	return errors.New("an inspection records nothing")
}

func (readOnly) Tape(context.Context, func(session.StepID, session.BranchID) bool) ([]session.TapeEntry, error) {
	return nil, errors.New("an inspection reads the tape through TapeRefs")
}

func (r readOnly) TapeRefs(ctx context.Context) (refs []session.TapeRef, _ error) {
	for _, entry := range r.sealed.Entries {
		refs = append(refs, session.TapeRef{
			Step: entry.Step, Branch: entry.Branch, At: entry.At,
			Meta: func() ([]byte, error) { return entry.Meta, nil },
			Body: sync.OnceValues(func() ([]byte, error) { return entry.LoadBody(ctx) }),
		})
	}
	return refs, nil
}

func (r readOnly) FrameWithoutPicture(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return r.sealed.Page(ctx, id)
}
