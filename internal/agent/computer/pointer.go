package computer

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Pointer converts a model's coordinates to viewport pixels, and tracks the
// mouse through a batch. No API checks a model's coordinates, so it does.
type Pointer struct {
	Space llm.Space
	// Cursor is the mouse's position in the viewport, or nil if it has not moved yet.
	Cursor *image.Point
}

func (p *Pointer) onScreen(x, y float64) (image.Point, error) {
	point := image.Pt(int(math.Round(x)), int(math.Round(y)))
	if math.Abs(x)+math.Abs(y) > math.MaxInt32 || !p.Space.Contains(point) {
		return point, fmt.Errorf("(%g, %g) is outside the %dx%d screenshot", x, y, p.Space.Model.X, p.Space.Model.Y)
	}
	return point, nil
}

// Place converts a point.
func (p *Pointer) Place(x, y float64) (session.Place, error) {
	point, err := p.onScreen(x, y)
	point = p.Space.ToViewport(point)
	return session.Place{X: &point.X, Y: &point.Y}, err
}

// Pair converts a point that was given as [x, y] in the named field.
func (p *Pointer) Pair(field string, pair []*float64) (session.Place, error) {
	if len(pair) != 2 || pair[0] == nil || pair[1] == nil {
		return session.Place{}, fmt.Errorf("%q must be [x, y]", field)
	}
	return p.Place(*pair[0], *pair[1])
}

// PairOrCursor is Pair, with the mouse's position for a missing pair, so that
// the operator sees what will be hit. If there is neither, the place is zero,
// or an error if one is required.
func (p *Pointer) PairOrCursor(field string, pair []*float64, required bool) (session.Place, error) {
	switch {
	case pair != nil:
		return p.Pair(field, pair)
	case p.Cursor != nil:
		return session.Place{X: new(p.Cursor.X), Y: new(p.Cursor.Y)}, nil
	case required:
		return session.Place{}, errors.New("the pointer has not been placed yet; use mouse_move first")
	}
	return session.Place{}, nil
}

// Region converts a rectangle that was given as [x0, y0, x1, y1].
func (p *Pointer) Region(edges []float64) ([]int, error) {
	if len(edges) != 4 {
		return nil, errors.New(`"region" must be [x0, y0, x1, y1]`)
	}
	from, errFrom := p.onScreen(edges[0], edges[1])
	to, errTo := p.onScreen(edges[2], edges[3])
	region := p.Space.RegionToViewport(image.Rectangle{Min: from, Max: to})
	return []int{region.Min.X, region.Min.Y, region.Max.X, region.Max.Y}, errors.Join(errFrom, errTo)
}

// Track moves the cursor to where the action will leave the mouse.
func (p *Pointer) Track(action session.Action) {
	if point := endPoint(action, nil); point != nil {
		p.Cursor = point
	}
}

// Aim points the action at the place.
func Aim(action *session.Action, place session.Place) {
	action.Target, action.X, action.Y = place.Target, place.X, place.Y
}

// CursorAfter returns where the steps left the mouse, or nil if none moved it.
func CursorAfter(steps []*session.Step) *image.Point {
	for _, step := range slices.Backward(steps) {
		if point := endPoint(step.Action, step.Target); point != nil && step.Status.Succeeded() {
			return point
		}
	}
	return nil
}

func endPoint(action session.Action, target *session.Target) *image.Point {
	place := action.Place()
	if action.To != nil {
		place, target = *action.To, nil
	}
	switch {
	case place.X != nil && place.Y != nil:
		return &image.Point{X: *place.X, Y: *place.Y}
	case target != nil && (action.Kind == session.Hover || strings.HasSuffix(string(action.Kind), "click")):
		return &image.Point{X: target.Box.X + target.Box.Width/2, Y: target.Box.Y + target.Box.Height/2}
	}
	return nil
}
