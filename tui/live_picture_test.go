package tui_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// movingPage is a page with one button, which a test can move, rename and hang.
type movingPage struct {
	*fakescreen.Screen
	changed chan struct{}
	peeks   atomic.Int32

	mutex  sync.Mutex
	status string
	button session.Element
	hung   bool
}

func superviseMoving(t *testing.T, config func(*session.Config)) (*user, *movingPage) {
	page := &movingPage{
		Screen: fakescreen.New(), changed: make(chan struct{}, 1), status: "Approve on your phone",
		button: session.Element{Ref: "E1", Role: "button", Name: "Submit", Box: session.Box{X: 20, Y: 60, Width: 80, Height: 20}},
	}
	return supervise(t, scene{script: `{"action": "click", "name": "Submit"}` + formScript, options: tui.Options{Graphics: "none"}, config: func(c *session.Config) {
		if c.Screen = page; config != nil {
			config(c)
		}
	}}), page
}

func (p *movingPage) change(apply func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	apply()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *movingPage) Observe(context.Context) (*session.Frame, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	pixels := image.NewRGBA(image.Rect(0, 0, fakescreen.Width, fakescreen.Height))
	copy(pixels.Pix, fmt.Sprint(p.status, p.button))
	return &session.Frame{
		URL: "http://shop.test/", Picture: session.PictureFromImage(pixels), Elements: []session.Element{p.button},
		Text: []session.TextBox{{Text: p.status, Box: session.Box{X: 20, Y: 10, Width: 200, Height: 12}}, {Text: p.button.Name, Box: p.button.Box}},
	}, nil
}

func (p *movingPage) Locate(context.Context, session.Action) (*session.Target, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return &session.Target{Element: p.button}, nil
}

func (p *movingPage) Do(context.Context, session.Order) (session.Outcome, error) {
	return session.Outcome{Effects: []string{"It was clicked."}}, nil
}

func (p *movingPage) Watch(context.Context) (<-chan struct{}, func(context.Context) (*session.Frame, error)) {
	return p.changed, func(ctx context.Context) (*session.Frame, error) {
		p.peeks.Add(1)
		p.mutex.Lock()
		hung := p.hung
		p.mutex.Unlock()
		if hung {
			return nil, errors.New("the page does not answer")
		}
		return p.Observe(ctx)
	}
}

// columnOf returns where the screen first shows text.
func (u *user) columnOf(text string) int {
	for line := range strings.Lines(u.Screen()) {
		if before, _, found := strings.Cut(line, text); found {
			return len([]rune(before))
		}
	}
	return -1
}

func TestThePictureFollowsThePageMaskedAndUnrecorded(t *testing.T) {
	u, page := superviseMoving(t, func(config *session.Config) { config.Secrets = []session.Secret{{Name: "PIN", Value: "73519902"}} })
	u.WaitFor("WAITING FOR YOU", "Approve on your phone", "● live")
	page.change(func() { page.status = "Approved with 73519902" })
	u.WaitFor("Approved with {{PIN}}", "● live", "WAITING FOR YOU")
	if frame := u.snapshot().Frame; frame != 1 || strings.Contains(u.Raw(), "73519902") || page.peeks.Load() > 3 {
		t.Errorf("the newest recorded frame is %d, after %d peeks, or the secret was shown", frame, page.peeks.Load())
	}
	u.reads("t", "Take over", "Approved with")
	page.change(func() { page.button.Ref, page.button.Name = "E2", "Continue" })
	u.WaitFor(`button "Continue"`, "that was picked has left")
	u.reads(ctrlS, "nothing was done")
	u.sees(session.Waiting)
}

func TestTheRingFollowsAndApprovalCoversWhatWasShown(t *testing.T) {
	u, page := superviseMoving(t, nil)
	u.WaitFor("WAITING FOR YOU", "● live")
	left := u.columnOf("┗")
	page.change(func() { page.button.Box.X, page.status = 180, "Moved" })
	u.WaitFor("Moved", "WAITING FOR YOU")
	if now := u.columnOf("┗"); left < 0 || now <= left {
		t.Fatalf("the ring went from column %d to %d:\n%s", left, now, u.Screen())
	}
	u.Press("a")
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)

	// Someone who has not seen it move approves the target where it was proposed.
	page.change(func() { page.button.Box.X, page.status = 20, "Back again" })
	u.WaitFor("Back again")
	_ = u.run.Send(t.Context(), session.Command{Verb: session.Approve, ID: u.snapshot().Queue[0].ID}) // the step's status tells
	u.isAsked(3)
	u.sees(session.OK, session.Withdrawn, session.Waiting)

	page.change(func() { page.button.Name = "Delete all" })
	u.WaitFor("It will be withdrawn", "Delete all", "WAITING FOR YOU")
	u.WaitGone("┗")
	u.Press("a")
	u.isAsked(4)
	u.sees(session.OK, session.Withdrawn, session.Withdrawn, session.Waiting)
}

func TestAPictureThatIsNotFollowedSaysHowOldItIs(t *testing.T) {
	u, page := superviseMoving(t, nil)
	u.WaitFor("● live")
	page.change(func() { page.hung = true })
	u.WaitFor("s old")
	u.WaitGone("● live")
	page.change(func() { page.hung, page.status = false, "Awake" })
	u.WaitFor("Awake", "● live")
}

func TestAPageThatNeverRestsCanStillBeApproved(t *testing.T) {
	u, page := superviseMoving(t, nil)
	go func() {
		for tick := 0; t.Context().Err() == nil; tick++ {
			page.change(func() { page.status = fmt.Sprint("Tick ", tick) })
			time.Sleep(10 * time.Millisecond) // the page's own animation
		}
	}()
	u.WaitUntil("the picture streams", func() bool { return page.peeks.Load() > 3 })
	u.approves(1)
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)
}

func TestThePictureFollowsAgainAfterAStop(t *testing.T) {
	u, page := superviseMoving(t, nil)
	u.WaitFor("WAITING FOR YOU", "● live")
	u.reads(ctrlC, "STOPPED")
	u.WaitGone("● live")
	u.reads("c", "WAITING FOR YOU", "● live")
	page.change(func() { page.button.Box.X, page.status = 180, "Moved" })
	u.WaitFor("Moved", "WAITING FOR YOU")
	u.Press("a")
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)
}

func TestAStalledTerminalIsSentNoStreamOfPictures(t *testing.T) {
	u, page := superviseMoving(t, nil)
	u.WaitFor("WAITING FOR YOU", "● live")
	resume := u.Stall()
	before := page.peeks.Load()
	for tick := range 15 {
		page.change(func() { page.status = fmt.Sprint("Tick ", tick) })
		time.Sleep(60 * time.Millisecond) // long enough for each picture to be taken
	}
	// The read that was under way when the terminal stalled may take in one picture.
	if taken := page.peeks.Load() - before; taken > 3 {
		t.Errorf("%d pictures were taken for a terminal that takes in none", taken)
	}
	resume()
	u.WaitFor("Tick 14", "● live")
}
