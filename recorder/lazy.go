package recorder

import (
	"context"
	"sync"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// TapeRefs returns the whole tape, oldest first, without unsealing any of it. A rewind reads only what it needs.
func (r *Recorder) TapeRefs(ctx context.Context) ([]session.TapeRef, error) {
	rows, err := r.db.Tape(ctx, r.run, 0)
	if err != nil {
		return nil, err
	}
	key, refs := r.key, make([]session.TapeRef, len(rows))
	bodies := map[schema.Hash]func() ([]byte, error){"": func() ([]byte, error) { return nil, nil }}
	for i, row := range rows {
		if bodies[row.Body] == nil {
			bodies[row.Body] = sync.OnceValues(func() ([]byte, error) { return r.unseal(ctx, row.Body, key) })
		}
		refs[i] = session.TapeRef{
			Step: row.Step, Branch: row.Branch, At: row.At, Body: bodies[row.Body],
			Meta: sync.OnceValues(func() ([]byte, error) { return r.open(row.Meta, purposeMeta, key) }),
		}
	}
	return refs, nil
}

// FrameWithoutPicture is Frame for a caller that needs no pixels, which take most of the time.
func (r *Recorder) FrameWithoutPicture(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return r.pageOf(ctx, id)
}
