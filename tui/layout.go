package tui

import (
	"fmt"
	"image"

	"github.com/tabstep/tabstep/tui/internal/console"
)

const (
	headerRows = 2
	// wideFrom is the width from which the card stands beside the picture.
	wideFrom = 110
	// narrowCardRows is the card's height under the picture, with its rule.
	narrowCardRows = 6
)

// layout is where the viewer's parts go. An empty area is not drawn. A dialog
// takes the card's place, so that nothing ever covers the picture.
type layout struct {
	picture, steps, card    box
	strip, timeline, status image.Rectangle
}

func cutTop(area image.Rectangle, rows int) (top, rest image.Rectangle) {
	top, rest = area, area
	top.Max.Y = area.Min.Y + clamp(rows, 0, area.Dy())
	rest.Min.Y = top.Max.Y
	return top, rest
}

func cutBottom(area image.Rectangle, rows int) (rest, bottom image.Rectangle) {
	return cutTop(area, area.Dy()-rows)
}

func cutRight(area image.Rectangle, cols int) (rest, right image.Rectangle) {
	rest, right = area, area
	rest.Max.X = area.Max.X - cols
	right.Min.X = rest.Max.X
	return rest, right
}

func (v *viewer) arrange() layout {
	var l layout
	if v.cramped() || v.help != nil {
		return l
	}
	body := image.Rect(0, headerRows, v.size.X, v.size.Y-1)
	body, l.status = cutBottom(body, 1)
	wide := v.size.X >= wideFrom && v.size.Y >= 20
	if wide && v.options.Advice != nil {
		body, l.timeline = cutBottom(body, 1)
	}
	switch {
	case v.view.focus == onCard && v.dialog == nil:
		l.card = box{area: body}
	case v.view.focus == onPicture:
		v.stack(&l, body, 3)
	case wide:
		v.spreadOut(&l, body)
	default:
		v.stack(&l, body, narrowCardRows)
	}
	return l
}

// stack puts the card under the picture, which shrinks first.
func (v *viewer) stack(l *layout, body image.Rectangle, cardRows int) {
	const leastPicture = 5
	spare := body.Dy() - 2 - v.rowsFor(image.Pt(v.snapshot.Width, v.snapshot.Height), body.Dx())
	cardRows = max(cardRows, spare)
	if v.dialog != nil {
		// It takes the strip's row too, so that a short one leaves the picture as it is.
		cardRows = max(cardRows+1, len(v.dialog.lines(v, body.Dx()-2, 0))+1)
	}
	body, card := cutBottom(body, cardRows)
	if v.dialog == nil {
		body, l.strip = cutBottom(body, 1)
	}
	if body.Dy() >= leastPicture {
		l.picture = box{body, true}
	} else {
		l.strip, card = image.Rectangle{}, card.Union(body).Union(l.strip)
	}
	l.card = box{card, true}
}

// spreadOut puts the card beside the picture, and the steps where there is more room.
func (v *viewer) spreadOut(l *layout, body image.Rectangle) {
	const leastList = 9
	left, right := cutRight(body, clamp(body.Dx()*36/100, 46, 72))
	pictureRows := v.rowsFor(image.Pt(v.snapshot.Width, v.snapshot.Height), left.Dx()-2) + 2
	listRows := right.Dy() * 3 / 8
	switch {
	case left.Dy()-pictureRows >= leastList:
		left, l.steps.area = cutTop(left, pictureRows)
	case v.dialog == nil || len(v.dialog.lines(v, right.Dx()-4, 0))+2 <= right.Dy()-listRows:
		l.steps.area, right = cutTop(right, listRows)
	}
	l.picture.area, l.card.area = left, right
}

// mark names the showing of a question, for the console to report back.
func (v *viewer) mark() string {
	return unless(v.arming.question == "", fmt.Sprint(v.arming.epoch))
}

func (v *viewer) Draw(canvas *console.Canvas) {
	v.zones = v.zones[:0]
	canvas.Title, canvas.Mark = v.windowTitle(), v.mark()
	if v.cramped() {
		v.drawCramped(canvas, unless(!v.snapshot.Live, " ctrl+c still stops the run."))
		return
	}
	v.drawHeader(canvas)
	if v.help != nil {
		v.help.draw(canvas, v.stage, headerRows)
		return
	}
	v.drawPicture(canvas)
	v.drawSteps(canvas)
	v.drawStrip(canvas)
	v.drawTimeline(canvas, v.layout.timeline)
	v.drawStatus(canvas)
	if v.dialog != nil {
		v.drawDialog(canvas)
		return
	}
	v.drawCard(canvas)
	v.drawFooter(canvas, v.footerHints())
}

func (s *stage) drawCramped(canvas *console.Canvas, more string) {
	text := fmt.Sprintf("Make the window at least %dx%d.", minWidth, minHeight) + more
	centre(canvas, image.Rect(0, 0, canvas.Width, canvas.Height), s.warn, text)
}
