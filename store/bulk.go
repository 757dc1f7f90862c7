package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// maxChain is far above any chain that is written. It ends a cycle in a damaged file.
const maxChain = 1024

func (db *database) Frame(ctx context.Context, run string, id session.FrameID) (schema.Frame, error) {
	return numbered(ctx, db, frameTable(), run, "frame", int(id))
}

func (db *database) Turn(ctx context.Context, run string, id session.TurnID) (schema.Turn, error) {
	return numbered(ctx, db, turnTable(), run, "turn", int(id))
}

func numbered[R any](ctx context.Context, db *database, from table[R], run, noun string, id int) (record R, err error) {
	records, err := query(ctx, db, from, `WHERE run_id = ? AND id = ?`, run, id)
	if err != nil {
		return record, err
	}
	if len(records) == 0 {
		return record, schema.Faultf(schema.ErrNoRow, "run %s has no %s %d", run, noun, id)
	}
	return records[0], nil
}

func (db *database) Events(ctx context.Context, run string, step session.StepID) ([]session.Event, error) {
	return query(ctx, db, eventTable(), `WHERE run_id = ? AND step = ? ORDER BY id`, run, step)
}

func (db *database) Log(ctx context.Context, run string) ([]session.Event, error) {
	return query(ctx, db, eventTable(), `WHERE run_id = ? ORDER BY id`, run)
}

func (db *database) Tape(ctx context.Context, run string, after int) ([]schema.TapeEntry, error) {
	tape := tapeTable()
	withID := table[schema.TapeEntry]{tape.name, tape.columns + ", id", func(e *schema.TapeEntry) []any {
		return append(tape.fields(e), integer(&e.ID))
	}}
	return query(ctx, db, withID, `WHERE run_id = ? AND id > ? ORDER BY id`, run, after)
}

func (db *database) Chain(ctx context.Context, run string, hash, known schema.Hash) (chain []schema.Blob, err error) {
	err = db.read(ctx, func(tx *sql.Tx) error {
		blobs := blobTable()
		find, err := tx.Prepare(`SELECT ` + blobs.columns + ` FROM blobs WHERE run_id = ? AND hash = ?`)
		if err != nil {
			return err
		}
		defer func() { _ = find.Close() }()
		for hash != "" && hash != known {
			var blob schema.Blob
			switch err := find.QueryRow(run, hash).Scan(blobs.fields(&blob)...); {
			case errors.Is(err, sql.ErrNoRows) || len(chain) == maxChain:
				return fmt.Errorf("%w: blob %s is missing", ErrDamaged, hash)
			case err != nil:
				return err
			}
			chain, hash = append(chain, blob), blob.Base
		}
		return nil
	})
	slices.Reverse(chain)
	return chain, err
}
