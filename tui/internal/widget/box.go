package widget

import (
	"image"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// Box is a titled part of the screen.
type Box struct {
	Area image.Rectangle
	// Open boxes have a rule on top and no other border, to save room.
	Open bool
}

// Hidden reports whether the layout gave the box no room.
func (b Box) Hidden() bool { return b.Area.Empty() }

// Inside is the room within the border.
func (b Box) Inside() image.Rectangle {
	if b.Hidden() {
		return image.Rectangle{}
	}
	if b.Open {
		return image.Rectangle{Min: b.Area.Min.Add(image.Pt(0, 1)), Max: b.Area.Max}
	}
	return b.Area.Inset(1)
}

// TextArea is the room for text, which keeps a cell away from the sides.
func (b Box) TextArea() image.Rectangle {
	room := b.Inside()
	room.Min.X++
	room.Max.X--
	return room
}

// TitleRoom is how wide a title may be.
func (b Box) TitleRoom() int { return b.Area.Dx() - 6 }

// Draw puts the border, with a title on top and a note at the lower right, or
// at the upper right of an open box.
func (b Box) Draw(canvas *console.Canvas, line Style, title, note string) {
	border, area := lipgloss.RoundedBorder(), b.Area
	if b.Open {
		canvas.Put(area.Min.X, area.Min.Y, area.Dx(), rule(line, border.Top, title, note, border.Top, area.Dx()))
		return
	}
	canvas.Put(area.Min.X, area.Min.Y, area.Dx(), rule(line, border.TopLeft, title, "", border.TopRight, area.Dx()))
	canvas.Put(area.Min.X, area.Max.Y-1, area.Dx(), rule(line, border.BottomLeft, "", note, border.BottomRight, area.Dx()))
	side := line.Render(border.Left)
	for y := area.Min.Y + 1; y < area.Max.Y-1; y++ {
		canvas.PutExact(area.Min.X, y, 1, side)
		canvas.PutExact(area.Max.X-1, y, 1, side)
	}
}

func rule(line Style, left, title, note, right string, width int) string {
	if note != "" {
		note = " " + ansi.Truncate(note, width-6, "…") + " "
	}
	if title != "" {
		title = " " + ansi.Truncate(title, width-6-ansi.StringWidth(note), "…") + " "
	}
	dashes := max(width-4-ansi.StringWidth(title)-ansi.StringWidth(note), 0)
	return line.Render(left+"─") + title + line.Render(strings.Repeat("─", dashes)) + note + line.Render("─"+right)
}

// Fill puts as many lines as fit in area.
func Fill(canvas *console.Canvas, area image.Rectangle, lines []string) {
	for i, line := range lines[:Clamp(area.Dy(), 0, len(lines))] {
		canvas.Put(area.Min.X, area.Min.Y+i, area.Dx(), line)
	}
}

// Centre puts safe text in the middle of area.
func Centre(canvas *console.Canvas, area image.Rectangle, style Style, text string) {
	lines := Wrap(text, area.Dx())
	for i, line := range lines {
		lines[i] = strings.Repeat(" ", max(area.Dx()-ansi.StringWidth(line), 0)/2) + style.Render(line)
	}
	area.Min.Y += max(area.Dy()-len(lines), 0) / 2
	Fill(canvas, area, lines)
}

// Spread sets left and right at the two ends of a line. Left gives way.
func Spread(left, right string, width int) string {
	if right == "" {
		return console.Fit(left, width)
	}
	return console.Fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

// CutTop splits rows off the top of area.
func CutTop(area image.Rectangle, rows int) (top, rest image.Rectangle) {
	top, rest = area, area
	top.Max.Y = area.Min.Y + Clamp(rows, 0, area.Dy())
	rest.Min.Y = top.Max.Y
	return top, rest
}

// CutBottom splits rows off the bottom of area.
func CutBottom(area image.Rectangle, rows int) (rest, bottom image.Rectangle) {
	return CutTop(area, area.Dy()-rows)
}

// CutRight splits columns off the right of area.
func CutRight(area image.Rectangle, cols int) (rest, right image.Rectangle) {
	rest, right = area, area
	rest.Max.X = area.Max.X - cols
	right.Min.X = rest.Max.X
	return rest, right
}

// Clamp limits value to a range. If the range is empty, low wins.
func Clamp(value, low, high int) int { return max(low, min(value, high)) }

// MoreBelow is the note on a box whose text goes on below.
func (t *Theme) MoreBelow(lines int) string {
	if lines <= 0 {
		return ""
	}
	return t.Muted.Render("↓ " + format.Plural(lines, "line"))
}
