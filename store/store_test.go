package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sampleDB returns a database that holds the sample's outline as "run1", and gives up on a lock quickly.
func sampleDB(t *testing.T) *database {
	t.Helper()
	db, err := open(filepath.Join(t.TempDir(), "tabstep.db"), 50*time.Millisecond)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	sample := runtest.Sample("run1")
	check(t, db.Commit(t.Context(), "run1", schema.Change{Run: sample.Run, Branches: sample.Branches, Steps: sample.Steps, Events: sample.Events}))
	return db
}

// shell opens the file as another program would.
func shell(t *testing.T, path string) *sql.DB {
	t.Helper()
	other, err := sql.Open("sqlite3", path)
	check(t, err)
	other.SetMaxOpenConns(1)
	t.Cleanup(func() { check(t, other.Close()) })
	return other
}

func execute(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.Exec(statement)
	check(t, err)
}

func explained(t *testing.T, err, condition error, fix string) {
	t.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), fix) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want %v with %q in one line", err, condition, fix)
	}
}

func note(text string) schema.Change {
	return schema.Change{Events: []session.Event{{Kind: session.EventNote, Text: text}}}
}

func TestSettings(t *testing.T) {
	db := sampleDB(t)
	for pragma, want := range map[string]string{
		"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1", "secure_delete": "1", "auto_vacuum": "1", "user_version": "2",
	} {
		var got string
		check(t, db.writer.QueryRow("PRAGMA "+pragma).Scan(&got))
		if got != want {
			t.Errorf("%s is %s, want %s", pragma, got, want)
		}
	}
	var strict string
	check(t, db.reader.QueryRow(`SELECT group_concat(name, ' ' ORDER BY name) FROM pragma_table_list WHERE strict`).Scan(&strict))
	if strict != "blobs branches events frames runs steps tape turns" {
		t.Errorf("strict tables: %s", strict)
	}
	if names, _ := fs.Glob(migrations, "migrations/*.sql"); len(names) != format {
		t.Errorf("format %d has the migrations %v", format, names)
	}
	check(t, db.Check(t.Context()))
}

func TestPeopleCanQueryIt(t *testing.T) {
	var line string
	check(t, shell(t, sampleDB(t).path).QueryRow(`
		SELECT concat_ws('|', task, date(r.started_at), s.id, action ->> 'action', element ->> 'name', note)
		FROM steps s JOIN runs r ON r.id = s.run_id WHERE s.status = 'vetoed'`).Scan(&line))
	if line != "Order a kettle for 张三|2026-01-31|2|click|Add warranty|no extras" {
		t.Error(line)
	}
}

func TestHistoryCannotBeRewritten(t *testing.T) {
	db := sampleDB(t)
	check(t, db.Commit(t.Context(), "run1", schema.Change{Steps: []*session.Step{{ID: 9, Status: session.Running}}}))
	other := shell(t, db.path)
	for statement, want := range map[string]string{
		`UPDATE steps SET status = 'ok' WHERE id = 2`:                      "never changes",
		`UPDATE steps SET status = 'ok', masked = 1 WHERE id = 2`:          "never changes",
		`UPDATE steps SET result = 'fine' WHERE id = 5`:                    "never changes",
		`UPDATE steps SET status = 'waiting' WHERE id = 9`:                 "moves forward",
		`UPDATE steps SET status = 'splendid' WHERE id = 9`:                "CHECK",
		`UPDATE steps SET parent = 9 WHERE id = 9`:                         "CHECK",
		`DELETE FROM steps WHERE id = 9`:                                   "only with its run",
		`UPDATE events SET text = ''`:                                      "append-only",
		`UPDATE events SET kind = 'note', masked = 1 WHERE kind = 'write'`: "append-only",
		`DELETE FROM events`:                                               "append-only",
	} {
		if _, err := other.Exec(statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", statement, err)
		}
	}
	if err := db.Commit(t.Context(), "run1", schema.Change{Steps: []*session.Step{{ID: 11, Status: session.OK}}}); err == nil {
		t.Error("a step was stored after a gap")
	}
}

func TestDeleteTakesEveryRowAlong(t *testing.T) {
	db := sampleDB(t)
	check(t, db.Commit(t.Context(), "run1", schema.Change{
		Frames: []schema.Frame{{ID: 1}}, Turns: []schema.Turn{{ID: 1}}, Tape: []schema.TapeEntry{{Meta: []byte("x")}}, Blobs: []schema.Blob{{Hash: "a", Data: []byte("x")}},
	}))
	check(t, db.Delete(t.Context(), "run1"))
	for _, name := range strings.Fields("blobs branches events frames runs steps tape turns") {
		var rows int
		check(t, db.reader.QueryRow("SELECT count(*) FROM "+name).Scan(&rows))
		if rows > 0 {
			t.Errorf("%d rows are left in %s", rows, name)
		}
	}
	explained(t, db.Delete(t.Context(), "run1"), schema.ErrNoRun, "tabstep ls")
	explained(t, db.Commit(t.Context(), "run1", note("late")), schema.ErrNoRun, "tabstep ls")
}

func TestALockedDatabaseCanStillBeRead(t *testing.T) {
	db := sampleDB(t)
	other := shell(t, db.path)
	execute(t, other, "BEGIN IMMEDIATE")
	explained(t, db.Commit(t.Context(), "run1", note("x")), ErrLocked, "end its transaction")
	explained(t, db.Check(t.Context()), ErrLocked, "end its transaction")
	second, err := Open(db.path)
	check(t, err)
	_, err = second.List(t.Context())
	check(t, errors.Join(err, second.Close()))
	execute(t, other, "ROLLBACK")
	check(t, db.Commit(t.Context(), "run1", note("x")))
}

func TestEraseSaysWhenAReaderHoldsAnOlderState(t *testing.T) {
	db := sampleDB(t)
	other := shell(t, db.path)
	execute(t, other, "BEGIN; SELECT count(*) FROM runs")
	check(t, db.Delete(t.Context(), "run1"))
	explained(t, db.Erase(t.Context()), ErrLocked, "end its transaction")
	execute(t, other, "ROLLBACK")
	check(t, db.Erase(t.Context()))
}

func TestAFullDatabaseLosesNothingAndStoresNoHalf(t *testing.T) {
	db := sampleDB(t)
	execute(t, db.writer, "PRAGMA max_page_count = 1")
	change := note(strings.Repeat("x", 1<<20))
	change.Steps = []*session.Step{{ID: 9, Status: session.Running}}
	explained(t, db.Commit(t.Context(), "run1", change), ErrFull, "free some space")
	outline, err := db.Outline(t.Context(), "run1", schema.Outline{})
	check(t, err)
	if len(outline.Steps) != 8 {
		t.Errorf("%d steps", len(outline.Steps))
	}
	check(t, db.Check(t.Context()))
}

func TestAReadOnlyDatabase(t *testing.T) {
	db := sampleDB(t)
	execute(t, db.writer, "PRAGMA query_only = on")
	explained(t, db.Commit(t.Context(), "run1", note("x")), ErrReadOnly, "a folder that you may write")
	explained(t, db.Check(t.Context()), ErrReadOnly, "TABSTEP_HOME")

	_, err := Open(filepath.Join(db.path, "under a file", "tabstep.db"))
	explained(t, err, ErrReadOnly, "TABSTEP_HOME")
}

func TestFilesThatAreRefusedStayUntouched(t *testing.T) {
	overwrite := func(offset int, size int) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path)
			check(t, err)
			copy(data[offset:], bytes.Repeat([]byte{0xa5}, size))
			check(t, os.WriteFile(path, data, 0o600))
		}
	}
	change := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			other := shell(t, path)
			execute(t, other, statement)
			check(t, other.Close())
		}
	}
	for name, test := range map[string]struct {
		spoil     func(*testing.T, string)
		condition error
		fix       string
	}{
		"newer":       {change("PRAGMA user_version = 3"), ErrNewer, "upgrade tabstep"},
		"foreign":     {change("PRAGMA application_id = 0; PRAGMA user_version = 7"), ErrDamaged, "another program's"},
		"no database": {overwrite(0, 100), ErrDamaged, "move it away"},
		"bad pages":   {overwrite(4096, 1<<20), ErrDamaged, "move it away"},
		"cut short":   {func(t *testing.T, path string) { check(t, os.Truncate(path, 9000)) }, ErrDamaged, "move it away"},
	} {
		t.Run(name, func(t *testing.T) {
			db := sampleDB(t)
			check(t, db.Close())
			test.spoil(t, db.path)
			before, err := os.ReadFile(db.path)
			check(t, err)
			reopened, err := Open(db.path)
			if err == nil {
				_, err = reopened.List(t.Context())
				check(t, reopened.Close())
			}
			explained(t, err, test.condition, test.fix)
			if after, _ := os.ReadFile(db.path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestABlobThatIsItsOwnBaseIsDamage(t *testing.T) {
	db := sampleDB(t)
	check(t, db.Commit(t.Context(), "run1", schema.Change{Blobs: []schema.Blob{{Hash: "a", Base: "a", Data: []byte{1}}}}))
	_, err := db.Chain(t.Context(), "run1", "a", "")
	explained(t, err, ErrDamaged, "move it away")
}

func TestManyCreateOneDatabaseAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "tabstep.db")
	var group errgroup.Group
	for i := range 12 {
		group.Go(func() error {
			db, err := Open(path)
			if err != nil {
				return err
			}
			return errors.Join(db.Commit(t.Context(), fmt.Sprint(i), schema.Change{Run: &session.Run{Status: session.RunDone}}), db.Close())
		})
	}
	check(t, group.Wait())
	var runs int
	check(t, shell(t, path).QueryRow("SELECT count(*) FROM runs").Scan(&runs))
	if runs != 12 {
		t.Errorf("%d runs", runs)
	}
}
