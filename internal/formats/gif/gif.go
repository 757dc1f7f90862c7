// Package gif exports a run as an animation: the page before each step, with
// the target outlined and the action as a caption, and then the final page.
package gif

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
	"time"

	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/session"
)

const (
	minWidth, maxWidth = 560, 1280
	maxHeight          = 1280
	fontSize           = 18
	lineHeight         = 26
	margin             = 14
	progressHeight     = 4
	captionHeight      = progressHeight + 2*lineHeight + margin

	stepDelay = 1600 * time.Millisecond
	lastDelay = 4 * time.Second
)

// scene is one frame of the animation.
type scene struct {
	frame            session.FrameID
	target           *session.Target
	count, status    string
	good             bool
	headline, remark string
	delay            time.Duration
}

// Write writes the animation of path. It tells warn if a caption needs a font that is not installed.
func Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	letters, err := newLettering(fontSize, systemFonts())
	if err != nil {
		return err
	}
	film := film{letters: letters, stage: stageFor(run)}
	animation := &stream{out: out}
	scenes := scenesOf(run, path)
	for i, scene := range scenes {
		page, err := pageOf(ctx, reader, scene)
		if err == nil {
			err = animation.add(film.paint(page, scene, i+1, len(scenes)), scene.delay)
		}
		if err != nil {
			return err
		}
	}
	if letters.lacking {
		warn("no installed font has some characters of the captions, which show as <U+…>; " +
			"for Chinese, Japanese and Korean, install Noto Sans CJK (fonts-noto-cjk)")
	}
	return animation.end()
}

func scenesOf(run *session.Recording, path []*session.Step) []scene {
	var scenes []scene
	last := run.Opening
	for i, step := range path {
		scenes = append(scenes, scene{
			frame: cmp.Or(step.Before, last), target: step.Target, count: fmt.Sprintf("%d/%d", i+1, len(path)),
			status: string(step.Status), good: step.Status == session.OK,
			headline: step.Headline(), remark: cmp.Or(step.Note, step.Reason), delay: stepDelay,
		})
		last = cmp.Or(step.After, step.Before, last)
	}
	end := scene{frame: last, status: string(run.Status), good: run.Status == session.RunDone, headline: run.Summary, remark: run.Task, delay: lastDelay}
	return append(scenes, end)
}

// pageOf returns the scene's picture with its target outlined, or nil if it has none.
func pageOf(ctx context.Context, reader session.Reader, scene scene) (*image.RGBA, error) {
	if scene.frame == 0 {
		return nil, nil
	}
	frame, err := reader.Frame(ctx, scene.frame)
	if err != nil || frame.Picture == nil {
		return nil, err
	}
	page, err := frame.Picture.Pixels()
	if err != nil || scene.target == nil || scene.target.Box.Rect().Empty() {
		return page, err
	}
	return marks.Outline(page, scene.target.Box.Rect()), nil
}

// stageFor returns the part of the canvas that shows the page.
func stageFor(run *session.Recording) image.Rectangle {
	size := fit(image.Pt(cmp.Or(run.Width, 1280), cmp.Or(run.Height, 720)), image.Pt(maxWidth, maxHeight))
	return image.Rect(0, 0, max(size.X, minWidth), size.Y)
}

// fit shrinks size, if need be, to lie within room.
func fit(size, room image.Point) image.Point {
	scale := min(1, float64(room.X)/float64(size.X), float64(room.Y)/float64(size.Y))
	return image.Pt(max(1, int(float64(size.X)*scale+0.5)), max(1, int(float64(size.Y)*scale+0.5)))
}

type film struct {
	letters *lettering
	stage   image.Rectangle
}

func (f film) paint(page *image.RGBA, scene scene, number, total int) *image.RGBA {
	var (
		ground = color.RGBA{0x1b, 0x1b, 0x24, 0xff}
		bright = color.RGBA{0xf4, 0xf4, 0xf8, 0xff}
		dim    = color.RGBA{0xa4, 0xa4, 0xb8, 0xff}
		status = map[bool]color.RGBA{true: {0x5f, 0xd7, 0x9f, 0xff}, false: {0xff, 0xaf, 0x5f, 0xff}}
	)
	width, top := f.stage.Dx(), f.stage.Dy()
	canvas := image.NewRGBA(image.Rect(0, 0, width, top+captionHeight))
	draw.Draw(canvas, canvas.Rect, image.NewUniform(ground), image.Point{}, draw.Src)
	if page == nil {
		f.letters.draw(canvas, "No image was recorded here.", image.Pt(margin, top/2), width, dim)
	} else {
		f.place(canvas, page)
	}
	draw.Draw(canvas, image.Rect(0, top, width*number/total, top+progressHeight), image.NewUniform(marks.Highlight()), image.Point{}, draw.Src)

	pen := image.Pt(margin, top+progressHeight+lineHeight)
	if scene.count != "" {
		pen.X = f.letters.draw(canvas, scene.count, pen, width, dim) + margin
	}
	pen.X = f.letters.draw(canvas, strings.ReplaceAll(scene.status, "_", " "), pen, width, status[scene.good]) + margin
	f.letters.draw(canvas, scene.headline, pen, width, bright)
	f.letters.draw(canvas, scene.remark, image.Pt(margin, pen.Y+lineHeight), width, dim)
	return canvas
}

// place centres the page on the stage.
func (f film) place(canvas, page *image.RGBA) {
	size := fit(page.Rect.Size(), f.stage.Size())
	area := image.Rectangle{Max: size}.Add(f.stage.Size().Sub(size).Div(2))
	if size == page.Rect.Size() {
		draw.Draw(canvas, area, page, image.Point{}, draw.Over)
	} else {
		draw.BiLinear.Scale(canvas, area, page, page.Rect, draw.Over, nil)
	}
}
