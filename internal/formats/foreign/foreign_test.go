package foreign

import (
	"image"
	"math"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestAPasswordIsMaskedEvenInWhatCameBeforeIt(t *testing.T) {
	var builder Builder
	builder.AddStep(&session.Step{Reason: "next I type hunter2", Before: builder.AddShot(Shot{Frame: session.Frame{URL: "/?p=hunter2"}})})
	if first, again, other := builder.Password("hunter2"), builder.Password("hunter2"), builder.Password("x"); first != again || other != "{{PASSWORD_2}}" {
		t.Errorf("got %s, %s, %s", first, again, other)
	}
	run, err := builder.Finish()
	if err != nil {
		t.Fatal(err)
	}
	if frame, err := run.Frames[0](); err != nil || frame.URL != "/?p={{PASSWORD_1}}" || run.Steps[0].Reason != "next I type {{PASSWORD_1}}" {
		t.Errorf("frame %+v, step %+v, %v", frame, run.Steps[0], err)
	}
}

func TestADamagedImageBecomesTheFramesProblem(t *testing.T) {
	frame, err := Shot{Image: func() ([]byte, error) { return []byte("not an image"), nil }, Viewport: image.Pt(8, 8)}.load()
	if err != nil || frame.Picture != nil || !strings.HasPrefix(frame.Problem, "no image: ") {
		t.Errorf("got %+v, %v", frame, err)
	}
}

func TestAbsurdNumbersStayInRange(t *testing.T) {
	for _, absurd := range []float64{math.NaN(), math.Inf(1), -1e300} {
		if pixel := Pixel(absurd); !Time(absurd).IsZero() || max(pixel, -pixel) > 1e6 {
			t.Errorf("%g gives %v and %d", absurd, Time(absurd), pixel)
		}
	}
}
