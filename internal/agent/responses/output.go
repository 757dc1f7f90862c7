package responses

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
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

// item is what we read of one element of a response's output.
type item struct {
	Type    string     `json:"type"`
	Status  string     `json:"status"`
	Phase   string     `json:"phase"`
	Summary []textPart `json:"summary"`
	Content []textPart `json:"content"`

	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	// A computer call has Actions, or the older single Action.
	Actions []json.RawMessage `json:"actions"`
	Action  json.RawMessage   `json:"action"`
	Checks  []safetyCheck     `json:"pending_safety_checks"`
}

type textPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

type safetyCheck struct {
	ID      string `json:"id"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

func (p *protocol) read(body []byte, pointer *computer.Pointer) (computer.Reply, error) {
	var answered response
	if json.Unmarshal(body, &answered) != nil || answered.Status == "" {
		return computer.Reply{}, errors.New("the server's answer is no response of the Responses API; check that --base-url names the API itself")
	}
	reply := computer.Reply{Cut: answered.Incomplete.Reason == "max_output_tokens"}
	var fault, refusal string
	var last item
	for _, raw := range answered.Output {
		last = item{}
		if err := json.Unmarshal(raw, &last); err != nil {
			fault = "an item of it is malformed"
		}
		for _, part := range last.Content {
			refusal += part.Refusal
		}
		fault = cmp.Or(p.add(&reply, last, pointer), fault)
	}
	switch {
	case refusal != "" || answered.Incomplete.Reason == "content_filter":
		return reply, llm.Declined(cmp.Or(refusal, "its content filter stopped the reply"))
	case answered.Status != "completed":
		fault = fmt.Sprintf("its status is %.40q", answered.Status)
	case last.Type == "" || last.Type == "reasoning": // which the API takes back only with the item after it
		fault = "it was empty"
	}
	if fault != "" {
		reply.Problem = computer.UnusableReply(fault)
		return reply, nil
	}
	reply.Raw = json.RawMessage(plainjson.Text(answered.Output))
	if len(reply.Calls) == 0 && (last.Phase == "commentary" || reply.Text == "") {
		reply.Problem = "Your reply had no action and no final answer, so nothing was done. Go on with the task, or say that it is finished."
	}
	return reply, nil
}

// add takes an item into the reply. It returns a fault that makes the whole reply unusable.
func (p *protocol) add(reply *computer.Reply, read item, pointer *computer.Pointer) (fault string) {
	switch read.Type {
	case "reasoning":
		thinking := joined(read.Summary)
		reply.Thinking = llm.Paragraphs(reply.Thinking, thinking)
		reply.Transcript = llm.Paragraphs(reply.Transcript, "<think>"+thinking+"</think>")
	case "message":
		reply.Text = llm.Paragraphs(reply.Text, joined(read.Content))
		reply.Transcript = llm.Paragraphs(reply.Transcript, joined(read.Content))
	case computerCall, "function_call":
		if len(read.Actions) == 0 && read.Type == computerCall {
			read.Actions = []json.RawMessage{read.Action}
		}
		line := read.Name + " " + read.Arguments
		if read.Type == computerCall {
			line = "computer " + plainjson.Text(read.Actions)
		}
		reply.Transcript = llm.Paragraphs(reply.Transcript, line)
		if pointer == nil || read.CallID == "" || slices.ContainsFunc(reply.Calls, func(call computer.Call) bool { return call.ID == read.CallID }) {
			return "a call has no id of its own"
		}
		reply.Calls = append(reply.Calls, p.call(read, pointer))
	}
	if read.Status != "completed" && (read.Status != "" || read.Type == computerCall) {
		return "an item of it is unfinished"
	}
	return ""
}

func (p *protocol) call(read item, pointer *computer.Pointer) computer.Call {
	if read.Type != computerCall {
		call := computer.Call{ID: read.CallID, Name: "function " + read.Name}
		if tool, found := p.tools.Named(read.Name); found {
			call.Proposals = tool.Propose(pointer, json.RawMessage(read.Arguments))
		} else {
			call.Proposals = computer.Invalid(read.Name, errors.New("there is no such function"))
		}
		return call
	}
	call := computer.Call{ID: read.CallID, Name: computerCall, WantsImage: true}
	for _, action := range read.Actions {
		call.Proposals = append(call.Proposals, proposals(pointer, action)...)
	}
	if len(read.Checks) > 0 {
		var warnings []string
		for _, check := range read.Checks {
			warnings = append(warnings, cmp.Or(check.Message, check.Code, "It gives no reason."))
		}
		call.SafetyCheck = json.RawMessage(plainjson.Text(read.Checks))
		call.SafetyWarning = "OpenAI's safety check needs your consent: " + strings.Join(warnings, " ")
	}
	return call
}

func joined(parts []textPart) string {
	var text string
	for _, part := range parts {
		text = llm.Paragraphs(text, part.Text, part.Refusal)
	}
	return text
}
