package reask

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// Report is what a model proposed for a step.
type Report struct {
	Run   string          `json:"run"`
	Step  session.StepID  `json:"step"`
	Frame session.FrameID `json:"frame"`
	Model string          `json:"model"`
	// Times counts the calls that were answered.
	Times int `json:"times"`
	// Recorded is what the agent proposed in the run.
	Recorded Proposal `json:"recorded"`
	// Proposals are the different answers, the most frequent first.
	Proposals []Proposal    `json:"proposals"`
	Usage     session.Usage `json:"usage"`
}

// Proposal stands for the answers that do the same to the same element.
type Proposal struct {
	Count    int    `json:"count,omitempty"`
	Headline string `json:"headline"`
	// Action is the first of the turn, and Then holds the others of a batch. A
	// program's call has neither, but a Reply.
	Action *session.Action  `json:"action,omitempty"`
	Then   []session.Action `json:"then,omitempty"`
	Reply  string           `json:"reply,omitempty"`
	// Element is what Action points at in the recorded frame, if that is known.
	Element *session.Element `json:"element,omitempty"`
	Reasons []string         `json:"reasons,omitempty"`
	// Problem is set if the answer could not be used.
	Problem string `json:"problem,omitempty"`
	// AsRecorded is set if it is what the agent proposed in the run.
	AsRecorded bool `json:"as_recorded"`

	// key is equal for answers that count as one.
	key string
	// lasting is Action in a form that does not depend on a ref.
	lasting session.Action
}

// Box returns where the proposal acts in the frame, or nothing.
func (p Proposal) Box() image.Rectangle {
	const pointRadius = 8
	switch {
	case p.Element != nil:
		return p.Element.Box.Rect()
	case p.Action != nil && p.Action.X != nil && p.Action.Y != nil:
		return image.Rect(*p.Action.X, *p.Action.Y, *p.Action.X, *p.Action.Y).Inset(-pointRadius)
	}
	return image.Rectangle{}
}

// Runnable reports whether a fork can start with the proposal.
func (p Proposal) Runnable() bool { return p.Action != nil && p.Problem == "" }

func (q Question) report(frame *session.Frame, turns []*session.Turn, recordedReply string) *Report {
	report := &Report{Run: q.Recording.ID, Step: q.Step.ID, Frame: frame.ID, Model: q.Model, Proposals: []Proposal{}}
	then := *cmp.Or(q.Step.Proposed, &q.Step.Action)
	then.Reason = cmp.Or(then.Reason, q.Step.Reason)
	report.Recorded = q.proposed(then, frame)
	if report.Recorded.AsRecorded = true; recordedReply != "" {
		report.Recorded.Reply, report.Recorded.key = recordedReply, decisionIn(recordedReply)
	}
	for _, turn := range turns {
		if turn != nil {
			report.Usage = report.Usage.Plus(turn.Usage)
		}
		if turn != nil && (len(turn.Proposals) > 0 || turn.Reply != "") {
			report.add(q.answer(turn, frame))
		}
	}
	slices.SortStableFunc(report.Proposals, func(a, b Proposal) int { return b.Count - a.Count })
	return report
}

func (r *Report) add(answer Proposal) {
	r.Times++
	index := slices.IndexFunc(r.Proposals, func(known Proposal) bool { return known.key == answer.key })
	if index < 0 {
		answer.AsRecorded = answer.key == r.Recorded.key
		index, r.Proposals = len(r.Proposals), append(r.Proposals, answer)
	}
	group := &r.Proposals[index]
	group.Count++
	for _, reason := range answer.Reasons {
		if !slices.Contains(group.Reasons, reason) {
			group.Reasons = append(group.Reasons, reason)
		}
	}
}

func (q Question) answer(turn *session.Turn, frame *session.Frame) Proposal {
	if len(turn.Proposals) == 0 {
		decision := decisionIn(turn.Reply)
		return Proposal{Headline: decision, Reply: turn.Reply, key: decision}
	}
	first := turn.Proposals[0]
	if first.Problem != "" {
		return Proposal{Headline: "no usable action", Problem: first.Problem, Reply: turn.Reply, key: first.Problem}
	}
	answer := q.proposed(first.Action, frame)
	for _, later := range turn.Proposals[1:] {
		answer.Then = append(answer.Then, later.Action)
	}
	return answer
}

// proposed describes an action by the element that it points at in the frame.
func (q Question) proposed(action session.Action, frame *session.Frame) Proposal {
	made, step, essence := Proposal{Action: &action, lasting: action}, session.Step{Action: action}, action
	if action.Reason != "" {
		made.Reasons = []string{action.Reason}
	}
	if made.Element = elementAt(action.Place(), frame); made.Element == nil && q.Step.Proposed == nil && q.Step.Target != nil &&
		action.Place().String() == q.Step.Action.Place().String() && !action.Place().IsZero() {
		made.Element = &q.Step.Target.Element
	}
	if element := made.Element; element != nil {
		step.Target = &session.Target{Element: *element}
		if element.Name != "" || action.X == nil { // on a canvas, the spot is what matters
			essence.Target, essence.Selector, essence.Name, essence.Role, essence.Row = fmt.Sprint(element.Role, element.Box), "", "", "", ""
			essence.X, essence.Y = nil, nil
		}
		if action.Target != "" {
			made.lasting = byDescription(action, *element)
		}
	}
	if essence.Reason = ""; action.Kind == session.Done || action.Kind == session.Fail || action.Kind == session.Ask {
		essence.Value = "" // no two are worded alike
	}
	made.Headline, made.key = step.Headline(), plainjson.Text(essence)
	return made
}

// elementAt finds a ref, a name or a point among the frame's elements. A selector needs a browser.
func elementAt(place session.Place, frame *session.Frame) (found *session.Element) {
	for i, element := range frame.Elements {
		switch {
		case place.Target != "" && strings.EqualFold(element.Ref, place.Target),
			place.Name != "" && strings.EqualFold(element.Name, place.Name) &&
				(place.Role == "" || place.Role == element.Role) && (place.Row == "" || place.Row == element.Row):
			return &frame.Elements[i]
		case place.X != nil && place.Y != nil && image.Pt(*place.X, *place.Y).In(element.Box.Rect()):
			found = &frame.Elements[i] // the last is the innermost
		}
	}
	return found
}

// byDescription replaces a ref, which a rebuilt page may give to another element.
func byDescription(action session.Action, element session.Element) session.Action {
	action.Target = ""
	if element.Name != "" && !strings.HasSuffix(element.Name, "…") {
		action.Name, action.Role, action.Row = element.Name, element.Role, element.Row
	} else {
		action.X, action.Y = new(element.Box.X+element.Box.Width/2), new(element.Box.Y+element.Box.Height/2)
	}
	return action
}

// StartingWith returns an agent whose first turn is a runnable proposal, and which then asks next.
func StartingWith(chosen Proposal, model string, next session.Agent) session.Agent {
	turn := &session.Turn{Model: model, Reply: "Chosen from the answers of a reask.", Proposals: []session.Proposal{{Action: chosen.lasting}}}
	return &startingWith{turn, next}
}

type startingWith struct {
	first *session.Turn // nil once it was given
	next  session.Agent
}

func (a *startingWith) Next(ctx context.Context, situation session.Situation) (turn *session.Turn, err error) {
	if turn, a.first = a.first, nil; turn != nil {
		return turn, nil
	}
	return a.next.Next(ctx, situation)
}
