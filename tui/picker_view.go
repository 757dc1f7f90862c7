package tui

import (
	"cmp"
	"fmt"
	"image"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
)

type pickerLayout struct{ list, picture, facts box }

func (p *picker) arrange() pickerLayout {
	body := image.Rect(0, 1, p.size.X, p.size.Y-2)
	var l pickerLayout
	switch {
	case p.cramped() || p.help != nil:
	case len(p.all) == 0 || p.size.Y < 20:
		l.list.area = body
	case p.size.X < wideFrom:
		l.list.area, l.facts.area = cutBottom(body, 8)
	default:
		l.list.area, l.facts.area = cutRight(body, body.Dx()*3/8)
		if p.catalog.Open != nil {
			rows := min(p.rowsFor(image.Point{}, l.facts.area.Dx()-2)+2, body.Dy()*3/5)
			l.picture.area, l.facts.area = cutTop(l.facts.area, rows)
		}
	}
	return l
}

func (p *picker) Draw(canvas *console.Canvas) {
	p.zones, canvas.Title = p.zones[:0], "tabstep"
	if p.cramped() {
		p.drawCramped(canvas, "")
		return
	}
	count := plural(len(p.all), "run")
	if len(p.matching) != len(p.all) {
		count = fmt.Sprintf("%d of %s", len(p.matching), count)
	}
	title := badge(p.accentBadge, "tabstep") + "  " + p.strong.on(safetext.Line(cmp.Or(p.catalog.Title, "Runs")))
	canvas.Put(0, 0, canvas.Width, spread(title, p.muted.on(count)+" ", canvas.Width))
	if p.help != nil {
		p.help.draw(canvas, p.stage, 1)
		return
	}
	layout := p.arrange()
	p.drawList(canvas, layout.list)
	p.drawPreview(canvas, layout)
	status, hints := p.messageLine(), p.keymap.hints(p)
	if p.filtering {
		status = " " + p.filter.line(p.theme, canvas.Width-2)
		hints = []keyHint{{key: "enter", meaning: "open"}, {key: "↑↓", meaning: "pick"}, {key: "esc", meaning: "clear"}}
	}
	canvas.Put(0, canvas.Height-2, canvas.Width, status)
	p.drawFooter(canvas, hints)
}

func (p *picker) drawList(canvas *console.Canvas, frame box) {
	heading, room := cutTop(frame.inside(), 1)
	frame.draw(canvas, p.faint, "", "")
	switch {
	case len(p.all) == 0:
		centre(canvas, frame.text(), p.muted, "No runs yet.\n\ntabstep demo records one, and tabstep import reads a Playwright trace.")
		return
	case len(p.matching) == 0:
		centre(canvas, frame.text(), p.muted, "No run matches.")
		return
	}
	width := room.Dx()
	columns := func(model, steps, cost, age string) string {
		text := fmt.Sprintf("%5s %8s %9s", steps, cost, age)
		return unless(width < 70, console.Fit(model, clamp(width/6, 13, 26))+" ") + unless(width < 50, text)
	}
	fill(canvas, heading, []string{p.muted.on(p.listRow(console.Fit("Outcome", 14)+"Task", columns("Model", "Steps", "Cost", "Age"), width, false))})
	fill(canvas, room, p.list.rows(len(p.matching), room.Size(), func(index int) (string, string) {
		entry := &p.matching[index]
		run := &entry.Run
		sign, color := p.runLook(run.Status)
		cost := cmp.Or(unless(run.Usage.Tokens() == 0, "unknown"), "–")
		if run.Usage.Cost != nil {
			cost = dollars(*run.Usage.Cost)
		}
		task := safetext.Line(firstBytes(cmp.Or(run.Task, bareURL(run.URL), run.ID), 4*width))
		return console.Fit(color.on(sign+" "+words(run.Status)), 14) + task,
			p.muted.on(columns(safetext.Line(run.Agent), fmt.Sprint(entry.Steps), cost, unless(run.Started.IsZero(), age(time.Since(run.Started)))))
	}, p.theme))
	p.zones = append(p.zones, zone{area: room, click: p.clickRow, wheel: func(direction int) tea.Cmd {
		p.list.move(direction, len(p.matching))
		return nil
	}})
}

// clickRow selects a run, or opens it if it is selected.
func (p *picker) clickRow(at image.Point) tea.Cmd {
	index := p.list.top + at.Y
	if index == p.list.index {
		return p.choose()
	}
	p.list.move(index-p.list.index, len(p.matching))
	return nil
}

func (p *picker) drawPreview(canvas *console.Canvas, layout pickerLayout) {
	entry := p.selected()
	if entry == nil || layout.facts.hidden() {
		return
	}
	if !layout.picture.hidden() {
		p.drawPhoto(canvas, layout.picture.inside(), unless(p.previewBusy, "No image was recorded"))
		layout.picture.draw(canvas, p.faint, p.strong.on("Last page"), "")
	}
	room, run := layout.facts.text(), &entry.Run
	s := p.newSheet(room.Dx(), room.Dy() < 10)
	s.text(p.strong, shorten(run.Task, room.Dx()*max(room.Dy()/5, 1)))
	s.text(p.muted, shorten(joined(" · ", clock(run.Started), bareURL(run.URL), usageLine(run.Usage)), room.Dx()))
	s.gap()
	sign, color := p.runLook(run.Status)
	s.item(color.on(sign), color, shorten(run.Summary, 2*room.Dx()))
	s.gap()
	if p.preview.of.id == run.ID {
		if p.preview.err != nil {
			s.text(p.bad, p.preview.err.Error())
		}
		steps := p.preview.steps
		for _, step := range steps[clamp(len(steps)-(room.Dy()-len(s.lines)), 0, len(steps)):] {
			s.add(spread(p.muted.on(fmt.Sprintf("%3d ", step.ID))+p.stepLine(step, room.Dx(), false), p.stepTag(step), room.Dx()))
		}
	}
	fill(canvas, room, s.lines)
	layout.facts.draw(canvas, p.faint, p.strong.on(safetext.Line(run.ID)), "")
}
