package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// computerInput is the fields of all members of the computer toolset.
type computerInput struct {
	sharedInput
	Coordinate      []*float64 `json:"coordinate"`
	StartCoordinate []*float64 `json:"start_coordinate"`
}

func (h *hand) computerAction(member string, raw json.RawMessage) (session.Action, error) {
	input, err := decode[computerInput](raw)
	if err != nil {
		return session.Action{}, err
	}
	action := session.Action{Kind: kindOf(member)}
	if isClick(action.Kind) || action.Kind == session.Drag || action.Kind == session.Scroll {
		action.Modifiers = input.Text
	}
	var place session.Place
	switch kind := action.Kind; {
	case kind == session.Drag:
		to, errTo := h.pair("coordinate", input.Coordinate)
		place, err = h.pair("start_coordinate", input.StartCoordinate)
		action.To, err = &to, cmp.Or(err, errTo)
	case kind == session.MouseMove:
		place, err = h.pair("coordinate", input.Coordinate)
	case isClick(kind) || kind == session.MouseDown || kind == session.MouseUp || kind == session.Scroll:
		place, err = h.pointOrCursor(input.Coordinate, kind != session.Scroll)
	case input.Coordinate != nil:
		err = errors.New(`it takes no "coordinate"`)
	}
	if err != nil {
		return action, err
	}
	aim(&action, place)
	err = h.fill(&action, input.sharedInput, limits{seconds: 300, notches: 100})
	return action, err
}

// pointOrCursor spells out the cursor's place, so that the operator sees what will be hit.
func (h *hand) pointOrCursor(coordinate []*float64, needed bool) (session.Place, error) {
	switch {
	case coordinate != nil:
		return h.pair("coordinate", coordinate)
	case h.cursor != nil:
		return session.Place{X: new(h.cursor.X), Y: new(h.cursor.Y)}, nil
	case needed:
		return session.Place{}, errors.New("the pointer has not been placed yet; use mouse_move first")
	}
	return session.Place{}, nil
}

func (h *hand) pair(field string, pair []*float64) (session.Place, error) {
	if len(pair) != 2 || pair[0] == nil || pair[1] == nil {
		return session.Place{}, fmt.Errorf("%q must be [x, y]", field)
	}
	return h.place(*pair[0], *pair[1])
}
