package computer

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

const role = `You carry out a task in a web browser, which you see in screenshots. The screen is the page alone: there is no address bar, no desktop and no other application.
Actions run in order, and after one that fails the rest are not run.
An operator may veto or change an action. Do not try a vetoed or blocked action again, and do not work around it.
Before you act, say in a sentence what you are about to do and why: the operator decides by it.`

// EndsWithoutCall is the part of a [Profile.Guide] for a protocol in which a reply without a call is done.
const EndsWithoutCall = "A reply without a call ends the task, and its text is your answer. Give one only when the page shows that the task is finished."

// Agent drives a model through its vendor's own [Protocol].
type Agent struct {
	settings llm.Settings
	protocol Protocol
	profile  Profile

	// newest saves rebuilding the conversation while a run goes straight on.
	newest atomic.Pointer[conversation]
}

// NewAgent returns an agent. It dials nothing.
func NewAgent(settings llm.Settings, protocol Protocol, profile Profile) *Agent {
	return &Agent{settings: settings, protocol: protocol, profile: profile}
}

// Next reports what has happened since the model's last turn on the path, and
// proposes each action of its reply.
func (a *Agent) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	past, err := a.resume(ctx, situation)
	if err != nil {
		return nil, err
	}
	space := past.last.Space // for a page that cannot be photographed
	if viewport, err := llm.Size(situation.Frame); err == nil {
		_, space = a.profile.Scale(viewport)
	}
	t := turnBuilder{Agent: a, situation: situation, space: space, turn: &session.Turn{Model: a.settings.Label}}
	t.system = llm.Paragraphs(role, a.profile.Guide(space), llm.TrustRule, llm.Section("The user's rules", a.settings.Rules))
	t.setup = Digest(a.settings.Label + t.system)
	if why := past.obstacle(t.setup, situation, a.profile); why != "" {
		past = past.restarted(why)
	}
	err = t.converse(ctx, past)
	// Whatever the server dislikes in the history, a summary does not have it.
	if failure, refused := llm.Refusal(err); refused && len(past.exchanges) > 0 {
		err = t.converse(ctx, past.restarted("the server refused it ("+failure.Message+")"))
	}
	return t.turn, err
}

// turnBuilder makes one turn.
type turnBuilder struct {
	*Agent
	situation     session.Situation
	space         llm.Space
	system, setup string
	turn          *session.Turn
}

func (t turnBuilder) converse(ctx context.Context, past *conversation) error {
	added := record{Header: NewHeader(t.setup, t.situation, t.space), Memory: past.last.Memory}
	added.Follows = past.turn
	var err error
	if added.Exchange, err = newReport(t.situation, past, t.profile, t.space).exchange(ctx); err != nil {
		return err
	}
	t.turn.Sent = t.sent(past, added.Exchange)
	request := Request{System: t.system, Exchanges: past.with(added, t.profile).exchanges, Report: t.situation.Report}
	var reply Reply
	err = t.settings.WithOutputCap(func(limit int) (cut bool, err error) {
		request.MaxOutput, request.Pointer = limit, &Pointer{Space: t.space, Cursor: CursorAfter(t.situation.Path)}
		reply, err = t.protocol.Send(ctx, request)
		t.turn.Usage, t.turn.Reply = t.turn.Usage.Plus(reply.Usage), reply.Transcript
		return reply.Cut, err
	})
	if err != nil {
		return err
	}
	if reply.Cut {
		reply = Reply{Problem: llm.CutOff, Usage: reply.Usage}
	}
	added.Reply, added.Tokens = reply.Raw, reply.Usage.Tokens()
	added.Memory = added.Memory.with(reply.Note, t.situation)
	t.turn.Checklist = strings.Join(added.Memory.Notes, "\n")
	t.turn.Proposals, added.Calls = propose(added.Batch(callPrefix), reply, t.situation.Frame)
	if t.turn.Wire, err = plainjson.Marshal(added); err != nil {
		return err
	}
	t.newest.Store(past.with(added, t.profile))
	return nil
}

// sent lists what the turn adds to the conversation.
func (t turnBuilder) sent(past *conversation, added Exchange) []session.Part {
	var parts []session.Part
	if past.restartedBecause != "" {
		parts = append(parts, session.Part{Role: "note", Text: "The conversation starts again from a summary, because " + past.restartedBecause + "."})
	}
	if len(past.exchanges) == 0 {
		parts = append(parts, session.Part{Role: llm.System, Text: t.system})
	}
	add := func(role, text string, image []byte) {
		if text != "" {
			parts = append(parts, session.Part{Role: role, Text: text})
		}
		if image != nil {
			parts = append(parts, session.Part{Role: role, Image: image, MediaType: "image/png"})
		}
	}
	for _, result := range added.Results {
		add("tool", result.Text, result.Image)
	}
	add(llm.User, added.Text, added.Image)
	return parts
}

// propose makes a step of each action of the reply, with a question before a
// call that has a safety check. It also returns what the next turn must know of the calls.
func propose(batch Batch, reply Reply, frame *session.Frame) (proposals []session.Proposal, calls []storedCall) {
	if reply.Problem != "" {
		return batch.Unusable(reply.Problem), nil
	}
	reason := llm.Paragraphs(reply.Thinking, reply.Text)
	for i, call := range reply.Calls {
		if call.Reason != "" {
			reason = call.Reason
		}
		add := func(name string, proposal session.Proposal) {
			proposal.Call, proposal.Action.Reason = batch.Call(name), llm.Clip(reason, MaxReasonLength)
			proposals = append(proposals, proposal)
		}
		if call.SafetyCheck != nil {
			add(checkName(i), safetyQuestion(call))
		}
		for j, proposal := range call.Proposals {
			add(stepName(i, j), proposal)
		}
		calls = append(calls, storedCall{ID: call.ID, Name: call.Name, Steps: len(call.Proposals), WantsImage: call.WantsImage, SafetyCheck: call.SafetyCheck})
	}
	if len(proposals) == 0 {
		done := session.Action{Kind: session.Done, Value: reply.Text, Reason: llm.Clip(reason, MaxReasonLength)}
		proposals = []session.Proposal{{Action: done, Call: batch.Call(EndCall)}}
	}
	return batch.DismissIgnoredDialog(frame, proposals), calls
}

func stepName(call, action int) string { return fmt.Sprintf("%d.%d", call, action) }
func checkName(call int) string        { return fmt.Sprintf("%d.check", call) }

func safetyQuestion(call Call) session.Proposal {
	var actions []string
	for _, proposal := range call.Proposals {
		actions = append(actions, (&session.Step{Action: proposal.Action}).Headline())
	}
	question := fmt.Sprintf("%s\nThe model wants to: %s\nMay it go on? Answer yes or no.",
		llm.Clip(call.SafetyWarning, 1000), llm.Clip(strings.Join(actions, "; "), 500))
	return session.Proposal{Action: session.Action{Kind: session.Ask, Value: question}, NeedsYes: true}
}

// Ask implements [llm.Model].
func (a *Agent) Ask(ctx context.Context, report func(string), parts []session.Part) (*session.Turn, string, error) {
	turn := &session.Turn{Model: a.settings.Label, Sent: parts}
	request := Request{Exchanges: make([]Exchange, 1), Report: report}
	for _, part := range parts {
		switch question := &request.Exchanges[0]; {
		case part.Image != nil:
			question.Image = part.Image
		case part.Role == llm.System:
			request.System = llm.Paragraphs(request.System, part.Text)
		default:
			question.Text = llm.Paragraphs(question.Text, part.Text)
		}
	}
	var reply Reply
	err := a.settings.WithOutputCap(func(limit int) (cut bool, err error) {
		request.MaxOutput = limit
		reply, err = a.protocol.Send(ctx, request)
		turn.Usage, turn.Reply = turn.Usage.Plus(reply.Usage), reply.Transcript
		return reply.Cut, err
	})
	if reply.Cut {
		return turn, "", err
	}
	return turn, reply.Text, err
}
