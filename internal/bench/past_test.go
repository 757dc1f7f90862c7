package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// colourfulPage is a gradient beside a photograph's worth of noise, which is about 400 kB as a PNG.
func colourfulPage() *image.RGBA {
	page, random := image.NewRGBA(image.Rect(0, 0, 1280, 720)), rand.New(rand.NewPCG(1, 1))
	for y := range 720 {
		for x := range 1280 {
			pixel := color.RGBA{R: uint8(x / 5), G: uint8(y / 3), B: uint8((x + y) / 8), A: 0xff}
			if x > 700 && y > 200 {
				pixel.R, pixel.G = pixel.R^uint8(random.IntN(16)), pixel.G^uint8(random.IntN(16))
			}
			page.SetRGBA(x, y, pixel)
		}
	}
	return page
}

// BenchmarkReport exports 171 steps, each of which changes a form on a colourful page.
func BenchmarkReport(b *testing.B) {
	const steps = 171
	u, sample, background := newUser(b), runtest.Sample("long"), colourfulPage()
	library, err := recorder.Open(u.data)
	check(b, err)
	record, err := library.Create(b.Context(), "long")
	check(b, err)
	sample.Run.Width, sample.Run.Height, sample.Run.Branch = 1280, 720, 1
	for i := range steps + 1 {
		frame := runtest.Page{Width: 480, Height: 200, Fields: []string{fmt.Sprint("entry ", i), fmt.Sprint(i / 10)}}.Frame(session.FrameID(i + 1))
		form, err := frame.Picture.Pixels()
		check(b, err)
		page := image.NewRGBA(background.Rect)
		copy(page.Pix, background.Pix)
		draw.Draw(page, form.Rect.Add(image.Pt(40, 40)), form, image.Point{}, draw.Src)
		frame.Picture = session.PictureFromImage(page)
		change := session.Change{Run: sample.Run, Branches: sample.Branches[:1], Frames: []*session.Frame{frame}}
		if step := *sample.Steps[0]; i > 0 {
			step.ID, step.Parent, step.Turn, step.Before, step.After = session.StepID(i), session.StepID(i-1), 0, session.FrameID(i), frame.ID
			change.Steps = []*session.Step{&step}
		}
		check(b, record.Commit(b.Context(), change))
	}
	check(b, record.Close())
	check(b, library.Close())
	report := filepath.Join(b.TempDir(), "report.html")
	for b.Loop() {
		export := u.tabstep("export", "long", "-o", report)
		u.output(export)
		written, err := os.Stat(report)
		check(b, err)
		b.ReportMetric(float64(written.Size())/1e6, "MB")
		b.ReportMetric(float64((export.ProcessState.UserTime() + export.ProcessState.SystemTime()).Milliseconds()), "cpu-ms")
	}
}

// BenchmarkSearch goes from starting `tabstep search` to its end, over 5,000 runs
// of eight steps with about 5 kB of page text each.
func BenchmarkSearch(b *testing.B) {
	const runs = 5000
	u, sample := newUser(b), runtest.Sample("")
	var indexer search.Indexer
	var frames []schema.Frame
	for id := range session.FrameID(3) {
		page := runtest.Page{Width: 1000, Height: 440, Seed: uint64(id)}.Frame(id + 1)
		frames = append(frames, schema.Frame{ID: page.ID, NewText: new(indexer.NewText(page))})
	}
	db, err := store.Open(filepath.Join(u.data, "tabstep.db"))
	check(b, err)
	for i := range runs {
		sample.Run.Started = runtest.At(i)
		last := schema.Frame{ID: 4, NewText: new(fmt.Sprintf("ticket %d 订单已提交", i))}
		change := schema.Change{Run: sample.Run, Steps: sample.Steps, Frames: append(frames[:3:3], last)}
		check(b, db.Commit(b.Context(), fmt.Sprintf("%08x", uint32(i)*2654435761), change))
	}
	check(b, db.Close())
	for name, text := range map[string]string{"rare": "ticket 4321 订单", "common": "kettle"} {
		b.Run(name, func(b *testing.B) {
			var times []float64
			for b.Loop() {
				started := time.Now()
				found := u.output(u.tabstep("search", text))
				if times = append(times, since(started)); !strings.Contains(found, text) {
					b.Fatalf("search printed %q", found)
				}
			}
			reportMedian(b, times)
		})
	}
}

// BenchmarkInspect takes turns with a fork at the same step of the demo, which ends at once.
func BenchmarkInspect(b *testing.B) {
	u := newUser(b)
	u.output(u.tabstep("demo", "--approve", "none", "--no-tui"))
	script := filepath.Join(b.TempDir(), "done.json")
	check(b, os.WriteFile(script, []byte(`{"action":"done"}`), 0o600))
	var inspections, forks []float64
	for b.Loop() {
		started := time.Now()
		u.output(u.tabstep("inspect", "last", "--at", "7", "--js", "document.title"))
		inspections, started = append(inspections, since(started)), time.Now()
		u.output(u.tabstep("fork", "last", "--at", "7", "--script", script, "--approve", "none", "--no-checks", "--no-tui"))
		forks = append(forks, since(started))
	}
	b.ReportMetric(median(inspections), "inspect-ms")
	b.ReportMetric(median(forks), "fork-ms")
}
