package session

import (
	"errors"
	"slices"
)

// maxDrift is how far, in pixels, a target may move while its step waits.
const maxDrift = 8

// pointsAtAnotherPage reports whether the page navigated after the agent saw
// it, so that the agent's ref or point now means something else. A point later
// in a turn may be meant for the page that the turn leads to; a ref cannot be.
func (a *attempt) pointsAtAnotherPage(now *Frame) bool {
	action := a.step.Action
	if a.turn.seen.URL == now.URL || action.Target == "" && (action.X == nil || a.turn.recorded) {
		return false
	}
	return a.step.Target == nil || !slices.ContainsFunc(a.turn.seen.Elements, func(seen Element) bool {
		return seen.Ref == a.step.Target.Ref && seen.Role == a.step.Target.Role && seen.Name == a.step.Target.Name
	})
}

// recheck withdraws a step whose page changed under the operator.
func (e *executor) recheck(a *attempt, now *Frame) error {
	withdrawn := func(what string) error {
		return &rejection{Withdrawn, ByPage, "Not executed: " + what + " while the step waited. Look at the page again."}
	}
	if a.step.Action.Kind.Passive() {
		return nil
	}
	if a.step.Action.Kind == Dialog && now.Dialog.describe() != a.page.Dialog.describe() {
		return withdrawn("the dialog changed")
	}
	if now.URL != a.page.URL && !a.step.Action.opensURL() {
		return withdrawn("the page went to " + now.URL)
	}
	was := a.step.Target
	is, err := e.page.locate(a.order.Action)
	_, gone := errors.AsType[*rejection](err)
	switch {
	case err != nil && !gone:
		return err
	case was == nil && is == nil && !gone:
		return nil
	case was == nil:
		return withdrawn("the page changed")
	case is == nil:
		return withdrawn(was.String() + " went away")
	case is.identity() != was.identity():
		return withdrawn(was.String() + " changed or was replaced")
	case max(is.Box.X-was.Box.X, was.Box.X-is.Box.X, is.Box.Y-was.Box.Y, was.Box.Y-is.Box.Y) > maxDrift:
		return withdrawn(was.String() + " moved")
	}
	return nil
}

// identity is what an approval of the target rests on.
func (t *Target) identity() Target {
	return Target{
		Element: Element{Role: t.Role, Name: t.Name, Password: t.Password},
		Handle:  t.Handle, FrameURL: t.FrameURL, Link: t.Link, Submits: t.Submits, Payment: t.Payment,
	}
}
