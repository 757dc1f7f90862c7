package termimg

import (
	"image"
	"math"
	"strconv"
)

type rgb [3]uint8

// midLuminance has the same contrast with black as with white.
const midLuminance = 0.179

func rgbOf(hex uint32) rgb { return rgb{uint8(hex >> 16), uint8(hex >> 8), uint8(hex)} }

func pixelAt(pixels *image.RGBA, x, y int) rgb { return rgb(pixels.Pix[pixels.PixOffset(x, y):]) }

// luminance is WCAG's, with a plain gamma curve.
func (c rgb) luminance() float64 {
	linear := func(value uint8) float64 { return math.Pow(float64(value)/255, 2.2) }
	return 0.2126*linear(c[0]) + 0.7152*linear(c[1]) + 0.0722*linear(c[2])
}

func contrast(a, b rgb) float64 {
	first, second := a.luminance()+0.05, b.luminance()+0.05
	return max(first, second) / min(first, second)
}

func (c rgb) distance(other rgb) int {
	red, green, blue := int(c[0])-int(other[0]), int(c[1])-int(other[1]), int(c[2])-int(other[2])
	return 3*red*red + 4*green*green + 2*blue*blue
}

// legible moves ink toward black or white until it can be read on paper, as
// the terminal will show the two.
func (d Depth) legible(ink, paper rgb) rgb {
	const enough = 3.5
	paper = d.shown(paper)
	goal := 0
	if paper.luminance() < midLuminance {
		goal = 255
	}
	for tries := 0; tries < 12 && contrast(d.shown(ink), paper) < enough; tries++ {
		for i, value := range ink {
			ink[i] = uint8((3*int(value) + goal) / 4)
		}
	}
	return ink
}

func (d Depth) shown(c rgb) rgb {
	if d != TrueColor {
		_, c = nearest256(c)
	}
	return c
}

// appendColor appends the parameters that follow 38 or 48 in an SGR sequence.
func (d Depth) appendColor(out []byte, c rgb) []byte {
	if d != TrueColor {
		index, _ := nearest256(c)
		return strconv.AppendInt(append(out, ";5;"...), int64(index), 10)
	}
	out = append(out, ";2"...)
	for _, value := range c {
		out = strconv.AppendInt(append(out, ';'), int64(value), 10)
	}
	return out
}

// nearest256 picks from the colour cube and the grey ramp. It leaves out the
// first 16 colours, which themes change.
func nearest256(c rgb) (index int, shown rgb) {
	step := min(23, max(0, ((3*int(c[0])+6*int(c[1])+int(c[2]))/10-3)/10))
	grey := uint8(8 + 10*step)
	index, shown = 232+step, rgb{grey, grey, grey}
	levels, least := [...]uint8{0, 95, 135, 175, 215, 255}, c.hueDistance(shown)
	var below [3]int
	for i, value := range c {
		for below[i] < 4 && value >= levels[below[i]+1] {
			below[i]++
		}
	}
	for corner := range 8 {
		red, green, blue := below[0]+corner&1, below[1]+corner>>1&1, below[2]+corner>>2
		if candidate := (rgb{levels[red], levels[green], levels[blue]}); c.hueDistance(candidate) < least {
			index, shown, least = 16+36*red+6*green+blue, candidate, c.hueDistance(candidate)
		}
	}
	return index, shown
}

// hueDistance counts a loss of colour for more than a change of brightness, as
// the fine grey ramp would otherwise win over the cube for every dark colour.
func (c rgb) hueDistance(other rgb) int {
	red, green, blue := int(c[0])-int(other[0]), int(c[1])-int(other[1]), int(c[2])-int(other[2])
	light := (3*red + 6*green + blue) / 10
	return 2*light*light + 3*((red-light)*(red-light)+(blue-light)*(blue-light))
}
