package claude

import (
	"fmt"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// proposals turns the last reply into one proposal for each call, or into done.
func (s setup) proposals(c *conversation, problem string, situation session.Situation) []session.Proposal {
	batch := c.last.Batch(callPrefix)
	if problem != "" {
		return batch.Unusable(problem)
	}
	pointer := computer.Pointer{Space: c.last.Space, Cursor: computer.CursorAfter(situation.Path)}
	var proposals []session.Proposal
	var reason, unused, answer string
	for _, each := range c.last.reply() {
		if !each.isCall() {
			unused = llm.Paragraphs(unused, each.Thinking, each.Text)
			answer = llm.Paragraphs(answer, each.Text)
			continue
		}
		if unused != "" { // otherwise the call shares the reason of the one before
			reason, unused = llm.Clip(unused, computer.MaxReasonLength), ""
		}
		proposal := s.propose(each, &pointer)
		proposal.Call, proposal.Action.Reason = batch.Call(each.ID), reason
		proposals = append(proposals, proposal)
	}
	if len(proposals) == 0 {
		done := session.Action{Kind: session.Done, Value: answer, Reason: llm.Clip(unused, computer.MaxReasonLength)}
		proposals = []session.Proposal{{Action: done, Call: batch.Call(computer.EndCall)}}
	}
	return batch.DismissIgnoredDialog(situation.Frame, proposals)
}

func (s setup) propose(call replyBlock, pointer *computer.Pointer) session.Proposal {
	named := session.Action{Kind: session.Kind(llm.Clip(call.Name, 40))}
	var action session.Action
	var err error
	switch own, isOwn := computer.SessionTools().Named(call.Name); {
	case call.ToolsetName == "" && isOwn:
		action, err = own.Action(pointer, call.Input)
	case call.ToolsetName != s.name:
		return session.Proposal{Action: named, Problem: fmt.Sprintf("Error: unknown tool '%s'", named.Kind)}
	case !slices.Contains(s.members, call.Name):
		return session.Proposal{Action: named, Problem: fmt.Sprintf("Error: unknown %s toolset member '%s'", s.name, named.Kind)}
	case !slices.Contains(s.enabled, call.Name):
		return session.Proposal{Action: named, Problem: fmt.Sprintf(
			"The '%s' action is not permitted by this application's permissions and cannot be used in this session.", call.Name)}
	case s.name == computerName:
		action, err = computerAction(pointer, call.Name, call.Input)
	default:
		action, err = browserAction(pointer, call.Name, call.Input)
	}
	if err == nil {
		err = action.Validate()
	}
	if err != nil {
		return session.Proposal{Action: named, Problem: fmt.Sprintf("invalid input for %s member '%s': %v", s.name, call.Name, err)}
	}
	pointer.Track(action)
	return session.Proposal{Action: action}
}
