package palette

import (
	"image"
	"image/color"
	"testing"
)

func painted(paint func(x, y int) color.RGBA) *image.RGBA {
	pixels := image.NewRGBA(image.Rect(0, 0, 255, 64))
	for y := range 64 {
		for x := range 255 {
			pixels.SetRGBA(x, y, paint(x, y))
		}
	}
	return pixels
}

func worstError(source *image.RGBA, reduced *image.Paletted) int {
	worst := 0
	for i, entry := range reduced.Pix {
		shown := reduced.Palette[entry].(color.RGBA)
		for channel, value := range []uint8{shown.R, shown.G, shown.B} {
			off := int(value) - int(source.Pix[4*i+channel])
			worst = max(worst, off, -off)
		}
	}
	return worst
}

func TestAGradientKeepsToTheLimitAndFlatColoursStayExact(t *testing.T) {
	var quantizer Quantizer
	gradient := painted(func(x, y int) color.RGBA { return color.RGBA{uint8(x), uint8(4 * y), 90, 255} })
	if reduced := quantizer.Quantize(gradient, 64); len(reduced.Palette) != 64 || worstError(gradient, reduced) > 18 {
		t.Errorf("%d colours, off by up to %d", len(reduced.Palette), worstError(gradient, reduced))
	}
	colors := []color.RGBA{{255, 255, 255, 255}, {21, 96, 212, 255}, {0, 0, 0, 255}}
	flat := painted(func(x, y int) color.RGBA { return colors[x/(1+y)%3] })
	if reduced := quantizer.Quantize(flat, 256); len(reduced.Palette) != 3 || worstError(flat, reduced) != 0 {
		t.Errorf("with the same quantizer: %v", reduced.Palette)
	}
}
