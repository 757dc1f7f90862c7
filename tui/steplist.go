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
)

// drawSteps renders only the rows in view, so a long run costs no more than a short one.
func (v *viewer) drawSteps(canvas *console.Canvas) {
	frame := v.layout.steps
	if frame.hidden() {
		return
	}
	room, count := frame.inside(), len(v.trail.steps)+1
	v.listTop = window(v.listTop, v.trail.position, count, room.Dy())
	top := v.listTop
	for position := top; position < min(count, top+room.Dy()); position++ {
		canvas.Put(room.Min.X, room.Min.Y+position-top, room.Dx(), v.stepRow(position, room.Dx()))
	}
	frame.draw(canvas, v.faint, v.strong.on("Steps"), v.muted.on(unless(count <= room.Dy(), v.place())))
	v.zones = append(v.zones, zone{area: room, wheel: v.browseBy, click: func(at image.Point) tea.Cmd {
		return v.browseBy(top + at.Y - v.trail.position)
	}})
}

// browseBy is the mouse's way to move. An open dialog keeps the step that it is about.
func (v *viewer) browseBy(steps int) tea.Cmd {
	if v.dialog == nil {
		v.goTo(v.trail.position + steps)
	}
	return nil
}

func (v *viewer) place() string { return fmt.Sprintf("%d/%d", v.trail.position, len(v.trail.steps)) }

func (v *viewer) stepRow(position, width int) string {
	digits := max(len(strconv.Itoa(len(v.snapshot.Steps))), 2)
	step, selected := v.trail.at(position), position == v.trail.position
	if step == nil {
		start := strings.Repeat(" ", digits) + " ◇ start " + safetext.Line(bareURL(v.snapshot.URL))
		return v.listRow(v.muted.on(start), "", width, selected)
	}
	left := v.muted.on(fmt.Sprintf("%*d ", digits, step.ID)) + v.stepLine(step, width, selected)
	right := joined(" ", v.traitSigns(v.trail.traits[position]), v.stepTag(step))
	if width >= 110 {
		reason := v.muted.on(safetext.Line(firstBytes(step.Reason, 4*width)))
		// Reasons line up, but give way to a long headline.
		left = console.Fit(left, max(width*9/20, ansi.StringWidth(left))) + "  " + reason
		right += v.muted.on(fmt.Sprintf("%7s", took(step)))
	}
	return v.listRow(left, right, width, selected)
}

// stepLine is a step's sign and headline, for a row of that width.
func (t *theme) stepLine(step *session.Step, width int, strong bool) string {
	sign, color := t.statusLook(step.Status)
	text := t.plain
	if strong {
		text = t.strong
	} else if step.Status.Finished() && !step.Status.Succeeded() {
		text = t.muted
	}
	return color.on(sign) + " " + text.on(safetext.Line(firstBytes(step.Headline(), 4*width)))
}

// firstBytes spares measuring the part of a long text that could never be shown.
func firstBytes(text string, count int) string {
	if len(text) <= count {
		return text
	}
	return strings.ToValidUTF8(text[:count], "")
}

func (t *theme) stepTag(step *session.Step) string {
	_, color := t.statusLook(step.Status)
	switch {
	case step.Status != session.OK:
		return color.on(words(step.Status))
	case step.Manual:
		return t.accent.on("yours")
	case step.Proposed != nil:
		return t.accent.on("edited")
	}
	return ""
}

func (v *viewer) traitSigns(traits trait) string {
	var signs []string
	for _, one := range []trait{noted, wrote, forked} {
		if traits&one != 0 {
			signs = append(signs, v.traitSign(one))
		}
	}
	return strings.Join(signs, " ")
}

// traitSign returns the sign of the gravest trait, or "".
func (t *theme) traitSign(traits trait) string {
	switch {
	case traits >= troubled:
		return t.bad.on("!")
	case traits >= vetoed:
		return t.bad.on("✗")
	case traits >= forked:
		return t.accent.on("◆")
	case traits >= wrote:
		return t.warn.on("↑")
	case traits >= noted:
		return t.info.on("#")
	}
	return ""
}

// drawStrip is the list of steps in a single row, for a narrow window.
func (v *viewer) drawStrip(canvas *console.Canvas) {
	area := v.layout.strip
	if area.Empty() {
		return
	}
	const label = " Steps "
	chip := len(strconv.Itoa(len(v.snapshot.Steps))) + 3
	room := (area.Dx() - len(label)) / chip
	first := clamp(v.trail.position-room/2, 1, len(v.trail.steps)-room+1)
	line := v.muted.on(label)
	for position := first; position < first+room && position <= len(v.trail.steps); position++ {
		step := v.trail.at(position)
		sign, color := v.statusLook(step.Status)
		text := color.on(sign) + strconv.Itoa(int(step.ID))
		if position == v.trail.position {
			text = v.selected.under(v.accent.on("[") + text + v.accent.on("]"))
		} else {
			text = " " + text
		}
		line += console.Fit(text, chip)
	}
	canvas.Put(0, area.Min.Y, area.Dx(), line)
	area.Min.X += len(label)
	v.zones = append(v.zones, zone{area: area, wheel: v.browseBy, click: func(at image.Point) tea.Cmd {
		return v.browseBy(first + at.X/chip - v.trail.position)
	}})
}

// drawTimeline shows the whole branch in one row. Where steps share a cell, the gravest shows.
func (v *viewer) drawTimeline(canvas *console.Canvas, area image.Rectangle) {
	last := len(v.trail.steps)
	if area.Empty() || last == 0 {
		return
	}
	place := fmt.Sprintf("%*s ", 2*len(strconv.Itoa(last))+2, v.place())
	width := area.Dx() - 1 - ansi.StringWidth(place)
	cellOf := func(position int) int { return position * (width - 1) / last }
	cells := make([]trait, width)
	for position, traits := range v.trail.traits {
		cells[cellOf(position)] |= traits
	}
	var line strings.Builder
	cursor := cellOf(v.trail.position)
	for from := 0; from < width; {
		to := from + 1
		switch {
		case from == cursor:
			line.WriteString(v.heading.on("●"))
		case cells[from] != 0:
			line.WriteString(v.traitSign(cells[from]))
		default:
			for to < width && to != cursor && cells[to] == 0 {
				to++
			}
			line.WriteString(progressBar(v.theme, cursor-from, to-from, to-from))
		}
		from = to
	}
	canvas.Put(0, area.Min.Y, area.Dx(), " "+line.String()+v.muted.on(place))
	v.zones = append(v.zones, zone{area: area, drags: true, wheel: v.browseBy, click: func(at image.Point) tea.Cmd {
		return v.browseBy(((at.X-1)*last+(width-1)/2)/(width-1) - v.trail.position)
	}})
}
