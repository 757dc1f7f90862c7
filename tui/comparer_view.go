package tui

import (
	"fmt"
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

type comparerLayout struct{ picture, facts, list widget.Box }

func (c *comparer) arrange() comparerLayout {
	var l comparerLayout
	if c.tooSmall() || c.help != nil {
		return l
	}
	body := image.Rect(0, headerRows, c.size.X, c.size.Y-2)
	open := body.Dy() < 32
	page := image.Pt(c.sides[0].recording.Width, c.sides[0].recording.Height)
	if c.view == picture.BothFrames {
		page.X *= 2
	}
	if rows := min(picture.RowsFor(c.terminal, page, body.Dx()-2)+2, body.Dy()*3/5, body.Dy()-11); rows >= 5 {
		l.picture.Area, body = widget.CutTop(body, rows)
	}
	l.facts.Area, l.list.Area = widget.CutTop(body, widget.Clamp(body.Dy()/2, 5, 14))
	l.picture.Open, l.facts.Open, l.list.Open = open, open, open
	return l
}

func (c *comparer) Draw(canvas *console.Canvas) {
	c.zones, canvas.Title = c.zones[:0], "diff · tabstep"
	if c.tooSmall() {
		c.drawTooSmall(canvas, "")
		return
	}
	c.drawHeader(canvas)
	if c.help != nil {
		c.help.draw(canvas, c.window, headerRows)
		return
	}
	layout := c.arrange()
	if !layout.picture.Hidden() {
		c.drawPicture(canvas, layout.picture.Inside(), "No image was recorded")
		layout.picture.Draw(canvas, c.Faint, c.Strong.Render(c.caption), "")
	}
	c.drawFacts(canvas, layout.facts)
	c.drawRows(canvas, layout.list)
	canvas.Put(0, canvas.Height-2, canvas.Width, c.messageLine())
	c.drawFooter(canvas, c.keymap.hints(c))
}

func (c *comparer) drawHeader(canvas *console.Canvas) {
	verdict := c.Good.Render("✓ the same steps, with the same outcomes")
	if c.report.First >= 0 {
		count := 0
		for _, row := range c.report.Rows {
			if differs(row) {
				count++
			}
		}
		verdict = c.Warn.Render(fmt.Sprintf("≠ they part at row %d", c.report.First+1)) + c.Muted.Render(fmt.Sprintf("  %d of %d differ", count, len(c.report.Rows)))
	}
	canvas.Put(0, 0, canvas.Width, widget.Badge(c.InfoBadge, "DIFF")+"  "+verdict+"  "+c.Strong.Render(safetext.Line(c.sides[0].recording.Task)))
	half := canvas.Width / 2
	for i, line := range []diff.Line{c.report.A, c.report.B} {
		side := &c.sides[i]
		run := &side.recording
		sign, color := c.RunLook(line.Status)
		outcome := color.Render(sign + " " + format.Words(line.Status))
		id := safetext.Line(run.ID) + format.Unless(len(run.Branches) < 2, fmt.Sprintf(":%d", line.Branch))
		facts := c.Muted.Render(format.Join(" · ", format.Plural(line.Steps, "step"), format.UsageLine(line.Usage), safetext.Line(line.Agent)))
		canvas.Put(i*half, 1, half, " "+format.Join(" ", c.Heading.Render(side.name), id, outcome, facts))
	}
}

func (c *comparer) drawFacts(canvas *console.Canvas, frame widget.Box) {
	room, title := frame.TextArea(), c.Good.Render("= alike")
	if len(c.report.Rows) == 0 {
		widget.Centre(canvas, room, c.Muted, "Neither side has a step.")
		frame.Draw(canvas, c.Faint, "", "")
		return
	}
	if row := c.report.Rows[c.list.Index]; differs(row) {
		title = c.Warn.Render("≠ " + safetext.Line(row.Explanation()))
	}
	frame.Draw(canvas, c.Faint, title, "")
	left, right := widget.CutRight(room, room.Dx()/2-1)
	left.Max.X -= 2
	for i, step := range c.stepsAt(c.list.Index) {
		area := [2]image.Rectangle{left, right}[i]
		s := c.NewText(area.Dx(), true)
		if step == nil {
			s.Paragraph(c.Muted, c.sides[i].name+" has no such step.")
		} else {
			sign, color := c.StatusLook(step.Status)
			s.Item(color.Render(fmt.Sprintf("%s %d", sign, step.ID)), c.Strong, format.Shorten(step.Headline(), 2*area.Dx()))
			s.Quote(format.Shorten(step.Reason, area.Dx()*area.Dy()/3))
			s.Item(color.Render(format.Words(step.Status)), c.Plain, format.Shorten(step.Result, area.Dx()*area.Dy()/3))
			s.Paragraph(c.Muted, format.Join(" · ", format.UsageLine(step.Usage), format.Took(step), format.BareURL(step.URL)))
		}
		widget.Fill(canvas, area, s.Lines)
	}
}

func (c *comparer) drawRows(canvas *console.Canvas, frame widget.Box) {
	room := frame.Inside()
	half := (room.Dx() - 5) / 2
	widget.Fill(canvas, room, c.list.Rows(len(c.report.Rows), room.Size(), func(index int) (string, string) {
		var cells [2]string
		for i, step := range c.stepsAt(index) {
			if step != nil {
				cells[i] = c.Muted.Render(fmt.Sprintf("%3d ", step.ID)) + c.StepLine(step, half, index == c.list.Index)
			}
		}
		sign := c.Faint.Render(" = ")
		if differs(c.report.Rows[index]) {
			sign = c.Warn.Render(" ≠ ")
		}
		return console.Fit(cells[0], half) + sign + console.Fit(cells[1], half), ""
	}, c.Theme))
	frame.Draw(canvas, c.Faint, c.Strong.Render("Steps"), c.Muted.Render(fmt.Sprintf("%d/%d", min(c.list.Index+1, len(c.report.Rows)), len(c.report.Rows))))
	move := func(by int) tea.Cmd {
		c.list.Move(by, len(c.report.Rows))
		return nil
	}
	c.zones = append(c.zones, zone{area: room, wheel: move, click: func(at image.Point) tea.Cmd { return move(c.list.Top + at.Y - c.list.Index) }})
}
