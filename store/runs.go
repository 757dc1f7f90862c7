package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

const newestFirst = ` ORDER BY coalesce(imported_at, started_at) DESC, rowid DESC`

func (db *database) List(ctx context.Context) ([]session.ListedRun, error) {
	return query(ctx, db, listTable(), newestFirst)
}

func (db *database) ListBriefly(ctx context.Context) ([]session.ListedRun, error) {
	brief := table[session.ListedRun]{"runs", `id, task, status, agent, started_at, cost_usd, cost_is_upper_bound, ` + runCounts,
		func(r *session.ListedRun) []any {
			return []any{
				&r.ID, &r.Task, (*string)(&r.Status), &r.Agent, timeColumn{&r.Started}, &r.Usage.Cost, &r.Usage.CostIsUpperBound,
				integer(&r.Steps), integer(&r.Branches),
			}
		}}
	return query(ctx, db, brief, newestFirst)
}

func (db *database) Matching(ctx context.Context, prefix string) ([]string, error) {
	return query(ctx, db, idTable(), `WHERE substr(id, 1, length(?1)) = ?1`+newestFirst, prefix)
}

func (db *database) Has(ctx context.Context, run string) (bool, error) {
	ids, err := query(ctx, db, idTable(), `WHERE id = ?`, run)
	return len(ids) > 0, err
}

func (db *database) ImportedFrom(ctx context.Context, origin string) (string, error) {
	ids, err := query(ctx, db, idTable(), `WHERE origin = ?`, origin)
	if len(ids) == 0 {
		return "", err
	}
	return ids[0], nil
}

func idTable() table[string] {
	return table[string]{"runs", "id", func(id *string) []any { return []any{id} }}
}

func query[R any](ctx context.Context, db *database, from table[R], rest string, args ...any) (records []R, err error) {
	err = db.read(ctx, func(tx *sql.Tx) (err error) {
		records, err = from.all(tx, rest, args...)
		return err
	})
	return records, err
}

func (db *database) SpentSince(ctx context.Context, since time.Time) (usage session.Usage, err error) {
	err = db.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT sum(t.input_tokens), sum(t.output_tokens), sum(t.cost_usd)
			FROM turns t JOIN runs r ON r.id = t.run_id WHERE t.at >= coalesce(?, '') AND r.imported_at IS NULL`,
			timeColumn{&since}).Scan(&usage.InputTokens, &usage.OutputTokens, &usage.Cost)
	})
	return usage, err
}

func (db *database) Outline(ctx context.Context, run string, known schema.Outline) (outline schema.Outline, err error) {
	err = db.read(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT revision, secrets, (SELECT max(id) FROM frames WHERE run_id = ?1),
			(SELECT max(id) FROM turns WHERE run_id = ?1) FROM runs WHERE id = ?1`, run).
			Scan(&outline.Revision, &outline.Secrets, integer(&outline.LastFrame), integer(&outline.LastTurn))
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return schema.NoRun(run)
		case err != nil:
			return err
		case outline.Revision == known.Revision:
			outline = known
			return nil
		}
		if outline.Steps, err = loadSteps(tx, run, known); err != nil {
			return err
		}
		return loadRest(tx, run, &outline.Recording)
	})
	return outline, err
}

func loadSteps(tx *sql.Tx, run string, known schema.Outline) ([]*session.Step, error) {
	var written []*session.Step
	err := stepTable().each(tx, func(row stepRow) { written = append(written, &row.Step) },
		`WHERE run_id = ? AND revision > ? ORDER BY id`, run, known.Revision)
	if err != nil {
		return nil, err
	}
	steps := append(make([]*session.Step, 0, len(known.Steps)+len(written)), known.Steps...)
	for _, step := range written {
		switch {
		case int(step.ID) == len(steps)+1:
			steps = append(steps, step)
		case step.ID >= 1 && int(step.ID) <= len(steps):
			steps[step.ID-1] = step
		default:
			return nil, fmt.Errorf("%w: step %d is missing", ErrDamaged, len(steps)+1)
		}
	}
	return steps, nil
}

func loadRest(tx *sql.Tx, run string, recording *session.Recording) error {
	runs, err := runTable().all(tx, `WHERE id = ?`, run)
	if err != nil {
		return err
	}
	recording.Run = runs[0]
	branches, err := branchTable().all(tx, `WHERE run_id = ? ORDER BY id`, run)
	if err != nil {
		return err
	}
	recording.Branches = slices.Clip(append([]session.Branch{}, branches...))
	// The condition is that of session.Event.IsProblem.
	recording.Problems, err = eventTable().all(tx, `WHERE id IN (SELECT min(id) FROM events INDEXED BY events_with_problems WHERE run_id = ?
		AND (level = 'uncaught' OR kind = 'request' AND (status >= 400 OR text GLOB 'net::*'))
		AND (status >= 400 OR text != 'net::ERR_ABORTED' AND text NOT GLOB 'net::ERR_BLOCKED_BY_CLIENT*') GROUP BY step) ORDER BY id`, run)
	if err != nil {
		return err
	}
	events, err := eventTable().all(tx, `INDEXED BY events_in_outline WHERE run_id = ? AND kind IN ('write', 'note') ORDER BY id`, run)
	for _, event := range events {
		if event.Kind == session.EventWrite {
			recording.Writes = append(recording.Writes, event)
		} else {
			recording.Notes = append(recording.Notes, event)
		}
	}
	return err
}
