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

// OutlineAmong is like [OutlineInPlace], but spares the neighbours: where the ring
// would cover one, it is thin and close to box.
func OutlineAmong(canvas *image.RGBA, box image.Rectangle, neighbours []image.Rectangle) {
	const reach, thin = 6, 2
	// The ring keeps within room, which shrinks on each side that has a neighbour.
	room := box.Inset(-reach)
	for _, other := range neighbours {
		switch centre := other.Min.Add(other.Size().Div(2)); {
		case !other.Overlaps(room) || centre.In(box) || box.In(other):
		case other.Min.X >= box.Max.X-1:
			room.Max.X = other.Min.X
		case other.Max.X <= box.Min.X+1:
			room.Min.X = other.Max.X
		case centre.Y >= box.Max.Y:
			room.Max.Y = other.Min.Y
		case centre.Y < box.Min.Y:
			room.Min.Y = other.Max.Y
		}
	}
	if room == box.Inset(-reach) {
		OutlineInPlace(canvas, box)
		return
	}
	ring := room.Intersect(box.Inset(-thin - 1)).Union(box)
	stroke(canvas, ring.Intersect(canvas.Rect), thin, Highlight())
}
