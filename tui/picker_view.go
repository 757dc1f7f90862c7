package tui

import (
	"cmp"
	"fmt"
	"image"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

type pickerLayout struct{ list, picture, facts widget.Box }

func (p *picker) arrange() pickerLayout {
	body := image.Rect(0, 1, p.size.X, p.size.Y-2)
	var l pickerLayout
	switch {
	case p.tooSmall() || p.help != nil:
	case len(p.all) == 0 || p.size.Y < 20:
		l.list.Area = body
	case p.size.X < wideFrom:
		l.list.Area, l.facts.Area = widget.CutBottom(body, 8)
	default:
		l.list.Area, l.facts.Area = widget.CutRight(body, body.Dx()*3/8)
		if p.catalog.Open != nil {
			rows := min(picture.RowsFor(p.terminal, image.Point{}, l.facts.Area.Dx()-2)+2, body.Dy()*3/5)
			l.picture.Area, l.facts.Area = widget.CutTop(l.facts.Area, rows)
		}
	}
	return l
}

func (p *picker) Draw(canvas *console.Canvas) {
	p.zones, canvas.Title = p.zones[:0], "tabstep"
	if p.tooSmall() {
		p.drawTooSmall(canvas, "")
		return
	}
	count := format.Plural(len(p.all), "run")
	if len(p.matching) != len(p.all) {
		count = fmt.Sprintf("%d of %s", len(p.matching), count)
	}
	title := widget.Badge(p.AccentBadge, "tabstep") + "  " + p.Strong.Render(safetext.Line(cmp.Or(p.catalog.Title, "Runs")))
	canvas.Put(0, 0, canvas.Width, widget.Spread(title, p.Muted.Render(count)+" ", canvas.Width))
	if p.help != nil {
		p.help.draw(canvas, p.window, 1)
		return
	}
	layout := p.arrange()
	p.drawList(canvas, layout.list)
	p.drawPreview(canvas, layout)
	status, hints := p.messageLine(), p.keymap.hints(p)
	if p.filtering {
		status = " " + p.filter.Line(p.Theme, canvas.Width-2)
		hints = []widget.Hint{{Key: "enter", Meaning: "open"}, {Key: "↑↓", Meaning: "pick"}, {Key: "esc", Meaning: "clear"}}
	}
	canvas.Put(0, canvas.Height-2, canvas.Width, status)
	p.drawFooter(canvas, hints)
}

func (p *picker) drawList(canvas *console.Canvas, frame widget.Box) {
	heading, room := widget.CutTop(frame.Inside(), 1)
	frame.Draw(canvas, p.Faint, "", "")
	switch {
	case len(p.all) == 0:
		widget.Centre(canvas, frame.TextArea(), p.Muted, "No runs yet.\n\ntabstep demo records one, and tabstep import reads a Playwright trace.")
		return
	case len(p.matching) == 0:
		widget.Centre(canvas, frame.TextArea(), p.Muted, "No run matches.")
		return
	}
	width := room.Dx()
	columns := func(model, steps, cost, age string) string {
		text := fmt.Sprintf("%5s %8s %9s", steps, cost, age)
		return format.Unless(width < 70, console.Fit(model, widget.Clamp(width/6, 13, 26))+" ") + format.Unless(width < 50, text)
	}
	widget.Fill(canvas, heading, []string{p.Muted.Render(p.ListRow(console.Fit("Outcome", 14)+"Task", columns("Model", "Steps", "Cost", "Age"), width, false))})
	widget.Fill(canvas, room, p.list.Rows(len(p.matching), room.Size(), func(index int) (string, string) {
		entry := &p.matching[index]
		run := &entry.Run
		sign, color := p.RunLook(run.Status)
		cost := cmp.Or(format.Unless(run.Usage.Tokens() == 0, "unknown"), "–")
		if run.Usage.Cost != nil {
			cost = money.Cost(run.Usage)
		}
		task := safetext.Line(format.FirstBytes(cmp.Or(run.Task, format.BareURL(run.URL), run.ID), 4*width))
		return console.Fit(color.Render(sign+" "+format.Words(run.Status)), 14) + task,
			p.Muted.Render(columns(safetext.Line(run.Agent), fmt.Sprint(entry.Steps), cost, format.Unless(run.Started.IsZero(), format.Age(time.Since(run.Started)))))
	}, p.Theme))
	p.zones = append(p.zones, zone{area: room, click: p.clickRow, wheel: func(direction int) tea.Cmd {
		p.list.Move(direction, len(p.matching))
		return nil
	}})
}

// clickRow selects a run, or opens it if it is selected.
func (p *picker) clickRow(at image.Point) tea.Cmd {
	index := p.list.Top + at.Y
	if index == p.list.Index {
		return p.choose()
	}
	p.list.Move(index-p.list.Index, len(p.matching))
	return nil
}

func (p *picker) drawPreview(canvas *console.Canvas, layout pickerLayout) {
	entry := p.selected()
	if entry == nil || layout.facts.Hidden() {
		return
	}
	if !layout.picture.Hidden() {
		p.drawPicture(canvas, layout.picture.Inside(), format.Unless(p.previewBusy, "No image was recorded"))
		layout.picture.Draw(canvas, p.Faint, p.Strong.Render("Last page"), "")
	}
	room, run := layout.facts.TextArea(), &entry.Run
	s := p.NewText(room.Dx(), room.Dy() < 10)
	s.Paragraph(p.Strong, format.Shorten(run.Task, room.Dx()*max(room.Dy()/5, 1)))
	s.Paragraph(p.Muted, format.Shorten(format.Join(" · ", format.Clock(run.Started), format.BareURL(run.URL), format.UsageLine(run.Usage)), room.Dx()))
	s.Gap()
	sign, color := p.RunLook(run.Status)
	s.Item(color.Render(sign), color, format.Shorten(run.Summary, 2*room.Dx()))
	s.Gap()
	if p.preview.of.id == run.ID {
		if p.preview.err != nil {
			s.Paragraph(p.Bad, p.preview.err.Error())
		}
		steps := p.preview.steps
		for _, step := range steps[widget.Clamp(len(steps)-(room.Dy()-len(s.Lines)), 0, len(steps)):] {
			s.Add(widget.Spread(p.Muted.Render(fmt.Sprintf("%3d ", step.ID))+p.StepLine(step, room.Dx(), false), p.StepTag(step), room.Dx()))
		}
	}
	widget.Fill(canvas, room, s.Lines)
	layout.facts.Draw(canvas, p.Faint, p.Strong.Render(safetext.Line(run.ID)), "")
}
