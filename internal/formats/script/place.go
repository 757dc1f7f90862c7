package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// The caveats of an action whose element could not be described well.
const (
	byPosition = "has no lasting selector or name, so it is placed by its position"
	notUnique  = `cannot be told from other elements of its name, so it will fail rather than guess; give it a "selector" or a "row"`
)

// lasting returns the step's action with every ref replaced, and a caveat if the result is fragile.
func lasting(step *session.Step, page *session.Frame) (action session.Action, caveat string) {
	action = step.Action
	if step.Proposed == nil { // else the reason was for another action
		action.Reason = cmp.Or(action.Reason, step.Reason)
	}
	place := action.Place()
	countsSiblings := strings.Contains(place.Selector, ":nth-") && step.Target != nil && describable(step.Target, page)
	if place.Target != "" || countsSiblings || place.X != nil && !spotMatters(action.Kind, step.Target) {
		place, caveat = describe(place, step.Target, page)
	}
	action.Target, action.Selector, action.Name, action.Role = "", place.Selector, place.Name, place.Role
	action.X, action.Y, action.Row, action.Frame = place.X, place.Y, place.Row, place.Frame
	if action.To != nil && action.To.Target != "" {
		to, toCaveat := describe(*action.To, nil, page)
		to.DX, to.DY = action.To.DX, action.To.DY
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
// selector that does not count siblings, or else its role, name and row. Only an
// element that no description fits is placed by its position.
func describe(written session.Place, target *session.Target, page *session.Frame) (session.Place, string) {
	if target == nil {
		index := slices.IndexFunc(page.Elements, func(element session.Element) bool { return element.Ref == written.Target })
		if index < 0 {
			return session.Place{}, ""
		}
		target = &session.Target{Element: page.Elements[index]}
		target.Ref = "" // the screen has not checked that it is unique
	}
	described := session.Place{Name: target.Name, Role: target.Role, Row: target.Row}
	// Among like elements, a number in an id is often the row's position.
	numbered := target.Row != "" && describable(target, page) && strings.ContainsAny(target.Selector, "0123456789")
	switch {
	case target.Selector != "" && !strings.Contains(target.Selector, ":nth-") && !numbered:
		return session.Place{Selector: target.Selector}, ""
	case describable(target, page):
		return described, ""
	case target.Name != "" || target.Ambiguous:
		return described, notUnique
	case target.Selector != "":
		return session.Place{Selector: target.Selector}, byPosition
	case written.X != nil:
		return written, byPosition
	case target.Box.Rect().Empty():
		return session.Place{}, ""
	}
	return session.Place{X: new(target.Box.X + target.Box.Width/2), Y: new(target.Box.Y + target.Box.Height/2)}, byPosition
}

// describable reports whether role, name and row lead to the target and to nothing else.
func describable(target *session.Target, page *session.Frame) bool {
	namesakes := 0
	for _, element := range page.Elements {
		if element.Role == target.Role && strings.EqualFold(element.Name, target.Name) && element.Row == target.Row {
			namesakes++
		}
	}
	// Recordings without a tree format have neither Row nor Ambiguous.
	unique := !target.Ambiguous && (page.TreeFormat != "" && target.Ref != "" || namesakes <= 1 && (target.Nth == 0 || target.Row != ""))
	return target.Name+target.Row != "" && unique
}
