package termimg

import (
	"image"
	"math"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/session"
)

// View is what to show, and the room for it.
type View struct {
	Frame *session.Frame
	// Pixels, if not nil, is shown in place of the frame's picture.
	Pixels *image.RGBA
	// Refs shows the elements' refs: as the model saw them, or as text.
	Refs bool
	// Crop is the part to show, in the frame's pixels; zero is all of it.
	Crop image.Rectangle
	// Target is outlined, unless it is empty.
	Target     image.Rectangle
	Cols, Rows int
	// Slot, from 0 to Slots-1, tells apart images that are on screen together.
	Slot int
}

// Rendered is a view, ready to write.
type Rendered struct {
	// Cols and Rows are the cells that it takes, at most the view's.
	Cols, Rows int
	// Lines, if not nil, are Rows lines of Cols cells, to print as text.
	Lines []string
	// Graphic, if not empty, draws at the cursor, over the slot's last image. It
	// may move the cursor, and needs a row below it lest the screen scroll.
	Graphic string

	crop  image.Rectangle   // what a graphic shows
	areas []image.Rectangle // what each cell of text shows, row by row
}

// PageAt returns the part of the frame that a cell shows, counting from the top
// left cell. For text, it is where that text is. It is empty where there is no page.
func (r Rendered) PageAt(cell image.Point) image.Rectangle {
	switch {
	case !cell.In(image.Rect(0, 0, r.Cols, r.Rows)):
	case r.areas != nil:
		return r.areas[cell.Y*r.Cols+cell.X]
	case !r.crop.Empty():
		return share(r.crop, cell, image.Pt(r.Cols, r.Rows))
	}
	return image.Rectangle{}
}

// Render scales and encodes a view. It does no I/O and is safe for concurrent
// use. A frame without a picture is shown as plain text in every mode.
func (t Terminal) Render(view View) (Rendered, error) {
	if view.Cols <= 0 || view.Rows <= 0 {
		return Rendered{}, nil
	}
	if view.Frame == nil {
		view.Frame = &session.Frame{}
	}
	graphic := t.Mode == Sixel || t.Mode == Kitty || t.Mode == ITerm2
	pixels, err := view.picture(graphic)
	if err != nil {
		return Rendered{}, err
	}
	page := textExtent(view.Frame)
	if pixels != nil {
		page = pixels.Rect
	}
	if view.Crop = view.Crop.Intersect(page); view.Crop.Empty() {
		view.Crop = page
	}
	switch {
	case pixels == nil || page.Empty() || t.Mode == None:
		return t.plain(view), nil
	case graphic:
		rendered, err := t.graphic(view, pixels)
		rendered.crop = view.Crop
		return rendered, err
	}
	return t.blocks(view, pixels), nil
}

func (v View) picture(graphic bool) (*image.RGBA, error) {
	switch {
	case v.Pixels != nil || v.Frame.Picture == nil:
		return v.Pixels, nil
	case v.Refs && graphic:
		return marks.Draw(v.Frame)
	}
	return v.Frame.Picture.Pixels()
}

func (t Terminal) graphic(view View, pixels *image.RGBA) (Rendered, error) {
	cells, size := t.fit(view.Crop.Size(), image.Pt(view.Cols, view.Rows))
	scaled := scale(pixels, view.Crop, size)
	if view.Target.Overlaps(view.Crop) {
		// Drawn after scaling, the ring is equally bold at every size.
		var neighbours []image.Rectangle
		for _, text := range view.Frame.Text {
			neighbours = append(neighbours, project(text.Box.Rect(), view.Crop, size))
		}
		for _, element := range view.Frame.Elements {
			neighbours = append(neighbours, project(element.Box.Rect(), view.Crop, size))
		}
		marks.OutlineAmong(scaled, project(view.Target.Intersect(view.Crop), view.Crop, size), neighbours)
	}
	rendered := Rendered{Cols: cells.X, Rows: cells.Y}
	var err error
	switch t.Mode {
	case Kitty:
		return t.kitty(scaled, cells, view.Slot&(Slots-1))
	case ITerm2:
		rendered.Graphic, err = t.iterm2(scaled, cells)
	default:
		rendered.Graphic, err = t.sixel(scaled)
	}
	return rendered, err
}

// fit returns the cells that a picture takes in room, and the pixels to send.
func (t Terminal) fit(picture, room image.Point) (cells, size image.Point) {
	cell := t.cell()
	if t.Mode == Sixel && t.Largest.X > 0 && t.Largest.Y > 0 {
		room = image.Pt(max(1, min(room.X, t.Largest.X/cell.X)), max(1, min(room.Y, t.Largest.Y/cell.Y)))
	}
	if t.Mode == Kitty && t.Passthrough {
		room = image.Pt(min(room.X, placeholderLimit), min(room.Y, placeholderLimit))
	}
	cells = fitCells(picture, room, cell)
	size = image.Pt(cells.X*cell.X, cells.Y*cell.Y)
	slightlyLarger := size.X >= picture.X && size.Y >= picture.Y+sixelBand && 4*size.X < 5*picture.X
	switch {
	case t.Mode == Sixel && slightlyLarger: // a small enlargement would only blur it
		bands := (picture.Y + sixelBand - 1) / sixelBand
		return image.Pt((picture.X+cell.X-1)/cell.X, (bands*sixelBand+cell.Y-1)/cell.Y), picture
	case t.Mode == Sixel: // a part of a band would count as a whole one, and spill into the next row
		size.Y = max(1, size.Y/sixelBand*sixelBand)
	case slightlyLarger, t.Mode == ITerm2 && size.X < picture.X && 2*size.X > picture.X:
		// The terminal scales it. iTerm2 counts points, which may be two pixels each.
		size = picture
	}
	return cells, size
}

// fitCells returns the largest block of whole cells with the picture's shape.
// Filling whole cells leaves no strip of an earlier image beside a later one.
func fitCells(picture, room, cell image.Point) image.Point {
	columnsPerRow := float64(picture.X*cell.Y) / float64(picture.Y*cell.X)
	rows := max(1, min(room.Y, int((float64(room.X)+0.5)/columnsPerRow)))
	return image.Pt(max(1, min(room.X, int(math.Round(float64(rows)*columnsPerRow)))), rows)
}

// project maps box from part of a picture to a canvas, rounding outward.
func project(box, part image.Rectangle, canvas image.Point) image.Rectangle {
	box = box.Sub(part.Min)
	return image.Rect(
		box.Min.X*canvas.X/part.Dx(), box.Min.Y*canvas.Y/part.Dy(),
		(box.Max.X*canvas.X+part.Dx()-1)/part.Dx(), (box.Max.Y*canvas.Y+part.Dy()-1)/part.Dy())
}

// share returns one of the equal parts into which a grid cuts whole.
func share(whole image.Rectangle, part, parts image.Point) image.Rectangle {
	return project(image.Rectangle{Min: part, Max: part.Add(image.Pt(1, 1))}, image.Rectangle{Max: parts}, whole.Size()).Add(whole.Min)
}
