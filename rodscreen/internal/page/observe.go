package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// Observer takes the frames of a context. Only the goroutine that drives the screen uses it.
type Observer struct {
	context *Context
	// prepared is the frame that the last action ended on, until it is observed.
	prepared   *session.Frame
	preparedAt time.Time
}

// KeepFrame lets an observation that follows at once use a frame that was just taken. nil withdraws it.
func (o *Observer) KeepFrame(frame *session.Frame) { o.prepared, o.preparedAt = frame, time.Now() }

// Observe returns the frame for the run's record, and marks the moment on the tape.
func (o *Observer) Observe(ctx context.Context) (*session.Frame, error) {
	defer o.context.Network.MarkObserved()
	defer o.context.GateUserTabs()
	prepared := o.prepared
	o.prepared = nil
	if prepared != nil && time.Since(o.preparedAt) < 50*time.Millisecond {
		return prepared, nil
	}
	frame, _, err := o.Capture(ctx)
	return frame, err
}

// Capture observes the tab in front. The page is nil if it could not be read.
func (o *Observer) Capture(ctx context.Context) (*session.Frame, *dom.Page, error) {
	c := o.context
	for attempt := 1; ; attempt++ {
		t, err := c.Tabs.Front(ctx)
		if err != nil {
			return nil, nil, err
		}
		frame, page, err := t.capture(ctx)
		if err == nil {
			t.frame = new(*frame)
			return frame, page, nil
		}
		problem := c.Health.Explain(ctx, t, err)
		if lost := c.Health.Fatal(ctx); lost != nil {
			return nil, nil, lost
		}
		// A page that navigates or closes while it is read is worth another try.
		status := t.Status()
		fleeting := chrome.IsRefusal(err) && status.Obstacle() == nil || status.Closed || IsDialog(err) && status.Dialog == nil
		if !fleeting || attempt == 3 {
			return t.FallbackFrame(ctx, frame.Picture, problem), nil, nil
		}
	}
}

// capture asks for the picture, the tree and the state at once. With an error
// the frame may still have a picture.
func (t *Tab) capture(parent context.Context) (*session.Frame, *dom.Page, error) {
	c := t.Root.Context
	ctx, done := c.Health.WhileResponsive(parent, t)
	defer done()
	var (
		frame      = &session.Frame{At: time.Now()}
		others     sync.WaitGroup
		cookies    string
		pictureErr error
	)
	photograph := func() { frame.Picture, pictureErr = t.Screenshot(ctx) }
	// A popup whose first navigation was refused never paints, unless its opener writes in it.
	unborn := t.Status().URL == ""
	page, err := t.readWhile(ctx, true, func() {
		if !unborn {
			others.Go(photograph)
		}
		others.Go(func() { frame.Tabs, cookies = c.Tabs.List(ctx), c.Reader.cookieDigest(ctx) })
	})
	if err == nil {
		if unborn && page.Empty() {
			frame.Picture = c.Browser.blankPicture()
		} else if unborn {
			others.Go(photograph)
		}
		t.describe(page, c.Reader.stateOf(ctx, page), frame)
		for _, target := range t.renderers() {
			target.Start(c.Browser.Life, proto.RuntimeReleaseObjectGroup{ObjectGroup: ObjectGroup})
		}
	}
	others.Wait()
	if err = cmp.Or(err, pictureErr); err != nil {
		return frame, nil, cmp.Or(context.Cause(ctx), err)
	}
	if cookies != "" {
		frame.State["cookies"] = cookies
	}
	return frame, page, nil
}

// FallbackFrame is the frame of a page that cannot be read: the last one known, with the reason.
func (t *Tab) FallbackFrame(ctx context.Context, picture *session.Picture, problem error) *session.Frame {
	c, status := t.Root.Context, t.Status()
	frame := session.Frame{}
	if t.frame != nil && t.frame.URL == status.URL {
		frame = *t.frame
	} else if t.frame != nil {
		frame.Picture, frame.Text = t.frame.Picture, t.frame.Text // a secret in the picture is found by its text
	}
	if frame.Picture = cmp.Or(frame.Picture, picture); frame.Picture == nil {
		frame.Picture = c.Browser.blankPicture()
	}
	frame.At, frame.URL, frame.Tabs, frame.Dialog = time.Now(), status.URL, c.Tabs.List(ctx), status.Dialog
	frame.Elements, frame.State, frame.Tree = nil, nil, "["+problem.Error()+"]"
	if status.Dialog == nil {
		frame.Problem = problem.Error()
	}
	return &frame
}

func (b *Browser) blankPicture() *session.Picture {
	blank := image.NewRGBA(image.Rect(0, 0, b.Options.Width, b.Options.Height))
	draw.Draw(blank, blank.Rect, image.White, image.Point{}, draw.Src)
	return session.PictureFromImage(blank)
}

// Screenshot returns the viewport, at the size of the options.
func (t *Tab) Screenshot(ctx context.Context) (*session.Picture, error) {
	last := t.frame
	showPointer, err := t.hidePointer(ctx)
	if err != nil {
		return nil, err
	}
	defer showPointer()
	var shot struct{ Data []byte }
	request := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatPng, OptimizeForSpeed: true}
	if err := t.Root.Start(ctx, request).Wait(&shot); err != nil {
		return nil, err
	}
	size, err := png.DecodeConfig(bytes.NewReader(shot.Data))
	if err != nil {
		return nil, fmt.Errorf("read the screenshot: %w", err)
	}
	options := t.Root.Context.Browser.Options
	if size.Width == options.Width && size.Height == options.Height {
		return pictureOf(shot.Data, last), nil
	}
	// Some displays keep their own scale, whatever is emulated.
	pixels, err := session.PictureFromPNG(shot.Data).Pixels()
	if err != nil {
		return nil, err
	}
	scaled := image.NewRGBA(image.Rect(0, 0, options.Width, options.Height))
	draw.BiLinear.Scale(scaled, scaled.Rect, pixels, pixels.Rect, draw.Src, nil)
	return session.PictureFromImage(scaled), nil
}

// pictureOf spares an unchanged page its decoding. For any other it starts
// that at once, since every frame's pixels are compared and recorded.
func pictureOf(data []byte, last *session.Frame) *session.Picture {
	if last != nil && last.Picture != nil {
		if known, err := last.Picture.PNG(); err == nil && bytes.Equal(known, data) {
			return last.Picture
		}
	}
	picture := session.PictureFromPNG(data)
	go func() { _, _ = picture.Pixels() }() // its next caller gets the same error
	return picture
}
