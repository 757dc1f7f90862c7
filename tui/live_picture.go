package tui

import (
	"context"
	"image"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/runview"
)

// ageShownFrom is the age from which a picture of the live page says how old it is.
const ageShownFrom = 2 * time.Second

// livePicture puts previews of the live page in place of its newest recorded
// frame. It asks for the next preview only once the terminal has taken in the
// last, so the rate is what the link can bear.
type livePicture struct {
	*window
	run *runview.View
	// source is nil if the run gives no previews.
	source session.Previewer

	preview session.Preview
	// subject is the preview's frame, if it has one.
	subject picture.Subject
	arrived time.Time

	// cancel ends the request that is under way; it is nil if there is none.
	cancel   context.CancelFunc
	requests int
	// drawn and delivered are the newest previews on the canvas and on the terminal.
	drawn, delivered int
	// resting is set while the link is left free for keys and text.
	resting bool
	ticking bool
}

type (
	previewArrived struct {
		request int
		preview session.Preview
		err     error
	}
	previewDue struct{}
	ageTick    struct{}
)

func newLivePicture(w *window, run *runview.View, controller session.Controller) livePicture {
	source, _ := controller.(session.Previewer)
	return livePicture{window: w, run: run, source: source}
}

// covers reports whether a spec shows the live page as it is, and not a record of it.
func (l *livePicture) covers(spec picture.Spec) bool {
	step := l.run.Cursor.Step()
	// A stop records a frame, so a step that waits through it has an older one.
	ofOpenStep := step != nil && !step.Status.Finished() && spec.First.Frame == step.Before
	return l.run.AtLiveEdge() && !spec.Empty() && spec.Mode == picture.Plain && (spec.First.Frame == l.run.Frame || ofOpenStep)
}

// current reports whether the preview is newer than every recorded frame.
func (l *livePicture) current() bool { return l.preview.Serial != 0 && l.preview.Base == l.run.Frame }

// apply puts the preview into a spec of the live page. The ring of the waiting
// step follows its target; any other step's is left out, since it may be wrong now.
func (l *livePicture) apply(spec picture.Spec, ownTarget bool) picture.Spec {
	if !l.covers(spec) || !l.current() || l.preview.Frame == nil && spec.First.Frame == l.run.Frame {
		return spec
	}
	if spec.First.Frame = l.run.Frame; l.preview.Frame != nil {
		spec.First.Source = l.subject.Source
	}
	step := l.run.Cursor.Step()
	switch {
	case ownTarget || step == nil:
	case step.ID != l.preview.Step:
		spec.First.Target = image.Rectangle{}
	case step.Target != nil || l.preview.Problem != "":
		spec.First.Target = l.preview.Target.Rect()
	}
	return spec
}

// frame returns the page as it is pictured, or nil if that is the recorded frame.
func (l *livePicture) frame() *session.Frame {
	if !l.current() {
		return nil
	}
	return l.preview.Frame
}

// stepProblem says why the step in view would be withdrawn if it were approved, or returns "".
func (l *livePicture) stepProblem() string {
	if step := l.run.WaitingStep(); step == nil || !l.current() || step.ID != l.preview.Step {
		return ""
	}
	return l.preview.Problem
}

// keepFollowing asks for the next preview when it is time to, and keeps the label's age counting.
func (l *livePicture) keepFollowing() tea.Cmd {
	if l.pictures.Current() {
		l.drawn = l.preview.Serial
	}
	if !l.covers(l.pictures.Wanted) {
		l.stopFollowing()
		return nil
	}
	return tea.Batch(l.request(), l.keepAging())
}

func (l *livePicture) request() tea.Cmd {
	if l.source == nil || l.cancel != nil || l.resting || l.delivered != l.preview.Serial {
		return nil
	}
	ctx, cancel := context.WithCancel(l.ctx)
	l.cancel = cancel
	l.requests++
	source, request, after := l.source, l.requests, l.preview.Serial
	if !l.preview.Following && l.arrived.IsZero() {
		after = 0 // the run may still be following, and then has nothing newer
	}
	return func() tea.Msg {
		defer cancel()
		preview, err := source.NextPreview(ctx, after)
		return previewArrived{request, preview, err}
	}
}

// stopFollowing ends the request under way. The preview then ages like any picture.
func (l *livePicture) stopFollowing() {
	if l.cancel != nil {
		l.cancel()
		l.cancel = nil
	}
	if l.preview.Following {
		l.preview.Following, l.preview.At, l.arrived = false, time.Now(), time.Time{}
	}
}

func (l *livePicture) update(message tea.Msg) {
	switch message := message.(type) {
	case previewArrived:
		if message.request == l.requests && l.cancel != nil {
			l.receive(message)
		}
	case previewDue:
		l.resting = false
	case ageTick:
		l.ticking = false
	}
}

func (l *livePicture) receive(arrived previewArrived) {
	if l.cancel = nil; arrived.err != nil { // the run is over, or is an earlier release
		l.source = nil
		l.stopFollowing()
		return
	}
	if next := arrived.preview; next.Frame != nil && (next.Frame != l.preview.Frame || next.Base != l.preview.Base) {
		l.subject = picture.Loaded(next.Base, next.Frame)
	}
	l.preview, l.arrived = arrived.preview, time.Now()
}

// mark names the preview on the canvas, for the console to report back.
func (l *livePicture) mark() string { return strconv.Itoa(l.drawn) }

// shown takes in the console's report. The link then rests for as long as the picture took.
func (l *livePicture) shown(mark string) tea.Cmd {
	serial, _ := strconv.Atoi(mark)
	if serial <= l.delivered {
		return nil
	}
	l.delivered, l.resting = serial, true
	return async.After(min(time.Since(l.arrived), 500*time.Millisecond), previewDue{})
}

// age returns how long the pictured page has gone unchecked. It is not known
// while the page is followed, or if the picture is not of the live page.
func (l *livePicture) age() (age time.Duration, known bool) {
	shown := l.pictures.Shown
	switch {
	case shown == nil || shown.Frame == nil || !l.covers(shown.Spec):
		return 0, false
	case l.current():
		return time.Since(l.preview.At), !l.preview.Following
	}
	return time.Since(shown.Frame.At), !shown.Frame.At.IsZero()
}

func (l *livePicture) keepAging() tea.Cmd {
	age, known := l.age()
	if !known || l.ticking {
		return nil
	}
	l.ticking = true
	return async.After(time.Second-age%time.Second, ageTick{})
}

// label says that the picture follows the page, or else how old it is.
func (l *livePicture) label() string {
	if age, known := l.age(); known && age >= ageShownFrom {
		return l.Warn.Render(format.Span(age) + " old")
	}
	if shown := l.pictures.Shown; shown != nil && l.covers(shown.Spec) && l.current() && l.preview.Following {
		return l.Good.Render("● live")
	}
	return ""
}
