package responses

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

// action is the fields of all actions of the computer tool.
type action struct {
	Type string `json:"type"`
	point
	Button  string   `json:"button"`
	Keys    []string `json:"keys"`
	Text    string   `json:"text"`
	Path    []point  `json:"path"`
	ScrollX float64  `json:"scroll_x"`
	ScrollY float64  `json:"scroll_y"`
}

type point struct {
	X *float64 `json:"x"`
	Y *float64 `json:"y"`
}

func (p point) pair() []*float64 { return []*float64{p.X, p.Y} }

func proposals(pointer *computer.Pointer, raw json.RawMessage) []session.Proposal {
	a, err := computer.DecodeKnown[action](raw)
	verbs := computer.Verbs{
		"click":        a.click,
		"double_click": computer.Mouse(session.DoubleClick),
		"move":         computer.Mouse(session.MouseMove),
		"drag":         a.drag,
		"scroll":       a.scroll,
		"keypress":     computer.Press,
		"type":         computer.Type,
		"wait":         computer.Wait(2),
		"screenshot":   computer.Fixed(session.Screenshot, ""),
	}
	args := computer.Args{Text: a.Text, Keys: a.Keys}
	if a.Type != "type" {
		args.Point = a.pair()
	}
	return verbs.Propose(pointer, a.Type, args, err)
}

func (a action) click(pointer *computer.Pointer, args computer.Args) ([]session.Action, error) {
	verb, known := computer.Verbs{
		"": computer.Mouse(session.Click), "left": computer.Mouse(session.Click),
		"right": computer.Mouse(session.RightClick), "wheel": computer.Mouse(session.MiddleClick),
		"back": computer.Fixed(session.Navigate, "back"), "forward": computer.Fixed(session.Navigate, "forward"),
	}[a.Button]
	if !known {
		return nil, errors.New("the button must be left, right, wheel, back or forward")
	}
	return verb(pointer, args)
}

// scroll is one action for each axis that moves.
func (a action) scroll(pointer *computer.Pointer, args computer.Args) ([]session.Action, error) {
	var actions []session.Action
	for _, axis := range []struct {
		distance           float64
		positive, negative string
	}{{a.ScrollY, "down", "up"}, {a.ScrollX, "right", "left"}} {
		if axis.distance == 0 {
			continue
		}
		if args.Direction, args.Distance = axis.positive, new(math.Abs(axis.distance)); axis.distance < 0 {
			args.Direction = axis.negative
		}
		more, err := computer.Scroll(pointer, args)
		if err != nil {
			return nil, err
		}
		actions = append(actions, more...)
	}
	if actions == nil {
		return nil, errors.New("scroll_x and scroll_y are both zero")
	}
	return actions, nil
}

// drag is one action if the path is straight. A bent one, as in drawing, is
// followed point by point.
func (a action) drag(pointer *computer.Pointer, args computer.Args) ([]session.Action, error) {
	if len(a.Path) < 2 {
		return nil, errors.New("the path needs at least two points")
	}
	var actions []session.Action
	for _, each := range a.Path {
		args.Point = each.pair()
		move, err := computer.Mouse(session.MouseMove)(pointer, args)
		if err != nil {
			return nil, err
		}
		actions = append(actions, move...)
	}
	last := len(actions) - 1
	if isStraight(actions) {
		args.Point, args.End = a.Path[0].pair(), a.Path[last].pair()
		return computer.Drag(pointer, args)
	}
	actions = append(actions, actions[last])
	actions[0].Kind, actions[last+1].Kind = session.MouseDown, session.MouseUp
	return actions, nil
}

// maxDetour is by how many pixels a straight path may be longer than the line between its ends.
const maxDetour = 2

func isStraight(path []session.Action) bool {
	distance := func(from, to session.Action) float64 {
		return math.Hypot(float64(*to.X-*from.X), float64(*to.Y-*from.Y))
	}
	var length float64
	for i := 1; i < len(path); i++ {
		length += distance(path[i-1], path[i])
	}
	return length-distance(path[0], path[len(path)-1]) <= maxDetour
}
