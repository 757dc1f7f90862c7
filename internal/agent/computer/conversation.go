package computer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const callPrefix = "native:"

const (
	// maxImageBytes keeps a request under the lowest limit on its size, Gemini's 20 MB.
	maxImageBytes = 12 << 20
	keptNotes     = 30
	keptNotices   = 4
)

// record is the Wire of an [Agent]'s turn.
type record struct {
	Header
	Exchange
	Calls  []storedCall `json:"calls,omitempty"`
	Memory memory       `json:"memory,omitzero"`
}

// storedCall is what the next turn needs to answer a [Call].
type storedCall struct {
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name"`
	Steps       int             `json:"steps"`
	WantsImage  bool            `json:"wants_image,omitempty"`
	SafetyCheck json.RawMessage `json:"safety_check,omitempty"`
}

// memory is what a conversation that starts again is told of the one before,
// beyond the steps. A notice may say that an order was already sent.
type memory struct {
	Notes   []string `json:"notes,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

func (m memory) with(note string, situation session.Situation) memory {
	notes, notices := slices.Clone(m.Notes), slices.Clone(m.Notices)
	if note != "" && !slices.Contains(notes, note) {
		notes = append(notes, llm.Clip(note, 500))
	}
	for _, notice := range situation.Notices {
		notices = append(notices, fmt.Sprintf("Before step %d: %s", len(situation.Path)+1, llm.Clip(notice, 1000)))
	}
	return memory{Notes: llm.Last(notes, keptNotes), Notices: llm.Last(notices, keptNotices)}
}

// conversation is the exchanges up to the end of one turn. It is immutable.
// One without exchanges has not begun.
type conversation struct {
	exchanges []Exchange
	last      record
	// turn is last's id, which only the session knows; resume sets it.
	turn             session.TurnID
	restartedBecause string
}

// resume returns the conversation up to the last turn on the path that an [Agent] took.
func (a *Agent) resume(ctx context.Context, situation session.Situation) (*conversation, error) {
	step := LastStep(situation.Path, callPrefix)
	if step == nil {
		return &conversation{}, nil
	}
	found := a.newest.Load()
	if found == nil || !found.last.Batch(callPrefix).Has(step) {
		records, err := LoadRecords[record](ctx, situation.Reader, step.Turn)
		if err != nil || len(records) == 0 {
			return &conversation{}, err
		}
		found = &conversation{}
		for _, each := range records {
			found = found.with(each, a.profile)
		}
	}
	return &conversation{exchanges: found.exchanges, last: found.last, turn: step.Turn}, nil
}

// obstacle says why the conversation cannot go on, or is empty if it can.
func (c *conversation) obstacle(setup string, situation session.Situation, profile Profile) string {
	switch {
	case len(c.exchanges) == 0:
		return ""
	case !c.last.Continues(setup, situation):
		return "the model or its system prompt has changed"
	case c.last.Tokens > profile.MaxTokens:
		return fmt.Sprintf("it has grown past %d tokens", profile.MaxTokens)
	case !c.last.confirmed(situation.Path):
		// Vendors take no result for such a call unless it acknowledges the check.
		return "the operator did not confirm a safety check"
	}
	return ""
}

// confirmed reports whether the operator said yes to every safety check of the turn.
func (r record) confirmed(path []*session.Step) bool {
	own, _ := r.Batch(callPrefix).Steps(path)
	for i, call := range r.Calls {
		if call.SafetyCheck == nil {
			continue
		}
		at, asked := own[checkName(i)]
		if !asked || path[at].Status != session.OK || path[at].DecidedBy != session.ByOperator || path[at].Proposed != nil {
			return false
		}
	}
	return true
}

func (c *conversation) restarted(why string) *conversation {
	return &conversation{last: record{Memory: c.last.Memory}, restartedBecause: why}
}

// with adds a turn. Whether it prunes depends on the records alone, so a
// conversation that is rebuilt is the one that was sent.
func (c *conversation) with(added record, profile Profile) *conversation {
	exchanges := append(slices.Clone(c.exchanges), added.Exchange)
	var size Size
	for i := range exchanges {
		for _, image := range exchanges[i].images() {
			size.AddImage(*image)
		}
	}
	if size.Exceeds(Size{Bytes: maxImageBytes, Images: profile.MaxImages}) {
		prune(exchanges, profile.KeptImages)
	}
	return &conversation{exchanges: exchanges, last: added}
}

// prune removes old screenshots and the bulk of old results. The newest exchange stays whole.
func prune(exchanges []Exchange, keptImages int) {
	budget := NewImageBudget(keptImages)
	for i := len(exchanges) - 1; i >= 0; i-- {
		exchange, old := &exchanges[i], i < len(exchanges)-1
		exchange.Results = slices.Clone(exchange.Results)
		for _, image := range slices.Backward(exchange.images()) {
			if !budget.Keeps(*image) && old {
				*image = nil
			}
		}
		for j, result := range exchange.Results {
			if old {
				exchange.Results[j].Text = llm.ClipFenced(result.Text, PrunedResultLength)
			}
		}
	}
}

// images points at the exchange's screenshots, oldest first.
func (e *Exchange) images() []*[]byte {
	var images []*[]byte
	for i := range e.Results {
		if e.Results[i].Image != nil {
			images = append(images, &e.Results[i].Image)
		}
	}
	if e.Image != nil {
		images = append(images, &e.Image)
	}
	return images
}
