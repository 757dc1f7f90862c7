package input

import (
	"context"
	"errors"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Gestures turns a person's input into steps: the input itself, after a switch to its tab if need be.
func (d *Driver) Gestures(input page.PersonInput) []session.Gesture {
	if input.Tab.Root.Context != d.Context {
		return nil // a rewind has replaced that page
	}
	var gestures []session.Gesture
	if input.Tab != d.Context.Tabs.Active() && input.Kind != session.Dialog {
		gestures = append(gestures, session.Gesture{Describe: func(context.Context) (session.Action, *session.Target, error) {
			return session.Action{Kind: session.SwitchTab, Tab: input.Tab.ID}, nil, nil
		}})
	}
	return append(gestures, session.Gesture{
		Happened: input.Happened,
		Describe: func(ctx context.Context) (session.Action, *session.Target, error) { return d.describe(ctx, input) },
	})
}

func (d *Driver) describe(ctx context.Context, input page.PersonInput) (session.Action, *session.Target, error) {
	action := session.Action{Kind: input.Kind, Value: input.Value, Direction: input.Direction, Answer: input.Answer, Modifiers: input.Modifiers}
	if !input.HasElement {
		return action, nil, nil
	}
	var target *session.Target
	if input.Node != 0 {
		// If that fails, what the page's script said of the element serves instead.
		target, _ = d.Guest().Locate(ctx, guest.Place{Target: string(input.Source), Node: input.Node}, action)
	}
	switch {
	case input.Kind == session.Drag && input.InTopFrame:
		action.X, action.Y, action.To = &input.X, &input.Y, &session.Place{X: &input.ToX, Y: &input.ToY}
	case input.Kind == session.Drag:
		return action, nil, errors.New("a drag within a frame cannot be recorded")
	case target != nil && target.Ref != "" && (!input.ByPoint || !input.InTopFrame):
		action.Target = target.Ref
	case input.AtPoint && input.InTopFrame:
		action.X, action.Y = &input.X, &input.Y
	case target != nil && target.Selector != "":
		action.Selector = target.Selector
	case input.Selector != "":
		action.Selector = input.Selector
	case input.Kind != session.Press && input.Kind != session.Type: // those go to the focus
		return action, nil, errors.New("its element has left the page")
	}
	if target == nil && input.Kind == session.Type {
		target = &session.Target{Element: session.Element{Role: "textbox", Name: input.Label, Password: input.Password}, Selector: input.Selector}
	}
	return action, target, nil
}
