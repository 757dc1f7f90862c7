package tui

import (
	"image"
	"slices"

	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// helpPage lists a model's keys over the whole window.
type helpPage struct {
	groups []helpGroup
	top    int
}

// press scrolls, and reports whether the page stays open.
func (h *helpPage) press(key string) bool {
	switch key {
	case "j", "down":
		h.top++
	case "k", "up":
		h.top--
	case "pgdown", "space":
		h.top += 10
	case "pgup":
		h.top -= 10
	case "esc", "?", "q", "enter":
		return false
	}
	return true
}

func (h *helpPage) draw(canvas *console.Canvas, w *window, top int) {
	const columnWidth, gutter = 52, 3
	frame := widget.Box{Area: image.Rect(0, top, canvas.Width, canvas.Height-1)}
	room := frame.TextArea()
	count := widget.Clamp(room.Dx()/columnWidth, 1, min(3, len(h.groups)))
	width := (room.Dx() - gutter*(count-1)) / count
	columns := h.columns(w.Theme, count, width)
	longest := len(slices.MaxFunc(columns, func(a, b []string) int { return len(a) - len(b) }))
	h.top = widget.Clamp(h.top, 0, longest-room.Dy())
	for i, lines := range columns {
		left := room.Min.X + i*(width+gutter)
		widget.Fill(canvas, image.Rect(left, room.Min.Y, left+width, room.Max.Y), lines[min(h.top, len(lines)):])
	}
	frame.Draw(canvas, w.Accent, w.Heading.Render("Keys"), w.MoreBelow(longest-h.top-room.Dy()))
	w.drawFooter(canvas, []widget.Hint{{Key: "j/k", Meaning: "scroll"}, {Key: "esc", Meaning: "back"}})
}

// columns gives each group to the shortest column so far.
func (h *helpPage) columns(theme *widget.Theme, count, width int) [][]string {
	const keyWidth = 13
	columns := make([][]string, count)
	for _, group := range h.groups {
		s := theme.NewText(width, false)
		s.Paragraph(theme.Strong, group.name)
		for _, hint := range group.hints {
			s.Item(console.Fit(theme.Heading.Render(hint.Key), keyWidth), theme.Plain, hint.Meaning)
		}
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = append(append(columns[shortest], s.Lines...), "")
	}
	return columns
}
