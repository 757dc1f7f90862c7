package tui

import (
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
)

func (v *viewer) arrange() layout {
	if v.tooSmall() || v.help != nil {
		return layout{}
	}
	a := arrangement{size: v.size, focus: v.focus, advice: v.options.Advice != nil}
	a.pictureRows = func(cols int) int { return picture.RowsFor(v.terminal, image.Pt(v.run.Width, v.run.Height), cols) }
	a.cardRows = func(cols int, tight bool) int { return v.card.rowsNeeded(v.paneContext(), cols, tight) }
	if v.dialogs.open != nil {
		a.dialogRows = func(cols int) int { return len(v.dialogs.open.Lines(v.dialogContext(), cols, 0)) }
	}
	return a.layout()
}

func (v *viewer) Draw(canvas *console.Canvas) {
	v.zones = v.zones[:0]
	canvas.Title, canvas.Mark = v.header.windowTitle(), v.sender.arming.mark()+"/"+v.live.mark()
	if v.tooSmall() {
		v.drawTooSmall(canvas, format.Unless(!v.run.Live, " ctrl+c still stops the run."))
		return
	}
	v.header.draw(canvas)
	if v.help != nil {
		v.help.draw(canvas, v.window, headerRows)
		return
	}
	v.picture.draw(canvas, v.layout.picture, v.clickPicture)
	v.steps.drawList(canvas, v.layout.steps)
	v.steps.drawStrip(canvas, v.layout.strip)
	v.steps.drawTimeline(canvas, v.layout.timeline)
	v.drawStatus(canvas)
	if v.dialogs.open != nil {
		v.dialogs.draw(canvas, v.layout.card, v.dialogContext())
		return
	}
	v.card.draw(canvas, v.layout.card, v.paneContext())
	v.drawFooter(canvas, footerHints(v))
}

// drawStatus fills the line above the keys: a message, else the caller's advice, else the timeline.
func (v *viewer) drawStatus(canvas *console.Canvas) {
	line, area := v.messageLine(), v.layout.status
	if line == "" && v.options.Advice != nil && v.dialogs.open == nil && (v.run.Cursor.Following || !v.run.Live) {
		if advice := v.options.Advice(v.run.Snapshot); advice != "" {
			line = " " + v.Info.Render("» "+safetext.Line(advice))
		}
	}
	switch {
	case line != "":
		canvas.Put(0, area.Min.Y, area.Dx(), line)
	case v.layout.timeline.Empty():
		v.steps.drawTimeline(canvas, area)
	}
}

// clickPicture gives a click to the dialog if it takes clicks, and otherwise zooms in.
func (v *viewer) clickPicture(pixels image.Rectangle) tea.Cmd {
	if clickable, ok := v.dialogs.open.(dialog.Clickable); ok {
		return obey(v, clickable.Click(v.dialogContext(), pixels))
	}
	v.picture.zoomAt(pixels)
	return nil
}
