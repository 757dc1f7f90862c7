package foreign

import (
	"errors"
	"image"
	"sync"

	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

// Shot is a frame whose image is loaded when it is needed.
type Shot struct {
	session.Frame
	// Image returns the encoded image. It is nil if none was recorded, and
	// may be called from any goroutine.
	Image func() ([]byte, error)
	// Viewport, if known, is the size that the image is scaled to.
	Viewport image.Point
}

// batchSize is how many frames are prepared at once. Most of an import's time
// goes into encoding them, which the recorder would do one by one.
const batchSize = 4

// loaders returns a function for each shot, to be called in order.
func loaders(shots []Shot, mask *session.Mask) []func() (*session.Frame, error) {
	var frames [batchSize]*session.Frame
	var failures [batchSize]error
	prepared := -1
	all := make([]func() (*session.Frame, error), len(shots))
	for i := range shots {
		all[i] = func() (*session.Frame, error) {
			if first := i - i%batchSize; first != prepared {
				var work sync.WaitGroup
				for at, shot := range shots[first:min(first+batchSize, len(shots))] {
					work.Go(func() { frames[at], failures[at] = shot.prepare(mask) })
				}
				work.Wait()
				prepared = first
			}
			return frames[i%batchSize], failures[i%batchSize]
		}
	}
	return all
}

func (s Shot) prepare(mask *session.Mask) (*session.Frame, error) {
	frame, err := s.load()
	if err == nil && frame.Picture != nil {
		_, err = frame.Picture.PNG() // the picture keeps it
	}
	return mask.Frame(frame), err
}

// plausible reports whether size could be a browser's viewport.
func plausible(size image.Point) bool {
	return min(size.X, size.Y) > 0 && max(size.X, size.Y) <= 4096
}

func (s Shot) decode() (*session.Picture, error) {
	if s.Image == nil {
		return nil, nil
	}
	data, err := s.Image()
	if err != nil {
		return nil, err
	}
	return intake.Picture(data)
}

// load gives a frame whose image is missing or damaged a Problem that says so.
func (s Shot) load() (*session.Frame, error) {
	frame := s.Frame
	picture, err := s.decode()
	switch {
	case errors.Is(err, intake.ErrImageTooLarge):
		return &frame, err
	case err != nil:
		frame.Problem = "no image: " + err.Error()
	case picture != nil:
		frame.Picture, err = scaled(picture, s.Viewport)
		return &frame, err
	}
	return &frame, nil
}

func scaled(picture *session.Picture, size image.Point) (*session.Picture, error) {
	pixels, err := picture.Pixels()
	if err != nil || !plausible(size) || pixels.Rect.Size() == size {
		return picture, err
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	draw.ApproxBiLinear.Scale(canvas, canvas.Rect, pixels, pixels.Rect, draw.Src, nil)
	return session.PictureFromImage(canvas), nil
}
