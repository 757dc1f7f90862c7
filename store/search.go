package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// The conditions under which a row may match the pattern ?1. Search reads the
// rows themselves and keeps no copy of them, so masking and deleting reach it.
const (
	stepIsLike = `(action LIKE ?1 OR element LIKE ?1 OR reason LIKE ?1 OR result LIKE ?1 OR note LIKE ?1 OR instructions LIKE ?1)`
	noteIsLike = `kind IN ('write', 'note') AND kind = 'note' AND text LIKE ?1` // the first part picks the index
	pageIsLike = `new_text LIKE ?1`
)

func (db *database) Search(ctx context.Context, pattern string, visit func(schema.Candidate) bool) error {
	return db.read(ctx, func(tx *sql.Tx) error {
		rows, err := tx.Query(`SELECT id, task, summary, opening_frame FROM runs WHERE task LIKE ?1 OR summary LIKE ?1
			OR EXISTS (SELECT 1 FROM steps WHERE run_id = runs.id AND `+stepIsLike+`)
			OR EXISTS (SELECT 1 FROM frames WHERE run_id = runs.id AND `+pageIsLike+`)
			OR EXISTS (SELECT 1 FROM events INDEXED BY events_in_outline WHERE run_id = runs.id AND `+noteIsLike+`)`+newestFirst, pattern)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() && ctx.Err() == nil {
			var run schema.Candidate
			var opening session.FrameID
			if err := rows.Scan(&run.ID, &run.Task, &run.Summary, integer(&opening)); err != nil {
				return err
			}
			if err := loadCandidate(tx, &run, opening, pattern); err != nil || !visit(run) {
				return err
			}
		}
		return cmp.Or(rows.Err(), ctx.Err())
	})
}

func loadCandidate(tx *sql.Tx, run *schema.Candidate, opening session.FrameID, pattern string) error {
	err := stepTable().each(tx, func(row stepRow) { run.Steps = append(run.Steps, &row.Step) },
		`WHERE run_id = ?2 AND `+stepIsLike+` ORDER BY id`, pattern, run.ID)
	if err != nil {
		return err
	}
	if run.Notes, err = eventTable().all(tx, `INDEXED BY events_in_outline WHERE run_id = ?2 AND `+noteIsLike+` ORDER BY id`, pattern, run.ID); err != nil {
		return err
	}
	texts := table[schema.Frame]{"frames", "id, new_text", func(f *schema.Frame) []any { return []any{integer(&f.ID), &f.NewText} }}
	frames, err := texts.all(tx, `WHERE run_id = ?2 AND `+pageIsLike+` ORDER BY id`, pattern, run.ID)
	if err != nil || len(frames) == 0 {
		return err
	}
	places := table[session.Step]{"steps", "id, branch, before_frame, after_frame", func(s *session.Step) []any {
		return []any{integer(&s.ID), integer(&s.Branch), integer(&s.Before), integer(&s.After)}
	}}
	steps, err := places.all(tx, `WHERE run_id = ? ORDER BY id`, run.ID)
	// Frames and steps are both numbered in order of time.
	for _, frame := range frames {
		page := schema.PageText{Branch: 1, Text: *frame.NewText}
		first := slices.IndexFunc(steps, func(step session.Step) bool { return max(step.Before, step.After) >= frame.ID })
		if first >= 0 && frame.ID != opening {
			steps = steps[first:]
			page.Step, page.Branch = steps[0].ID, steps[0].Branch
		} else if len(steps) > 0 && frame.ID != opening {
			page.Step, page.Branch = steps[len(steps)-1].ID, steps[len(steps)-1].Branch
		}
		run.Pages = append(run.Pages, page)
	}
	return err
}

func (db *database) Unindexed(ctx context.Context) ([]string, error) {
	runs := table[string]{"frames", "DISTINCT run_id", func(id *string) []any { return []any{id} }}
	return query(ctx, db, runs, `INDEXED BY frames_without_text WHERE new_text IS NULL`)
}

func (db *database) Index(ctx context.Context, run string, revision int, texts map[session.FrameID]string) error {
	return db.write(ctx, func(tx *sql.Tx) error {
		for id, text := range texts {
			_, err := tx.Exec(`UPDATE frames SET new_text = ?3 WHERE run_id = ?1 AND id = ?2
				AND (SELECT revision FROM runs WHERE id = ?1) = ?4`, run, int(id), text, revision)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
