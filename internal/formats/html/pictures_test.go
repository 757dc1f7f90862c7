package html

import (
	"bytes"
	"fmt"
	"image"
	"testing"
	"time"

	"github.com/go-rod/rod"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// changingRun types, scrolls both ways, resizes, and has a branch that goes back.
func changingRun() session.Change {
	run := runtest.Sample("run1")
	run.Frames, run.Steps, run.Events = nil, nil, nil
	pages := []runtest.Page{{}, {Fields: []string{"A"}}, {Fields: []string{"A"}, Scroll: 37}, {Fields: []string{"AB"}, Scroll: 5}, {Width: 300}, {}}
	for i := range maxLayers + 2 {
		pages = append(pages, runtest.Page{Fields: []string{"", fmt.Sprint(i)}, Scroll: 3 * i})
	}
	for i, page := range pages {
		if page.Height = 200; page.Width == 0 {
			page.Width = 320
		}
		run.Frames = append(run.Frames, page.Frame(session.FrameID(i+1)))
		run.Steps = append(run.Steps, &session.Step{
			ID: session.StepID(i + 1), Parent: session.StepID(i), Branch: 1, Status: session.OK, After: session.FrameID(i + 1),
		})
	}
	for _, step := range run.Steps[5:] {
		step.Branch = 2
	}
	run.Steps[5].Parent, run.Branches[1].ForkStep = 1, 2
	return run
}

func everyStepHasItsPixels(t *testing.T, page *rod.Page, run session.Change) {
	for _, step := range run.Steps {
		page.MustEval(`id => {
			location.hash = "#step-" + id;
			Object.assign(document.querySelector("#step-" + id + " .after svg").style, {position: "fixed", left: 0, top: 0});
		}`, step.ID)
		want := run.Frames[step.After-1].Picture
		pixels, _ := want.Pixels()
		for deadline := time.Now().Add(time.Minute); ; {
			screen, err := session.PictureFromPNG(page.MustScreenshot()).Pixels()
			if err == nil && runtest.SamePixels(session.PictureFromImage(screen.SubImage(pixels.Rect)), want) {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("the picture of step %d differs from its frame: %v", step.ID, err)
			}
		}
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	var out bytes.Buffer
	writer := newPictureWriter(&out)
	size := func(page runtest.Page) int {
		page.Width, page.Height = 640, 480
		picture, before := page.Frame(1).Picture, out.Len()
		pixels, _ := picture.Pixels()
		if _, err := writer.write(picture, pixels); err != nil {
			t.Fatal(err)
		}
		return out.Len() - before
	}
	whole := size(runtest.Page{})
	typed, scrolled, again := size(runtest.Page{Fields: []string{"Ada"}}), size(runtest.Page{Fields: []string{"Ada"}, Scroll: 30}), size(runtest.Page{})
	if typed > whole/10 || scrolled > whole/3 || again != 0 {
		t.Errorf("bytes: %d whole, %d typed, %d scrolled, %d seen before", whole, typed, scrolled, again)
	}
	for i := range 3 * maxLayers {
		size(runtest.Page{Scroll: 100 + i})
		if layers, _ := regions(writer.rows, image.Rect(0, 0, 640, 480)); len(layers) > maxLayers {
			t.Fatalf("a picture has %d layers", len(layers))
		}
	}
}
