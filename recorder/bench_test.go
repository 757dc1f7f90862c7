package recorder

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

const benchFrames = 50

// scenes returns 1280x720 frames, already decoded, as the session hands them over.
func scenes(b *testing.B, name string) (frames []*session.Frame) {
	for i := range benchFrames {
		page := runtest.Page{Width: 1280, Height: 720, Fields: []string{"Ada", "London"}}
		var frame *session.Frame
		switch name {
		case "typing":
			frame = typing(b, page.Width, page.Height, i)
		case "scrolling":
			page.Scroll = 120 * i
			frame = fromPNG(b, page.Frame(session.FrameID(i+1)))
		case "navigating":
			page.Seed = uint64(i)
			frame = fromPNG(b, page.Frame(session.FrameID(i+1)))
		}
		_, err := frame.Picture.Pixels()
		check(b, err)
		frames = append(frames, frame)
	}
	return frames
}

func commitStep(b *testing.B, recorder *Recorder, frames []*session.Frame, i int) {
	frame := *frames[i%len(frames)]
	frame.ID = session.FrameID(i + 1)
	check(b, recorder.Commit(b.Context(), session.Change{Frames: []*session.Frame{&frame}, Steps: []*session.Step{finishedStep(session.StepID(i + 1))}}))
}

// BenchmarkFrames commits a step with its frame, and loads the frame that is
// slowest to reach, and the next one. It reports the whole record's size too.
func BenchmarkFrames(b *testing.B) {
	for _, name := range []string{"typing", "scrolling", "navigating"} {
		frames, library := scenes(b, name), openLibrary(b, b.TempDir())
		empty, pngBytes := storedSize(b, library), 0
		recorder := record(b, library, liveRun("run1"))
		for i, frame := range frames {
			commitStep(b, recorder, frames, i)
			pngBytes += pngSize(b, frame)
		}
		share := float64(storedSize(b, library)-empty) / float64(pngBytes)
		b.Run(name+"/commit", func(b *testing.B) {
			recorder := record(b, openLibrary(b, b.TempDir()), liveRun("run1"))
			for i := 0; b.Loop(); i++ {
				commitStep(b, recorder, frames, i)
			}
			b.ReportMetric(100*share, "%-of-png")
		})
		deepest := deepestFrame(b, library)
		b.Run(name+"/jump", func(b *testing.B) {
			for b.Loop() {
				loadPixels(b, library.reader("run1"), deepest)
			}
		})
		b.Run(name+"/next", func(b *testing.B) {
			reader := library.reader("run1")
			for i := 0; b.Loop(); i++ {
				loadPixels(b, reader, session.FrameID(i%benchFrames+1))
			}
		})
	}
}

func deepestFrame(b *testing.B, library *Library) (deepest session.FrameID) {
	longest := 0
	for id := range session.FrameID(benchFrames) {
		row, err := library.db.Frame(b.Context(), "run1", id+1)
		check(b, err)
		if length := len(chainOf(b, library, "run1", row.Picture)); length >= longest {
			deepest, longest = id+1, length
		}
	}
	return deepest
}

func loadPixels(b *testing.B, reader *reader, id session.FrameID) {
	frame, err := reader.frame(b.Context(), id)
	check(b, err)
	_, err = frame.Picture.Pixels()
	check(b, err)
}

func heapMB() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc) / (1 << 20)
}

// BenchmarkAThousandCommits compares the first hundred with the last.
func BenchmarkAThousandCommits(b *testing.B) {
	frames := scenes(b, "typing")
	for b.Loop() {
		recorder := record(b, openLibrary(b, b.TempDir()), liveRun("run1"))
		var times []time.Duration
		var early float64
		for i := range 1000 {
			start := time.Now()
			commitStep(b, recorder, frames, i)
			if times = append(times, time.Since(start)); i == 100 {
				early = heapMB()
			}
		}
		median := func(times []time.Duration) float64 { return slices.Sorted(slices.Values(times))[50].Seconds() * 1000 }
		b.ReportMetric(median(times[:100]), "first-100-ms")
		b.ReportMetric(median(times[900:]), "last-100-ms")
		b.ReportMetric(heapMB()-early, "heap-growth-MB")
	}
}

// BenchmarkOpenTenThousandSteps goes from a closed data folder to the first frame's pixels.
func BenchmarkOpenTenThousandSteps(b *testing.B) {
	home, change := b.TempDir(), liveRun("run1")
	change.Run.Status, change.Frames = session.RunDone, []*session.Frame{typing(b, 1280, 720, 0)}
	for id := range session.StepID(10_000) {
		change.Steps = append(change.Steps, finishedStep(id+1))
	}
	check(b, record(b, openLibrary(b, home), change).Close())
	b.ReportAllocs()
	for b.Loop() {
		library, err := Open(home)
		check(b, err)
		view, err := library.View(b.Context(), "run1")
		check(b, err)
		loadPixels(b, view.reader, 1)
		check(b, view.Close())
		check(b, library.Close())
	}
}

// BenchmarkListFiveThousandRuns goes from a closed data folder to the list.
func BenchmarkListFiveThousandRuns(b *testing.B) {
	home, sample := b.TempDir(), runtest.Sample("")
	filled := openLibrary(b, home)
	for i := range 5000 {
		sample.Run.Started = runtest.At(i)
		check(b, filled.db.Commit(b.Context(), fmt.Sprintf("%08x", uint32(i)*2654435761), schema.Change{Run: sample.Run, Steps: sample.Steps}))
	}
	for b.Loop() {
		library, err := Open(home)
		check(b, err)
		if runs, err := library.List(b.Context()); err != nil || len(runs) != 5000 {
			b.Fatal(len(runs), err)
		}
		check(b, library.Close())
	}
}
