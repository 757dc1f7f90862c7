package tui

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	_ "image/jpeg" // a model may have been sent one
	"slices"

	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// subject is a frame with the box to outline on it.
type subject struct {
	reader *source
	frame  session.FrameID
	target image.Rectangle
}

// source is where frames come from. Shots compare it by address.
type source struct {
	frame func(context.Context, session.FrameID) (*session.Frame, error)
	turn  func(context.Context, session.TurnID) (*session.Turn, error)
}

func sourceOf(reader session.Reader) *source { return &source{reader.Frame, reader.Turn} }

// treatment says what a shot makes of its subjects.
type treatment int

const (
	asItWas    treatment = iota
	withMarks            // the first, as the model saw it
	difference           // what changed from the first to the second
	sideBySide
)

// shot says what to draw. Equal shots give equal pictures.
type shot struct {
	first, second subject
	treatment     treatment
	turn          session.TurnID // for withMarks
	lens          lens
	room, cell    image.Point
}

func (s shot) empty() bool { return s.first.frame == 0 && s.second.frame == 0 }

// lens is a zoom, and the point of the frame that it centres on.
type lens struct {
	level  int
	centre image.Point
}

const maxZoom = 4

func (l lens) factor() float64 { return [maxZoom + 1]float64{1, 1.5, 2, 3, 4}[l.level] }

// crop returns the part of a picture of that size that the lens shows.
func (l lens) crop(size image.Point) image.Rectangle {
	part := image.Pt(int(float64(size.X)/l.factor()), int(float64(size.Y)/l.factor()))
	corner := image.Pt(clamp(l.centre.X-part.X/2, 0, size.X-part.X), clamp(l.centre.Y-part.Y/2, 0, size.Y-part.Y))
	return image.Rectangle{Min: corner, Max: corner.Add(part)}
}

// photo is a shot made ready for the terminal.
type photo struct {
	shot shot
	termimg.Rendered
	// frame is without its picture, which would keep megabytes alive.
	frame   *session.Frame
	size    image.Point // of the whole picture; zero if the frame has none
	problem error
}

// develop loads and encodes a shot. It does I/O.
func develop(ctx context.Context, terminal termimg.Terminal, shot shot) *photo {
	result := &photo{shot: shot}
	view, err := shot.compose(ctx)
	if err != nil {
		result.problem = err
		return result
	}
	bare := *view.Frame
	bare.Picture = nil
	result.frame = &bare
	if view.Pixels != nil {
		result.size = view.Pixels.Rect.Size()
	}
	if shot.lens.level > 0 {
		view.Crop = shot.lens.crop(result.size)
	}
	view.Refs = shot.treatment == withMarks && !drawsPixels(terminal)
	if shot.treatment == asItWas || view.Refs {
		view.Pixels = nil
	}
	view.Cols, view.Rows = shot.room.X, shot.room.Y
	result.Rendered, result.problem = terminal.Render(view)
	return result
}

// compose loads the shot's frames. The view's Pixels are nil only if there is no image.
func (s shot) compose(ctx context.Context) (termimg.View, error) {
	first, err := s.first.load(ctx)
	if err != nil {
		return first, err
	}
	switch s.treatment {
	case asItWas:
		return first, nil
	case withMarks:
		if first.Pixels != nil {
			first.Pixels, err = s.modelsView(ctx, first)
		}
		return first, err
	}
	second, err := s.second.load(ctx)
	switch {
	case err != nil:
		return second, err
	case s.treatment == sideBySide:
		return pair(first, second), nil
	case first.Pixels == nil || second.Pixels == nil:
		return second, errors.New("there are not two images to compare")
	}
	second.Pixels, err = marks.Difference(first.Frame.Picture, second.Frame.Picture)
	return second, err
}

func (s subject) load(ctx context.Context) (termimg.View, error) {
	view := termimg.View{Frame: &session.Frame{}, Target: s.target}
	if s.frame == 0 {
		return view, nil
	}
	var err error
	if view.Frame, err = s.reader.frame(ctx, s.frame); err == nil && view.Frame.Picture != nil {
		view.Pixels, err = view.Frame.Picture.Pixels()
	}
	return view, err
}

// modelsView returns the very image that the turn sent, if it sent one of this
// frame, and otherwise draws the marks anew.
func (s shot) modelsView(ctx context.Context, view termimg.View) (*image.RGBA, error) {
	if s.turn == 0 {
		return marks.Draw(view.Frame)
	}
	turn, err := s.first.reader.turn(ctx, s.turn)
	if err != nil {
		return nil, err
	}
	for _, part := range slices.Backward(turn.Sent) {
		if turn.Frame != s.first.frame || len(part.Image) == 0 {
			continue
		}
		// An imported file may claim any size.
		config, _, err := image.DecodeConfig(bytes.NewReader(part.Image))
		if err != nil || config.Width > view.Pixels.Rect.Dx() || config.Height > view.Pixels.Rect.Dy() {
			break
		}
		if sent, _, err := image.Decode(bytes.NewReader(part.Image)); err == nil {
			scaled := image.NewRGBA(view.Pixels.Rect)
			draw.ApproxBiLinear.Scale(scaled, scaled.Rect, sent, sent.Bounds(), draw.Src, nil)
			return scaled, nil
		}
	}
	return marks.Draw(view.Frame)
}

// pair joins two frames into one, so that a terminal has one image to keep.
func pair(left, right termimg.View) termimg.View {
	const gutter = 24
	half := image.Point{}
	for _, view := range []termimg.View{left, right} {
		if view.Pixels != nil {
			half = image.Pt(max(half.X, view.Pixels.Rect.Dx()), max(half.Y, view.Pixels.Rect.Dy()))
		}
	}
	if half == (image.Point{}) {
		half = image.Pt(1280, 720)
	}
	both := image.NewRGBA(image.Rect(0, 0, 2*half.X+gutter, half.Y))
	draw.Draw(both, both.Rect, image.NewUniform(color.Gray{Y: 0x70}), image.Point{}, draw.Src)
	frame := &session.Frame{Picture: session.PictureFromImage(both)}
	for i, view := range []termimg.View{left, right} {
		shift := image.Pt(i*(half.X+gutter), 0)
		if view.Pixels != nil {
			draw.Draw(both, view.Pixels.Rect.Add(shift), view.Pixels, image.Point{}, draw.Src)
		}
		if !view.Target.Empty() {
			marks.OutlineInPlace(both, view.Target.Intersect(image.Rectangle{Max: half}).Add(shift))
		}
		for _, text := range view.Frame.Text {
			text.Box.X += shift.X
			frame.Text = append(frame.Text, text)
		}
		for _, element := range view.Frame.Elements {
			element.Box.X += shift.X
			frame.Elements = append(frame.Elements, element)
		}
	}
	return termimg.View{Frame: frame, Pixels: both}
}
