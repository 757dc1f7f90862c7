package termimg

import (
	"image"
	"slices"
)

// rowsBelow packs lines against the bottom, and returns for each how many rows
// the lines after it need under it.
func rowsBelow(lines []line) []int {
	below := make([]int, len(lines))
	for i, rowEnd := len(lines)-2, len(lines); i >= 0; i-- {
		below[i] = below[i+1]
		if !canShare(lines[i], lines[i+1:rowEnd]) {
			below[i], rowEnd = below[i]+1, i+1
		}
	}
	return below
}

// canShare allows a line into a row that holds others, if it touches none and
// is near them on the page.
func canShare(text line, row []line) bool {
	return !slices.ContainsFunc(row, func(other line) bool {
		apart := max(text.top-other.bottom, other.top-text.bottom)
		return apart > 0 || text.collides(other)
	})
}

func rowsNeeded(lines []line) int {
	if len(lines) == 0 {
		return 0
	}
	return rowsBelow(lines)[0] + 1
}

// assignRows puts each line in the row nearest to its place in crop that keeps
// the lines in order and apart. rows is at least rowsNeeded(lines).
func assignRows(lines []line, crop image.Rectangle, rows int) {
	below, rowStart := rowsBelow(lines), 0
	for i := range lines {
		row := max(0, ((lines[i].top+lines[i].bottom)/2-crop.Min.Y)*rows/crop.Dy())
		if i > 0 {
			earliest := lines[i-1].row
			if !canShare(lines[i], lines[rowStart:i]) {
				earliest++
			}
			row = max(row, earliest)
		}
		if lines[i].row = min(row, rows-1-below[i]); i > 0 && lines[i].row != lines[i-1].row {
			rowStart = i
		}
	}
}

// rowEdges returns, for each row and for the end, the page's y at its top. The
// picture is stretched by it, so that text that was moved keeps its background.
func rowEdges(lines []line, crop image.Rectangle, rows int) []int {
	// Anchors are in half rows: odd ones are the middles of rows with text.
	type anchor struct{ at, y int }
	anchors := []anchor{{0, crop.Min.Y}}
	for _, text := range lines {
		if last := anchors[len(anchors)-1]; 2*text.row+1 > last.at {
			anchors = append(anchors, anchor{2*text.row + 1, max(last.y, (text.top+text.bottom)/2)})
		}
	}
	anchors = append(anchors, anchor{2 * rows, crop.Max.Y})
	edges := make([]int, rows+1)
	for row := range edges {
		for anchors[1].at < 2*row {
			anchors = anchors[1:]
		}
		from, to := anchors[0], anchors[1]
		edges[row] = from.y + (to.y-from.y)*(2*row-from.at)/(to.at-from.at)
	}
	return edges
}
