package rodscreen

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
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

func (w *world) observe(ctx context.Context) (*session.Frame, error) {
	defer w.observed()
	prepared := w.prepared
	w.prepared = nil
	if prepared != nil && time.Since(w.preparedAt) < 50*time.Millisecond {
		return prepared, nil
	}
	frame, _, err := w.look(ctx)
	return frame, err
}

// look observes the tab in front. The page is nil if it could not be read.
func (w *world) look(ctx context.Context) (*session.Frame, *dom.Page, error) {
	for attempt := 1; ; attempt++ {
		t, err := w.front(ctx)
		if err != nil {
			return nil, nil, err
		}
		frame, page, err := t.capture(ctx)
		if err == nil {
			t.frame = new(*frame)
			return frame, page, nil
		}
		problem := w.explain(ctx, t, err)
		if lost := w.lost(ctx); lost != nil {
			return nil, nil, lost
		}
		// A page that navigates or closes while it is read is worth another try.
		status := t.status()
		fleeting := isRefusal(err) && status.obstacle() == nil || status.closed || isDialog(err) && status.dialog == nil
		if !fleeting || attempt == 3 {
			return t.standIn(ctx, frame.Picture, problem), nil, nil
		}
	}
}

// capture asks for the picture, the tree and the state at once. With an error
// the frame may still have a picture.
func (t *tab) capture(parent context.Context) (*session.Frame, *dom.Page, error) {
	w := t.root.world
	ctx, done := w.responsive(parent, t)
	defer done()
	var (
		frame      = &session.Frame{At: time.Now()}
		others     sync.WaitGroup
		cookies    string
		pictureErr error
	)
	photograph := func() { frame.Picture, pictureErr = t.screenshot(ctx) }
	// A popup whose first navigation was refused never paints, unless its opener writes in it.
	unborn := t.status().url == ""
	page, err := t.readWhile(ctx, func() {
		if !unborn {
			others.Go(photograph)
		}
		others.Go(func() { frame.Tabs, cookies = w.listTabs(ctx), w.cookieDigest(ctx) })
	})
	if err == nil {
		if unborn && page.Empty() {
			frame.Picture = w.screen.blankPicture()
		} else if unborn {
			others.Go(photograph)
		}
		t.describe(page, frame)
		frame.State = w.stateOf(ctx, page)
		for _, p := range t.renderers() {
			p.Start(w.screen.life, proto.RuntimeReleaseObjectGroup{ObjectGroup: objectGroup})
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

// standIn is the frame of a page that cannot be read: the last one known, with the reason.
func (t *tab) standIn(ctx context.Context, picture *session.Picture, problem error) *session.Frame {
	w, status := t.root.world, t.status()
	frame := session.Frame{}
	if t.frame != nil && t.frame.URL == status.url {
		frame = *t.frame
	} else if t.frame != nil {
		frame.Picture, frame.Text = t.frame.Picture, t.frame.Text // a secret in the picture is found by its text
	}
	if frame.Picture = cmp.Or(frame.Picture, picture); frame.Picture == nil {
		frame.Picture = w.screen.blankPicture()
	}
	frame.At, frame.URL, frame.Tabs, frame.Dialog = time.Now(), status.url, w.listTabs(ctx), status.dialog
	frame.Elements, frame.State, frame.Tree = nil, nil, "["+problem.Error()+"]"
	if status.dialog == nil {
		frame.Problem = problem.Error()
	}
	return &frame
}

func (s *Screen) blankPicture() *session.Picture {
	blank := image.NewRGBA(image.Rect(0, 0, s.options.Width, s.options.Height))
	draw.Draw(blank, blank.Rect, image.White, image.Point{}, draw.Src)
	return session.PictureFromImage(blank)
}

func (t *tab) screenshot(ctx context.Context) (*session.Picture, error) {
	last := t.frame
	showPointer, err := t.hidePointer(ctx)
	if err != nil {
		return nil, err
	}
	defer showPointer()
	var shot struct{ Data []byte }
	request := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatPng, OptimizeForSpeed: true}
	if err := t.root.Start(ctx, request).Wait(&shot); err != nil {
		return nil, err
	}
	size, err := png.DecodeConfig(bytes.NewReader(shot.Data))
	if err != nil {
		return nil, fmt.Errorf("read the screenshot: %w", err)
	}
	options := t.root.world.screen.options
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

func (t *tab) describe(page *dom.Page, frame *session.Frame) {
	frame.URL, frame.Title, frame.Text = t.addressOf(page), page.Main.Title, page.TextBoxes()
	var outside []*dom.Node
	for _, control := range page.Controls {
		switch {
		case !control.Offered():
		case control.Visible().Empty():
			outside = append(outside, control)
		default:
			element := t.element(control)
			element.Box = control.Visible().Round()
			frame.Elements = append(frame.Elements, element)
		}
	}
	tree, _ := excerpt(page.Lines(dom.Outline{Ref: t.refs.of}), 0, treeLimit, `read_page`)
	frame.Tree = strings.TrimSpace(tree + t.describeOutside(page, outside))
}

// addressOf returns the page's URL; for an error page, the one that failed.
func (t *tab) addressOf(page *dom.Page) string {
	if strings.HasPrefix(page.Main.URL, "chrome-error:") {
		return t.status().url
	}
	return page.Main.URL
}

func (t *tab) element(n *dom.Node) session.Element {
	box := n.Face().Box
	if n.InDropDown() && box.Empty() {
		box = n.Select().Box
	}
	return session.Element{
		Ref: t.refs.known(n), Role: n.Kind(), Name: n.Name(), Value: dom.Shorten(n.Value(), 200),
		Box: box.Round(), Password: n.IsPassword(),
	}
}

// describeOutside says what lies beyond the viewport, and names the nearest controls.
func (t *tab) describeOutside(page *dom.Page, outside []*dom.Node) string {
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
			text.WriteString("\n" + page.Line(n, t.refs.of(n)))
		}
	}
	if more := len(outside) - len(nearest); more > 0 {
		fmt.Fprintf(&text, "\n"+`[%d more are out of view; scroll, use find, or read_page with "filter": "all".]`, more)
	}
	return text.String()
}

// excerpt joins as many lines from offset on as fit the limit, and says how to read on.
func excerpt(lines []string, offset, limit int, action string) (string, error) {
	if offset < 0 || offset > 0 && offset >= len(lines) {
		return "", missf(`there are %d lines; give an "offset" from 0 to %d`, len(lines), max(0, len(lines)-1))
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

// stateOf digests what pixels do not show. A paused page runs no script for us,
// so its storage and its panes go unread.
func (w *world) stateOf(ctx context.Context, page *dom.Page) map[string]string {
	state := map[string]string{"form values": digest(page.FormValues())}
	if w.frozen() {
		return state
	}
	var calls []*chrome.Pending
	for _, realm := range w.realmsInView(page) {
		realm.Session = realm.WithTimeout(frameTimeout)
		calls = append(calls, realm.watch(ctx, "state()"))
	}
	var storage, scroll []string
	for _, call := range calls {
		read, err := valueOf[struct{ Storage, Scroll *string }](call)
		if err != nil || read.Scroll == nil {
			return state
		}
		if scroll = append(scroll, *read.Scroll); read.Storage != nil {
			storage = append(storage, *read.Storage)
		}
	}
	if state["scroll"] = digest(scroll); len(storage) == len(calls) {
		state["storage"] = digest(storage)
	}
	return state
}

// realmsInView returns the page's own realm, then those of the frames that show.
func (w *world) realmsInView(page *dom.Page) []realm {
	const most = 8
	var realms []realm
	for _, document := range page.Documents {
		if document.Owner != nil && document.Owner.Visible().Empty() {
			continue
		}
		if realm, scripted := w.realmOf(document); scripted && len(realms) < most {
			realms = append(realms, realm)
		}
	}
	return realms
}

// cookieDigest leaves out expiry times, which count from when a cookie arrived.
func (w *world) cookieDigest(ctx context.Context) string {
	jar, err := proto.StorageGetCookies{BrowserContextID: w.id}.Call(w.screen.conn.Browser().In(ctx))
	if err != nil {
		return ""
	}
	cookies := make([]string, len(jar.Cookies))
	for i, cookie := range jar.Cookies {
		cookies[i] = cookie.Domain + cookie.Path + " " + cookie.Name + "=" + cookie.Value
	}
	slices.Sort(cookies)
	return digest(cookies)
}

func digest(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
