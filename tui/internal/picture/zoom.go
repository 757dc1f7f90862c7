package picture

import (
	"image"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Zoom is a magnification, and the point of the frame that it centres on.
type Zoom struct {
	// Level is from 0, the whole page, to [MaxZoom].
	Level  int
	Centre image.Point
}

// MaxZoom is the highest level.
const MaxZoom = 4

// Factor is the magnification.
func (z Zoom) Factor() float64 { return [MaxZoom + 1]float64{1, 1.5, 2, 3, 4}[z.Level] }

// Crop returns the part of a picture of that size that the zoom shows.
func (z Zoom) Crop(size image.Point) image.Rectangle {
	part := image.Pt(int(float64(size.X)/z.Factor()), int(float64(size.Y)/z.Factor()))
	corner := image.Pt(widget.Clamp(z.Centre.X-part.X/2, 0, size.X-part.X), widget.Clamp(z.Centre.Y-part.Y/2, 0, size.Y-part.Y))
	return image.Rectangle{Min: corner, Max: corner.Add(part)}
}

// Panned moves the zoom by a quarter of what it shows.
func (z Zoom) Panned(key string, size image.Point) Zoom {
	crop := z.Crop(size)
	z.Centre = Middle(crop)
	switch key {
	case "H", "shift+left":
		z.Centre.X -= crop.Dx() / 4
	case "L", "shift+right":
		z.Centre.X += crop.Dx() / 4
	case "K", "shift+up":
		z.Centre.Y -= crop.Dy() / 4
	default:
		z.Centre.Y += crop.Dy() / 4
	}
	return z
}

// TargetOf is the box to outline for a step. It is empty if the step has no target.
func TargetOf(step *session.Step) image.Rectangle {
	switch {
	case step.Target != nil && !step.Target.Box.Rect().Empty():
		return step.Target.Box.Rect()
	case step.Action.X != nil && step.Action.Y != nil:
		return BoxAround(*step.Action.X, *step.Action.Y)
	}
	return image.Rectangle{}
}

// BoxAround is the box to outline around a point.
func BoxAround(x, y int) image.Rectangle { return image.Rect(x-6, y-6, x+6, y+6) }

// Middle is the centre of area.
func Middle(area image.Rectangle) image.Point { return area.Min.Add(area.Size().Div(2)) }
