// Package marks draws on copies of frames: the refs that a model points with,
// the outline of a target, and the difference between two pictures.
package marks

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/tabstep/tabstep/session"
)

// ErrNoPicture is returned for a frame that was recorded without an image.
var ErrNoPicture = errors.New("the frame has no image")

const (
	labelPoints   = 13
	labelHeight   = 15
	labelBaseline = 12
	labelPadding  = 2
)

var labelFont = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(gobold.TTF) })

// Draw returns a copy of the frame's picture with each element that has a ref
// boxed and labelled. A label shares its box's colour, and keeps clear of other
// labels and of the page's text where it can.
func Draw(frame *session.Frame) (*image.RGBA, error) {
	if frame == nil || frame.Picture == nil {
		return nil, ErrNoPicture
	}
	pixels, err := frame.Picture.Pixels()
	if err != nil {
		return nil, err
	}
	face, err := labelFace()
	if err != nil {
		return nil, fmt.Errorf("load the font for marks: %w", err)
	}
	marked := clone(pixels)
	elements := slices.DeleteFunc(slices.Clone(frame.Elements), func(element session.Element) bool {
		return element.Ref == "" || !element.Box.Rect().Overlaps(marked.Rect)
	})
	for i, element := range elements {
		stroke(marked, element.Box.Rect().Intersect(marked.Rect), 2, markColor(i))
	}
	var labels []image.Rectangle
	for i, element := range elements {
		size := image.Pt(font.MeasureString(face, element.Ref).Ceil()+2*labelPadding, labelHeight)
		label := placeLabel(size, element.Box.Rect().Intersect(marked.Rect), marked.Rect, labels, frame.Text)
		labels = append(labels, label)
		fill(marked, label, markColor(i))
		pen := font.Drawer{Dst: marked, Src: image.White, Face: face, Dot: fixed.P(label.Min.X+labelPadding, label.Min.Y+labelBaseline)}
		pen.DrawString(element.Ref)
	}
	return marked, nil
}

// labelFace returns a new face, as one is not safe for concurrent use.
func labelFace() (font.Face, error) {
	parsed, err := labelFont()
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: labelPoints, DPI: 72, Hinting: font.HintingFull})
}

// markColor cycles through colours that are dark enough for white text.
func markColor(index int) color.RGBA {
	colors := [...]color.RGBA{
		{200, 16, 46, 255}, {0, 82, 204, 255}, {0, 112, 60, 255},
		{123, 31, 162, 255}, {176, 72, 0, 255}, {0, 105, 120, 255},
	}
	return colors[index%len(colors)]
}

// placeLabel picks the spot at box's corners that hides the least.
func placeLabel(size image.Point, box, page image.Rectangle, labels []image.Rectangle, text []session.TextBox) image.Rectangle {
	left, right, above, below := box.Min.X, box.Max.X-size.X, box.Min.Y-size.Y, box.Max.Y
	corners := []image.Point{
		{left, above}, box.Min, {right, above}, {right, box.Min.Y},
		{left - size.X, box.Min.Y}, {box.Max.X, box.Min.Y}, {left, below}, {right, below},
	}
	best, least := image.Rectangle{}, math.MaxInt
	for _, corner := range corners {
		corner.X = max(0, min(corner.X, page.Max.X-size.X))
		corner.Y = max(0, min(corner.Y, page.Max.Y-size.Y))
		spot, hidden := image.Rectangle{Min: corner, Max: corner.Add(size)}, 0
		for _, label := range labels {
			hidden += 100 * area(spot.Intersect(label))
		}
		for _, run := range text {
			hidden += area(spot.Intersect(run.Box.Rect()))
		}
		if hidden == 0 {
			return spot
		}
		if hidden < least {
			best, least = spot, hidden
		}
	}
	return best
}

func area(box image.Rectangle) int { return box.Dx() * box.Dy() }

func clone(source *image.RGBA) *image.RGBA {
	return &image.RGBA{Pix: slices.Clone(source.Pix), Stride: source.Stride, Rect: source.Rect}
}

func fill(canvas *image.RGBA, box image.Rectangle, paint color.RGBA) {
	draw.Draw(canvas, box, image.NewUniform(paint), image.Point{}, draw.Src)
}

// stroke paints a border just inside box.
func stroke(canvas *image.RGBA, box image.Rectangle, width int, paint color.RGBA) {
	inner := box.Inset(width)
	fill(canvas, image.Rect(box.Min.X, box.Min.Y, box.Max.X, inner.Min.Y), paint)
	fill(canvas, image.Rect(box.Min.X, inner.Max.Y, box.Max.X, box.Max.Y), paint)
	fill(canvas, image.Rect(box.Min.X, box.Min.Y, inner.Min.X, box.Max.Y), paint)
	fill(canvas, image.Rect(inner.Max.X, box.Min.Y, box.Max.X, box.Max.Y), paint)
}
