package termimg

import (
	"image"
	"strings"
)

// plain shows the page's text and controls in their places, with no escape sequence.
func (t Terminal) plain(view View) Rendered {
	runs := pageRuns(view, true)
	if len(runs) == 0 {
		view.Crop, runs = treeRuns(view)
		rendered := t.newGrid(view, runs).rendered(view.Rows, image.Rectangle{}, plainRow)
		rendered.areas = nil // these lines are nowhere on the page
		return rendered
	}
	page := t.newGrid(view, runs)
	target := page.targetCells(view.Target)
	page.outline(target)
	return page.rendered(view.Rows, target, plainRow)
}

func plainRow(cells []cell) string {
	var row strings.Builder
	for _, spot := range cells {
		if spot.text == "" && !spot.covered {
			row.WriteByte(' ')
		}
		row.WriteString(spot.text)
	}
	return row.String()
}

// treeRuns lays out the element tree of a frame that has no positioned text,
// on a page of one pixel a cell, or else says what is missing.
func treeRuns(view View) (image.Rectangle, []run) {
	tree := strings.TrimRight(view.Frame.Tree, "\n")
	switch {
	case len(view.Frame.Text) > 0:
		tree = "(no text in this part of the page)"
	case tree == "" && view.Frame.Picture == nil:
		tree = "(no image was recorded)"
	case tree == "":
		tree = "(this frame has an image but no text)"
	}
	const lineHeight = 2
	var runs []run
	for text := range strings.SplitSeq(tree, "\n") {
		indent, top := len(text)-len(strings.TrimLeft(text, " ")), lineHeight*len(runs)
		runs = append(runs, run{text: text, box: image.Rect(indent, top, indent+1, top+1)})
	}
	return image.Rect(0, 0, view.Cols, lineHeight*len(runs)), runs
}
