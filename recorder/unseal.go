package recorder

import (
	"context"
	"errors"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// Unseal returns the run's secrets, and the tape entries whose ID is above after.
// Nothing in it is masked. It takes no lock, so the run may be live.
//
// Unseal is for tabstep's own commands. The type that it returns is internal,
// and may change in any release.
func (v *View) Unseal(ctx context.Context, after int) (schema.Unsealed, error) {
	rows, err := v.db.Tape(ctx, v.run, after)
	if err != nil {
		return schema.Unsealed{}, err
	}
	// The secrets are read after the tape, so that they cover all of it.
	if err := v.refresh(ctx); err != nil {
		return schema.Unsealed{}, err
	}
	outline := v.current()
	tape := schema.Unsealed{Gaps: outline.TapeGaps, Turn: v.Turn, Page: v.pageOf}
	if outline.Secrets == nil {
		return tape, nil
	}
	key, secrets, err := v.library.unlock(outline)
	if errors.Is(err, ErrNoKey) {
		tape.Locked = err
		return tape, nil
	} else if err != nil {
		return tape, err
	}
	tape.Secrets = secrets
	tape.Turn = func(ctx context.Context, id session.TurnID) (*session.Turn, error) {
		return steadily(func() (*session.Turn, error) { return v.turn(ctx, id, key) })
	}
	for _, row := range rows {
		entry := schema.UnsealedEntry{
			ID:        row.ID,
			TapeEntry: session.TapeEntry{Step: row.Step, Branch: row.Branch, At: row.At, Media: row.Media},
			LoadBody: func(ctx context.Context) ([]byte, error) {
				if row.Body == "" {
					return nil, nil
				}
				return v.unseal(ctx, row.Body, key)
			},
		}
		if entry.Meta, err = v.open(row.Meta, purposeMeta, key); err != nil {
			return schema.Unsealed{}, err
		}
		tape.Entries = append(tape.Entries, entry)
	}
	return tape, nil
}
