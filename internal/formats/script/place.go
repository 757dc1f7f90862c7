package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

const byPosition = "has no lasting selector or name, so it is placed by its position"

// lasting returns the step's action with every ref replaced, and a caveat if the result is fragile.
func lasting(step *session.Step, page *session.Frame) (action session.Action, caveat string) {
	action = step.Action
	if step.Proposed == nil { // else the reason was for another action
		action.Reason = cmp.Or(action.Reason, step.Reason)
	}
	place := action.Place()
	if place.Target != "" || place.X != nil && !spotMatters(action.Kind, step.Target) {
		place, caveat = describe(place, step.Target, page)
	}
	action.Target, action.Selector, action.Name, action.Role = "", place.Selector, place.Name, place.Role
	action.X, action.Y = place.X, place.Y
	if action.To != nil && action.To.Target != "" {
		to, toCaveat := describe(*action.To, nil, page)
		action.To, caveat = &to, cmp.Or(caveat, toCaveat)
	}
	if step.Action.Target != "" && place.IsZero() {
		// Without its element, typing would go to whatever has the focus.
		action.Kind = ""
	}
	return action, caveat
}

// spotMatters reports whether it matters where within the element a pointer lands.
func spotMatters(kind session.Kind, target *session.Target) bool {
	whole := []string{
		"button", "link", "checkbox", "radio", "switch", "tab", "option", "menuitem", "menuitemcheckbox", "menuitemradio",
		"textbox", "searchbox", "combobox",
	}
	pointed := []session.Kind{session.Drag, session.MouseDown, session.MouseUp, session.MouseMove, session.Scroll, session.DoubleClick}
	return target == nil || !slices.Contains(whole, target.Role) || slices.Contains(pointed, kind)
}

// describe returns the most lasting way to point at what written reached: a
// selector that does not count siblings, a name that no other element has, any
// selector, and last a position.
func describe(written session.Place, target *session.Target, page *session.Frame) (session.Place, string) {
	if target == nil {
		index := slices.IndexFunc(page.Elements, func(element session.Element) bool { return element.Ref == written.Target })
		if index < 0 {
			return session.Place{}, ""
		}
		target = &session.Target{Element: page.Elements[index]}
	}
	switch {
	case target.Selector != "" && !strings.Contains(target.Selector, ":nth-"):
		return session.Place{Selector: target.Selector}, ""
	case namedAlone(target, page):
		return session.Place{Name: target.Name, Role: target.Role}, ""
	case target.Selector != "":
		return session.Place{Selector: target.Selector}, ""
	case written.X != nil:
		return written, byPosition
	case target.Box.Rect().Empty():
		return session.Place{}, ""
	}
	return session.Place{X: new(target.Box.X + target.Box.Width/2), Y: new(target.Box.Y + target.Box.Height/2)}, byPosition
}

func namedAlone(target *session.Target, page *session.Frame) bool {
	namesakes := 0
	for _, element := range page.Elements {
		if element.Role == target.Role && strings.EqualFold(element.Name, target.Name) {
			namesakes++
		}
	}
	return target.Name != "" && !strings.HasSuffix(target.Name, "…") && target.Nth == 0 && namesakes <= 1
}
