package marks

import (
	"image"
	"image/color"
)

// Highlight returns the colour of outlines and of changed pixels.
func Highlight() color.RGBA { return color.RGBA{255, 0, 135, 255} }

// Outline returns a copy of source with a ring around box.
func Outline(source *image.RGBA, box image.Rectangle) *image.RGBA {
	outlined := clone(source)
	OutlineInPlace(outlined, box)
	return outlined
}

// OutlineInPlace draws a ring around box, edged in white so that it shows on
// any background. It draws nothing for a box that is off the canvas.
func OutlineInPlace(canvas *image.RGBA, box image.Rectangle) {
	if !box.Overlaps(canvas.Rect) {
		return
	}
	ring := box.Inset(-6).Intersect(canvas.Rect)
	stroke(canvas, ring, 5, color.RGBA{255, 255, 255, 255})
	stroke(canvas, ring.Inset(1), 3, Highlight())
}
