package session

import (
	"cmp"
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
	is, change, err := a.pageChange(now, e.page.locate)
	if is != nil {
		was := a.step.Target.Box
		if !was.Rect().Empty() { // otherwise the ring was around a point, not the target
			was = cmp.Or(a.seen, was)
		}
		if max(is.Box.X-was.X, was.X-is.Box.X, is.Box.Y-was.Y, was.Y-is.Box.Y) > maxDrift {
			change = a.step.Target.String() + " moved"
		}
	}
	if change == "" {
		return err
	}
	return &rejection{Withdrawn, ByPage, "Not executed: " + change + " while the step waited. Look at the page again."}
}

// pageChange says what has changed under a waiting step so that it must not run.
// If nothing has, it returns the step's target as it is now, if there is one.
func (a *attempt) pageChange(now *Frame, locate func(Action) (*Target, error)) (is *Target, change string, err error) {
	switch action := a.step.Action; {
	case action.Kind.Passive():
		return nil, "", nil
	case action.Kind == Dialog && now.Dialog.describe() != a.page.Dialog.describe():
		return nil, "the dialog changed", nil
	case now.URL != a.page.URL && !action.opensURL():
		return nil, "the page went to " + now.URL, nil
	}
	was := a.step.Target
	is, err = locate(a.order.Action)
	_, gone := errors.AsType[*rejection](err)
	switch {
	case err != nil && !gone:
		return nil, "", err
	case was == nil && is == nil && !gone:
		return nil, "", nil
	case was == nil:
		return nil, "the page changed", nil
	case is == nil:
		return nil, was.String() + " went away", nil
	case is.identity() != was.identity():
		return nil, was.String() + " changed or was replaced", nil
	case is.Replaces != was.Replaces && is.Replaces != "":
		return nil, "the text that it would replace changed", nil
	}
	return is, "", nil
}

// identity is what an approval of the target rests on.
func (t *Target) identity() Target {
	return Target{
		Element: Element{Role: t.Role, Name: t.Name, Password: t.Password},
		Handle:  t.Handle, FrameURL: t.FrameURL, Link: t.Link, Submits: t.Submits, Payment: t.Payment,
	}
}
