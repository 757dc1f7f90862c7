package outside

import (
	"slices"
	"sync"

	"github.com/tabstep/tabstep/session"
)

// Offer is one action of the caller, from its submission until it is a step or
// is withdrawn. Set the exported fields before [Agent.Submit].
type Offer struct {
	// ID becomes the step's Call, and must be unique in the run.
	ID     string
	Action session.Action
	// StepsBefore is how many steps the run had at least; the offer's own comes after them.
	StepsBefore int
	// BeforeTake, if not nil, runs just before the session gets the action, and may withdraw it.
	BeforeTake func()

	withdrawn chan struct{}

	mu     sync.Mutex
	reason string // why it was withdrawn
	taken  bool   // the session got it, and will make a step of it
}

// NewOffer returns an offer that has not been submitted.
func NewOffer(id string, action session.Action) *Offer {
	return &Offer{ID: id, Action: action, withdrawn: make(chan struct{})}
}

// Step returns the offer's step, or nil if it has none yet.
func (o *Offer) Step(snapshot *session.Snapshot) *session.Step {
	for _, step := range slices.Backward(snapshot.Steps[min(o.StepsBefore, len(snapshot.Steps)):]) {
		if step.Call == o.ID {
			return step
		}
	}
	return nil
}

// Withdraw takes the action back, unless it has started. The first reason is kept.
func (o *Offer) Withdraw(reason string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reason == "" {
		o.reason = reason
		close(o.withdrawn)
	}
}

// Withdrawal returns why the offer was withdrawn, or "", and whether the
// session has taken it. A taken offer becomes a step even if it is withdrawn.
func (o *Offer) Withdrawal() (reason string, taken bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reason, o.taken
}

// take reports, at most once, that the session should get the action now.
func (o *Offer) take() bool {
	if _, taken := o.Withdrawal(); taken {
		return false
	}
	if o.BeforeTake != nil {
		o.BeforeTake()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.taken = o.reason == ""
	return o.taken
}

func (o *Offer) turn() *session.Turn {
	return &session.Turn{Proposals: []session.Proposal{{Action: o.Action, Call: o.ID, Withdraw: o.withdrawn}}}
}
