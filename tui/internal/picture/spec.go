// Package picture turns frames into images for the terminal, in the background,
// and keeps those that are likely to be shown next.
package picture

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

// Subject is a frame with the box to outline on it.
type Subject struct {
	Source *Source
	Frame  session.FrameID
	Target image.Rectangle
}

// Source is where frames come from. Specs compare it by address.
type Source struct {
	frame func(context.Context, session.FrameID) (*session.Frame, error)
	turn  func(context.Context, session.TurnID) (*session.Turn, error)
}

// SourceOf returns a source that reads a run.
func SourceOf(reader session.Reader) *Source { return &Source{reader.Frame, reader.Turn} }

// Subject names a frame of the source, with nothing outlined.
func (s *Source) Subject(frame session.FrameID) Subject { return Subject{Source: s, Frame: frame} }

// Loaded returns the subject for a frame that is in memory already.
func Loaded(id session.FrameID, frame *session.Frame) Subject {
	source := &Source{frame: func(context.Context, session.FrameID) (*session.Frame, error) { return frame, nil }}
	return source.Subject(id)
}

// Mode says what a spec makes of its subjects.
type Mode int

// The modes.
const (
	Plain      Mode = iota
	WithMarks       // the first, as the model saw it
	Difference      // what changed from the first to the second
	SideBySide
)

// Spec says what to draw. Equal specs give equal images.
type Spec struct {
	First, Second Subject
	Mode          Mode
	Turn          session.TurnID // for WithMarks
	Zoom          Zoom
	room, cell    image.Point
}

// Empty reports whether there is no frame to draw.
func (s Spec) Empty() bool { return s.First.Frame == 0 && s.Second.Frame == 0 }

// SameView reports whether two specs differ at most in which preview of a frame
// they show, and in where its target is.
func (s Spec) SameView(other Spec) bool {
	s.First.Source, s.First.Target = other.First.Source, other.First.Target
	return s == other
}

// Image is a spec encoded for the terminal.
type Image struct {
	Spec Spec
	termimg.Rendered
	// Frame is without its picture, which would keep megabytes alive.
	Frame   *session.Frame
	Size    image.Point // of the whole picture; zero if the frame has none
	Problem error
}

// Render loads and encodes a spec. It does I/O.
func Render(ctx context.Context, terminal termimg.Terminal, spec Spec) *Image {
	result := &Image{Spec: spec}
	view, err := spec.Compose(ctx)
	if err != nil {
		result.Problem = err
		return result
	}
	bare := *view.Frame
	bare.Picture = nil
	result.Frame = &bare
	if view.Pixels != nil {
		result.Size = view.Pixels.Rect.Size()
	}
	if spec.Zoom.Level > 0 {
		view.Crop = spec.Zoom.Crop(result.Size)
	}
	view.Refs = spec.Mode == WithMarks && !DrawsPixels(terminal)
	if spec.Mode == Plain || view.Refs {
		view.Pixels = nil
	}
	view.Cols, view.Rows = spec.room.X, spec.room.Y
	result.Rendered, result.Problem = terminal.Render(view)
	return result
}

// Compose loads the spec's frames. The view's Pixels are nil only if there is no image.
func (s Spec) Compose(ctx context.Context) (termimg.View, error) {
	first, err := s.First.load(ctx)
	if err != nil {
		return first, err
	}
	switch s.Mode {
	case Plain:
		return first, nil
	case WithMarks:
		if first.Pixels != nil {
			first.Pixels, err = s.modelsView(ctx, first)
		}
		return first, err
	}
	second, err := s.Second.load(ctx)
	switch {
	case err != nil:
		return second, err
	case s.Mode == SideBySide:
		return pair(first, second), nil
	case first.Pixels == nil || second.Pixels == nil:
		return second, errors.New("there are not two images to compare")
	}
	second.Pixels, err = marks.Difference(first.Frame.Picture, second.Frame.Picture)
	return second, err
}

func (s Subject) load(ctx context.Context) (termimg.View, error) {
	view := termimg.View{Frame: &session.Frame{}, Target: s.Target}
	if s.Frame == 0 {
		return view, nil
	}
	var err error
	if view.Frame, err = s.Source.frame(ctx, s.Frame); err == nil && view.Frame.Picture != nil {
		view.Pixels, err = view.Frame.Picture.Pixels()
	}
	return view, err
}

// modelsView returns the very image that the turn sent, if it sent one of this
// frame, and otherwise draws the marks anew.
func (s Spec) modelsView(ctx context.Context, view termimg.View) (*image.RGBA, error) {
	if s.Turn == 0 {
		return marks.Draw(view.Frame)
	}
	turn, err := s.First.Source.turn(ctx, s.Turn)
	if err != nil {
		return nil, err
	}
	for _, part := range slices.Backward(turn.Sent) {
		if turn.Frame != s.First.Frame || len(part.Image) == 0 {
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
