// Package chat is the agent for servers that speak OpenAI's Chat Completions.
// Each turn is one fresh request of bounded size, and one action comes back.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Agent asks a Chat Completions server for each action.
type Agent struct {
	settings llm.Settings
	viewing  viewOptions
	client   *Client
}

// New returns an agent. observe and coords may be empty for their defaults.
func New(settings llm.Settings, observe, coords string) (*Agent, error) {
	viewing, err := newViewOptions(settings.Name, observe, coords)
	if err != nil {
		return nil, err
	}
	return &Agent{settings: settings, viewing: viewing, client: NewClient(settings)}, nil
}

// Next proposes one action. A reply that cannot be used is sent back once for
// repair; if that fails too, the proposal has a Problem.
func (a *Agent) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	memory, err := loadMemory(ctx, situation)
	if err != nil {
		return nil, err
	}
	turn := &session.Turn{Model: a.settings.Label, Checklist: memory.checklist}
	if turn.Wire, err = memory.carried(situation); err != nil {
		return nil, err
	}
	err = a.decide(ctx, turn, situation, memory)
	if errors.Is(err, ErrNoImages) {
		if situation.Report != nil {
			situation.Report("the model takes no images, so it gets the element tree alone")
		}
		err = a.decide(ctx, turn, situation, memory)
	}
	return turn, err
}

func (a *Agent) decide(ctx context.Context, turn *session.Turn, situation session.Situation, memory memory) error {
	view, err := a.viewing.view(situation.Frame, a.client.currentDialect().noImages)
	if err != nil {
		return err
	}
	form := newForm(a.settings, view, situation.Frame)
	parts := prompt(a.settings, form, situation, memory)
	for repaired := false; ; repaired = true {
		reply, err := a.complete(ctx, situation.Report, turn, parts, form.schema())
		if err != nil {
			return a.adviseOnOverflow(err, view)
		}
		decision, problem := readDecision(reply, view.space)
		if problem == nil && !repaired && decision.actions[0].Reason == "" {
			problem = errors.New(`"reason" is missing`)
		}
		if problem == nil {
			turn.Checklist = cmp.Or(decision.checklist, turn.Checklist)
			for _, action := range decision.actions {
				turn.Proposals = append(turn.Proposals, session.Proposal{Action: action})
			}
			return nil
		}
		complaint := fmt.Sprintf("Your reply could not be used, and nothing was done: %s.", llm.Clip(problem.Error(), 600))
		if repaired || reply.Cut && a.settings.MaxOutput == 0 { // which has had its second try already
			turn.Proposals = []session.Proposal{{Action: session.Action{Kind: llm.NoAction}, Problem: complaint}}
			return nil
		}
		parts = append(slices.Clip(parts),
			session.Part{Role: llm.Assistant, Text: cmp.Or(llm.Clip(reply.Answer, 4000), "(no answer)")},
			session.Part{Role: llm.User, Text: complaint + " Answer again with exactly one JSON object, in the form described."})
	}
}

// complete gets one reply, with more room if the first was cut off.
func (a *Agent) complete(ctx context.Context, report func(string), turn *session.Turn, parts []session.Part, schema []byte) (reply Reply, err error) {
	err = a.settings.WithOutputCap(func(limit int) (cut bool, err error) {
		reply, err = a.client.Complete(ctx, turn, Request{Parts: parts, Schema: schema, MaxOutput: limit, Temperature: temperature, Report: report})
		return reply.Cut, err
	})
	return reply, err
}

// adviseOnOverflow names --observe marks only where it would help: the request
// had both the tree and an image.
func (a *Agent) adviseOnOverflow(err error, shown view) error {
	if failure, failed := errors.AsType[*llm.Failure](err); failed && overflows(failure) && shown.tree && shown.image != nil && a.viewing.observe == observeBoth {
		failure.Fix += ", or pass --observe marks to send less text"
	}
	return err
}

// Ask implements [llm.Model]. A model that is shown no images gets none here either.
func (a *Agent) Ask(ctx context.Context, report func(string), parts []session.Part) (*session.Turn, string, error) {
	turn := &session.Turn{Model: a.settings.Label}
	textOnly := slices.DeleteFunc(slices.Clone(parts), func(part session.Part) bool { return part.Image != nil })
	if a.viewing.observe == observeTree || a.client.currentDialect().noImages {
		parts = textOnly
	}
	reply, err := a.complete(ctx, report, turn, parts, nil)
	if errors.Is(err, ErrNoImages) {
		reply, err = a.complete(ctx, report, turn, textOnly, nil)
	}
	if reply.Cut {
		return turn, "", err
	}
	return turn, reply.Answer, err
}

// keptNotices is how many past notices each prompt repeats. One of them may
// say that an order was already sent before a rewind.
const keptNotices = 4

// memory is what one turn hands to the next on the same path.
type memory struct {
	checklist string
	Notices   []string `json:"notices,omitempty"`
}

func loadMemory(ctx context.Context, situation session.Situation) (memory, error) {
	for _, step := range slices.Backward(situation.Path) {
		if step.Turn == 0 {
			continue
		}
		turn, err := situation.Reader.Turn(ctx, step.Turn)
		if err != nil {
			return memory{}, fmt.Errorf("load the model's checklist: %w", err)
		}
		found := memory{checklist: turn.Checklist}
		_ = json.Unmarshal(turn.Wire, &found) // another agent's turn carries no notices
		return found, nil
	}
	return memory{}, nil
}

// carried returns the Wire of the turn that is being made.
func (m memory) carried(situation session.Situation) ([]byte, error) {
	notices := slices.Clone(m.Notices)
	for _, notice := range situation.Notices {
		notices = append(notices, fmt.Sprintf("Before step %d: %s", len(situation.Path)+1, llm.Clip(notice, 1000)))
	}
	if len(notices) == 0 {
		return nil, nil
	}
	return json.Marshal(memory{Notices: llm.Last(notices, keptNotices)})
}
