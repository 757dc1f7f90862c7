package claude

import (
	"context"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

// record is a turn's Wire: what the turn added to its conversation.
type record struct {
	computer.Header
	Messages []message `json:"messages"`
	// Downloads wait for a successful result to be reported in.
	Downloads []stateChange `json:"downloads,omitempty"`
}

const callPrefix = "claude:"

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
	step := computer.LastStep(situation.Path, callPrefix)
	if step == nil {
		return nil, nil
	}
	found := a.newest.Load()
	if found == nil || !found.last.Batch(callPrefix).Has(step) {
		records, err := computer.LoadRecords[record](ctx, situation.Reader, step.Turn)
		if err != nil {
			return nil, err
		}
		found = nil
		for _, each := range records {
			found = found.with(each)
		}
	}
	if found == nil || !found.last.Continues(setup, situation) {
		return nil, nil
	}
	return &conversation{messages: found.messages, last: found.last, turn: step.Turn}, nil
}
