package tui

import (
	"cmp"
	"fmt"
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

// side is which of a step's pictures is asked for.
type side int

const (
	natural side = iota // before the step; at the live edge, the page as it is now
	beforeStep
	afterStep
	changes
)

// focus is what has been given the whole window.
type focus int

const (
	onBoth focus = iota
	onPicture
	onCard
)

// pictureView is how the operator wants to see the page.
type pictureView struct {
	side  side
	marks bool
	lens  lens
	focus focus
	// aimedAt is the target that the lens was last turned to.
	aimedAt image.Rectangle
	// caption names the photo that is up, which may lag behind the cursor.
	caption string
}

func (v *viewer) toggleFocus(target focus) {
	if v.view.focus == target {
		target = onBoth
	}
	v.view.focus = target
}

func (v *viewer) flip() {
	if v.view.side == natural && !v.atLiveEdge() {
		v.view.side = beforeStep
	}
	v.view.side = (v.view.side + 1) % (changes + 1)
}

func (v *viewer) pageSize() image.Point {
	if photo := v.gallery.shown; photo != nil && photo.size.X > 0 {
		return photo.size
	}
	return image.Pt(v.snapshot.Width, v.snapshot.Height)
}

func (v *viewer) zoom(by int) {
	if v.view.lens.level == 0 {
		v.view.lens.centre = v.pageSize().Div(2)
		v.view.aimedAt = image.Rectangle{}
	}
	v.view.lens.level = clamp(v.view.lens.level+by, 0, maxZoom)
}

func (v *viewer) pan(key string) tea.Cmd {
	v.view.lens = v.view.lens.panned(key, v.pageSize())
	return nil
}

// panned moves the lens by a quarter of what it shows.
func (l lens) panned(key string, size image.Point) lens {
	crop := l.crop(size)
	l.centre = middle(crop)
	switch key {
	case "H", "shift+left":
		l.centre.X -= crop.Dx() / 4
	case "L", "shift+right":
		l.centre.X += crop.Dx() / 4
	case "K", "shift+up":
		l.centre.Y -= crop.Dy() / 4
	default:
		l.centre.Y += crop.Dy() / 4
	}
	return l
}

// spot is the box to outline around a point.
func spot(x, y int) image.Rectangle { return image.Rect(x-6, y-6, x+6, y+6) }

func targetOf(step *session.Step) image.Rectangle {
	switch {
	case step.Target != nil && !step.Target.Box.Rect().Empty():
		return step.Target.Box.Rect()
	case step.Action.X != nil && step.Action.Y != nil:
		return spot(*step.Action.X, *step.Action.Y)
	}
	return image.Rectangle{}
}

func (v *viewer) subject(frame session.FrameID) subject {
	return subject{reader: v.source, frame: frame}
}

// shotAt returns the picture of a position on the trail, with its caption.
func (v *viewer) shotAt(position int) (shot, string) {
	step, side := v.trail.at(position), v.view.side
	if step == nil || step.After == 0 {
		side = natural
	}
	now := v.atLiveEdge() && position == v.trail.position && side == natural && (step == nil || step.Status.Finished())
	var result shot
	caption := "before"
	switch {
	case now:
		result.first, caption = v.subject(v.snapshot.Frame), "now"
	case step == nil:
		result.first, caption = v.subject(v.snapshot.Opening), "start"
	case side == changes:
		return shot{first: v.subject(step.Before), second: v.subject(step.After), treatment: difference},
			fmt.Sprintf("difference #%d", step.ID)
	case side == afterStep || step.Before == 0 && step.After != 0:
		result.first, caption = v.subject(step.After), fmt.Sprintf("after #%d", step.ID)
	default:
		result.first, caption = subject{v.source, step.Before, targetOf(step)}, fmt.Sprintf("%s #%d", caption, step.ID)
		result.turn = step.Turn
	}
	if !v.view.marks {
		result.turn = 0
		return result, caption
	}
	result.treatment = withMarks
	return result, caption + " with marks"
}

// showPicture asks for the picture that the state calls for.
func (v *viewer) showPicture() tea.Cmd {
	wanted, caption := v.shotAt(v.trail.position)
	var neighbours []shot
	if illustrated, ok := v.dialog.(illustratedDialog); ok {
		wanted, caption = illustrated.picture(v)
	} else if v.view.lens.level == 0 && !v.atLiveEdge() {
		for _, by := range []int{1, -1, 2, -2} {
			neighbour, _ := v.shotAt(clamp(v.trail.position+by, 0, len(v.trail.steps)))
			neighbours = append(neighbours, neighbour)
		}
	}
	if v.view.lens.level > 0 {
		if target := wanted.first.target; !target.Empty() && target != v.view.aimedAt {
			v.view.lens.centre, v.view.aimedAt = middle(target), target
		}
		wanted.lens = v.view.lens
		caption += fmt.Sprintf(" at %g×", wanted.lens.factor())
	}
	command := v.exhibit(v.layout.picture.inside(), wanted, neighbours...)
	if v.gallery.current() {
		v.view.caption = caption
	}
	return command
}

func (v *viewer) drawPicture(canvas *console.Canvas) {
	frame := v.layout.picture
	if frame.hidden() {
		return
	}
	absent := "No image was recorded for this step"
	if v.atLiveEdge() {
		absent = "The page is not open yet"
	}
	v.drawPhoto(canvas, frame.inside(), absent)
	title, note := v.strong.on(v.view.caption), ""
	if photo := v.gallery.shown; photo != nil && photo.frame != nil {
		title = joined(v.faint.on(" · "), title, v.muted.on(safetext.Line(bareURL(photo.frame.URL))))
		note = v.frameNote(photo, frame.titleRoom()*2/3)
		if !frame.open {
			note = cmp.Or(note, v.muted.on(shorten(safetext.Line(photo.frame.Title), 48)))
		}
	}
	frame.draw(canvas, v.faint, title, note)
	v.zones = append(v.zones, zone{area: v.gallery.area, click: v.clickPicture, wheel: v.wheelPicture})
}

// frameNote names what a picture does not show.
func (v *viewer) frameNote(photo *photo, width int) string {
	frame := photo.frame
	switch arrow, where := beyond(photo.size, photo.shot.first.target); {
	case frame.Problem != "":
		return v.bad.on(shorten("! "+safetext.Line(frame.Problem), width))
	case frame.Dialog != nil:
		return v.warn.on(shorten(safetext.Line(frame.Dialog.Type+": "+frame.Dialog.Message), width))
	case where != "":
		return v.warn.on(shorten(arrow+" the target is "+where+" this view", width))
	case len(frame.Tabs) > 1:
		return v.muted.on(plural(len(frame.Tabs), "tab"))
	}
	return ""
}

// beyond says where a target lies if a picture of that size shows none of it.
func beyond(size image.Point, target image.Rectangle) (arrow, where string) {
	switch {
	case target.Empty() || size == image.Point{}:
	case target.Min.Y >= size.Y:
		return "↓", "below"
	case target.Max.Y <= 0:
		return "↑", "above"
	case target.Min.X >= size.X:
		return "→", "right of"
	case target.Max.X <= 0:
		return "←", "left of"
	}
	return "", ""
}

func (v *viewer) clickPicture(cell image.Point) tea.Cmd {
	pixels := v.gallery.pointAt(cell)
	if pixels.Empty() {
		return nil
	}
	if takeOver, ok := v.dialog.(*takeOver); ok {
		return takeOver.click(v, pixels)
	}
	if v.view.lens.level == 0 {
		v.view.lens.level = 2
	}
	v.view.lens.centre, v.view.aimedAt = middle(pixels), v.gallery.wanted.first.target
	return nil
}

func (v *viewer) wheelPicture(direction int) tea.Cmd {
	v.zoom(-direction)
	return nil
}
