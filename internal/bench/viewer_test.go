package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// readingTime is how long a person looks at a step before the next key.
const readingTime = 200 * time.Millisecond

// storeRun records a run of typing beside prose. Its steps take their frames
// from 200 in turn, which is several whole chains of patches.
func (u *user) storeRun(steps int) {
	const frames = 200
	library, err := recorder.Open(u.data)
	check(u, err)
	record, err := library.Create(u.Context(), "long")
	check(u, err)
	sample := runtest.Sample("long")
	sample.Run.Width, sample.Run.Height, sample.Run.Branch = 1280, 720, 1
	change := session.Change{Run: sample.Run, Branches: sample.Branches[:1]}
	for id := range session.FrameID(frames) {
		page := runtest.Page{Width: 1280, Height: 720, Fields: []string{fmt.Sprint("entry ", id), "London", ""}}
		change.Frames = []*session.Frame{page.Frame(id + 1)}
		check(u, record.Commit(u.Context(), change))
	}
	change.Frames = nil
	for i := range steps {
		step := *sample.Steps[0]
		step.ID, step.Parent, step.Turn, step.Action.Value = session.StepID(i+1), session.StepID(i), 0, fmt.Sprint("entry ", i)
		step.Before, step.After = session.FrameID(i%frames+1), session.FrameID((i+1)%frames+1)
		change.Steps = append(change.Steps, &step)
	}
	check(u, record.Commit(u.Context(), change))
	check(u, record.Close())
	check(u, library.Close())
}

func (w window) quit() {
	w.Press("q")
	w.Wait()
}

// BenchmarkOpenRun goes from starting the process to the first frame in the
// terminal. Memory is the peak until the neighbours have been prefetched too.
func BenchmarkOpenRun(b *testing.B) {
	for _, steps := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(steps, "_steps"), func(b *testing.B) {
			u := newUser(b)
			u.storeRun(steps)
			var times, peaks []float64
			for b.Loop() {
				w, took := u.open("replay", "long")
				time.Sleep(readingTime)
				times, peaks = append(times, took), append(peaks, memoryMB(b, w.pid, "VmHWM"))
				w.quit()
			}
			reportMedian(b, times)
			b.ReportMetric(median(peaks), "MB")
		})
	}
}

// BenchmarkReplayKeys goes from a key to the last byte of its frame, as parsed by the terminal.
func BenchmarkReplayKeys(b *testing.B) {
	u := newUser(b)
	u.storeRun(10_000)
	w, _ := u.open("replay", "long")
	defer w.quit()
	press := func(key string) float64 {
		time.Sleep(readingTime)
		next, pressed := len(w.Images())+1, time.Now()
		w.Press(key)
		w.awaitImage(next)
		return since(pressed)
	}
	b.Run("neighbour", func(b *testing.B) {
		var times []float64
		for b.Loop() {
			times = append(times, press("j"))
		}
		reportMedian(b, times)
	})
	b.Run("jump", func(b *testing.B) {
		var times []float64
		for step := 1237; b.Loop(); step += 1237 {
			w.Press(":", fmt.Sprint(step%10_000+1))
			times = append(times, press(ptytest.Enter))
		}
		reportMedian(b, times)
	})
}

func (u *user) quitLive(w window) {
	u.output(u.tabstep("ctl", "quit"))
	w.Wait()
}

// BenchmarkDemoToFirstFrame includes starting Chromium with a new profile.
func BenchmarkDemoToFirstFrame(b *testing.B) {
	u := newUser(b)
	var times []float64
	for b.Loop() {
		w, took := u.open("demo")
		times = append(times, took)
		u.quitLive(w)
	}
	reportMedian(b, times)
}

// BenchmarkWaiting watches the demo while its first step waits for the operator.
func BenchmarkWaiting(b *testing.B) {
	const watched = 10 * time.Second
	u := newUser(b)
	for b.Loop() {
		w, _ := u.open("demo")
		w.WaitUntil("a step waits", func() bool { return strings.Contains(u.output(u.tabstep("ctl", "status", "--json")), `"waiting"`) })
		time.Sleep(2 * time.Second)
		images := len(w.Images())
		ownBefore, browserBefore := cpuTime(w.pid)
		time.Sleep(watched)
		own, browser := cpuTime(w.pid)
		if own == 0 {
			b.Fatal("this benchmark needs Linux's /proc")
		}
		b.ReportMetric(100*(own-ownBefore).Seconds()/watched.Seconds(), "%cpu")
		b.ReportMetric(100*(browser-browserBefore).Seconds()/watched.Seconds(), "%browser-cpu")
		b.ReportMetric(float64(len(w.Images())-images), "images")
		u.quitLive(w)
	}
}

// BenchmarkListRuns goes from starting `tabstep ls` to its end.
func BenchmarkListRuns(b *testing.B) {
	const runs = 5000
	u, sample := newUser(b), runtest.Sample("")
	db, err := store.Open(filepath.Join(u.data, "tabstep.db"))
	check(b, err)
	for i := range runs {
		sample.Run.Started = runtest.At(i)
		check(b, db.Commit(b.Context(), fmt.Sprintf("%08x", uint32(i)*2654435761), schema.Change{Run: sample.Run, Steps: sample.Steps}))
	}
	check(b, db.Close())
	var times []float64
	for b.Loop() {
		started := time.Now()
		list := u.output(u.tabstep("ls"))
		if times = append(times, since(started)); strings.Count(list, "\n") < runs {
			b.Fatalf("ls printed %d lines", strings.Count(list, "\n"))
		}
	}
	reportMedian(b, times)
}
