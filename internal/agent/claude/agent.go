// Package claude is the agent for Anthropic's Messages API, with Claude's
// browser or computer toolset.
//
// Thinking blocks are bound to every byte before them, so a conversation only
// grows. Each turn's Wire holds the messages that it added, and the
// conversation for any path is the chain of those, followed by a report of
// what has happened since.
package claude

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// Options are the settings that only Claude has.
type Options struct {
	// Toolset is browser, which is the default, or computer.
	Toolset         string
	Enable, Disable []string
	NoBrowserState  bool
	// Keyboard gives the computer toolset its keyboard with no operator.
	Keyboard bool
	// Version replaces the API version, for a gateway.
	Version string
}

// Agent asks Claude for each batch of actions.
type Agent struct {
	settings llm.Settings
	options  Options
	toolset  toolset
	// switches are the user's choices of members.
	switches map[string]bool

	// newest saves rebuilding the conversation while a run goes straight on.
	newest atomic.Pointer[conversation]
	// noThinking and noEffort are set once the model has refused that parameter.
	noThinking, noEffort atomic.Bool
}

// New returns an agent, or an error that names the option to fix.
func New(settings llm.Settings, options Options) (*Agent, error) {
	toolset, err := toolsetNamed(options.Toolset)
	if err != nil {
		return nil, err
	}
	switches, err := toolset.switches(options.Enable, options.Disable)
	if err != nil {
		return nil, err
	}
	agent := &Agent{settings: settings, options: options, toolset: toolset, switches: switches}
	if len(agent.setup(true).enabled) == 0 {
		return nil, errors.New("every member of the toolset is switched off; drop a --disable-member")
	}
	return agent, nil
}

// Next reports what has happened since Claude's last turn on the path, and
// proposes each call of its reply.
func (a *Agent) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	setup := a.setup(situation.Attended)
	past, err := a.resume(ctx, situation, setup.digest())
	if err != nil {
		return nil, err
	}
	turn := &session.Turn{Model: a.settings.Label}
	next, err := a.converse(ctx, turn, setup, past, situation)
	if errors.Is(err, computer.ErrTooLong) && past != nil {
		next, err = a.converse(ctx, turn, setup, nil, situation)
	}
	if err != nil {
		return turn, err
	}
	if turn.Wire, err = plainjson.Marshal(next.last); err != nil {
		return turn, err
	}
	a.newest.Store(next)
	return turn, nil
}

// converse takes one turn after past, which is nil to start a conversation.
func (a *Agent) converse(ctx context.Context, turn *session.Turn, setup setup, past *conversation, situation session.Situation) (*conversation, error) {
	added, err := newReport(setup, past, situation).record(ctx)
	if err != nil {
		return nil, err
	}
	if past.needsPruning(added) {
		if past.last.Prunes {
			return nil, computer.ErrTooLong
		}
		added.Prunes = true
	}
	call := &call{agent: a, setup: setup, past: past, added: added, turn: turn, report: situation.Report}
	problem, err := call.finish(ctx)
	if err != nil {
		return nil, err
	}
	next := past.with(call.added)
	turn.Proposals = setup.proposals(next, problem, situation)
	return next, nil
}

// Ask implements [llm.Model].
func (a *Agent) Ask(ctx context.Context, report func(string), parts []session.Part) (*session.Turn, string, error) {
	turn := &session.Turn{Model: a.settings.Label, Sent: parts}
	question := request{MaxTokens: a.maxOutput(), Messages: []message{{Role: llm.User}}}
	for _, part := range parts {
		content := &question.Messages[0].Blocks
		if part.Role == llm.System {
			content = &question.System
		}
		if part.Image != nil {
			*content = append(*content, imageBlock(part.MediaType, part.Image))
		} else {
			*content = append(*content, textBlock(part.Text))
		}
	}
	reply, err := a.send(ctx, report, turn, question)
	if err != nil {
		return turn, "", err
	}
	var answer strings.Builder
	for _, block := range reply.Content {
		answer.WriteString(readBlock(block).Text)
	}
	turn.Reply = transcript(reply.Content)
	return turn, answer.String(), nil
}
