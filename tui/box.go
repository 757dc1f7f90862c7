package tui

import (
	"image"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/tui/internal/console"
)

// box is a titled part of the screen.
type box struct {
	area image.Rectangle
	// open boxes have a rule on top and no other border, to save room.
	open bool
}

func (b box) hidden() bool { return b.area.Empty() }

// inside is the room within the border.
func (b box) inside() image.Rectangle {
	if b.hidden() {
		return image.Rectangle{}
	}
	if b.open {
		return image.Rectangle{Min: b.area.Min.Add(image.Pt(0, 1)), Max: b.area.Max}
	}
	return b.area.Inset(1)
}

// text is the room for text, which keeps a cell away from the sides.
func (b box) text() image.Rectangle {
	room := b.inside()
	room.Min.X++
	room.Max.X--
	return room
}

// titleRoom is how wide a title may be.
func (b box) titleRoom() int { return b.area.Dx() - 6 }

// draw puts the border, with a title on top and a note at the lower right, or
// at the upper right of an open box.
func (b box) draw(canvas *console.Canvas, line ink, title, note string) {
	border, area := lipgloss.RoundedBorder(), b.area
	if b.open {
		canvas.Put(area.Min.X, area.Min.Y, area.Dx(), rule(line, border.Top, title, note, border.Top, area.Dx()))
		return
	}
	canvas.Put(area.Min.X, area.Min.Y, area.Dx(), rule(line, border.TopLeft, title, "", border.TopRight, area.Dx()))
	canvas.Put(area.Min.X, area.Max.Y-1, area.Dx(), rule(line, border.BottomLeft, "", note, border.BottomRight, area.Dx()))
	side := line.on(border.Left)
	for y := area.Min.Y + 1; y < area.Max.Y-1; y++ {
		canvas.PutExact(area.Min.X, y, 1, side)
		canvas.PutExact(area.Max.X-1, y, 1, side)
	}
}

func rule(line ink, left, title, note, right string, width int) string {
	if note != "" {
		note = " " + ansi.Truncate(note, width-6, "…") + " "
	}
	if title != "" {
		title = " " + ansi.Truncate(title, width-6-ansi.StringWidth(note), "…") + " "
	}
	dashes := max(width-4-ansi.StringWidth(title)-ansi.StringWidth(note), 0)
	return line.on(left+"─") + title + line.on(strings.Repeat("─", dashes)) + note + line.on("─"+right)
}

// fill puts as many lines as fit in area.
func fill(canvas *console.Canvas, area image.Rectangle, lines []string) {
	for i, line := range lines[:clamp(area.Dy(), 0, len(lines))] {
		canvas.Put(area.Min.X, area.Min.Y+i, area.Dx(), line)
	}
}

func centre(canvas *console.Canvas, area image.Rectangle, color ink, text string) {
	lines := wrap(text, area.Dx())
	for i, line := range lines {
		lines[i] = strings.Repeat(" ", max(area.Dx()-ansi.StringWidth(line), 0)/2) + color.on(line)
	}
	area.Min.Y += max(area.Dy()-len(lines), 0) / 2
	fill(canvas, area, lines)
}

// spread sets left and right at the two ends of a line. Left gives way.
func spread(left, right string, width int) string {
	if right == "" {
		return console.Fit(left, width)
	}
	return console.Fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

// window returns the first row to show so that cursor is in view, moving top as
// little as it can.
func window(top, cursor, count, height int) int {
	margin := min(2, (height-1)/2)
	top = clamp(top, cursor+margin+1-height, cursor-margin)
	return clamp(top, 0, count-height)
}

// listRow lays out one row of a list, with a bar beside the selected one.
func (t *theme) listRow(left, right string, width int, selected bool) string {
	row := spread(left, right, width-2) + " "
	if selected {
		return t.selected.under(t.accent.on("▌") + row)
	}
	return " " + row
}

func progressBar(t *theme, done, total, width int) string {
	full := clamp(width*done/max(total, 1), 0, width)
	return t.accent.on(strings.Repeat("━", full)) + t.faint.on(strings.Repeat("─", max(width-full, 0)))
}
