package tui

import (
	"image"

	"github.com/tabstep/tabstep/tui/internal/widget"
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
	picture, steps, card    widget.Box
	strip, timeline, status image.Rectangle
}

// focus is what has been given the whole window.
type focus int

const (
	onBoth focus = iota
	onPicture
	onCard
)

// toggle gives target the whole window, or takes it back.
func (f *focus) toggle(target focus) {
	if *f == target {
		target = onBoth
	}
	*f = target
}

// arrangement is what decides the layout.
type arrangement struct {
	size  image.Point
	focus focus
	// advice is set if the status line is taken by the caller's advice.
	advice bool
	// pictureRows gives the picture's height at a width.
	pictureRows func(cols int) int
	// cardRows gives the height that the card needs at a width, for what waits. It is 0 if the usual will do.
	cardRows func(cols int, tight bool) int
	// dialogRows gives the open dialog's height at a width. It is nil if none is open.
	dialogRows func(cols int) int
}

func (a arrangement) layout() layout {
	var l layout
	body := image.Rect(0, headerRows, a.size.X, a.size.Y-1)
	body, l.status = widget.CutBottom(body, 1)
	wide := a.size.X >= wideFrom && a.size.Y >= 20
	if wide && a.advice {
		body, l.timeline = widget.CutBottom(body, 1)
	}
	switch {
	case a.focus == onCard && a.dialogRows == nil:
		l.card = widget.Box{Area: body}
	case a.focus == onPicture:
		a.stack(&l, body, 3)
	case wide:
		a.sideBySide(&l, body)
	default:
		a.stack(&l, body, narrowCardRows)
	}
	return l
}

// stack puts the card under the picture, which shrinks first.
func (a arrangement) stack(l *layout, body image.Rectangle, cardRows int) {
	const leastPicture = 5
	spare := body.Dy() - 2 - a.pictureRows(body.Dx())
	cardRows = max(cardRows, spare)
	if a.focus == onBoth {
		cardRows = max(cardRows, min(a.cardRows(body.Dx()-2, true)+1, body.Dy()-leastPicture-1))
	}
	if a.dialogRows != nil {
		// It takes the strip's row too, so that a short one leaves the picture as it is.
		cardRows = max(cardRows+1, a.dialogRows(body.Dx()-2)+1)
	}
	body, card := widget.CutBottom(body, cardRows)
	if a.dialogRows == nil {
		body, l.strip = widget.CutBottom(body, 1)
	}
	if body.Dy() >= leastPicture {
		l.picture = widget.Box{Area: body, Open: true}
	} else {
		l.strip, card = image.Rectangle{}, card.Union(body).Union(l.strip)
	}
	l.card = widget.Box{Area: card, Open: true}
}

// sideBySide puts the card beside the picture, and the steps where there is more room.
func (a arrangement) sideBySide(l *layout, body image.Rectangle) {
	const leastList = 9
	left, right := widget.CutRight(body, widget.Clamp(body.Dx()*36/100, 46, 72))
	pictureRows := a.pictureRows(left.Dx()-2) + 2
	listRows := right.Dy() * 3 / 8
	needed := a.cardRows(right.Dx()-4, false) + 1 // the tabs may take a row
	if a.dialogRows != nil {
		needed = a.dialogRows(right.Dx() - 4)
	}
	switch {
	case left.Dy()-pictureRows >= leastList:
		left, l.steps.Area = widget.CutTop(left, pictureRows)
	case needed+2 <= right.Dy()-listRows:
		l.steps.Area, right = widget.CutTop(right, listRows)
	}
	l.picture.Area, l.card.Area = left, right
}
