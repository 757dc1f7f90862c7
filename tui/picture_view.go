package tui

import (
	"cmp"
	"fmt"
	"image"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// side is which of a step's pictures is asked for.
type side int

const (
	natural side = iota // before the step; at the live edge, the page as it is now
	beforeStep
	afterStep
	changes
)

// pictureView chooses and draws the viewer's picture, as the operator wants to see it.
type pictureView struct {
	*window
	run    *runview.View
	frames *picture.Source
	live   *livePicture

	side  side
	marks bool
	zoom  picture.Zoom
	// zoomTarget is the target that the zoom was last centred on.
	zoomTarget image.Rectangle
	// caption names the picture that is up, which may lag behind the cursor.
	caption string
}

// reset goes back to the plain, whole page.
func (p *pictureView) reset() {
	p.side, p.marks, p.zoom, p.zoomTarget = natural, false, picture.Zoom{}, image.Rectangle{}
}

func (p *pictureView) flip() {
	if p.side == natural && !p.run.AtLiveEdge() {
		p.side = beforeStep
	}
	p.side = (p.side + 1) % (changes + 1)
}

func (p *pictureView) pageSize() image.Point {
	if shown := p.pictures.Shown; shown != nil && shown.Size.X > 0 {
		return shown.Size
	}
	return image.Pt(p.run.Width, p.run.Height)
}

func (p *pictureView) zoomBy(by int) {
	if p.zoom.Level == 0 {
		p.zoom.Centre = p.pageSize().Div(2)
		p.zoomTarget = image.Rectangle{}
	}
	p.zoom.Level = widget.Clamp(p.zoom.Level+by, 0, picture.MaxZoom)
}

func (p *pictureView) pan(key string) tea.Cmd {
	p.zoom = p.zoom.Panned(key, p.pageSize())
	return nil
}

// specAt returns the picture of a position of the cursor, with its caption.
func (p *pictureView) specAt(position int) (picture.Spec, string) {
	step, side := p.run.Cursor.At(position), p.side
	if step == nil || step.After == 0 {
		side = natural
	}
	now := p.run.AtLiveEdge() && position == p.run.Cursor.Position && side == natural && (step == nil || step.Status.Finished())
	var result picture.Spec
	caption := "before"
	switch {
	case now:
		result.First, caption = p.frames.Subject(p.run.Frame), "now"
	case step == nil:
		result.First, caption = p.frames.Subject(p.run.Opening), "start"
	case side == changes:
		return picture.Spec{First: p.frames.Subject(step.Before), Second: p.frames.Subject(step.After), Mode: picture.Difference},
			fmt.Sprintf("difference #%d", step.ID)
	case side == afterStep || step.Before == 0 && step.After != 0:
		result.First, caption = p.frames.Subject(step.After), fmt.Sprintf("after #%d", step.ID)
	default:
		result.First, caption = picture.Subject{Source: p.frames, Frame: step.Before, Target: picture.TargetOf(step)}, fmt.Sprintf("%s #%d", caption, step.ID)
		result.Turn = step.Turn
	}
	if !p.marks {
		result.Turn = 0
		return result, caption
	}
	result.Mode = picture.WithMarks
	return result, caption + " with marks"
}

// request asks for the picture of the selected step, or for that of the open dialog if it has one.
func (p *pictureView) request(room image.Rectangle, open dialog.Dialog, c *dialog.Context) tea.Cmd {
	wanted, caption := p.specAt(p.run.Cursor.Position)
	var neighbours []picture.Spec
	illustrated, ofDialog := open.(dialog.Illustrated)
	if ofDialog {
		wanted, caption = illustrated.Picture(c)
	} else if p.zoom.Level == 0 && !p.run.AtLiveEdge() {
		for _, by := range []int{1, -1, 2, -2} {
			neighbour, _ := p.specAt(widget.Clamp(p.run.Cursor.Position+by, 0, len(p.run.Cursor.Steps)))
			neighbours = append(neighbours, neighbour)
		}
	}
	wanted = p.live.apply(wanted, ofDialog)
	if p.zoom.Level > 0 {
		if target := wanted.First.Target; !target.Empty() && target != p.zoomTarget {
			p.zoom.Centre, p.zoomTarget = picture.Middle(target), target
		}
		wanted.Zoom = p.zoom
		caption += fmt.Sprintf(" at %g×", wanted.Zoom.Factor())
	}
	command := p.showPicture(room, wanted, neighbours...)
	if p.pictures.Current() {
		p.caption = caption
	}
	return command
}

func (p *pictureView) draw(canvas *console.Canvas, frame widget.Box, click func(pixels image.Rectangle) tea.Cmd) {
	if frame.Hidden() {
		return
	}
	absent := "No image was recorded for this step"
	if p.run.AtLiveEdge() {
		absent = "The page is not open yet"
	}
	p.drawPicture(canvas, frame.Inside(), absent)
	caption := p.caption
	if age, known := p.live.age(); known && age >= ageShownFrom {
		caption = strings.Replace(caption, "now", "last seen", 1)
	}
	title, note := format.Join(p.Faint.Render(" · "), p.Strong.Render(caption), p.live.label()), ""
	if shown := p.pictures.Shown; shown != nil && shown.Frame != nil {
		title = format.Join(p.Faint.Render(" · "), title, p.Muted.Render(safetext.Line(format.BareURL(shown.Frame.URL))))
		note = p.frameNote(shown, frame.TitleRoom()*2/3)
		if !frame.Open {
			note = cmp.Or(note, p.Muted.Render(format.Shorten(safetext.Line(shown.Frame.Title), 48)))
		}
	}
	frame.Draw(canvas, p.Faint, title, note)
	p.zones = append(p.zones, zone{
		area: p.pictures.Area,
		click: func(cell image.Point) tea.Cmd {
			if pixels := p.pictures.PointAt(cell); !pixels.Empty() {
				return click(pixels)
			}
			return nil
		},
		wheel: func(direction int) tea.Cmd {
			p.zoomBy(-direction)
			return nil
		},
	})
}

// frameNote names what a picture does not show.
func (p *pictureView) frameNote(shown *picture.Image, width int) string {
	frame := shown.Frame
	switch arrow, where := beyond(shown.Size, shown.Spec.First.Target); {
	case frame.Problem != "":
		return p.Bad.Render(format.Shorten("! "+safetext.Line(frame.Problem), width))
	case frame.Dialog != nil:
		return p.Warn.Render(format.Shorten(safetext.Line(frame.Dialog.Type+": "+frame.Dialog.Message), width))
	case where != "":
		return p.Warn.Render(format.Shorten(arrow+" the target is "+where+" this view", width))
	case len(frame.Tabs) > 1:
		return p.Muted.Render(format.Plural(len(frame.Tabs), "tab"))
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

func (p *pictureView) copyAddress() tea.Cmd {
	address := ""
	if shown := p.pictures.Ready(); shown != nil && shown.Frame != nil {
		address = safetext.Line(shown.Frame.URL)
	}
	return p.copyText(address, "the address")
}

// pictured is the frame that the picture shows.
func (p *pictureView) pictured() session.FrameID {
	spec, _ := p.specAt(p.run.Cursor.Position)
	return cmp.Or(spec.Second.Frame, spec.First.Frame)
}

// zoomAt zooms in on what was clicked.
func (p *pictureView) zoomAt(pixels image.Rectangle) {
	if p.zoom.Level == 0 {
		p.zoom.Level = 2
	}
	p.zoom.Centre, p.zoomTarget = picture.Middle(pixels), p.pictures.Wanted.First.Target
}

// ring returns the box that is outlined in the picture that is up.
func (p *pictureView) ring() image.Rectangle {
	if p.pictures.Shown == nil {
		return image.Rectangle{}
	}
	return p.pictures.Shown.Spec.First.Target
}
