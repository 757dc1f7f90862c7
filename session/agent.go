package session

import (
	"context"
	"errors"
	"time"
)

// Agent proposes actions. It is given the whole current path each time and
// keeps no history of its own, so a rewind has nothing to repair.
type Agent interface {
	// Next returns a turn with at least one proposal, or [ErrFinished]. It must
	// return soon after ctx ends. Any other error pauses the run; a turn that
	// comes with the error is recorded, so that its cost is not lost.
	Next(ctx context.Context, situation Situation) (*Turn, error)
}

// ErrFinished tells the session that the agent has no more actions.
var ErrFinished = errors.New("the agent has no more actions")

// ErrUnavailable marks an agent's error that may pass by itself, such as a
// server that is down. An unattended run then needs a human; it has not failed.
var ErrUnavailable = errors.New("the model is unavailable")

// Situation is all that an agent may know. Secrets in it are masked.
type Situation struct {
	// Task is the run's, or the follow-up task that the operator has given since.
	Task  string
	Frame *Frame
	// Path holds the finished steps that led here, oldest first. After a rewind
	// it may end in the middle of a turn.
	Path []*Step
	// Instructions are the operator's since the last turn; earlier ones are on
	// the steps of Path.
	Instructions []string
	// Notices are the session's since the last turn: a guard's advice, a rewind,
	// a stop, a request refused between steps.
	Notices []string
	// TypedNotices are the same notices, each with its kind.
	TypedNotices []Notice
	// Secrets are the names that may be typed as {{NAME}}.
	Secrets []string
	// Attended is false when nobody can be asked.
	Attended bool
	// Reader loads earlier frames, turns and events.
	Reader Reader
	// Report shows the operator a passing status, such as a back-off.
	Report func(status string)
}

// TurnID numbers a run's turns from 1. Zero means none.
type TurnID int

// Turn is one call of the agent.
type Turn struct {
	// The session sets ID and Frame, and At and Latency unless the agent has set At.
	ID      TurnID        `json:"id"`
	Frame   FrameID       `json:"frame"`
	At      time.Time     `json:"at"`
	Latency time.Duration `json:"latency_ns"`

	Model string `json:"model,omitempty"`
	// Sent is what the model was sent, for people to read. An agent whose
	// history only grows lists what this turn added.
	Sent      []Part `json:"sent,omitempty"`
	Reply     string `json:"reply,omitempty"`
	Checklist string `json:"checklist,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	// Wire is the agent's own byte-exact record. It is not masked, so it is
	// stored sealed and never shown or exported.
	Wire []byte `json:"-"`

	// Proposals become steps, in order. They are not stored with the turn.
	Proposals []Proposal `json:"-"`
	// Continued makes the proposals steps of the previous turn. Nothing else of this one is kept.
	Continued bool `json:"-"`
}

// Part is one piece of a model's prompt: a text or an encoded image.
type Part struct {
	Role      string `json:"role"`
	Text      string `json:"text,omitempty"`
	Image     []byte `json:"image,omitempty"`
	MediaType string `json:"media_type,omitempty"`
}

// Proposal is an action that an agent wants done.
type Proposal struct {
	Action Action
	// Call is copied to the step, so that the agent can find it on a later path.
	Call string
	// Problem, if set, fails the step with this text and executes nothing.
	Problem string
	// NeedsYes makes an [Ask] a request for consent. Any answer but yes vetoes
	// the step, and so skips the rest of the turn.
	NeedsYes bool
	// Withdraw, if not nil, takes the proposal back when it closes, unless the
	// action has started.
	Withdraw <-chan struct{}
	// Observed marks an action that has happened already. It is recorded without policy or approval.
	Observed bool
	// PageChanged says that the action is aimed at the page as it is now, which
	// differs from the situation's frame, so that it must be observed again.
	PageChanged bool
}

// Usage is what model calls consumed. A nil field is unknown, which is not zero.
type Usage struct {
	InputTokens  *int     `json:"input_tokens,omitempty"` // cached ones included
	OutputTokens *int     `json:"output_tokens,omitempty"`
	Cost         *float64 `json:"cost_usd,omitempty"`
	// CostIsUpperBound is set if cached tokens were priced as ordinary input, for lack of their own price.
	CostIsUpperBound bool `json:"cost_is_upper_bound,omitempty"`
}

// Tokens returns the sum of the known token counts.
func (u Usage) Tokens() int { return orZero(u.InputTokens) + orZero(u.OutputTokens) }

// Plus adds two usages. A field stays unknown only if it is unknown in both.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		InputTokens: sum(u.InputTokens, other.InputTokens), OutputTokens: sum(u.OutputTokens, other.OutputTokens),
		Cost: sum(u.Cost, other.Cost), CostIsUpperBound: u.CostIsUpperBound || other.CostIsUpperBound,
	}
}

func sum[N int | float64](a, b *N) *N {
	if a == nil && b == nil {
		return nil
	}
	return new(orZero(a) + orZero(b))
}

func orZero[N int | float64](number *N) N {
	if number == nil {
		return 0
	}
	return *number
}
