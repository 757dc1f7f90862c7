package tui

import (
	"image"
	"slices"

	"github.com/tabstep/tabstep/tui/internal/console"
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

func (h *helpPage) draw(canvas *console.Canvas, stage *stage, top int) {
	const columnWidth, gutter = 52, 3
	frame := box{area: image.Rect(0, top, canvas.Width, canvas.Height-1)}
	room := frame.text()
	count := clamp(room.Dx()/columnWidth, 1, min(3, len(h.groups)))
	width := (room.Dx() - gutter*(count-1)) / count
	columns := h.columns(stage.theme, count, width)
	longest := len(slices.MaxFunc(columns, func(a, b []string) int { return len(a) - len(b) }))
	h.top = clamp(h.top, 0, longest-room.Dy())
	for i, lines := range columns {
		left := room.Min.X + i*(width+gutter)
		fill(canvas, image.Rect(left, room.Min.Y, left+width, room.Max.Y), lines[min(h.top, len(lines)):])
	}
	frame.draw(canvas, stage.accent, stage.heading.on("Keys"), stage.more(longest-h.top-room.Dy()))
	stage.drawFooter(canvas, []keyHint{{key: "j/k", meaning: "scroll"}, {key: "esc", meaning: "back"}})
}

// columns gives each group to the shortest column so far.
func (h *helpPage) columns(theme *theme, count, width int) [][]string {
	const keyWidth = 13
	columns := make([][]string, count)
	for _, group := range h.groups {
		sheet := theme.newSheet(width, false)
		sheet.text(theme.strong, group.name)
		for _, hint := range group.hints {
			sheet.item(console.Fit(theme.heading.on(hint.key), keyWidth), theme.plain, hint.meaning)
		}
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = append(append(columns[shortest], sheet.lines...), "")
	}
	return columns
}

// more is the note on a box whose text goes on below.
func (t *theme) more(lines int) string {
	if lines <= 0 {
		return ""
	}
	return t.muted.on("↓ " + plural(lines, "line"))
}
