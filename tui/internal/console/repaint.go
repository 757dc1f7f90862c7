package console

import (
	"bytes"
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Repaint returns the bytes that turn the screen old into next. With a nil old,
// nothing on the screen is trusted.
func Repaint(old, next *Canvas) []byte {
	next.fillGaps()
	var out bytes.Buffer
	if old == nil || old.Width != next.Width || old.Height != next.Height {
		if old != nil && old.Graphic != nil {
			out.WriteString(old.Graphic.Erase)
		}
		out.WriteString(ansi.ResetStyle + ansi.EraseEntireScreen)
		old = NewCanvas(next.Width, next.Height)
		old.fillGaps()
	}
	if next.Title != old.Title {
		out.WriteString(ansi.SetWindowTitle(next.Title))
	}
	if old.Graphic != nil && next.Graphic == nil {
		out.WriteString(old.Graphic.Erase)
	}
	for y, row := range next.rows {
		for _, stretch := range row {
			if !slices.Contains(old.rows[y], stretch) {
				out.WriteString(ansi.CursorPosition(stretch.x+1, y+1) + stretch.text)
			}
		}
	}
	if next.Graphic != nil && !next.Graphic.same(old.Graphic) {
		blankText(&out, next.hole(), old.hole())
		// The new image goes over the old one: erasing first would flicker.
		corner := next.Graphic.Area.Min
		out.WriteString(ansi.SaveCursor + ansi.CursorPosition(corner.X+1, corner.Y+1))
		out.WriteString(next.Graphic.Data)
		out.WriteString(ansi.RestoreCursor)
	}
	return out.Bytes()
}

// blankText clears the cells of area that held text, since an image need not
// cover its last row and column of cells.
func blankText(out *bytes.Buffer, area, oldImage image.Rectangle) {
	blank := func(from, to, y int) {
		if to > from {
			out.WriteString(ansi.CursorPosition(from+1, y+1) + strings.Repeat(" ", to-from))
		}
	}
	kept := area.Intersect(oldImage)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		if y < kept.Min.Y || y >= kept.Max.Y {
			blank(area.Min.X, area.Max.X, y)
			continue
		}
		blank(area.Min.X, kept.Min.X, y)
		blank(kept.Max.X, area.Max.X, y)
	}
}
