package claude

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// The names of the steps that stand for no tool_use block.
const (
	endCall     = "#end"
	dismissCall = "#dismiss"
)

const maxReasonLength = 2000

// proposals turns the last reply into one proposal for each call, or into done.
func (s setup) proposals(c *conversation, problem string, situation session.Situation) []session.Proposal {
	if problem != "" {
		return []session.Proposal{{Action: session.Action{Kind: llm.NoAction}, Call: c.last.call(endCall), Problem: problem}}
	}
	hand := hand{space: c.last.Space, cursor: cursorAfter(situation.Path)}
	var proposals []session.Proposal
	var reason, unspent, answer string
	for _, each := range c.last.reply() {
		if !each.isCall() {
			unspent = llm.Paragraphs(unspent, each.Thinking, each.Text)
			answer = llm.Paragraphs(answer, each.Text)
			continue
		}
		if unspent != "" { // otherwise the call shares the reason of the one before
			reason, unspent = llm.Clip(unspent, maxReasonLength), ""
		}
		proposal := s.propose(each, &hand)
		proposal.Call, proposal.Action.Reason = c.last.call(each.ID), reason
		proposals = append(proposals, proposal)
	}
	if len(proposals) == 0 {
		done := session.Action{Kind: session.Done, Value: answer, Reason: llm.Clip(unspent, maxReasonLength)}
		proposals = []session.Proposal{{Action: done, Call: c.last.call(endCall)}}
	}
	if situation.Frame.Dialog != nil && passesOverDialog(proposals) {
		dismiss := session.Action{Kind: session.Dialog, Value: "dismiss", Reason: "The model went on without answering the dialog."}
		proposals = slices.Insert(proposals, 0, session.Proposal{Action: dismiss, Call: c.last.call(dismissCall)})
	}
	return proposals
}

// passesOverDialog reports whether the first thing that is more than a look
// leaves an open dialog unanswered.
func passesOverDialog(proposals []session.Proposal) bool {
	for _, proposal := range proposals {
		kind := proposal.Action.Kind
		if proposal.Problem != "" || kind == session.Dialog {
			return false
		}
		if !kind.Passive() || kind == session.Done {
			return true
		}
	}
	return false
}

func (s setup) propose(call replyBlock, hand *hand) session.Proposal {
	named := session.Action{Kind: session.Kind(llm.Clip(call.Name, 40))}
	var action session.Action
	var err error
	switch {
	case call.ToolsetName == "" && call.Name == dialogTool:
		action, err = dialogAction(call.Input)
	case call.ToolsetName != s.name:
		return session.Proposal{Action: named, Problem: fmt.Sprintf("Error: unknown tool '%s'", named.Kind)}
	case !slices.Contains(s.members, call.Name):
		return session.Proposal{Action: named, Problem: fmt.Sprintf("Error: unknown %s toolset member '%s'", s.name, named.Kind)}
	case !slices.Contains(s.enabled, call.Name):
		return session.Proposal{Action: named, Problem: fmt.Sprintf(
			"The '%s' action is not permitted by this application's permissions and cannot be used in this session.", call.Name)}
	case s.name == computerName:
		action, err = hand.computerAction(call.Name, call.Input)
	default:
		action, err = hand.browserAction(call.Name, call.Input)
	}
	if err == nil {
		err = action.Validate()
	}
	if err != nil {
		return session.Proposal{Action: named, Problem: fmt.Sprintf("invalid input for %s member '%s': %v", s.name, call.Name, err)}
	}
	if point := restingPoint(action, nil); point != nil {
		hand.cursor = point
	}
	return session.Proposal{Action: action}
}

// cursorAfter returns where the steps left the pointer, or nil if it has not moved.
func cursorAfter(steps []*session.Step) *image.Point {
	for _, step := range slices.Backward(steps) {
		if point := restingPoint(step.Action, step.Target); point != nil && step.Status.Succeeded() {
			return point
		}
	}
	return nil
}

func restingPoint(action session.Action, target *session.Target) *image.Point {
	place := action.Place()
	if action.To != nil {
		place, target = *action.To, nil
	}
	switch {
	case place.X != nil && place.Y != nil:
		return &image.Point{X: *place.X, Y: *place.Y}
	case target != nil && (action.Kind == session.Hover || strings.HasSuffix(string(action.Kind), "click")):
		return &image.Point{X: target.Box.X + target.Box.Width/2, Y: target.Box.Y + target.Box.Height/2}
	}
	return nil
}
