package store

import (
	"context"
	"database/sql"
	"errors"
	"reflect"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

func (db *database) Mask(ctx context.Context, run string, mask *session.Mask, change schema.Change) (changed bool, err error) {
	err = db.write(ctx, func(tx *sql.Tx) error {
		revision, err := apply(tx, run, change)
		if err != nil {
			return err
		}
		masker := masker{tx: tx, run: run, mask: mask, revision: revision}
		for _, part := range []func() error{masker.maskRun, masker.maskBranches, masker.maskSteps, masker.maskEvents} {
			if err := part(); err != nil {
				return err
			}
		}
		changed = masker.changed
		return deleteUnusedBlobs(tx, run)
	})
	return changed, err
}

type masker struct {
	tx       *sql.Tx
	run      string
	mask     *session.Mask
	revision int
	changed  bool
}

// rewrite stores, with statement, the records of the run that masked alters.
func rewrite[R any](m *masker, from table[R], statement string, masked func(R) R) error {
	records, err := from.all(m.tx, "WHERE run_id = ?", m.run)
	if err != nil {
		return err
	}
	var altered []R
	for _, record := range records {
		if after := masked(record); !reflect.DeepEqual(after, record) {
			altered, m.changed = append(altered, after), true
		}
	}
	return from.put(m.tx, statement, m.run, altered)
}

func (m *masker) maskRun() error {
	runs, err := runTable().all(m.tx, "WHERE id = ?", m.run)
	if err != nil {
		return err
	}
	masked := m.mask.Run(runs[0])
	m.changed = m.changed || !reflect.DeepEqual(masked, runs[0])
	return putRun(m.tx, m.run, masked)
}

func (m *masker) maskBranches() error {
	return rewrite(m, branchTable(), branchTable().upsert(), m.mask.Branch)
}

func (m *masker) maskSteps() error {
	return rewrite(m, stepTable(), stepTable().upsert()+", masked = masked + 1", func(row stepRow) stepRow {
		if masked := m.mask.Step(&row.Step); !reflect.DeepEqual(*masked, row.Step) {
			return stepRow{*masked, m.revision}
		}
		return row
	})
}

func (m *masker) maskEvents() error {
	type numbered struct {
		id int
		session.Event
	}
	texts := table[numbered]{"events", "id, text, url, download", func(e *numbered) []any {
		return []any{&e.id, &e.Text, &e.URL, jsonColumn{&e.Download}}
	}}
	const update = `UPDATE events SET text = ?3, url = ?4, download = ?5, masked = masked + 1 WHERE run_id = ?1 AND id = ?2`
	return rewrite(m, texts, update, func(event numbered) numbered { return numbered{event.id, m.mask.Event(event.Event)} })
}

func deleteUnusedBlobs(tx *sql.Tx, run string) error {
	_, err := tx.Exec(`WITH RECURSIVE used (hash) AS (
			SELECT page FROM frames WHERE run_id = ?1
			UNION SELECT picture FROM frames WHERE run_id = ?1
			UNION SELECT sent FROM turns WHERE run_id = ?1
			UNION SELECT wire FROM turns WHERE run_id = ?1
			UNION SELECT value FROM turns, json_each(images) WHERE run_id = ?1
			UNION SELECT body FROM tape WHERE run_id = ?1
			UNION SELECT base FROM used JOIN blobs ON run_id = ?1 AND blobs.hash = used.hash)
		DELETE FROM blobs WHERE run_id = ?1 AND hash NOT IN used`, run)
	return err
}

func (db *database) Delete(ctx context.Context, run string) error {
	return db.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec(`DELETE FROM runs WHERE id = ?`, run)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted > 0 {
			return err
		}
		return schema.NoRun(run)
	})
}

// rebuildLimit is the size of the largest database that Erase rebuilds. A
// larger one would keep live runs from committing for too long.
const rebuildLimit = 256 << 20

func (db *database) Erase(ctx context.Context) error {
	var size int64
	err := db.writer.QueryRowContext(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size)
	if err == nil && size <= rebuildLimit {
		// secure_delete zeroes a deleted row, but not a copy that balancing the
		// tree left in a page's unused gap.
		if _, err = db.writer.Exec(`VACUUM`); errors.Is(conditionOf(err), ErrFull) {
			err = nil
		}
	}
	if err == nil {
		err = db.retry(ErrLocked, db.emptyLog)
	}
	return db.explain(err)
}

// emptyLog truncates the write-ahead log, which holds earlier states of pages.
func (db *database) emptyLog() error {
	var busy bool
	var logged, moved int
	if err := db.writer.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &moved); err != nil || !busy {
		return err
	}
	return ErrLocked
}
