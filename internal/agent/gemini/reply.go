package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
)

type response struct {
	Candidates []struct {
		Content       content `json:"content"`
		FinishReason  string  `json:"finishReason"`
		FinishMessage string  `json:"finishMessage"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type safetyDecision struct {
	Decision    string `json:"decision"`
	Explanation string `json:"explanation"`
}

func (p *protocol) read(body []byte, pointer *computer.Pointer) (reply computer.Reply, err error) {
	var answered response
	switch err := json.Unmarshal(body, &answered); {
	case answered.Feedback.BlockReason != "":
		return reply, llm.Declined("the prompt was blocked: " + answered.Feedback.BlockReason)
	case err != nil || len(answered.Candidates) == 0:
		return reply, errors.New("the server's answer has no candidate; check that --base-url names the Gemini API itself")
	}
	candidate := answered.Candidates[0]
	var fault string
	for _, raw := range candidate.Content.Parts {
		var read part
		if json.Unmarshal(raw, &read) != nil || read.FunctionCall != nil && (read.FunctionCall.Name == "" || pointer == nil) {
			fault = "a part of it is malformed"
		} else if err := p.add(&reply, read, pointer); err != nil {
			return reply, err
		}
	}
	switch finish := candidate.FinishReason; {
	case finish == "MAX_TOKENS":
		reply.Cut = true
	case slices.Contains([]string{"MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MALFORMED_RESPONSE"}, finish):
		fault = "it ended with " + finish
	case finish != "STOP":
		return reply, llm.Declined(strings.Trim(finish+": "+candidate.FinishMessage, ": "))
	case len(reply.Calls) == 0 && reply.Text == "":
		fault = cmp.Or(fault, "it was empty")
	}
	if fault != "" {
		reply.Problem = computer.UnusableReply(fault)
		return reply, nil
	}
	reply.Raw = json.RawMessage(plainjson.Text(candidate.Content.Parts))
	return reply, nil
}

func (p *protocol) add(reply *computer.Reply, read part, pointer *computer.Pointer) error {
	switch call := read.FunctionCall; {
	case call != nil:
		reply.Transcript = llm.Paragraphs(reply.Transcript, call.Name+" "+string(call.Args))
		added, err := p.call(*call, pointer)
		reply.Calls = append(reply.Calls, added)
		return err
	case read.Thought:
		reply.Thinking = llm.Paragraphs(reply.Thinking, read.Text)
		reply.Transcript = llm.Paragraphs(reply.Transcript, "<think>"+read.Text+"</think>")
	default:
		reply.Text = llm.Paragraphs(reply.Text, read.Text)
		reply.Transcript = llm.Paragraphs(reply.Transcript, read.Text)
	}
	return nil
}

// call reads the safety decision apart from the other arguments, so that no fault in those can hide it.
func (p *protocol) call(called functionCall, pointer *computer.Pointer) (computer.Call, error) {
	call := computer.Call{ID: called.ID, Name: called.Name}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(called.Args, &fields)           // the action's reader reports arguments of another shape
	_ = json.Unmarshal(fields["intent"], &call.Reason) // it is optional
	if check, given := fields["safety_decision"]; given && string(check) != "null" {
		var safety safetyDecision
		if json.Unmarshal(check, &safety) != nil || safety.Decision != "require_confirmation" {
			return call, llm.Declined(fmt.Sprintf("its safety check decided %.40q: %s", safety.Decision, safety.Explanation))
		}
		call.SafetyCheck = check
		call.SafetyWarning = "Gemini's safety check needs your consent: " + cmp.Or(safety.Explanation, "It gives no reason.")
	}
	if tool, ours := p.tools.Named(called.Name); ours {
		delete(fields, "intent")
		delete(fields, "safety_decision")
		call.Proposals = tool.Propose(pointer, json.RawMessage(plainjson.Text(fields)))
	} else {
		call.Proposals, call.WantsImage = proposals(pointer, called), true
	}
	return call, nil
}
