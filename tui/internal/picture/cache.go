package picture

import (
	"context"
	"image"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/termimg"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

const cacheSize = 16

// Cache keeps the image that is wanted now and those likely to be wanted next.
// It renders at most two at a time, so a held key skips frames and does not queue them.
type Cache struct {
	// Wanted is what was last asked for.
	Wanted Spec
	// Shown stays up until the wanted image is ready: a blank pane would flicker.
	Shown *Image
	// Area is where Shown was last drawn.
	Area image.Rectangle
	// Busy lists what is being rendered.
	Busy []Spec

	images []*Image // the most recently wanted last
}

func (c *Cache) find(wanted Spec) int {
	return slices.IndexFunc(c.images, func(rendered *Image) bool { return rendered.Spec == wanted })
}

// Add takes in the message of a command that [Cache.Request] returned.
func (c *Cache) Add(rendered *Image) {
	c.Busy = slices.DeleteFunc(c.Busy, func(busy Spec) bool { return busy == rendered.Spec })
	c.images = append(c.images, rendered)
	if len(c.images) > cacheSize {
		c.images = slices.Delete(c.images, 0, 1)
	}
}

// Current reports whether what is shown is what was last asked for.
func (c *Cache) Current() bool {
	return c.Wanted.Empty() || c.Shown != nil && c.Shown.Spec == c.Wanted
}

// Ready returns the wanted image, or nil while it is being rendered.
func (c *Cache) Ready() *Image {
	if c.Current() {
		return c.Shown
	}
	return nil
}

// Request asks for a spec to be shown in room, and for its neighbours to be made ready.
func (c *Cache) Request(ctx context.Context, terminal termimg.Terminal, room image.Rectangle, wanted Spec, neighbours ...Spec) tea.Cmd {
	start := func(spec Spec) tea.Cmd {
		c.Busy = append(c.Busy, spec)
		return func() tea.Msg { return Render(ctx, terminal, spec) }
	}
	wanted.room, wanted.cell = room.Size(), terminal.Cell
	if room.Empty() || wanted.Empty() {
		c.Wanted, c.Shown = Spec{}, nil
		return nil
	}
	c.Wanted = wanted
	index := c.find(wanted)
	if index < 0 {
		if len(c.Busy) >= 2 || slices.Contains(c.Busy, wanted) {
			return nil
		}
		return start(wanted)
	}
	c.Shown = c.images[index]
	c.images = append(slices.Delete(c.images, index, index+1), c.Shown)
	for _, next := range neighbours {
		next.room, next.cell = wanted.room, wanted.cell
		if len(c.Busy) == 0 && !next.Empty() && c.find(next) < 0 {
			return start(next)
		}
	}
	return nil
}

// ForgetFailures drops the images that could not be loaded, so that they are tried again.
func (c *Cache) ForgetFailures() {
	c.images = slices.DeleteFunc(c.images, func(rendered *Image) bool { return rendered.Problem != nil })
}

// Draw centres the picture in room, or says why there is none.
func (c *Cache) Draw(canvas *console.Canvas, t *widget.Theme, terminal termimg.Terminal, room image.Rectangle, absent string) {
	rendered := c.Shown
	c.Area = image.Rectangle{}
	switch {
	case c.Wanted.Empty():
		widget.Centre(canvas, room, t.Muted, absent)
	case rendered == nil || rendered.Cols > room.Dx() || rendered.Rows > room.Dy():
	case rendered.Problem != nil:
		widget.Centre(canvas, room, t.Warn, "No picture: "+safetext.Line(rendered.Problem.Error()))
	case rendered.Size == (image.Point{}) && len(rendered.Frame.Text)+len(rendered.Frame.Elements) == 0:
		widget.Centre(canvas, room, t.Muted, "No image was recorded here")
	default:
		size := image.Pt(rendered.Cols, rendered.Rows)
		corner := room.Min.Add(room.Size().Sub(size).Div(2))
		c.Area = image.Rectangle{Min: corner, Max: corner.Add(size)}
		for i, line := range rendered.Lines {
			canvas.PutExact(corner.X, corner.Y+i, rendered.Cols, line)
		}
		if rendered.Graphic != "" {
			canvas.Graphic = &console.Graphic{
				Area: c.Area, Data: rendered.Graphic, Erase: terminal.Clear(), Behind: rendered.Lines != nil,
			}
		}
	}
}

// PointAt returns the pixels of the frame that a cell of the picture shows.
func (c *Cache) PointAt(cell image.Point) image.Rectangle {
	if c.Shown == nil {
		return image.Rectangle{}
	}
	return c.Shown.PageAt(cell)
}

// DrawsPixels reports whether pictures are real images rather than characters.
func DrawsPixels(terminal termimg.Terminal) bool {
	return terminal.Mode != termimg.Blocks && terminal.Mode != termimg.None
}

// RowsFor returns how many rows a picture of that size needs when it is cols wide.
func RowsFor(terminal termimg.Terminal, size image.Point, cols int) int {
	if size.X <= 0 || size.Y <= 0 {
		size = image.Pt(1280, 720)
	}
	cell := terminal.Cell
	if cell.X <= 0 || cell.Y <= 0 {
		cell = image.Pt(8, 16)
	}
	width := cols * cell.X
	if largest := terminal.Largest.X; terminal.Mode == termimg.Sixel && largest > 0 {
		width = min(width, largest)
	}
	rows := width * size.Y / size.X / cell.Y
	if !DrawsPixels(terminal) {
		const lineHeight = 20 // pixels: a row for each line of the page's text
		rows = max(rows, size.Y/lineHeight)
	}
	return rows
}
