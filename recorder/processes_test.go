package recorder

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// TestMain makes the test binary a recording process if it is given a folder and an id.
func TestMain(m *testing.M) {
	if home := os.Getenv("RECORD_IN"); home != "" {
		fmt.Fprintln(os.Stderr, recordUntilKilled(home, os.Getenv("RECORD_AS")))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func smallFrame(id session.StepID) *session.Frame {
	return runtest.Page{Width: 120, Height: 60, Fields: []string{fmt.Sprint(id)}}.Frame(session.FrameID(id))
}

// recordUntilKilled prints each step's id once it is committed.
func recordUntilKilled(home, id string) error {
	ctx := context.Background()
	library, err := Open(home)
	if err != nil {
		return err
	}
	recorder, err := library.Create(ctx, id)
	if err != nil {
		return err
	}
	err = recorder.Commit(ctx, liveRun(id))
	for step := session.StepID(1); err == nil; step++ {
		if err = recorder.Commit(ctx, stepChange(step, session.Running)); err != nil {
			break
		}
		change := stepChange(step, session.OK)
		change.Frames = []*session.Frame{smallFrame(step)}
		if err = recorder.Commit(ctx, change); err == nil {
			_, err = fmt.Println(step)
		}
	}
	return err
}

// killAfter starts a recording process, kills it once it has reported that
// many steps, and returns how many it had reported by its death.
func killAfter(home, id string, steps int, whileLive func()) (reported int, err error) {
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), "RECORD_IN="+home, "RECORD_AS="+id), os.Stderr
	output, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return 0, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if reported++; reported == steps {
			whileLive()
			err = child.Process.Kill()
		}
	}
	if exit := child.Wait(); reported < steps {
		return reported, fmt.Errorf("the process ended by itself: %w", exit)
	}
	return reported, err
}

func TestEightProcessesShareANewFolderAndAKillLosesNothingReported(t *testing.T) {
	home := t.TempDir()
	reported := make([]int, 8)
	var processes sync.WaitGroup
	for i := range reported {
		processes.Go(func() {
			id := fmt.Sprint("run", i)
			var err error
			reported[i], err = killAfter(home, id, 1+rand.New(rand.NewPCG(uint64(i), 0)).IntN(20), func() { checkLive(t, home, id) })
			if err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()

	library := openLibrary(t, home)
	check(t, library.Check(t.Context()))
	for i, count := range reported {
		view := openView(t, library, fmt.Sprint("run", i))
		snapshot, _ := view.Snapshot()
		if snapshot.Status != session.RunInterrupted || len(snapshot.Steps) < count {
			t.Fatalf("run %d is %s with %d of %d steps", i, snapshot.Status, len(snapshot.Steps), count)
		}
		for _, step := range snapshot.Steps {
			if step.Status == session.Unknown && int(step.ID) > count {
				continue
			}
			frame, err := view.Frame(t.Context(), session.FrameID(step.ID))
			if err != nil || step.Status != session.OK {
				t.Fatalf("step %d of run %d is %s: %v", step.ID, i, step.Status, err)
			}
			runtest.SameFrame(t, frame, smallFrame(step.ID))
		}
	}
}

func checkLive(t *testing.T, home, id string) {
	library, err := Open(home)
	if err != nil {
		t.Error(err)
		return
	}
	defer func() { _ = library.Close() }()
	view, err := library.View(t.Context(), id)
	if err != nil {
		t.Error(err)
		return
	}
	defer func() { _ = view.Close() }()
	if snapshot, _ := view.Snapshot(); snapshot.Status != session.RunLive {
		t.Errorf("a viewer made %s %s", id, snapshot.Status)
	}
}
