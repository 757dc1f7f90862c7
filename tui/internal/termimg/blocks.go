package termimg

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
)

const resetStyle = "\x1b[0m"

// blocks draws the picture in half blocks, and the page's text over it as text.
func (t Terminal) blocks(view View, pixels *image.RGBA) Rendered {
	runs := pageRuns(view, false)
	backdrop := &image.RGBA{Pix: slices.Clone(pixels.Pix), Stride: pixels.Stride, Rect: pixels.Rect}
	for i := range runs {
		text := &runs[i]
		text.paper = commonest(pixels, text.box)
		if view.Pixels != nil { // a difference recolours the text
			text.ink = furthest(pixels, text.box, text.paper)
		}
		text.ink = t.Colors.legible(text.ink, text.paper)
		// Scaled down, the letters would be a smudge behind the real ones.
		paper := color.RGBA{text.paper[0], text.paper[1], text.paper[2], 255}
		draw.Draw(backdrop, text.box, image.NewUniform(paper), image.Point{}, draw.Src)
	}
	page := t.newGrid(view, runs)
	page.paint(backdrop, len(view.Frame.Text) > 0)
	target := page.targetCells(view.Target)
	page.outline(target)

	rendered := Rendered{Cols: page.size().X}
	for _, cells := range page.window(view.Rows, target) {
		rendered.Lines = append(rendered.Lines, t.colorRow(cells))
	}
	rendered.Rows = len(rendered.Lines)
	return rendered
}

// paint fills in the cells' pixels. Crisp ones take the colour of most of
// their area, so that boxes have edges; otherwise they take its mean, which
// keeps a trace of text that was not recorded.
func (g grid) paint(backdrop *image.RGBA, crisp bool) {
	columns := g.size().X
	for row, cells := range g.cells {
		bounds := [...]int{g.edges[row], (g.edges[row] + g.edges[row+1]) / 2, g.edges[row+1]}
		for half := range 2 {
			top := min(bounds[half], g.crop.Max.Y-1)
			band := image.Rect(g.crop.Min.X, top, g.crop.Max.X, max(top+1, bounds[half+1]))
			means := scale(backdrop, band, image.Pt(columns, 1))
			for column := range cells {
				shade := pixelAt(means, column, 0)
				if crisp {
					shade = prevailing(backdrop, project(image.Rect(column, 0, column+1, 1), image.Rect(0, 0, columns, 1), band.Size()).Add(band.Min), shade)
				}
				if cells[column].lower = shade; half == 0 {
					cells[column].upper = shade
				}
			}
		}
	}
}

// sample returns the pixels at a grid of spots in box, appended to into.
func sample(into []rgb, pixels *image.RGBA, box image.Rectangle, across, down int) []rgb {
	for y := range down {
		for x := range across {
			into = append(into, pixelAt(pixels, box.Min.X+(2*x+1)*box.Dx()/(2*across), box.Min.Y+(2*y+1)*box.Dy()/(2*down)))
		}
	}
	return into
}

func mostFrequent(samples []rgb) (found rgb, most int) {
	for i := 0; len(samples)-i > most; i++ {
		count := 0
		for _, other := range samples[i:] {
			if other == samples[i] {
				count++
			}
		}
		if count > most {
			found, most = samples[i], count
		}
	}
	return found, most
}

// prevailing returns the colour that much of box has, or else mean.
func prevailing(pixels *image.RGBA, box image.Rectangle, mean rgb) rgb {
	var room [16]rgb
	if found, count := mostFrequent(sample(room[:0], pixels, box, 4, 4)); count >= 6 {
		return found
	}
	return mean
}

// commonest returns the background of the text in box. The top and bottom rows
// count extra, as letters seldom reach them.
func commonest(pixels *image.RGBA, box image.Rectangle) rgb {
	samples := sample(nil, pixels, image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+1), 8, 1)
	samples = sample(samples, pixels, image.Rect(box.Min.X, box.Max.Y-1, box.Max.X, box.Max.Y), 8, 1)
	found, _ := mostFrequent(sample(samples, pixels, box, 11, 5))
	return found
}

// furthest returns the colour in box that is least like paper.
func furthest(pixels *image.RGBA, box image.Rectangle, paper rgb) rgb {
	return slices.MaxFunc(sample(nil, pixels, box, 41, 7), func(a, b rgb) int { return a.distance(paper) - b.distance(paper) })
}

// colorRow writes a row, with only the changes of style between its cells.
func (t Terminal) colorRow(cells []cell) string {
	var out []byte
	var pen style
	for column, spot := range cells {
		if spot.covered {
			continue
		}
		text, look := spot.text, spot.style
		if text == "" {
			text, look = "▄", style{ink: spot.lower, paper: spot.upper}
			if t.Colors.shown(spot.upper) == t.Colors.shown(spot.lower) {
				text, look.ink = " ", pen.ink
			}
		}
		out = append(t.restyle(out, pen, look, column == 0), text...)
		pen = look
	}
	return string(out) + resetStyle
}

func (t Terminal) restyle(out []byte, from, to style, fresh bool) []byte {
	if from == to && !fresh {
		return out
	}
	start := len(out)
	out = append(out, '\x1b') // the first parameter's ";" becomes the "["
	if fresh || from.bold != to.bold || from.target != to.target {
		fresh, out = true, append(out, ";0"...)
		if to.bold {
			out = append(out, ";1"...)
		}
		if to.target {
			out = append(out, ";4"...)
		}
	}
	if fresh || from.ink != to.ink {
		out = t.Colors.appendColor(append(out, ";38"...), to.ink)
	}
	if fresh || from.paper != to.paper {
		out = t.Colors.appendColor(append(out, ";48"...), to.paper)
	}
	out[start+1] = '['
	return append(out, 'm')
}
