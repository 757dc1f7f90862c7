package tui

import (
	"fmt"
	"image"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// stepList draws the steps of the branch in view: as a list, a strip of one row, or a timeline.
type stepList struct {
	*window
	run *runview.View
	// moveBy moves the cursor for the mouse.
	moveBy func(steps int) tea.Cmd
	top    int
}

// drawList renders only the rows in view, so a long run costs no more than a short one.
func (l *stepList) drawList(canvas *console.Canvas, frame widget.Box) {
	if frame.Hidden() {
		return
	}
	room, count := frame.Inside(), len(l.run.Cursor.Steps)+1
	l.top = widget.ScrollTo(l.top, l.run.Cursor.Position, count, room.Dy())
	top := l.top
	for position := top; position < min(count, top+room.Dy()); position++ {
		canvas.Put(room.Min.X, room.Min.Y+position-top, room.Dx(), l.row(position, room.Dx()))
	}
	frame.Draw(canvas, l.Faint, l.Strong.Render("Steps"), l.Muted.Render(format.Unless(count <= room.Dy(), l.place())))
	l.zones = append(l.zones, zone{area: room, wheel: l.moveBy, click: func(at image.Point) tea.Cmd {
		return l.moveBy(top + at.Y - l.run.Cursor.Position)
	}})
}

// place gives the selected step and the branch's last by their numbers, as the card does.
// After a rewind these are higher than their positions on the branch.
func (l *stepList) place() string {
	var last session.StepID
	if steps := l.run.Cursor.Steps; len(steps) > 0 {
		last = steps[len(steps)-1].ID
	}
	return fmt.Sprintf("%*d/%d", len(strconv.Itoa(int(last))), l.run.Cursor.StepID(), last)
}

func (l *stepList) row(position, width int) string {
	digits := max(len(strconv.Itoa(len(l.run.Steps))), 2)
	step, selected := l.run.Cursor.At(position), position == l.run.Cursor.Position
	if step == nil {
		start := strings.Repeat(" ", digits) + " ◇ start " + safetext.Line(format.BareURL(l.run.URL))
		return l.ListRow(l.Muted.Render(start), l.flagSigns(l.run.Cursor.Flags[0]&runview.Problem), width, selected)
	}
	left := l.Muted.Render(fmt.Sprintf("%*d ", digits, step.ID)) + l.StepLine(step, width, selected)
	right := format.Join(" ", l.flagSigns(l.run.Cursor.Flags[position]), l.StepTag(step))
	if width >= 110 {
		reason := l.Muted.Render(safetext.Line(format.FirstBytes(step.Reason, 4*width)))
		// Reasons line up, but give way to a long headline.
		left = console.Fit(left, max(width*9/20, ansi.StringWidth(left))) + "  " + reason
		right += l.Muted.Render(fmt.Sprintf("%7s", format.Took(step)))
	}
	return l.ListRow(left, right, width, selected)
}

func (l *stepList) flagSigns(flags runview.Flags) string {
	var signs []string
	for _, one := range []runview.Flags{runview.Noted, runview.Wrote, runview.Forked, runview.Watched, runview.Problem} {
		if flags&one != 0 {
			signs = append(signs, l.flagSign(one))
		}
	}
	return strings.Join(signs, " ")
}

// flagSign returns the sign of the most serious flag, or "".
func (l *stepList) flagSign(flags runview.Flags) string {
	switch {
	case flags >= runview.Failed:
		return l.Bad.Render("!")
	case flags >= runview.Problem:
		return l.Bad.Render("▲")
	case flags >= runview.Vetoed:
		return l.Bad.Render("✗")
	case flags >= runview.Watched:
		return l.Info.Render("=")
	case flags >= runview.Forked:
		return l.Accent.Render("◆")
	case flags >= runview.Wrote:
		return l.Warn.Render("↑")
	case flags >= runview.Noted:
		return l.Info.Render("#")
	}
	return ""
}

// drawStrip is the list of steps in a single row, for a narrow window.
func (l *stepList) drawStrip(canvas *console.Canvas, area image.Rectangle) {
	if area.Empty() {
		return
	}
	const label = " Steps "
	chip := len(strconv.Itoa(len(l.run.Steps))) + 3 + min(len(l.run.Problems), 1)
	room := (area.Dx() - len(label)) / chip
	first := widget.Clamp(l.run.Cursor.Position-room/2, 1, len(l.run.Cursor.Steps)-room+1)
	line := l.Muted.Render(label)
	for position := first; position < first+room && position <= len(l.run.Cursor.Steps); position++ {
		step := l.run.Cursor.At(position)
		sign, color := l.StatusLook(step.Status)
		text := color.Render(sign) + strconv.Itoa(int(step.ID))
		if l.run.Cursor.Flags[position]&runview.Problem != 0 {
			text += l.flagSign(runview.Problem)
		}
		if position == l.run.Cursor.Position {
			text = l.Selected.Behind(l.Accent.Render("[") + text + l.Accent.Render("]"))
		} else {
			text = " " + text
		}
		line += console.Fit(text, chip)
	}
	canvas.Put(0, area.Min.Y, area.Dx(), line)
	area.Min.X += len(label)
	l.zones = append(l.zones, zone{area: area, wheel: l.moveBy, click: func(at image.Point) tea.Cmd {
		return l.moveBy(first + at.X/chip - l.run.Cursor.Position)
	}})
}

// drawTimeline shows the whole branch in one row. Where steps share a cell, the most serious shows.
func (l *stepList) drawTimeline(canvas *console.Canvas, area image.Rectangle) {
	last := len(l.run.Cursor.Steps)
	if area.Empty() || last == 0 {
		return
	}
	place := " " + l.place() + " "
	width := area.Dx() - 1 - ansi.StringWidth(place)
	cellOf := func(position int) int { return position * (width - 1) / last }
	cells := make([]runview.Flags, width)
	for position, flags := range l.run.Cursor.Flags {
		cells[cellOf(position)] |= flags
	}
	var line strings.Builder
	cursor := cellOf(l.run.Cursor.Position)
	for from := 0; from < width; {
		to := from + 1
		switch {
		case from == cursor:
			line.WriteString(l.Heading.Render("●"))
		case cells[from] != 0:
			line.WriteString(l.flagSign(cells[from]))
		default:
			for to < width && to != cursor && cells[to] == 0 {
				to++
			}
			line.WriteString(l.ProgressBar(cursor-from, to-from, to-from))
		}
		from = to
	}
	canvas.Put(0, area.Min.Y, area.Dx(), " "+line.String()+l.Muted.Render(place))
	l.zones = append(l.zones, zone{area: area, drags: true, wheel: l.moveBy, click: func(at image.Point) tea.Cmd {
		return l.moveBy(((at.X-1)*last+(width-1)/2)/(width-1) - l.run.Cursor.Position)
	}})
}
