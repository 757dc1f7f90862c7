// Package computer holds what the computer-use agents share: converting
// coordinates, turning a reply's batch of calls into steps, storing a
// conversation turn by turn, and pruning it. Its [Agent] does all of that for a
// vendor that supplies a [Protocol]; Claude, whose results are richer, has its own.
//
// Such an agent holds one growing conversation with its model. Each turn's Wire
// stores only the messages that the turn added and the id of the turn before
// it, so the conversation for any path can be rebuilt after a rewind or a fork.
package computer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Header is the part of a turn's Wire that is the same for every agent. An
// agent's record embeds it, and adds the turn's messages.
type Header struct {
	// ID is random. The Call of each of the turn's steps contains it.
	ID string `json:"id"`
	// Follows is the previous turn of the conversation, or 0 for the first.
	Follows session.TurnID `json:"follows,omitempty"`
	// Setup is a digest of the system prompt and the tools, and Brief one of the task.
	Setup string `json:"setup"`
	Brief string `json:"brief"`
	// Seen is the number of steps on the path when the turn was taken.
	Seen int `json:"seen"`
	// Prunes is set if the earlier messages were pruned before this turn's were added.
	Prunes bool `json:"prunes,omitempty"`
	// Tokens is the size of the conversation, as the server counted it.
	Tokens int `json:"tokens,omitempty"`
	// Space is the coordinate space of the reply.
	Space llm.Space `json:"space"`
}

// NewHeader starts the record of a turn. setup is a [Digest].
func NewHeader(setup string, situation session.Situation, space llm.Space) Header {
	return Header{ID: rand.Text()[:12], Setup: setup, Brief: Digest(llm.Brief(situation)), Seen: len(situation.Path), Space: space}
}

func (h Header) header() Header { return h }

// Continues reports whether the conversation that ends with this turn can go on
// in the situation: it has the same setup, and the path has a step of the turn.
func (h Header) Continues(setup string, situation session.Situation) bool {
	return h.Setup == setup && h.Seen < len(situation.Path)
}

// Digest returns a short hash of the text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// LastStep returns the newest step whose Call starts with an agent's prefix, or nil.
func LastStep(path []*session.Step, prefix string) *session.Step {
	for _, step := range slices.Backward(path) {
		if strings.HasPrefix(step.Call, prefix) {
			return step
		}
	}
	return nil
}

// LoadRecords returns the records of the conversation that ends with a turn,
// oldest first. It returns none if one is missing, as in an imported run.
func LoadRecords[R interface{ header() Header }](ctx context.Context, reader session.Reader, id session.TurnID) ([]R, error) {
	var records []R
	for id != 0 {
		turn, err := reader.Turn(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("load the conversation with the model: %w", err)
		}
		var record R
		if json.Unmarshal(turn.Wire, &record) != nil || record.header().ID == "" || record.header().Follows >= id {
			return nil, nil
		}
		records, id = append(records, record), record.header().Follows
	}
	slices.Reverse(records)
	return records, nil
}
