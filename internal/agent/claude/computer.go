package claude

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

// computerInput is the fields of all members of the computer toolset.
type computerInput struct {
	sharedInput
	Coordinate      []*float64 `json:"coordinate"`
	StartCoordinate []*float64 `json:"start_coordinate"`
}

func computerAction(pointer *computer.Pointer, member string, raw json.RawMessage) (session.Action, error) {
	input, err := computer.Decode[computerInput](raw)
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
		to, errTo := pointer.Pair("coordinate", input.Coordinate)
		place, err = pointer.Pair("start_coordinate", input.StartCoordinate)
		action.To, err = &to, cmp.Or(err, errTo)
	case kind == session.MouseMove:
		place, err = pointer.Pair("coordinate", input.Coordinate)
	case isClick(kind) || kind == session.MouseDown || kind == session.MouseUp || kind == session.Scroll:
		place, err = pointer.PairOrCursor("coordinate", input.Coordinate, kind != session.Scroll)
	case input.Coordinate != nil:
		err = errors.New(`it takes no "coordinate"`)
	}
	if err != nil {
		return action, err
	}
	computer.Aim(&action, place)
	err = fillShared(pointer, &action, input.sharedInput, limits{seconds: 300, notches: 100})
	return action, err
}
