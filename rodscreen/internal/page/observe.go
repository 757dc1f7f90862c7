package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

const (
	// treeLimit caps a frame's tree, in bytes.
	treeLimit = 16000
	// nearbyControls is how many controls outside the viewport the tree names.
	nearbyControls = 20
)

// KeepFrame lets an observation that follows at once use a frame that was just taken. nil withdraws it.
func (c *Context) KeepFrame(frame *session.Frame) { c.prepared, c.preparedAt = frame, time.Now() }

// Observe returns the frame for the run's record, and marks the moment on the tape.
func (c *Context) Observe(ctx context.Context) (*session.Frame, error) {
	defer c.Network.MarkObserved()
	defer c.GateUserTabs()
	prepared := c.prepared
	c.prepared = nil
	if prepared != nil && time.Since(c.preparedAt) < 50*time.Millisecond {
		return prepared, nil
	}
	frame, _, err := c.Capture(ctx)
	return frame, err
}

// Capture observes the tab in front. The page is nil if it could not be read.
func (c *Context) Capture(ctx context.Context) (*session.Frame, *dom.Page, error) {
	for attempt := 1; ; attempt++ {
		t, err := c.Front(ctx)
		if err != nil {
			return nil, nil, err
		}
		frame, page, err := t.capture(ctx)
		if err == nil {
			t.frame = new(*frame)
			return frame, page, nil
		}
		problem := c.Explain(ctx, t, err)
		if lost := c.Fatal(ctx); lost != nil {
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
	ctx, done := c.WhileResponsive(parent, t)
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
	page, err := t.readWhile(ctx, func() {
		if !unborn {
			others.Go(photograph)
		}
		others.Go(func() { frame.Tabs, cookies = c.ListTabs(ctx), c.Reader.cookieDigest(ctx) })
	})
	if err == nil {
		if unborn && page.Empty() {
			frame.Picture = c.Browser.blankPicture()
		} else if unborn {
			others.Go(photograph)
		}
		t.describe(page, frame)
		frame.State = c.Reader.stateOf(ctx, page)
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
	frame.At, frame.URL, frame.Tabs, frame.Dialog = time.Now(), status.URL, c.ListTabs(ctx), status.Dialog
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

func (t *Tab) describe(page *dom.Page, frame *session.Frame) {
	frame.URL, frame.Title, frame.Text = t.addressOf(page), page.Main.Title, page.TextBoxes()
	var outside []*dom.Node
	for _, control := range page.Controls {
		switch {
		case !control.Offered():
		case control.Visible().Empty():
			outside = append(outside, control)
		default:
			element := t.Element(control)
			element.Box = control.Visible().Round()
			frame.Elements = append(frame.Elements, element)
		}
	}
	tree, _ := Excerpt(page.Lines(dom.Outline{Ref: t.Refs.Of}), 0, treeLimit, `read_page`)
	frame.Tree = strings.TrimSpace(tree + t.describeOutside(page, outside))
}

// addressOf returns the page's URL; for an error page, the one that failed.
func (t *Tab) addressOf(page *dom.Page) string {
	if strings.HasPrefix(page.Main.URL, "chrome-error:") {
		return t.Status().URL
	}
	return page.Main.URL
}

// Element describes a node as the session does.
func (t *Tab) Element(n *dom.Node) session.Element {
	box := n.Face().Box
	if n.InDropDown() && box.Empty() {
		box = n.Select().Box
	}
	return session.Element{
		Ref: t.Refs.known(n), Role: n.Kind(), Name: n.Name(), Value: dom.Shorten(n.Value(), 200),
		Box: box.Round(), Password: n.IsPassword(),
	}
}

// describeOutside says what lies beyond the viewport, and names the nearest controls.
func (t *Tab) describeOutside(page *dom.Page, outside []*dom.Node) string {
	var text strings.Builder
	main := page.Main
	if above, below := main.Scroll.Y, main.Size.Y-main.Scroll.Y-main.View.H; above >= 1 || below >= 1 {
		fmt.Fprintf(&text, "\n[The page goes on for %.0f px above and %.0f px below the viewport.]", above, max(below, 0))
	}
	if len(outside) == 0 {
		return text.String()
	}
	distance := func(n *dom.Node) float64 { return math.Abs(n.Face().Box.Center().Y - main.View.H/2) }
	nearest := slices.SortedStableFunc(slices.Values(outside), func(a, b *dom.Node) int { return cmp.Compare(distance(a), distance(b)) })
	nearest = nearest[:min(len(nearest), nearbyControls)]
	text.WriteString("\n[Out of view; acting on one scrolls to it:]")
	for _, n := range outside {
		if slices.Contains(nearest, n) {
			text.WriteString("\n" + page.Line(n, t.Refs.Of(n)))
		}
	}
	if more := len(outside) - len(nearest); more > 0 {
		fmt.Fprintf(&text, "\n"+`[%d more are out of view; scroll, use find, or read_page with "filter": "all".]`, more)
	}
	return text.String()
}

// Excerpt joins as many lines from offset on as fit the limit, and says how to read on.
func Excerpt(lines []string, offset, limit int, action string) (string, error) {
	if offset < 0 || offset > 0 && offset >= len(lines) {
		return "", Missf(`there are %d lines; give an "offset" from 0 to %d`, len(lines), max(0, len(lines)-1))
	}
	end := offset
	for size := 0; end < len(lines) && (end == offset || size+len(lines[end]) < limit); end++ {
		size += len(lines[end]) + 1
	}
	text := dom.Shorten(strings.Join(lines[offset:end], "\n"), limit)
	if end < len(lines) {
		text += fmt.Sprintf("\n"+`[Cut at %d characters, after line %d of %d. Read on with %s and "offset": %d.]`, limit, end, len(lines), action, end)
	}
	return text, nil
}
