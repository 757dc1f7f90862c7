package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// record is a turn's Wire: what the turn added to its conversation.
type record struct {
	// ID is random. The Call of each of the turn's steps starts with it.
	ID string `json:"id"`
	// Follows is the turn before it in the conversation, or 0 for the first.
	Follows session.TurnID `json:"follows,omitempty"`
	// Setup and Brief are digests: of the system prompt with the tools, and of the task.
	Setup string `json:"setup"`
	Brief string `json:"brief"`
	// Seen is the length of the path that Claude has been told of.
	Seen int `json:"seen"`
	// Prunes is set if the earlier messages were pruned before these were added.
	Prunes   bool      `json:"prunes,omitempty"`
	Messages []message `json:"messages"`
	// Tokens is the size of the conversation, as the server counted it.
	Tokens int `json:"tokens,omitempty"`
	// Space is the one in which the reply's points are.
	Space llm.Space `json:"space"`
	// Downloads wait for a successful result to be reported in.
	Downloads []stateChange `json:"downloads,omitempty"`
}

const callPrefix = "claude:"

// call names a step of this turn, by the id of its tool_use block or a word of our own.
func (r record) call(name string) string { return callPrefix + r.ID + ":" + name }

// reply returns the blocks that Claude answered the turn with.
func (r record) reply() []replyBlock {
	var blocks []replyBlock
	for _, each := range r.Messages {
		for _, raw := range each.Verbatim {
			blocks = append(blocks, readBlock(raw))
		}
	}
	return blocks
}

// conversation is the messages up to the end of one turn. It is immutable, and
// nil is the conversation that has not begun.
type conversation struct {
	messages []message
	last     record
	// turn is last's id, which only the session knows; resume sets it.
	turn session.TurnID
}

func (c *conversation) with(added record) *conversation {
	var earlier []message
	if c != nil {
		earlier = c.messages
	}
	if added.Prunes {
		earlier = pruned(earlier)
	}
	return &conversation{messages: slices.Concat(earlier, added.Messages), last: added}
}

// resume returns the conversation up to Claude's last turn on the path. It
// returns nil if there is none, or if it was held with other tools or rules.
func (a *Agent) resume(ctx context.Context, situation session.Situation, setup string) (*conversation, error) {
	for _, step := range slices.Backward(situation.Path) {
		if !strings.HasPrefix(step.Call, callPrefix) {
			continue
		}
		found := a.newest.Load()
		if found == nil || !strings.HasPrefix(step.Call, found.last.call("")) {
			var err error
			if found, err = rebuild(ctx, situation.Reader, step.Turn); err != nil {
				return nil, err
			}
		}
		if found == nil || found.last.Setup != setup || found.last.Seen >= len(situation.Path) {
			return nil, nil
		}
		return &conversation{messages: found.messages, last: found.last, turn: step.Turn}, nil
	}
	return nil, nil
}

// rebuild returns nil if a turn has no record, as after an export and import.
func rebuild(ctx context.Context, reader session.Reader, id session.TurnID) (*conversation, error) {
	var chain []record
	for id != 0 {
		turn, err := reader.Turn(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("load the conversation with Claude: %w", err)
		}
		var read record
		if json.Unmarshal(turn.Wire, &read) != nil || read.ID == "" || read.Follows >= id {
			return nil, nil
		}
		chain, id = append(chain, read), read.Follows
	}
	var rebuilt *conversation
	for _, read := range slices.Backward(chain) {
		rebuilt = rebuilt.with(read)
	}
	return rebuilt, nil
}
