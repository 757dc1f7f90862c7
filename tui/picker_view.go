package tui

import (
	"cmp"
	"fmt"
	"image"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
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
	if waiting := len(p.inbox.waiting()); waiting > 0 {
		title += "  " + widget.Badge(p.WarnBadge, fmt.Sprint(waiting, " WAITING"))
		canvas.Title = fmt.Sprintf("▶ %d waiting · tabstep", waiting)
	}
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
	case len(p.matching) == 0 && p.contents.cancel != nil:
		widget.Centre(canvas, frame.TextArea(), p.Muted, "Searching in the runs…")
		return
	case len(p.matching) == 0:
		widget.Centre(canvas, frame.TextArea(), p.Muted, "No run matches.")
		return
	}
	width := room.Dx()
	widget.Fill(canvas, heading, []string{p.Muted.Render(p.ListRow(console.Fit("State", stateWidth)+"Task", listColumns(width, "Model", "Steps", "Cost", "Age"), width, false))})
	// Each run that needs the operator has a second row. Those come first.
	tall := p.tallRows()
	selected, count := p.list.Index+min(p.list.Index, tall), len(p.matching)+tall
	p.list.Top = widget.ScrollTo(p.list.Top, selected, count, room.Dy())
	for y := range min(room.Dy(), count-p.list.Top) {
		line := p.list.Top + y
		index := runAtLine(line, tall)
		left, right := p.row(&p.matching[index], width)
		if line < 2*tall && line%2 == 1 {
			left, right = p.waitsRow(&p.matching[index].Run, width), ""
		}
		canvas.Put(room.Min.X, room.Min.Y+y, width, p.ListRow(left, right, width, index == p.list.Index))
	}
	p.zones = append(p.zones, zone{area: room, click: p.clickRow, wheel: func(direction int) tea.Cmd {
		p.list.Move(direction, len(p.matching))
		return nil
	}})
}

// tallRows counts the runs at the top of the list that wait, are paused or are stopped.
func (p *picker) tallRows() int {
	for i := range p.matching {
		if rank, _ := p.inbox.rank(p.matching[i].ID); rank > rankHalted {
			return i
		}
	}
	return len(p.matching)
}

func runAtLine(line, tall int) int { return max(line/2, line-tall) }

// waitsRow says what a run needs from the operator.
func (p *picker) waitsRow(run *session.Run, width int) string {
	live := p.inbox.runs[run.ID]
	_, _, style := p.stateLook(run)
	waits := cmp.Or(whatWaits(&live), "open it, and press c to go on")
	return strings.Repeat(" ", stateWidth) + style.Render(safetext.Line(format.FirstBytes(waits, 4*width)))
}

const stateWidth = 15

// listColumns lays out the right of a row. In a narrow list, columns give way to the task.
func listColumns(width int, model, steps, cost, age string) string {
	return format.Join(" ",
		format.Unless(width < 96, console.Fit(model, widget.Clamp(width/6, 15, 26))),
		format.Unless(width < 60, fmt.Sprintf("%5s", steps)),
		format.Unless(width < 86, fmt.Sprintf("%8s", cost)),
		format.Unless(width < 50, fmt.Sprintf("%8s", age)))
}

func (p *picker) row(entry *session.ListedRun, width int) (left, right string) {
	run := &entry.Run
	task := safetext.Line(format.FirstBytes(cmp.Or(run.Task, format.BareURL(run.URL), run.ID), 4*width))
	sign, word, style := p.stateLook(run)
	left = console.Fit(style.Render(sign+" "+word), stateWidth) + format.Unless(run.ID != p.marked, p.Accent.Render("◆ ")) + task
	cost := cmp.Or(format.Unless(run.Usage.Tokens() == 0, "unknown"), "–")
	if run.Usage.Cost != nil {
		cost = money.Cost(run.Usage)
	}
	age := format.Unless(run.Started.IsZero(), format.Age(time.Since(run.Started)))
	return left, p.Muted.Render(listColumns(width, safetext.Line(run.Agent), fmt.Sprint(entry.Steps), cost, age))
}

// stateLook gives a stored run's outcome, or a live run's state with how long it has waited.
func (p *picker) stateLook(run *session.Run) (sign, word string, style widget.Style) {
	live := p.inbox.runs[run.ID]
	rank, since := p.inbox.rank(run.ID)
	waited := format.Unless(since.IsZero(), " "+format.Span(time.Since(since)))
	switch {
	case rank == rankAsks:
		return "▶", "waiting" + waited, p.Warn
	case live.State == session.StateStopped:
		return "■", "STOPPED" + waited, p.Bad
	case rank == rankHalted:
		return "‖", "paused" + waited, p.Warn
	case rank == rankLive && live.Status == session.RunLive:
		return "●", format.Words(live.State), p.Info
	}
	sign, style = p.RunLook(run.Status)
	return sign, format.Words(run.Status), style
}

// clickRow selects a run, or opens it if it is selected.
func (p *picker) clickRow(at image.Point) tea.Cmd {
	index := runAtLine(p.list.Top+at.Y, p.tallRows())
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
	s.Paragraph(p.Muted, format.Shorten(format.Join(" · ", format.Clock(run.Started), run.Agent, format.BareURL(run.URL), format.UsageLine(run.Usage)), room.Dx()))
	s.Gap()
	s.Item(p.Info.Render("/"), p.Info, p.contents.found[run.ID])
	sign, _, style := p.stateLook(run)
	live := p.inbox.runs[run.ID]
	s.Item(style.Render(sign), style, format.Shorten(cmp.Or(run.Summary, whatWaits(&live)), 2*room.Dx()))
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
