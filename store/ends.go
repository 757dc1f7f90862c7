package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

func (db *database) Ends(ctx context.Context, run string, count int) (recording session.Recording, err error) {
	err = db.read(ctx, func(tx *sql.Tx) error {
		var tree sql.NullString
		// One value for all steps, since the driver's cost for each row and column is most of a full load.
		err := tx.QueryRow(`SELECT (SELECT group_concat(parent || ' ' || branch || ' ' || status, ' ')
			FROM (SELECT parent, branch, status FROM steps WHERE run_id = ?1 ORDER BY id)) FROM runs WHERE id = ?1`, run).Scan(&tree)
		if errors.Is(err, sql.ErrNoRows) {
			return schema.NoRun(run)
		} else if err != nil {
			return err
		}
		recording.Steps = stepTree(strings.Fields(tree.String))
		if err := loadRest(tx, run, &recording); err != nil {
			return err
		}
		path := recording.Path(recording.Tip(recording.Branch))
		if len(path) > 2*count {
			path = slices.Concat(path[:count], path[len(path)-count:])
		}
		ids := make([]session.StepID, len(path))
		for i, step := range path {
			ids[i] = step.ID
		}
		rows, err := stepTable().all(tx, `WHERE run_id = ? AND id IN (SELECT value FROM json_each(?))`, run, plainjson.Text(ids))
		for _, row := range rows {
			*recording.Step(row.ID) = row.Step
		}
		return err
	})
	return recording, err
}

// stepTree makes a step of each three words: its parent, its branch and its status.
func stepTree(words []string) []*session.Step {
	steps, pointers := make([]session.Step, len(words)/3), make([]*session.Step, len(words)/3)
	for i := range steps {
		parent, _ := strconv.Atoi(words[3*i]) // the columns are strictly integers
		branch, _ := strconv.Atoi(words[3*i+1])
		step := &steps[i]
		step.ID, step.Parent, step.Branch, step.Status = session.StepID(i+1), session.StepID(min(parent, i)), session.BranchID(branch), session.Status(words[3*i+2])
		pointers[i] = step
	}
	return pointers
}
