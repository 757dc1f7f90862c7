package tui

import (
	"context"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/termimg"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// storeRun records changes, and opens the run for viewing.
func storeRun(t testing.TB, change session.Change) (*recorder.Library, session.Controller) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	library, err := recorder.Open(t.TempDir())
	check(err)
	t.Cleanup(func() { _ = library.Close() })
	writer, err := library.Create(t.Context(), change.Run.ID)
	check(err)
	check(writer.Commit(t.Context(), change))
	check(writer.Close())
	run, err := library.View(t.Context(), change.Run.ID)
	check(err)
	t.Cleanup(func() { _ = run.Close() })
	return library, run
}

// hiddenWindow returns a window whose models are driven by hand and paint nowhere.
func hiddenWindow(t testing.TB, tty *os.File, mode termimg.Mode) *window {
	opened, err := console.Open(tty, tty)
	if err != nil {
		t.Fatal(err)
	}
	terminal := termimg.Terminal{Mode: mode, Cell: image.Pt(8, 17), Largest: image.Pt(1000, 1000), Dark: true}
	return &window{ctx: context.Background(), console: opened, out: tty, terminal: terminal, Theme: widget.NewTheme(terminal)}
}

// finishRendering does the picture cache's work on this goroutine.
func finishRendering(model console.Model, w *window, until func() bool) {
	for len(w.pictures.Busy) > 0 && !until() {
		model.Update(picture.Render(w.ctx, w.terminal, w.pictures.Busy[0]))
	}
}

func keyOf(name string) tea.KeyMsg {
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if key := (tea.KeyMsg{Type: kind}); kind != tea.KeyRunes && widget.KeyName(key) == name {
			return key
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// frozenLive makes a recording look like a live run that waits on its last step.
type frozenLive struct{ session.Controller }

func (f frozenLive) Snapshot() (session.Snapshot, <-chan struct{}) {
	snapshot, changed := f.Controller.Snapshot()
	snapshot.Live, snapshot.State, snapshot.Frame, snapshot.Status = true, session.StateWaiting, 7, session.RunLive
	waiting := *snapshot.Steps[7]
	waiting.Status, waiting.Risk = session.Waiting, "submits a form"
	snapshot.Steps = append(snapshot.Steps[:7:7], &waiting)
	snapshot.Queue = []session.Pending{
		{ID: "p1", Kind: session.PendingStep, Step: 8, Summary: "done"},
		{ID: "p2", Kind: session.PendingRequest, Step: 7, Summary: "POST /订单", Detail: strings.Repeat("🚀 x=1\n", 40), Background: true},
	}
	return snapshot, changed
}

func TestAnyInputAtAnySizeFillsTheScreenExactly(t *testing.T) {
	t.Parallel()
	_, run := storeRun(t, runtest.Sample("sample"))
	tty := ptytest.Open(t, ptytest.Options{}).TTY
	keys := append(keysOf(viewerKeys()), "张", "ctrl+s", "backspace", "esc", "esc", "esc")
	proptest.Check(t, func(r *rapid.T) {
		w := hiddenWindow(t, tty, termimg.None)
		model := rapid.SampledFrom([]func() console.Model{
			func() console.Model { return newViewer(w, run, Options{Forkable: true}) },
			func() console.Model { return newViewer(w, frozenLive{run}, Options{}) },
			func() console.Model { return newComparer(w, Side{run, 1}, Side{run, 2}) },
			func() console.Model {
				return newPicker(w, Catalog{}, []session.ListedRun{{Run: *runtest.Sample("x").Run}}, nil)
			},
		}).Draw(r, "model")()
		for turn := range 25 {
			switch kind := rapid.IntRange(0, 9).Draw(r, "kind"); {
			case turn == 0 || kind == 9:
				model.Update(tea.WindowSizeMsg{Width: rapid.IntRange(30, 220).Draw(r, "width"), Height: rapid.IntRange(8, 64).Draw(r, "height")})
			case kind == 8:
				model.Update(tea.MouseMsg{X: rapid.IntRange(0, w.size.X).Draw(r, "x"), Y: rapid.IntRange(0, w.size.Y).Draw(r, "y"), Button: tea.MouseButtonLeft})
			default:
				model.Update(keyOf(keys[rapid.Uint32().Draw(r, "key")*2654435761%uint32(len(keys))]))
			}
			finishRendering(model, w, w.pictures.Current)
			canvas := console.NewCanvas(w.size.X, w.size.Y)
			model.Draw(canvas)
			for line := range strings.Lines(canvas.String()) {
				if width := ansi.StringWidth(line); width != canvas.Width {
					r.Fatalf("a row is %d cells wide in a window of %d:\n%s", width, canvas.Width, canvas)
				}
			}
		}
	})
}

// longRun is a form being filled in at 1280x720, over 40 frames that its steps go round.
func longRun(steps int) session.Change {
	const frames = 40
	change := session.Change{
		Run:      &session.Run{ID: "long", Task: "Fill in the form", Status: session.RunDone, Width: 1280, Height: 720, Opening: 1, Branch: 1},
		Branches: []session.Branch{{ID: 1}},
	}
	for i := range frames {
		page := runtest.Page{Width: 1280, Height: 720, Fields: []string{strings.Repeat("x", i), "", ""}}
		change.Frames = append(change.Frames, page.Frame(session.FrameID(i+1)))
	}
	for i := range steps {
		change.Steps = append(change.Steps, &session.Step{
			ID: session.StepID(i + 1), Parent: session.StepID(i), Branch: 1, Status: session.OK, Reason: "it comes next", Result: "Typed.",
			Action: session.Action{Kind: session.Type, Target: "E0", Value: fmt.Sprint(i)}, Target: &session.Target{Element: change.Frames[0].Elements[0]},
			Before: session.FrameID(i%frames + 1), After: session.FrameID((i+1)%frames + 1),
		})
	}
	return change
}

// bench is a replay at 200x60 in sixel, from a key to the bytes for the terminal.
type bench struct {
	*viewer
	screen *console.Canvas
}

func newBench(b *testing.B, tty *os.File, run session.Controller) *bench {
	bench := &bench{viewer: newViewer(hiddenWindow(b, tty, termimg.Sixel), run, Options{})}
	bench.respond(b, tea.WindowSizeMsg{Width: 200, Height: 60})
	return bench
}

func (bench *bench) respond(b *testing.B, message tea.Msg) {
	bench.Update(message)
	finishRendering(bench, bench.window, bench.pictures.Current)
	next := console.NewCanvas(bench.size.X, bench.size.Y)
	bench.Draw(next)
	console.Repaint(bench.screen, next)
	if bench.screen = next; next.Graphic == nil {
		b.Fatalf("no image:\n%s", next)
	}
}

func BenchmarkKeyToFrame(b *testing.B) {
	_, run := storeRun(b, longRun(10_000))
	tty := ptytest.Open(b, ptytest.Options{}).TTY
	b.Run("neighbour", func(b *testing.B) {
		bench := newBench(b, tty, run)
		for b.Loop() {
			b.StopTimer() // the reader looks at a step while its neighbours are prefetched
			finishRendering(bench, bench.window, func() bool { return false })
			b.StartTimer()
			bench.respond(b, keyOf("j"))
		}
	})
	b.Run("jump", func(b *testing.B) {
		bench := newBench(b, tty, run)
		for b.Loop() {
			bench.pictures = picture.Cache{}
			goTo(bench.viewer, (bench.run.Cursor.Position+1237)%10_000)
			bench.respond(b, nil)
		}
	})
	b.Run("tick", func(b *testing.B) {
		bench := newBench(b, tty, run)
		for b.Loop() {
			bench.respond(b, spinnerTick{})
		}
	})
}

func BenchmarkOpenToFirstFrame(b *testing.B) {
	tty := ptytest.Open(b, ptytest.Options{}).TTY
	for _, steps := range []int{1000, 10_000} {
		library, _ := storeRun(b, longRun(steps))
		b.Run(fmt.Sprint(steps, "_steps"), func(b *testing.B) {
			for b.Loop() {
				run, err := library.View(b.Context(), "long")
				if err != nil {
					b.Fatal(err)
				}
				newBench(b, tty, run)
				_ = run.Close()
			}
		})
	}
}
