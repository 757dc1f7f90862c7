package recorder

import (
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// filesHolding returns the files of the data folder in which any of the texts stands.
func filesHolding(t *testing.T, library *Library, texts ...string) (names []string) {
	t.Helper()
	check(t, filepath.WalkDir(library.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) }) {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func openShell(t *testing.T, library *Library) *sql.DB {
	shell, err := sql.Open("sqlite3", library.Path())
	check(t, err)
	t.Cleanup(func() { check(t, shell.Close()) })
	return shell
}

// blobs returns the stored bytes of every blob in an encoding, used or not.
func blobs(t *testing.T, library *Library, encoding string) map[schema.Hash]string {
	rows, err := openShell(t, library).Query(`SELECT hash, data FROM blobs WHERE encoding = ?`, encoding)
	check(t, err)
	found := map[schema.Hash]string{}
	for rows.Next() {
		var hash, data string
		check(t, rows.Scan(&hash, &data))
		found[schema.Hash(hash)] = data
	}
	check(t, rows.Err())
	return found
}

func TestWhatIsSealedIsInNoFile(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	sample := runtest.Sample("run1")
	sample.Secrets = []session.Secret{{Name: "PIN", Value: "correct horse"}}
	record(t, library, sample)
	if names := filesHolding(t, library, "correct horse", "Y29ycmVjdCBob3Jz", "basket=private", "Private shop", "only-on-the-wire"); names != nil {
		t.Errorf("in clear in %v", names)
	}
	if turn, err := openView(t, library, "run1").Turn(t.Context(), 2); err != nil || turn.Wire != nil {
		t.Errorf("a view got the wire, or %v", err)
	}
}

func TestALateSecretIsMaskedInAllThatWasStored(t *testing.T) {
	const password = "London"
	library := openLibrary(t, t.TempDir())
	sample := runtest.Sample("run1")
	sample.Run.Task += " in London"
	sample.Branches[1].Differences = []string{"step 3: London differs"}
	sample.Events[2].URL += "?city=London"
	for i := range 400 {
		sample.Events = append(sample.Events, session.Event{Kind: session.EventConsole, Step: 8, Text: strings.Repeat("London ", 1+i%60)})
	}
	recorder := record(t, library, sample)
	view := openView(t, library, "run1")
	exposed, err := library.db.Frame(t.Context(), "run1", 3)
	check(t, err)
	oldPicture := blobs(t, library, encodingTiles)[exposed.Picture]
	if filesHolding(t, library, password) == nil || filesHolding(t, library, oldPicture[len(oldPicture)-40:]) == nil {
		t.Fatal("the search finds nothing even before masking")
	}

	secrets := []session.Secret{{Name: "PASSWORD", Value: password, Typed: true}}
	late := runtest.Page{Width: 320, Height: 200, Fields: []string{"Ada", password}}.Frame(9)
	check(t, recorder.Commit(t.Context(), session.Change{Secrets: secrets, Frames: []*session.Frame{late}}))

	if names := filesHolding(t, library, password, oldPicture[len(oldPicture)-40:]); names != nil {
		t.Errorf("in clear in %v", names)
	}
	for hash := range blobs(t, library, encodingZstd) {
		if text, err := view.decodeText(nil, chainOf(t, library, "run1", hash)); err != nil || bytes.Contains(text, []byte(password)) {
			t.Errorf("a blob holds %.200s, %v", text, err)
		}
	}
	mask := session.NewMask(secrets)
	for _, frame := range append(sample.Frames, late) {
		got, err := view.Frame(t.Context(), frame.ID)
		check(t, err)
		runtest.SameFrame(t, got, mask.Frame(frame))
	}
	for _, want := range sample.Turns {
		turn, err := recorder.Turn(t.Context(), want.ID)
		check(t, err)
		if !bytes.Equal(turn.Wire, want.Wire) || (turn.Sent[2].Image == nil) != (want.Frame >= exposed.ID) {
			t.Errorf("turn %d lost its wire, or has %d bytes of image", turn.ID, len(turn.Sent[2].Image))
		}
	}
	snapshot := await(t, view, func(s session.Snapshot) bool { return strings.HasSuffix(s.Task, "{{PASSWORD}}") })
	runtest.Same(t, "the step", snapshot.Steps[2], mask.Step(sample.Steps[2]))
	check(t, library.Check(t.Context()))
}

func TestRemoveErasesTheRunAndFreesItsSpace(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	kept := runtest.Sample("kept")
	check(t, record(t, library, kept).Close())
	size := storedSize(t, library)
	// Two runs that are recorded at once share their pages.
	doomed, other := record(t, library, liveRun("doomed")), record(t, library, liveRun("other"))
	for id := range session.StepID(100) {
		change := stepChange(id+1, session.Running)
		check(t, other.Commit(t.Context(), change))
		check(t, doomed.Commit(t.Context(), change))
		change.Steps[0].Status, change.Steps[0].Result = session.OK, strings.Repeat("compromising ", int(id)*7)
		check(t, doomed.Commit(t.Context(), change))
	}
	check(t, os.WriteFile(filepath.Join(library.RunDir("doomed"), "download.txt"), []byte("compromising"), 0o600))
	check(t, doomed.Close())

	check(t, library.Remove(t.Context(), "doomed"))
	if names := filesHolding(t, library, "compromising", "doomed"); names != nil {
		t.Errorf("still in %v", names)
	}
	check(t, other.Close())
	check(t, library.Remove(t.Context(), "other"))
	for name, limit := range map[string]int{library.Path(): size, library.Path() + "-wal": 0} {
		if info, err := os.Stat(name); err != nil || int(info.Size()) > limit {
			t.Errorf("%s takes %d bytes, want %d; %v", name, info.Size(), limit, err)
		}
	}
	checkSample(t, library, kept)
}

func TestPruneSparesLiveRecentAndNewlyImportedRuns(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	const day = 24 * time.Hour
	for id, ages := range map[string][2]time.Duration{"old": {9 * day, 8 * day}, "live": {9 * day, 8 * day}, "long": {9 * day, day}, "new": {day, day}} {
		change := liveRun(id)
		change.Run.Status, change.Run.Started, change.Run.Ended = session.RunDone, time.Now().Add(-ages[0]), time.Now().Add(-ages[1])
		if recorder := record(t, library, change); id != "live" {
			check(t, recorder.Close())
		}
	}
	_, err := library.Import(t.Context(), "digest", openView(t, library, "old").Changes(t.Context(), ChangesOptions{}))
	check(t, err)
	check(t, os.Mkdir(library.RunDir("stray"), 0o700))
	for _, id := range []string{"stray", "live", "new"} {
		check(t, os.Chtimes(library.RunDir(id), time.Time{}, time.Now().Add(-9*day)))
	}
	removed, err := library.Prune(t.Context(), time.Now().Add(-7*day))
	check(t, err)
	runs, err := library.List(t.Context())
	check(t, err)
	if folders, _ := os.ReadDir(library.RunDir("")); fmt.Sprint(removed) != "[old]" || len(runs) != 4 || len(folders) != 4 {
		t.Errorf("removed %v, and left %v in %v", removed, runs, folders)
	}
}

func TestADamagedBlobIsReportedAndNeverShown(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	recorder := record(t, library, runtest.Sample("run1"))
	_, err := openShell(t, library).Exec(`UPDATE blobs SET data = unhex(hex(substr(data, 1, length(data) - 9)) || '00ff00ff00ff00ff00')
		WHERE encoding != 'zstd'`)
	check(t, err)
	_, err = recorder.Frame(t.Context(), 2)
	refused(t, err, store.ErrDamaged, "tabstep rm run1")
	_, err = recorder.Turn(t.Context(), 2)
	refused(t, err, store.ErrDamaged, "tabstep rm run1")
	_, err = recorder.Tape(t.Context(), wholeTape)
	refused(t, err, store.ErrDamaged, "tabstep rm run1")
}
