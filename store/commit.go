package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

func (db *database) Commit(ctx context.Context, run string, change schema.Change) error {
	return db.write(ctx, func(tx *sql.Tx) error {
		_, err := apply(tx, run, change)
		return err
	})
}

// apply writes the change and returns the run's new revision.
func apply(tx *sql.Tx, run string, change schema.Change) (revision int, err error) {
	if change.Run != nil {
		if err := putRun(tx, run, *change.Run); err != nil {
			return 0, err
		}
	}
	if revision, err = advance(tx, run, change); err != nil {
		return 0, err
	}
	rows := make([]stepRow, len(change.Steps))
	for i, step := range change.Steps {
		rows[i] = stepRow{*step, revision}
	}
	branches, steps, frames, turns := branchTable(), stepTable(), frameTable(), turnTable()
	blobs, events, tape := blobTable(), eventTable(), tapeTable()
	for _, put := range []func() error{
		func() error { return branches.put(tx, branches.upsert(), run, change.Branches) },
		func() error { return blobs.put(tx, blobs.insert()+" ON CONFLICT DO NOTHING", run, change.Blobs) },
		func() error { return frames.put(tx, frames.upsert(), run, change.Frames) },
		func() error { return turns.put(tx, turns.upsert(), run, change.Turns) },
		func() error { return steps.put(tx, steps.upsert(), run, rows) },
		func() error { return events.put(tx, events.insert(), run, change.Events) },
		func() error { return tape.put(tx, tape.insert(), run, change.Tape) },
	} {
		// After some errors SQLite has rolled back, and a further write would stand alone.
		if err := put(); err != nil {
			return 0, err
		}
	}
	return revision, nil
}

func putRun(tx *sql.Tx, id string, run session.Run) error {
	run.ID = id
	runs := runTable()
	_, err := tx.Exec("INSERT INTO runs ("+runs.columns+") VALUES ("+runs.placeholders()[1:]+")"+runs.replacing("id"), runs.fields(&run)...)
	return err
}

// advance counts a commit, and sets the columns that a [session.Run] lacks.
func advance(tx *sql.Tx, run string, change schema.Change) (revision int, err error) {
	err = tx.QueryRow(`UPDATE runs SET revision = revision + 1, secrets = coalesce(?, secrets) WHERE id = ? RETURNING revision`,
		change.Secrets, run).Scan(&revision)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, schema.NoRun(run)
	}
	if err == nil && change.Origin != "" {
		_, err = tx.Exec(`UPDATE runs SET origin = ?, imported_at = ? WHERE id = ?`, change.Origin, timeColumn{new(time.Now())}, run)
	}
	return revision, err
}

func (db *database) Interrupt(ctx context.Context, run string) error {
	return db.write(ctx, func(tx *sql.Tx) error {
		revision, err := advance(tx, run, schema.Change{})
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE steps SET revision = ?2,
				status = iif(status = 'running', 'unknown', 'withdrawn'),
				result = iif(status = 'running',
					'The process died during this action, which may or may not have taken effect.',
					'The process died before this action was executed.')
			WHERE run_id = ?1 AND status IN ('waiting', 'running')`, run, revision)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE runs SET status = 'interrupted', summary = 'The process died before the run ended.',
				ended_at = (SELECT max(at) FROM (SELECT started_at AS at FROM runs WHERE id = ?1
					UNION ALL SELECT coalesce(ended_at, started_at, created_at) FROM steps WHERE run_id = ?1
					UNION ALL SELECT at FROM frames WHERE run_id = ?1))
			WHERE id = ?1 AND status = 'live'`, run)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE branches SET (status, summary, ended_at) = (SELECT status, summary, ended_at FROM runs WHERE id = ?1)
			WHERE run_id = ?1 AND status = 'live'`, run)
		return err
	})
}
