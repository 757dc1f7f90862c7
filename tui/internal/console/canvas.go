package console

import (
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Canvas is one whole screen. Cells that nothing is put on are blank.
type Canvas struct {
	Width, Height int
	// Title is the window's title. It must be safe text.
	Title string
	// Graphic, if not nil, owns its cells: no text is written there.
	Graphic *Graphic
	// Mark names what this screen shows. When it changes, the model is sent
	// [Shown] once the terminal has taken the screen in.
	Mark string

	rows [][]span
}

// Graphic is an image in one of the terminal's own protocols.
type Graphic struct {
	Area image.Rectangle // in cells
	// Data draws the image at the cursor. It is sent again only if it or Area changes.
	Data string
	// Erase removes the image where writing over its cells does not.
	Erase string
	// Behind is set if the image shows through text that the canvas puts on Area.
	Behind bool
}

func (g *Graphic) same(other *Graphic) bool {
	if g == nil || other == nil {
		return g == other
	}
	return *g == *other
}

// span is a stretch of one row, and the unit in which a screen is updated.
type span struct {
	x, width int
	text     string
}

// NewCanvas returns a blank screen.
func NewCanvas(width, height int) *Canvas {
	return &Canvas{Width: width, Height: height, rows: make([][]span, height)}
}

// Put writes styled text at a cell, cut or padded to width. Stretches must not overlap.
func (c *Canvas) Put(x, y, width int, text string) {
	if width = min(width, c.Width-x); width > 0 {
		c.PutExact(x, y, width, Fit(text, width))
	}
}

// PutExact is like [Canvas.Put] for text that is known to be width cells wide.
func (c *Canvas) PutExact(x, y, width int, text string) {
	if x >= 0 && y >= 0 && y < c.Height && width > 0 && x+width <= c.Width {
		c.rows[y] = append(c.rows[y], span{x, width, text})
	}
}

// Fit cuts or pads styled text to exactly width cells.
func Fit(text string, width int) string {
	have := ansi.StringWidth(text)
	if have > width {
		text = ansi.Truncate(text, max(width, 0), "…")
		have = ansi.StringWidth(text)
	}
	return text + strings.Repeat(" ", max(width-have, 0))
}

// hole returns the cells that belong to the graphic alone.
func (c *Canvas) hole() image.Rectangle {
	if c.Graphic == nil || c.Graphic.Behind {
		return image.Rectangle{}
	}
	return c.Graphic.Area
}

// fillGaps makes the spans cover every cell outside the hole, so that any cell
// that changes belongs to a span that changed.
func (c *Canvas) fillGaps() {
	hole := c.hole()
	for y, row := range c.rows {
		if y >= hole.Min.Y && y < hole.Max.Y {
			row = append(row, span{x: hole.Min.X, width: hole.Dx()})
		}
		slices.SortFunc(row, func(a, b span) int { return a.x - b.x })
		filled, x := make([]span, 0, 2*len(row)+1), 0
		for _, next := range append(row, span{x: c.Width}) {
			if next.x > x {
				filled = append(filled, span{x, next.x - x, strings.Repeat(" ", next.x-x)})
			}
			if next.text != "" {
				filled = append(filled, next)
			}
			x = max(x, next.x+next.width)
		}
		c.rows[y] = filled
	}
}

// String returns the screen's text without styles.
func (c *Canvas) String() string {
	c.fillGaps()
	var screen strings.Builder
	for _, row := range c.rows {
		x := 0
		for _, next := range row {
			screen.WriteString(strings.Repeat(" ", max(next.x-x, 0)) + ansi.Strip(next.text))
			x = next.x + next.width
		}
		screen.WriteByte('\n')
	}
	return screen.String()
}
