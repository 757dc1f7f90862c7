package marks

import (
	"image"
	"image/color"
	"testing"
)

func TestARingSparesTheLinksBesideItsTarget(t *testing.T) {
	target := image.Rect(40, 20, 80, 32)
	neighbours := []image.Rectangle{image.Rect(10, 20, 38, 32), image.Rect(81, 20, 99, 32), image.Rect(10, 33, 99, 45)}
	grey := color.RGBA{128, 128, 128, 255}
	page := image.NewRGBA(image.Rect(0, 0, 100, 60))
	fill(page, page.Rect, grey)
	OutlineAmong(page, target, append(neighbours, target, page.Rect))
	for _, link := range neighbours {
		if count(page, link, grey) != link.Dx()*link.Dy() {
			t.Errorf("the link at %v is drawn over", link)
		}
	}
	for _, side := range []image.Point{{39, 26}, {80, 26}, {60, 18}, {60, 32}} {
		if page.RGBAAt(side.X, side.Y) != Highlight() {
			t.Errorf("the ring is missing at %v", side)
		}
	}
}
