package session

import "time"

// StepID numbers a run's steps from 1, across all its branches. Zero means
// none, or the time before the first step.
type StepID int

// Status says how a step stands. It only moves forward: waiting, running, then
// one of the others, for good.
type Status string

// The statuses of a step.
const (
	Waiting   Status = "waiting"
	Running   Status = "running"
	OK        Status = "ok"
	NoEffect  Status = "no_effect"
	Failed    Status = "failed"
	Vetoed    Status = "vetoed"
	Blocked   Status = "blocked"   // policy refused it
	Skipped   Status = "skipped"   // an earlier step of its turn did not succeed
	Withdrawn Status = "withdrawn" // it was not executed, and no longer can be
	Unknown   Status = "unknown"   // it was interrupted; it may or may not have taken effect
)

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s != Waiting && s != Running }

// Succeeded reports whether the action was carried out.
func (s Status) Succeeded() bool { return s == OK || s == NoEffect }

// Decider names who settled whether a step ran.
type Decider string

// The deciders.
const (
	ByOperator Decider = "operator"
	ByAuto     Decider = "auto" // it needed no approval
	ByPolicy   Decider = "policy"
	ByPage     Decider = "page"  // its target was missing or had changed
	ByAgent    Decider = "agent" // the agent took it back, or wrote it wrongly
)

// Step is one action with its verdict and result. A published Step is never
// changed; a newer value replaces it until it is finished.
type Step struct {
	ID     StepID   `json:"id"`
	Parent StepID   `json:"parent"`
	Branch BranchID `json:"branch"`
	// Turn proposed the step. It is 0 for the operator's own steps and for imports.
	Turn TurnID `json:"turn,omitempty"`
	// Call is the agent's own name for the proposal.
	Call string `json:"call,omitempty"`
	// Manual is set if the operator took over and did the step.
	Manual bool `json:"manual,omitempty"`
	// Instructions are what the operator told the agent just before this step.
	Instructions []string `json:"instructions,omitempty"`

	// Action is what runs, or ran. Secrets appear in it as {{NAME}}.
	Action Action `json:"action"`
	Reason string `json:"reason"`
	// Proposed is the agent's action, if the operator edited it.
	Proposed *Action `json:"proposed,omitempty"`
	Target   *Target `json:"element,omitempty"`
	// Risk says why the step waits, beyond the approval mode.
	Risk string `json:"risk,omitempty"`

	Status    Status  `json:"status"`
	DecidedBy Decider `json:"decided_by"`
	Note      string  `json:"note,omitempty"` // the operator's, with a veto; or their answer to an ask
	Result    string  `json:"result"`         // the text that the agent got
	Changed   float64 `json:"changed"`        // the share of pixels, 0 to 1
	URL       string  `json:"url"`            // afterwards

	Before FrameID `json:"before_frame,omitempty"`
	After  FrameID `json:"after_frame,omitempty"`
	// Usage is its turn's, on the first step of the turn.
	Usage Usage `json:"usage,omitzero"`

	Created time.Time `json:"created,omitzero"`
	// Started is zero if nothing of the step reached the page.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Held is the time from Started to Ended that it waited for the operator, on a held request.
	Held time.Duration `json:"held_ns,omitempty"`
}

// Duration returns how long the step took on the page, without waits for the
// operator. It is zero for a step that did not start or has not ended.
func (s *Step) Duration() time.Duration {
	if s.Started.IsZero() {
		return 0
	}
	return max(s.Ended.Sub(s.Started)-s.Held, 0)
}

// Headline describes the step in one line, by the element that is really at
// its target and never by the agent's reason. It holds page text: sanitise it.
func (s *Step) Headline() string {
	switch {
	case s.Target == nil || s.Target.Role == "":
		return s.Action.headline(s.Action.Place().String())
	case s.Target.Role == "html" || s.Target.Role == "body":
		if s.Action.X != nil {
			return s.Action.headline("the page at " + s.Action.Place().String())
		}
		return s.Action.headline("the page")
	case s.Target.Name == "" && s.Target.Selector == s.Target.Role:
		return s.Action.headline(s.Target.Role)
	case s.Target.Name == "":
		return s.Action.headline(joinNonEmpty(" ", s.Target.Role, s.Target.Selector))
	}
	return s.Action.headline(s.Target.String())
}
