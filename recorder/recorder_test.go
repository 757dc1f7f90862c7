package recorder

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

func refused(t testing.TB, err, condition error, advice string) {
	t.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), advice) {
		t.Fatalf("got %v, want %v with %q", err, condition, advice)
	}
}

func openLibrary(t testing.TB, home string) *Library {
	t.Helper()
	library, err := Open(home)
	check(t, err)
	t.Cleanup(func() { check(t, library.Close()) })
	return library
}

func record(t testing.TB, library *Library, changes ...session.Change) *Recorder {
	t.Helper()
	recorder, err := library.Create(t.Context(), changes[0].Run.ID)
	check(t, err)
	t.Cleanup(func() { check(t, recorder.Close()) })
	for _, change := range changes {
		check(t, recorder.Commit(t.Context(), change))
	}
	return recorder
}

func openView(t testing.TB, library *Library, id string) *View {
	t.Helper()
	view, err := library.View(t.Context(), id)
	check(t, err)
	t.Cleanup(func() { check(t, view.Close()) })
	return view
}

func liveRun(id string) session.Change {
	return session.Change{
		Run:      &session.Run{ID: id, Status: session.RunLive, Started: time.Now(), Branch: 1},
		Branches: []session.Branch{{ID: 1}},
	}
}

func stepChange(id session.StepID, status session.Status) session.Change {
	return session.Change{Steps: []*session.Step{{ID: id, Parent: id - 1, Branch: 1, Status: status, Action: session.Action{Kind: session.Click, Target: "E0"}}}}
}

func wholeTape(session.StepID, session.BranchID) bool { return true }

// await returns the view's first snapshot that passes the test.
func await(t *testing.T, view *View, test func(session.Snapshot) bool) session.Snapshot {
	t.Helper()
	for {
		snapshot, changed := view.Snapshot()
		if test(snapshot) {
			return snapshot
		}
		select {
		case <-changed:
		case <-time.After(30 * time.Second):
			t.Fatalf("the view stayed at %+v", snapshot)
		}
	}
}

// checkSample reopens a run and compares all of it with the sample.
func checkSample(t *testing.T, library *Library, want session.Change) {
	t.Helper()
	recorder, past, err := library.Reopen(t.Context(), want.Run.ID)
	check(t, err)
	defer func() { check(t, recorder.Close()) }()
	runtest.Same(t, "the past", *past, session.Past{
		Recording: session.Recording{Run: *want.Run, Steps: want.Steps, Branches: want.Branches, Writes: want.Events[2:3], Notes: want.Events[4:]},
		Secrets:   want.Secrets, LastFrame: 8, LastTurn: 8,
	})
	for _, frame := range slices.Backward(want.Frames) {
		got, err := recorder.Frame(t.Context(), frame.ID)
		check(t, err)
		runtest.SameFrame(t, got, frame)
	}
	for _, turn := range want.Turns {
		got, err := recorder.Turn(t.Context(), turn.ID)
		check(t, err)
		runtest.SameTurn(t, got, turn)
		if !bytes.Equal(got.Wire, turn.Wire) {
			t.Errorf("turn %d has another wire", turn.ID)
		}
	}
	events, err := recorder.Events(t.Context(), 1)
	check(t, err)
	runtest.Same(t, "step 1's events", events, []session.Event{want.Events[1], want.Events[4]})
	tape, err := recorder.Tape(t.Context(), wholeTape)
	check(t, err)
	runtest.Same(t, "the tape", tape, want.Tape)
}

func TestEverythingComesBack(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a folder?with#odd %41 名")
	sample := runtest.Sample("run1")
	sample.Secrets = []session.Secret{{Name: "PIN", Value: "correct horse"}}
	check(t, record(t, openLibrary(t, home), sample).Close())
	checkSample(t, openLibrary(t, home), sample)
}

func TestTheTapeIsFilteredByStepAndBranch(t *testing.T) {
	sample := runtest.Sample("run1")
	recorder := record(t, openLibrary(t, t.TempDir()), sample)
	tape, err := recorder.Tape(t.Context(), func(step session.StepID, branch session.BranchID) bool { return step > 0 && branch == 1 })
	check(t, err)
	runtest.Same(t, "the tape", tape, sample.Tape[1:2])
}

func TestFilesArePrivate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new", "home")
	record(t, openLibrary(t, home), runtest.Sample("run1"))
	for name, want := range map[string]os.FileMode{
		".": 0o700, "runs/run1": 0o700, "tabstep.db": 0o600, "tabstep.db-wal": 0o600, "tabstep.db-shm": 0o600, "tabstep.key": 0o600,
	} {
		info, err := os.Stat(filepath.Join(home, name))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestAFailedCommitStoresNothingAndBreaksNoChain(t *testing.T) {
	page := runtest.Page{Width: 320, Height: 200, Fields: []string{"lost"}}
	recorder := record(t, openLibrary(t, t.TempDir()), liveRun("run1"), stepChange(1, session.OK))
	bad := stepChange(1, session.Failed)
	bad.Frames = []*session.Frame{page.Frame(1)}
	if err := recorder.Commit(t.Context(), bad); err == nil {
		t.Fatal("a finished step was changed")
	}
	_, err := recorder.Frame(t.Context(), 1)
	refused(t, err, schema.ErrNoRow, "no frame 1")

	page.Fields[0] = "kept"
	check(t, recorder.Commit(t.Context(), session.Change{Frames: []*session.Frame{page.Frame(1)}}))
	frame, err := recorder.Frame(t.Context(), 1)
	check(t, err)
	runtest.SameFrame(t, frame, page.Frame(1))
}

func TestAStoppedRunIsStillRecorded(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	recorder := record(t, library, liveRun("run1"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, recorder.Commit(ended, stepChange(1, session.Unknown)))
	if snapshot, _ := openView(t, library, "run1").Snapshot(); len(snapshot.Steps) != 1 {
		t.Errorf("steps: %v", snapshot.Steps)
	}
}

func TestARunIsInterruptedOnlyOnceItsLockIsFree(t *testing.T) {
	home := t.TempDir()
	recorder := record(t, openLibrary(t, home), liveRun("run1"), stepChange(1, session.OK), stepChange(2, session.Running), stepChange(3, session.Waiting))
	other := openLibrary(t, home)
	view := openView(t, other, "run1")
	runs, err := other.List(t.Context())
	check(t, err)
	early, _ := view.Snapshot()
	if runs[0].Status != session.RunLive || runs[0].Steps != 3 || early.Status != session.RunLive || early.Live || !other.IsLive("run1") {
		t.Fatalf("while live: %+v, %+v", runs, early)
	}
	_, _, err = other.Reopen(t.Context(), "run1")
	refused(t, err, ErrLive, "tabstep attach run1")
	refused(t, other.Remove(t.Context(), "run1"), ErrLive, "tabstep ctl quit")
	refused(t, view.Stop(), ErrLive, "tabstep stop run1")

	check(t, recorder.Close())
	late := await(t, view, func(s session.Snapshot) bool { return s.Status == session.RunInterrupted })
	for i, want := range []session.Status{session.OK, session.Unknown, session.Withdrawn} {
		if late.Steps[i].Status != want {
			t.Errorf("step %d is %s, want %s", i+1, late.Steps[i].Status, want)
		}
	}
	if early.Steps[1].Status != session.Running || late.Ended.IsZero() {
		t.Errorf("the earlier snapshot has %s, and the run ended at %v", early.Steps[1].Status, late.Ended)
	}
	check(t, view.Stop())
}

func TestListAndReopenRecoverADeadRun(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	for _, id := range []string{"listed", "forked"} {
		check(t, record(t, library, liveRun(id), stepChange(1, session.Running)).Close())
	}
	recorder, past, err := library.Reopen(t.Context(), "forked")
	check(t, err)
	check(t, recorder.Close())
	runs, err := library.List(t.Context())
	check(t, err)
	if past.Recording.Steps[0].Status != session.Unknown || runs[0].Status != session.RunInterrupted || runs[1].Status != session.RunInterrupted {
		t.Errorf("%+v, %+v", past.Recording.Steps[0], runs)
	}
}

func TestADeadRunReadsInterruptedEvenIfThatCannotBeStored(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	check(t, record(t, library, liveRun("run1"), stepChange(1, session.Running)).Close())
	_, err := openShell(t, library).Exec(`CREATE TRIGGER no_room BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	check(t, err)
	runs, err := library.List(t.Context())
	check(t, err)
	snapshot, _ := openView(t, library, "run1").Snapshot()
	if runs[0].Status != session.RunInterrupted || snapshot.Status != session.RunInterrupted || snapshot.Steps[0].Status != session.Unknown {
		t.Errorf("%+v, %+v", runs, snapshot)
	}
}

func TestAViewFollowsALiveRunAndTakesOnlyNotes(t *testing.T) {
	home := t.TempDir()
	recorder := record(t, openLibrary(t, home), liveRun("run1"), stepChange(1, session.Waiting))
	view := openView(t, openLibrary(t, home), "run1")
	check(t, recorder.Commit(t.Context(), stepChange(1, session.OK)))
	check(t, recorder.Commit(t.Context(), stepChange(2, session.Waiting)))
	await(t, view, func(s session.Snapshot) bool { return len(s.Steps) == 2 && s.Steps[0].Status == session.OK })

	check(t, recorder.Commit(t.Context(), session.Change{Secrets: []session.Secret{{Name: "PIN", Value: "hunter22"}}}))
	check(t, view.refresh(t.Context()))
	check(t, view.Send(t.Context(), session.Command{Verb: session.Note, Step: 1, Text: "it typed hunter22"}))
	if snapshot, _ := view.Snapshot(); len(snapshot.Notes) != 1 || snapshot.Notes[0].Text != "it typed {{PIN}}" {
		t.Errorf("notes: %+v", snapshot.Notes)
	}
	for advice, command := range map[string]session.Command{
		"tabstep attach run1": {Verb: session.Approve, ID: "1"},
		"no step 9":           {Verb: session.Note, Step: 9, Text: "x"},
		"empty":               {Verb: session.Note, Step: 1, Text: " "},
	} {
		if err := view.Send(t.Context(), command); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%+v: %v", command, err)
		}
	}
}

func TestWithoutItsKeyARunCanBeViewedButNotForked(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	sample := runtest.Sample("run1")
	check(t, record(t, library, sample).Close())
	check(t, os.Remove(library.keyPath()))

	turn, err := openView(t, library, "run1").Turn(t.Context(), 2)
	check(t, err)
	runtest.SameTurn(t, turn, sample.Turns[1])
	_, _, err = library.Reopen(t.Context(), "run1")
	refused(t, err, ErrNoKey, "tabstep.key is missing")

	record(t, library, runtest.Sample("run2"))
	_, _, err = library.Reopen(t.Context(), "run1")
	refused(t, err, ErrNoKey, "another key")

	check(t, os.WriteFile(library.keyPath(), []byte("half a k"), 0o600))
	if err := library.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "key file") {
		t.Errorf("a damaged key: %v", err)
	}
}

func TestResolve(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	_, err := library.Resolve(t.Context(), "last")
	refused(t, err, ErrNoRun, "tabstep demo")
	for _, id := range []string{"abc", "abcd", "xyz", "abe"} {
		record(t, library, liveRun(id))
	}
	for ref, want := range map[string]string{"last": "abe", "abc": "abc", "x": "xyz", " abcd\n": "abcd"} {
		if id, err := library.Resolve(t.Context(), ref); id != want {
			t.Errorf("%q is %q, %v", ref, id, err)
		}
	}
	for ref, advice := range map[string]string{"ab": "abe, abcd, abc", "q": "tabstep ls", "%": "tabstep ls", "a_c": "tabstep ls", "": "last"} {
		_, err := library.Resolve(t.Context(), ref)
		refused(t, err, ErrNoRun, advice)
	}
}

func TestCreateRefusesABadOrTakenIDAndLeavesNoEmptyRun(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	check(t, record(t, library, runtest.Sample("taken")).Close())
	for _, id := range []string{"", "..", "../x", "a/b", "taken"} {
		if _, err := library.Create(t.Context(), id); err == nil {
			t.Errorf("%q was accepted", id)
		}
	}
	recorder, err := library.Create(t.Context(), "empty")
	check(t, err)
	check(t, recorder.Close())
	refused(t, library.Remove(t.Context(), "absent"), ErrNoRun, "tabstep ls")
	if folders, _ := os.ReadDir(library.RunDir("")); len(folders) != 1 {
		t.Errorf("folders: %v", folders)
	}
}

func TestSpentSinceSumsTurnsAndKeepsUnknownApart(t *testing.T) {
	library := openLibrary(t, t.TempDir())
	record(t, library, runtest.Sample("run1"))
	_, err := library.Import(t.Context(), "digest", openView(t, library, "run1").Changes(t.Context(), ChangesOptions{}))
	check(t, err)
	usage, err := library.SpentSince(t.Context(), runtest.At(19))
	check(t, err)
	runtest.Same(t, "the last two turns", usage, session.Usage{InputTokens: new(200), OutputTokens: new(20), Cost: new(0.005)})
	usage, err = library.SpentSince(t.Context(), runtest.At(999))
	check(t, err)
	runtest.Same(t, "no turns", usage, session.Usage{})
}
