package llm

import (
	"encoding/base64"
	"errors"
	"image"
	"math"

	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/session"
)

// Space relates the viewport to the coordinates that a model uses. The
// zero Space converts nothing.
type Space struct {
	Viewport image.Point `json:"viewport"`
	Model    image.Point `json:"model"`
}

// Contains reports whether a model's point lies on its picture, far edges included.
func (s Space) Contains(point image.Point) bool {
	return s == Space{} || point.In(image.Rectangle{Max: s.Model.Add(image.Pt(1, 1))})
}

// ToViewport maps a model's point to the pixel that it means.
func (s Space) ToViewport(point image.Point) image.Point {
	if s == (Space{}) {
		return point
	}
	point = convert(point, s.Model, s.Viewport)
	return image.Pt(min(point.X, s.Viewport.X-1), min(point.Y, s.Viewport.Y-1))
}

// ToModel maps a viewport pixel to the model's coordinates.
func (s Space) ToModel(point image.Point) image.Point { return convert(point, s.Viewport, s.Model) }

// RegionToViewport maps a model's rectangle to viewport pixels.
func (s Space) RegionToViewport(region image.Rectangle) image.Rectangle {
	return image.Rectangle{Min: convert(region.Min, s.Model, s.Viewport), Max: convert(region.Max, s.Model, s.Viewport)}
}

func convert(point, from, to image.Point) image.Point {
	if from.X == 0 || from.Y == 0 {
		return point
	}
	along := func(value, from, to int) int { return int(math.Round(float64(value) * float64(to) / float64(from))) }
	return image.Pt(along(point.X, from.X, to.X), along(point.Y, from.Y, to.Y))
}

// MovePoints returns the action with move applied to each of its points.
func MovePoints(action session.Action, move func(image.Point) image.Point) session.Action {
	moved := func(x, y *int) (*int, *int) {
		if x == nil || y == nil {
			return x, y
		}
		point := move(image.Pt(*x, *y))
		return &point.X, &point.Y
	}
	action.X, action.Y = moved(action.X, action.Y)
	if action.To != nil {
		action.To = new(*action.To)
		action.To.X, action.To.Y = moved(action.To.X, action.To.Y)
	}
	return action
}

// Fit returns size, shrunk in proportion if need be to lie within bounds and area.
func Fit(size, bounds image.Point, area int) image.Point {
	width, height := float64(size.X), float64(size.Y)
	factor := min(1, float64(bounds.X)/width, float64(bounds.Y)/height, math.Sqrt(float64(area)/(width*height)))
	return image.Pt(max(1, int(width*factor+1e-6)), max(1, int(height*factor+1e-6)))
}

// ErrNoPicture is returned for a frame without an image.
var ErrNoPicture = errors.New("the page could not be photographed")

// Size returns the size of a frame's picture.
func Size(frame *session.Frame) (image.Point, error) {
	if frame.Picture == nil {
		return image.Point{}, ErrNoPicture
	}
	pixels, err := frame.Picture.Pixels()
	if err != nil {
		return image.Point{}, err
	}
	return pixels.Rect.Size(), nil
}

// Encode returns a region of the picture as a PNG of the given size.
func Encode(picture *session.Picture, region image.Rectangle, size image.Point) ([]byte, error) {
	pixels, err := picture.Pixels()
	if err != nil {
		return nil, err
	}
	if region == pixels.Rect && size == region.Size() {
		return picture.PNG()
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.BiLinear.Scale(scaled, scaled.Rect, pixels, region, draw.Src, nil)
	return session.PictureFromImage(scaled).PNG()
}

// ImagePart wraps a PNG as part of a user message.
func ImagePart(png []byte) session.Part {
	return session.Part{Role: User, Image: png, MediaType: "image/png"}
}

// DataURL writes a PNG as a data URL.
func DataURL(png []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
}
