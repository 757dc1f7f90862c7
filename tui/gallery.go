package tui

import (
	"image"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

const gallerySize = 16

// gallery keeps the photo that is wanted now and those likely to be wanted
// next. It develops at most two at a time, so a held key skips frames rather
// than queue them.
type gallery struct {
	photos []*photo // the most recently wanted last
	busy   []shot
	wanted shot
	// shown stays up until the wanted photo is ready: a blank pane would flicker.
	shown *photo
	// area is where shown was last drawn.
	area image.Rectangle
}

func (g *gallery) find(wanted shot) int {
	return slices.IndexFunc(g.photos, func(photo *photo) bool { return photo.shot == wanted })
}

func (g *gallery) add(photo *photo) {
	g.busy = slices.DeleteFunc(g.busy, func(busy shot) bool { return busy == photo.shot })
	g.photos = append(g.photos, photo)
	if len(g.photos) > gallerySize {
		g.photos = slices.Delete(g.photos, 0, 1)
	}
}

// current reports whether the pane shows what was last asked for.
func (g *gallery) current() bool {
	return g.wanted.empty() || g.shown != nil && g.shown.shot == g.wanted
}

// photo returns the wanted photo, or nil while it is not ready.
func (g *gallery) photo() *photo {
	if g.current() {
		return g.shown
	}
	return nil
}

// exhibit asks for a shot to be shown in room, and for its neighbours to be made ready.
func (s *stage) exhibit(room image.Rectangle, wanted shot, neighbours ...shot) tea.Cmd {
	g := &s.gallery
	wanted.room, wanted.cell = room.Size(), s.terminal.Cell
	if room.Empty() || wanted.empty() {
		g.wanted, g.shown = shot{}, nil
		return nil
	}
	g.wanted = wanted
	index := g.find(wanted)
	if index < 0 {
		if len(g.busy) >= 2 || slices.Contains(g.busy, wanted) {
			return nil
		}
		return s.startDeveloping(wanted)
	}
	g.shown = g.photos[index]
	g.photos = append(slices.Delete(g.photos, index, index+1), g.shown)
	for _, next := range neighbours {
		next.room, next.cell = wanted.room, wanted.cell
		if len(g.busy) == 0 && !next.empty() && g.find(next) < 0 {
			return s.startDeveloping(next)
		}
	}
	return nil
}

// redraw trusts neither the terminal nor a picture that could not be loaded.
func (s *stage) redraw() {
	s.gallery.photos = slices.DeleteFunc(s.gallery.photos, func(photo *photo) bool { return photo.problem != nil })
	s.console.Redraw()
}

func (s *stage) startDeveloping(shot shot) tea.Cmd {
	s.gallery.busy = append(s.gallery.busy, shot)
	terminal := s.terminal
	return func() tea.Msg { return develop(s.ctx, terminal, shot) }
}

// drawPhoto centres the picture in room, or says why there is none.
func (s *stage) drawPhoto(canvas *console.Canvas, room image.Rectangle, absent string) {
	photo := s.gallery.shown
	s.gallery.area = image.Rectangle{}
	switch {
	case s.gallery.wanted.empty():
		centre(canvas, room, s.muted, absent)
	case photo == nil || photo.Cols > room.Dx() || photo.Rows > room.Dy():
	case photo.problem != nil:
		centre(canvas, room, s.warn, "No picture: "+safetext.Line(photo.problem.Error()))
	case photo.size == (image.Point{}) && len(photo.frame.Text)+len(photo.frame.Elements) == 0:
		centre(canvas, room, s.muted, "No image was recorded here")
	default:
		size := image.Pt(photo.Cols, photo.Rows)
		corner := room.Min.Add(room.Size().Sub(size).Div(2))
		s.gallery.area = image.Rectangle{Min: corner, Max: corner.Add(size)}
		for i, line := range photo.Lines {
			canvas.PutExact(corner.X, corner.Y+i, photo.Cols, line)
		}
		if photo.Graphic != "" {
			canvas.Graphic = &console.Graphic{
				Area: s.gallery.area, Data: photo.Graphic, Erase: s.terminal.Clear(), Behind: photo.Lines != nil,
			}
		}
	}
}

// pointAt returns the pixels of the frame that a cell of the picture shows.
func (g *gallery) pointAt(cell image.Point) image.Rectangle {
	if g.shown == nil {
		return image.Rectangle{}
	}
	return g.shown.PageAt(cell)
}

// drawsPixels reports whether pictures are real images rather than characters.
func drawsPixels(terminal termimg.Terminal) bool {
	return terminal.Mode != termimg.Blocks && terminal.Mode != termimg.None
}

// rowsFor returns how many rows a picture of that size needs when it is cols wide.
func (s *stage) rowsFor(size image.Point, cols int) int {
	if size.X <= 0 || size.Y <= 0 {
		size = image.Pt(1280, 720)
	}
	cell := s.terminal.Cell
	if cell.X <= 0 || cell.Y <= 0 {
		cell = image.Pt(8, 16)
	}
	width := cols * cell.X
	if largest := s.terminal.Largest.X; s.terminal.Mode == termimg.Sixel && largest > 0 {
		width = min(width, largest)
	}
	rows := width * size.Y / size.X / cell.Y
	if !drawsPixels(s.terminal) {
		const lineHeight = 20 // pixels: a row for each line of the page's text
		rows = max(rows, size.Y/lineHeight)
	}
	return rows
}

func middle(area image.Rectangle) image.Point { return area.Min.Add(area.Size().Div(2)) }
