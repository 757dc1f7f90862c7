package termimg

import (
	"cmp"
	"fmt"
	"image"
	"slices"
)

// cell is a glyph, or else two pixels. The cell after a wide glyph is covered.
type cell struct {
	glyph
	covered      bool
	upper, lower rgb
	// area is the part of the page behind the cell.
	area image.Rectangle
}

func (c cell) vacant() bool { return !c.covered && (c.text == "" || c.text == " ") }

// grid is the page in cells. It has as many rows as the text needs, which may
// be more than there is room for.
type grid struct {
	cells [][]cell
	crop  image.Rectangle
	lines []line
	edges []int
}

// newGrid lays the runs out, in the picture's own shape if they fit in it.
func (t Terminal) newGrid(view View, runs []run) grid {
	size := fitCells(view.Crop.Size(), image.Pt(view.Cols, view.Rows), t.cell())
	if len(runs) > 0 {
		size.X = view.Cols
	}
	lines := setLines(runs, view.Crop, size.X)
	needed := rowsNeeded(lines)
	// Half as many rows again leave space around the text for the picture.
	size.Y = max(size.Y, needed, min(view.Rows, needed*3/2))
	assignRows(lines, view.Crop, size.Y)

	page := grid{cells: make([][]cell, size.Y), crop: view.Crop, lines: lines, edges: rowEdges(lines, view.Crop, size.Y)}
	for row := range page.cells {
		page.cells[row] = make([]cell, size.X)
		top := min(page.edges[row], view.Crop.Max.Y-1)
		band := image.Rect(view.Crop.Min.X, top, view.Crop.Max.X, max(top+1, page.edges[row+1]))
		for column := range size.X {
			page.cells[row][column].area = share(band, image.Pt(column, 0), image.Pt(size.X, 1))
		}
	}
	for _, text := range lines {
		for _, piece := range text.phrases {
			write(page.cells[text.row][piece.column:], piece.glyphs)
		}
	}
	return page
}

func (g grid) size() image.Point { return image.Pt(len(g.cells[0]), len(g.cells)) }

// write puts as many glyphs in cells as fit.
func write(cells []cell, letters []glyph) {
	for _, letter := range letters {
		if letter.width > len(cells) {
			return
		}
		cells[0].glyph, cells[0].covered = letter, false
		for i := 1; i < letter.width; i++ {
			cells[i].glyph, cells[i].covered = glyph{style: letter.style, origin: letter.origin}, true
		}
		cells = cells[letter.width:]
	}
}

// targetCells returns the cells of the target's box and of its text, wherever that went.
func (g grid) targetCells(target image.Rectangle) image.Rectangle {
	if target = target.Intersect(g.crop); target.Empty() {
		return image.Rectangle{}
	}
	var text image.Rectangle
	for row, cells := range g.cells {
		for column := range cells {
			if cells[column].target {
				text = text.Union(image.Rect(column, row, column+1, row+1))
			}
		}
	}
	box := project(target, g.crop, g.size())
	if left, right := columnAt(target.Min.X, g.crop, g.size().X), columnAt(target.Max.X, g.crop, g.size().X); left < right {
		box.Min.X, box.Max.X = left, right
	}
	box.Min.Y, box.Max.Y = g.rowAt(middle(target).Y), g.rowAt(middle(target).Y)+1
	if !text.Empty() {
		box.Min.Y, box.Max.Y = text.Min.Y, text.Max.Y
	}
	for box.Min.Y > 0 && g.edges[box.Min.Y-1] >= target.Min.Y && g.clear(box.Min.Y-1, box) {
		box.Min.Y--
	}
	for box.Max.Y < len(g.cells) && g.edges[box.Max.Y+1] <= target.Max.Y && g.clear(box.Max.Y, box) {
		box.Max.Y++
	}
	if text.Empty() {
		return box
	}
	// Text that was pushed aside takes the ring with it, and other text stays outside.
	grown := image.Rect(text.Min.X, box.Min.Y, text.Max.X, box.Max.Y)
	for grown.Min.X > box.Min.X && g.clearColumns(grown.Min.X-2, grown.Min.X, grown) {
		grown.Min.X--
	}
	for grown.Max.X < box.Max.X && g.clearColumns(grown.Max.X, grown.Max.X+2, grown) {
		grown.Max.X++
	}
	return grown
}

func (g grid) rowAt(y int) int {
	row, _ := slices.BinarySearch(g.edges, y+1)
	return max(0, min(row-1, len(g.cells)-1))
}

func (g grid) clear(row int, columns image.Rectangle) bool {
	return g.vacant(image.Rect(columns.Min.X, row, columns.Max.X, row+1))
}

func (g grid) clearColumns(from, to int, rows image.Rectangle) bool {
	return g.vacant(image.Rect(from, rows.Min.Y, to, rows.Max.Y))
}

func (g grid) vacant(box image.Rectangle) bool {
	box = box.Intersect(image.Rectangle{Max: g.size()})
	for row := box.Min.Y; row < box.Max.Y; row++ {
		if slices.ContainsFunc(g.cells[row][box.Min.X:box.Max.X], func(c cell) bool { return !c.vacant() }) {
			return false
		}
	}
	return true
}

// outline draws a ring around box. Text is never drawn over: a top or bottom
// edge that would cross some is left out.
func (g grid) outline(box image.Rectangle) {
	if box.Empty() {
		return
	}
	ring := box.Inset(-1)
	g.strokeSides(box)
	for row, corners := range map[int][2]string{ring.Min.Y: {"┏", "┓"}, box.Max.Y: {"┗", "┛"}} {
		if !g.clear(row, ring) {
			continue
		}
		g.stroke(ring.Min.X, row, corners[0], row == box.Max.Y)
		g.stroke(box.Max.X, row, corners[1], row == box.Max.Y)
		for column := box.Min.X; column < box.Max.X; column++ {
			g.stroke(column, row, "━", row == box.Max.Y)
		}
	}
}

// hasRoomForRing reports whether a whole ring fits around box, with no text in its way.
func (g grid) hasRoomForRing(box image.Rectangle) bool {
	ring := box.Inset(-1)
	return box.Empty() || ring.In(image.Rectangle{Max: g.size()}) && g.clear(ring.Min.Y, ring) && g.clear(box.Max.Y, ring) &&
		g.clearColumns(ring.Min.X, box.Min.X, box) && g.clearColumns(box.Max.X, ring.Max.X, box)
}

// highlight marks a box that has no room for a ring, by colouring its own outermost cells.
func (g grid) highlight(box image.Rectangle, ink rgb) {
	box = box.Intersect(image.Rectangle{Max: g.size()})
	g.strokeSides(box)
	for row := box.Min.Y; row < box.Max.Y; row++ {
		for column := box.Min.X; column < box.Max.X; column++ {
			if row == box.Min.Y || row == box.Max.Y-1 || column == box.Min.X || column == box.Max.X-1 {
				spot := &g.cells[row][column]
				spot.ink, spot.paper, spot.upper, spot.lower, spot.bold = ink, highlight(), highlight(), highlight(), true
			}
		}
	}
}

func (g grid) strokeSides(box image.Rectangle) {
	for row := box.Min.Y; row < box.Max.Y; row++ {
		g.stroke(box.Min.X-1, row, "┃", false)
		g.stroke(box.Max.X, row, "┃", false)
	}
}

// stroke gives a cell of the ring the colour of its half that is further out.
func (g grid) stroke(column, row int, text string, below bool) {
	if !image.Pt(column, row).In(image.Rectangle{Max: g.size()}) || !g.cells[row][column].vacant() {
		return
	}
	spot := &g.cells[row][column]
	paper := spot.upper
	if below {
		paper = spot.lower
	}
	spot.glyph = glyph{text: text, width: 1, style: style{ink: highlight(), paper: paper, bold: true}}
}

// window returns at most rows rows. If that is not all, they are those around
// focus, and the last says how many are not shown.
func (g grid) window(rows int, focus image.Rectangle) [][]cell {
	if len(g.cells) <= rows {
		return g.cells
	}
	shown := max(1, rows-1)
	first := max(0, min(focus.Min.Y-max(0, shown-focus.Dy())/2, len(g.cells)-shown))
	cells := slices.Clone(g.cells[first : first+shown])
	if shown == rows {
		return cells
	}
	look := style{ink: rgb{228, 228, 228}, paper: rgb{68, 68, 68}}
	note := slices.Repeat([]cell{{upper: look.paper, lower: look.paper}}, g.size().X)
	write(note, glyphs("… "+hiddenRows(first, len(g.cells)-first-shown)+"; zoom in to read them", look))
	return append(cells, note)
}

// hiddenRows counts the rows out of view. There are at least two, since the note takes one's place.
func hiddenRows(above, below int) string {
	switch {
	case above == 0:
		return fmt.Sprintf("%d more rows below", below)
	case below == 0:
		return fmt.Sprintf("%d more rows above", above)
	case above == 1:
		return fmt.Sprintf("1 more row above, %d below", below)
	}
	return fmt.Sprintf("%d more rows above, %d below", above, below)
}

// rendered writes the rows that there is room for.
func (g grid) rendered(rows int, focus image.Rectangle, spell func([]cell) string) Rendered {
	shown := Rendered{Cols: g.size().X}
	for _, cells := range g.window(rows, focus) {
		shown.Lines, shown.Rows = append(shown.Lines, spell(cells)), shown.Rows+1
		for _, spot := range cells {
			shown.areas = append(shown.areas, cmp.Or(spot.origin, spot.area))
		}
	}
	return shown
}
