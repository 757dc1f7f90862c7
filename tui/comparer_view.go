package tui

import (
	"fmt"
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
)

type comparerLayout struct{ picture, facts, list box }

func (c *comparer) arrange() comparerLayout {
	var l comparerLayout
	if c.cramped() || c.help != nil {
		return l
	}
	body := image.Rect(0, headerRows, c.size.X, c.size.Y-2)
	open := body.Dy() < 32
	page := image.Pt(c.sides[0].recording.Width, c.sides[0].recording.Height)
	if c.view == bothFrames {
		page.X *= 2
	}
	if rows := min(c.rowsFor(page, body.Dx()-2)+2, body.Dy()*3/5, body.Dy()-11); rows >= 5 {
		l.picture.area, body = cutTop(body, rows)
	}
	l.facts.area, l.list.area = cutTop(body, clamp(body.Dy()/2, 5, 14))
	l.picture.open, l.facts.open, l.list.open = open, open, open
	return l
}

func (c *comparer) Draw(canvas *console.Canvas) {
	c.zones, canvas.Title = c.zones[:0], "diff · tabstep"
	if c.cramped() {
		c.drawCramped(canvas, "")
		return
	}
	c.drawHeader(canvas)
	if c.help != nil {
		c.help.draw(canvas, c.stage, headerRows)
		return
	}
	layout := c.arrange()
	if !layout.picture.hidden() {
		c.drawPhoto(canvas, layout.picture.inside(), "No image was recorded")
		layout.picture.draw(canvas, c.faint, c.strong.on(c.caption), "")
	}
	c.drawFacts(canvas, layout.facts)
	c.drawRows(canvas, layout.list)
	canvas.Put(0, canvas.Height-2, canvas.Width, c.messageLine())
	c.drawFooter(canvas, c.keymap.hints(c))
}

func (c *comparer) drawHeader(canvas *console.Canvas) {
	verdict := c.good.on("✓ the same steps, with the same outcomes")
	if c.report.First >= 0 {
		count := 0
		for _, row := range c.report.Rows {
			if differs(row) {
				count++
			}
		}
		verdict = c.warn.on(fmt.Sprintf("≠ they part at row %d", c.report.First+1)) + c.muted.on(fmt.Sprintf("  %d of %d differ", count, len(c.report.Rows)))
	}
	canvas.Put(0, 0, canvas.Width, badge(c.infoBadge, "DIFF")+"  "+verdict+"  "+c.strong.on(safetext.Line(c.sides[0].recording.Task)))
	half := canvas.Width / 2
	for i, line := range []diff.Line{c.report.A, c.report.B} {
		side := &c.sides[i]
		run := &side.recording
		sign, color := c.runLook(run.Status)
		outcome := unless(line.Branch != max(run.Branch, 1), color.on(sign+" "+words(run.Status)))
		id := safetext.Line(run.ID) + unless(len(run.Branches) < 2, fmt.Sprintf(":%d", line.Branch))
		facts := c.muted.on(joined(" · ", plural(line.Steps, "step"), usageLine(line.Usage), safetext.Line(run.Agent)))
		canvas.Put(i*half, 1, half, " "+joined(" ", c.heading.on(side.name), id, outcome, facts))
	}
}

func (c *comparer) drawFacts(canvas *console.Canvas, frame box) {
	room, title := frame.text(), c.good.on("= alike")
	if len(c.report.Rows) == 0 {
		centre(canvas, room, c.muted, "Neither side has a step.")
		frame.draw(canvas, c.faint, "", "")
		return
	}
	if row := c.report.Rows[c.list.index]; differs(row) {
		title = c.warn.on("≠ " + safetext.Line(row.Explanation()))
	}
	frame.draw(canvas, c.faint, title, "")
	left, right := cutRight(room, room.Dx()/2-1)
	left.Max.X -= 2
	for i, step := range c.stepsAt(c.list.index) {
		area := [2]image.Rectangle{left, right}[i]
		s := c.newSheet(area.Dx(), true)
		if step == nil {
			s.text(c.muted, c.sides[i].name+" has no such step.")
		} else {
			sign, color := c.statusLook(step.Status)
			s.item(color.on(fmt.Sprintf("%s %d", sign, step.ID)), c.strong, shorten(step.Headline(), 2*area.Dx()))
			s.quote(shorten(step.Reason, area.Dx()*area.Dy()/3))
			s.item(color.on(words(step.Status)), c.plain, shorten(step.Result, area.Dx()*area.Dy()/3))
			s.text(c.muted, joined(" · ", usageLine(step.Usage), took(step), bareURL(step.URL)))
		}
		fill(canvas, area, s.lines)
	}
}

func (c *comparer) drawRows(canvas *console.Canvas, frame box) {
	room := frame.inside()
	half := (room.Dx() - 5) / 2
	fill(canvas, room, c.list.rows(len(c.report.Rows), room.Size(), func(index int) (string, string) {
		var cells [2]string
		for i, step := range c.stepsAt(index) {
			if step != nil {
				cells[i] = c.muted.on(fmt.Sprintf("%3d ", step.ID)) + c.stepLine(step, half, index == c.list.index)
			}
		}
		sign := c.faint.on(" = ")
		if differs(c.report.Rows[index]) {
			sign = c.warn.on(" ≠ ")
		}
		return console.Fit(cells[0], half) + sign + console.Fit(cells[1], half), ""
	}, c.theme))
	frame.draw(canvas, c.faint, c.strong.on("Steps"), c.muted.on(fmt.Sprintf("%d/%d", min(c.list.index+1, len(c.report.Rows)), len(c.report.Rows))))
	move := func(by int) tea.Cmd {
		c.list.move(by, len(c.report.Rows))
		return nil
	}
	c.zones = append(c.zones, zone{area: room, wheel: move, click: func(at image.Point) tea.Cmd { return move(c.list.top + at.Y - c.list.index) }})
}
