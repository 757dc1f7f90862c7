package computer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Args are the arguments of a model's action, whatever its vendor names them.
// Points and distances are in the model's coordinates.
type Args struct {
	// Point and End are [x, y]. A nil Point means where the mouse is.
	Point, End []*float64
	// Text is what to type, a URL, a query, a question or an answer.
	Text string
	// Keys are one chord, or the modifiers of a mouse action.
	Keys      []string
	Direction string
	// Distance and Seconds are nil for their defaults.
	Distance, Seconds *float64
	// Replace clears a field before typing, and Enter is pressed afterwards.
	Replace, Enter bool
	// Accept answers a dialog.
	Accept *bool
}

// Verb turns one action of a model into one or more of tabstep's.
type Verb func(*Pointer, Args) ([]session.Action, error)

// Verbs is a model's vocabulary.
type Verbs map[string]Verb

// Propose returns the steps for an action. If the action is unknown or invalid,
// or readErr is set, that is one step which fails and tells the model why.
func (v Verbs) Propose(pointer *Pointer, name string, args Args, readErr error) []session.Proposal {
	verb, known := v[name]
	if !known {
		return Invalid(name, fmt.Errorf("there is no such action; use one of %s", strings.Join(slices.Sorted(maps.Keys(v)), ", ")))
	}
	if readErr != nil {
		return Invalid(name, readErr)
	}
	actions, err := verb(pointer, args)
	return Proposals(pointer, name, actions, err)
}

// Proposals validates the actions that a call stands for, and tracks the mouse through them.
func Proposals(pointer *Pointer, name string, actions []session.Action, err error) []session.Proposal {
	var proposals []session.Proposal
	for _, action := range actions {
		if err == nil {
			err = action.Validate()
		}
		proposals = append(proposals, session.Proposal{Action: action})
	}
	if err != nil {
		return Invalid(name, err)
	}
	for _, action := range actions {
		pointer.Track(action)
	}
	return proposals
}

// Invalid returns the failed step for an action that cannot be carried out as it is written.
func Invalid(name string, err error) []session.Proposal {
	problem := fmt.Sprintf("The action %q is not valid: %v.", llm.Clip(name, 40), err)
	return []session.Proposal{{Action: session.Action{Kind: llm.NoAction}, Problem: problem}}
}

// point is PairOrCursor for a model that has no other way to point.
func (p *Pointer) point(pair []*float64, required bool) (session.Place, error) {
	if p.Space == (llm.Space{}) && pair != nil {
		return session.Place{}, errors.New("there is no screenshot to point at")
	}
	return p.PairOrCursor("the point", pair, required)
}

// Mouse is a click or another action at a point.
func Mouse(kind session.Kind) Verb {
	return func(p *Pointer, args Args) ([]session.Action, error) {
		place, err := p.point(args.Point, true)
		return []session.Action{{Kind: kind, X: place.X, Y: place.Y, Modifiers: chord(args.Keys)}}, err
	}
}

// Drag goes from Point to End.
func Drag(p *Pointer, args Args) ([]session.Action, error) {
	from, errFrom := p.point(args.Point, true)
	to, errTo := p.Pair("the end point", args.End)
	return []session.Action{{Kind: session.Drag, X: from.X, Y: from.Y, To: &to, Modifiers: chord(args.Keys)}}, cmp.Or(errFrom, errTo)
}

// Scroll turns the wheel at Point, by Distance or else by most of a screen.
func Scroll(p *Pointer, args Args) ([]session.Action, error) {
	place, err := p.point(args.Point, false)
	action := session.Action{Kind: session.Scroll, X: place.X, Y: place.Y, Direction: strings.ToLower(args.Direction), Modifiers: chord(args.Keys)}
	viewport, model := p.Space.Viewport.Y, p.Space.Model.Y
	switch action.Direction {
	case "left", "right":
		viewport, model = p.Space.Viewport.X, p.Space.Model.X
	case "up", "down":
	default:
		return nil, errors.New("the direction must be up, down, left or right")
	}
	if args.Distance != nil && model != 0 {
		action.Value = strconv.FormatFloat(math.Round(*args.Distance*float64(viewport)/float64(model)), 'f', 0, 64)
	}
	return []session.Action{action}, err
}

// ScrollPage is Scroll for the page itself, wherever the mouse is.
func ScrollPage(p *Pointer, args Args) ([]session.Action, error) {
	args.Point = nil
	return Scroll(&Pointer{Space: p.Space}, args)
}

// Type enters Text at Point, or else at the focus.
func Type(p *Pointer, args Args) (actions []session.Action, err error) {
	typing := session.Action{Kind: session.Type, Value: args.Text}
	switch {
	case args.Point != nil && args.Replace:
		var place session.Place
		place, err = p.point(args.Point, true)
		Aim(&typing, place)
	case args.Point != nil:
		actions, err = Mouse(session.Click)(p, Args{Point: args.Point})
	case args.Replace:
		actions = []session.Action{{Kind: session.Press, Value: "cmd+a"}}
	}
	if args.Text != "" || typing.X != nil || !args.Enter {
		actions = append(actions, typing)
	}
	if args.Enter {
		actions = append(actions, session.Action{Kind: session.Press, Value: "Enter"})
	}
	return actions, err
}

// Press presses Keys together.
func Press(_ *Pointer, args Args) ([]session.Action, error) {
	return []session.Action{{Kind: session.Press, Value: chord(args.Keys)}}, nil
}

// chord removes the spaces in key names, since a space separates presses.
func chord(keys []string) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		if names[i] = strings.ReplaceAll(key, " ", ""); key == " " {
			names[i] = "Space"
		}
	}
	return strings.Join(names, "+")
}

// Wait waits for Seconds, or else for that many.
func Wait(seconds float64) Verb {
	return func(_ *Pointer, args Args) ([]session.Action, error) {
		return []session.Action{{Kind: session.Wait, Value: strconv.FormatFloat(*cmp.Or(args.Seconds, &seconds), 'f', -1, 64)}}, nil
	}
}

// WithText is an action whose value is Text: navigate, done, ask or fail.
func WithText(kind session.Kind) Verb {
	return func(_ *Pointer, args Args) ([]session.Action, error) {
		return []session.Action{{Kind: kind, Value: strings.TrimSpace(args.Text)}}, nil
	}
}

// Fixed is an action without arguments.
func Fixed(kind session.Kind, value string) Verb {
	return func(*Pointer, Args) ([]session.Action, error) {
		return []session.Action{{Kind: kind, Value: value}}, nil
	}
}

// Search navigates to a search engine's address with Text appended. Like any
// navigation, it passes the run's policy.
func Search(address string) Verb {
	return func(_ *Pointer, args Args) ([]session.Action, error) {
		return []session.Action{{Kind: session.Navigate, Value: address + url.QueryEscape(args.Text)}}, nil
	}
}

// AnswerDialog accepts or dismisses the open dialog. Text answers a prompt.
func AnswerDialog(_ *Pointer, args Args) ([]session.Action, error) {
	switch {
	case args.Accept == nil:
		return nil, errors.New(`"accept" is required`)
	case *args.Accept:
		return []session.Action{{Kind: session.Dialog, Value: "accept", Answer: args.Text}}, nil
	}
	return []session.Action{{Kind: session.Dialog, Value: "dismiss"}}, nil
}
