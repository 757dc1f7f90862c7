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
		view.Target = image.Rectangle{}
	}
	page := t.newGrid(view, runs)
	target := page.targetCells(view.Target)
	page.outline(target)

	rendered := Rendered{Cols: page.size().X}
	for _, cells := range page.window(view.Rows, target) {
		var row strings.Builder
		for _, spot := range cells {
			if spot.text == "" && !spot.covered {
				row.WriteByte(' ')
			}
			row.WriteString(spot.text)
		}
		rendered.Lines = append(rendered.Lines, row.String())
	}
	rendered.Rows = len(rendered.Lines)
	return rendered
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
