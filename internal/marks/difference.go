package marks

import (
	"image"
	"image/color"

	"github.com/tabstep/tabstep/session"
)

// differenceTile is the side of the squares that are tinted around changed
// pixels, so that a change of one pixel survives being scaled down.
const differenceTile = 8

// Difference shows b in pale grey, with the pixels that differ from a
// highlighted. What only one of the pictures covers counts as different.
func Difference(a, b *session.Picture) (*image.RGBA, error) {
	if a == nil || b == nil {
		return nil, ErrNoPicture
	}
	before, err := a.Pixels()
	if err != nil {
		return nil, err
	}
	after, err := b.Pixels()
	if err != nil {
		return nil, err
	}
	shown := image.NewRGBA(before.Rect.Union(after.Rect))
	for y := 0; y < shown.Rect.Max.Y; y += differenceTile {
		for x := 0; x < shown.Rect.Max.X; x += differenceTile {
			paintTile(shown, before, after, image.Rect(x, y, x+differenceTile, y+differenceTile).Intersect(shown.Rect))
		}
	}
	return shown, nil
}

func paintTile(shown, before, after *image.RGBA, tile image.Rectangle) {
	touched := tileDiffers(before, after, tile)
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		for x := tile.Min.X; x < tile.Max.X; x++ {
			was, is := before.RGBAAt(x, y), after.RGBAAt(x, y)
			pale := 160 + uint8(luma(is)*95/255)
			paint := color.RGBA{pale, pale, pale, 255}
			switch {
			case was != is:
				// Shading by the new pixel keeps text legible where a whole area changed.
				paint = shade(Highlight(), luma(is))
			case touched:
				paint = color.RGBA{255, pale - 30, pale - 12, 255}
			}
			shown.SetRGBA(x, y, paint)
		}
	}
}

func tileDiffers(before, after *image.RGBA, tile image.Rectangle) bool {
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		for x := tile.Min.X; x < tile.Max.X; x++ {
			if before.RGBAAt(x, y) != after.RGBAAt(x, y) {
				return true
			}
		}
	}
	return false
}

func luma(pixel color.RGBA) int { return (77*int(pixel.R) + 150*int(pixel.G) + 29*int(pixel.B)) >> 8 }

// shade returns a dark to light version of base, for a brightness of 0 to 255.
func shade(base color.RGBA, brightness int) color.RGBA {
	channel := func(value uint8) uint8 {
		dark, light := int(value)/2, (int(value)+255)/2
		return uint8(dark + (light-dark)*brightness/255)
	}
	return color.RGBA{channel(base.R), channel(base.G), channel(base.B), 255}
}
