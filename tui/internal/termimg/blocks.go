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
		// Scaled down, the letters would be a smudge behind the real ones.
		erase(backdrop, text.box, text.paper)
		if text.control = text.control.Intersect(view.Crop); !text.control.Empty() {
			liftControl(text, pixels, backdrop)
		}
		text.ink = t.Colors.legible(text.ink, text.paper)
	}
	page := t.newGrid(view, runs)
	page.paint(backdrop, len(view.Frame.Text) > 0)
	page.paintControls()
	target := page.targetCells(view.Target)
	if page.hasRoomForRing(target) {
		page.outline(target)
	} else {
		page.highlight(target, t.Colors.legible(rgb{255, 255, 255}, highlight()))
	}
	return page.rendered(view.Rows, target, t.colorRow)
}

func erase(backdrop *image.RGBA, box image.Rectangle, paint rgb) {
	draw.Draw(backdrop, box, image.NewUniform(color.RGBA{paint[0], paint[1], paint[2], 255}), image.Point{}, draw.Src)
}

// liftControl takes a control out of the backdrop, to be painted in whole cells
// around its text. A field that only a thin border sets off is tinted.
func liftControl(text *run, pixels, backdrop *image.RGBA) {
	const margin, tint = 5, 20 // the margin takes in a focus ring
	around := text.control.Inset(-margin).Intersect(pixels.Rect)
	surround, _ := mostFrequent(sampleEdges(pixels, around))
	switch alike := surround.distance(text.paper) < 9*tint*tint/4; {
	case alike && !text.field:
		text.control = image.Rectangle{}
		return
	case alike && text.paper.luminance() > midLuminance:
		text.paper = rgb{max(text.paper[0], tint) - tint, max(text.paper[1], tint) - tint, max(text.paper[2], tint) - tint}
	case alike:
		text.paper = rgb{min(text.paper[0], 255-tint) + tint, min(text.paper[1], 255-tint) + tint, min(text.paper[2], 255-tint) + tint}
	}
	erase(backdrop, around, surround)
}

// paintControls paints each lifted control in the row where its text went.
func (g grid) paintControls() {
	for _, text := range g.lines {
		cells := g.cells[text.row]
		for _, piece := range text.phrases {
			if piece.control.Empty() {
				continue
			}
			paper := piece.glyphs[len(piece.glyphs)-1].paper
			fill := func(column, step, end int) {
				for ; column >= 0 && column < len(cells) && (end-column)*step > 0 && cells[column].text == "" && !cells[column].covered; column += step {
					cells[column].upper, cells[column].lower, cells[column].area = paper, paper, piece.control
				}
			}
			fill(piece.column-1, -1, columnAt(piece.control.Min.X, g.crop, len(cells))-1)
			fill(piece.column+piece.width(), 1, columnAt(piece.control.Max.X, g.crop, len(cells)))
		}
	}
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
					shade = prevailing(backdrop, share(band, image.Pt(column, 0), image.Pt(columns, 1)), shade)
				}
				if cells[column].lower = shade; half == 0 {
					cells[column].upper = shade
				}
			}
		}
	}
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
			text, look = "▀", style{ink: spot.upper, paper: spot.lower}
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
