package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const (
	pixelsPerNotch = 100
	defaultNotches = 3
	maxRepeat      = 100
)

// hand turns the input of calls into actions in viewport pixels. The API
// checks no input, so every bound is checked here.
type hand struct {
	space llm.Space
	// cursor is where the pointer is after the calls so far, or nil.
	cursor *image.Point
}

// sharedInput is the fields that both toolsets have.
type sharedInput struct {
	Text            string    `json:"text"`
	Region          []float64 `json:"region"`
	Duration        *float64  `json:"duration"`
	Repeat          *int      `json:"repeat"`
	ScrollDirection string    `json:"scroll_direction"`
	ScrollAmount    *float64  `json:"scroll_amount"`
}

// limits are a toolset's bounds.
type limits struct{ seconds, notches float64 }

// decode refuses unknown fields: one that we passed over might change the action.
func decode[T any](input json.RawMessage) (T, error) {
	var read T
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&read)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return read, fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "sharedInput."), wrong.Value)
	}
	if err != nil {
		return read, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return read, nil
}

// kindOf returns the kind for a member, most of which have its name.
func kindOf(member string) session.Kind {
	switch member {
	case "left_click":
		return session.Click
	case "key":
		return session.Press
	case "cursor_position":
		return session.Screenshot // a look, whose answer we work out
	}
	return session.Kind(member)
}

func isClick(kind session.Kind) bool { return strings.HasSuffix(string(kind), "click") }

// fill sets what an action takes from the shared fields.
func (h *hand) fill(action *session.Action, input sharedInput, bounds limits) (err error) {
	switch action.Kind {
	case session.Type, session.Press, session.HoldKey, session.JavaScript:
		if action.Value = input.Text; input.Text == "" {
			return errors.New(`"text" is required`)
		}
	}
	switch action.Kind {
	case session.Press:
		if input.Repeat != nil {
			if action.Repeat = *input.Repeat; action.Repeat < 1 || action.Repeat > maxRepeat {
				return fmt.Errorf(`"repeat" must be 1 to %d`, maxRepeat)
			}
		}
	case session.HoldKey:
		action.Duration, err = seconds(input.Duration, bounds.seconds)
	case session.Wait:
		var duration float64
		duration, err = seconds(input.Duration, bounds.seconds)
		action.Value = strconv.FormatFloat(duration, 'f', -1, 64)
	case session.Scroll:
		notches := float64(defaultNotches)
		if input.ScrollAmount != nil {
			notches = *input.ScrollAmount
		}
		if input.ScrollDirection == "" || notches < 1 || notches > bounds.notches {
			return fmt.Errorf(`"scroll_direction" is required, and "scroll_amount" must be 1 to %g`, bounds.notches)
		}
		action.Direction, action.Value = input.ScrollDirection, strconv.Itoa(int(notches*pixelsPerNotch))
	case session.Zoom:
		action.Region, err = h.region(input.Region)
	}
	return err
}

func seconds(duration *float64, most float64) (float64, error) {
	if duration == nil || *duration < 0 || *duration > most {
		return 0, fmt.Errorf(`"duration" is required, and must be 0 to %g seconds`, most)
	}
	return *duration, nil
}

// onScreen reads a point of the screenshot.
func (h *hand) onScreen(x, y float64) (image.Point, error) {
	point := image.Pt(int(math.Round(x)), int(math.Round(y)))
	if math.Abs(x)+math.Abs(y) > math.MaxInt32 || !h.space.Contains(point) {
		return point, fmt.Errorf("(%g, %g) is outside the %dx%d screenshot", x, y, h.space.Model.X, h.space.Model.Y)
	}
	return point, nil
}

func (h *hand) place(x, y float64) (session.Place, error) {
	point, err := h.onScreen(x, y)
	point = h.space.ToViewport(point)
	return session.Place{X: &point.X, Y: &point.Y}, err
}

func (h *hand) region(edges []float64) ([]int, error) {
	if len(edges) != 4 {
		return nil, errors.New(`"region" must be [x0, y0, x1, y1]`)
	}
	from, errFrom := h.onScreen(edges[0], edges[1])
	to, errTo := h.onScreen(edges[2], edges[3])
	region := h.space.RegionToViewport(image.Rectangle{Min: from, Max: to})
	return []int{region.Min.X, region.Min.Y, region.Max.X, region.Max.Y}, errors.Join(errFrom, errTo)
}

func aim(action *session.Action, place session.Place) {
	action.Target, action.X, action.Y = place.Target, place.X, place.Y
}

func dialogAction(raw json.RawMessage) (session.Action, error) {
	input, err := decode[struct {
		Accept *bool  `json:"accept"`
		Text   string `json:"text"`
	}](raw)
	switch {
	case err != nil:
		return session.Action{}, err
	case input.Accept == nil:
		return session.Action{}, errors.New(`"accept" is required`)
	case *input.Accept:
		return session.Action{Kind: session.Dialog, Value: "accept", Answer: input.Text}, nil
	}
	return session.Action{Kind: session.Dialog, Value: "dismiss"}, nil
}
