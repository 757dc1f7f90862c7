package session

import (
	"cmp"
	"reflect"
	"time"
)

// BranchID numbers a run's branches from 1.
type BranchID int

// Branch is a line of steps with its own outcome. Every branch but the first
// either replaces a step or continues another branch. Once a branch has ended or
// was left, nothing of it changes, except that a secret learnt later is masked.
type Branch struct {
	ID BranchID `json:"id"`
	// ForkStep is the step that the branch replaces; it starts just before it.
	ForkStep StepID `json:"fork_step"`
	// Continues, in place of ForkStep, is the branch after whose last step it starts.
	Continues BranchID `json:"continues,omitempty"`
	// Opening is the page that it started on.
	Opening FrameID `json:"opening_frame,omitempty"`
	// Comparison is empty if the branch started on the live page, with no rebuild.
	Comparison

	// Task is set if the branch works on a follow-up task, and not on the run's.
	Task string `json:"task,omitempty"`
	// Expects are the checks that it was given, whether or not it came to run them.
	Expects []Expectation `json:"expects,omitempty"`
	// Settings are the [Config.Settings] that it ran under.
	Settings []string `json:"settings,omitempty"`

	// Status is empty if the branch was left before it ended, and Ended is then
	// when. Both are empty if it was recorded before branches kept their outcomes.
	Status  RunStatus `json:"status,omitempty"`
	Summary string    `json:"summary,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Checks  []Check   `json:"checks,omitempty"`
	// Usage is what was spent on this branch, without the steps that it shares with earlier ones.
	Usage   Usage     `json:"usage,omitzero"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Expectation is a [Check] that has not been run.
type Expectation struct {
	Kind CheckKind `json:"kind"`
	Want string    `json:"want"`
}

// branch returns the branch with that id, or an empty one.
func (r Recording) branch(id BranchID) Branch {
	if id < 1 || int(id) > len(r.Branches) {
		return Branch{}
	}
	return r.Branches[id-1]
}

// OnBranch returns the recording as seen from one branch: its Branch, Task,
// Status, Summary, Agent, Checks, Usage, Started and Ended are that branch's.
// Zero stands for the branch that was last live. A branch with no outcome has
// the status [RunLeft] or [RunUnknown]. Take it from the whole recording only.
func (r Recording) OnBranch(id BranchID) Recording {
	id = cmp.Or(id, r.Branch)
	if len(r.Branches) < 2 {
		return r
	}
	branch := r.branch(id)
	r.Task, r.Usage = cmp.Or(branch.Task, r.Task), branch.Usage
	if !branch.Started.IsZero() {
		r.Started = branch.Started
	}
	if id == r.Branch {
		return r
	}
	r.Branch, r.Status, r.Summary, r.Agent, r.Checks, r.Ended = id, branch.Status, branch.Summary, branch.Agent, branch.Checks, branch.Ended
	switch {
	case r.Status != "":
	case r.Ended.IsZero():
		r.Status, r.Summary = RunUnknown, "this branch's outcome was not recorded"
	default:
		r.Status, r.Summary = RunLeft, "the run was rewound before this branch ended"
	}
	return r
}

// withOutcomeOf returns the live branch, brought up to date with its run.
func (b Branch) withOutcomeOf(run Run) Branch {
	b.Status, b.Summary, b.Agent, b.Checks, b.Ended = run.Status, run.Summary, run.Agent, run.Checks, run.Ended
	return b
}

// withBranchOutcomes completes a change to a run, which was before it. The live
// branch follows the run; a branch that is left keeps the outcome that it had.
func (c Change) withBranchOutcomes(before Recording) Change {
	if c.Run == nil {
		return c
	}
	stored := before.branch(before.Branch)
	revised := stored
	if len(c.Branches) == 0 {
		revised = revised.withOutcomeOf(*c.Run)
		for _, turn := range c.Turns {
			revised.Usage = revised.Usage.Plus(turn.Usage)
		}
	} else {
		c.Branches = mapped(c.Branches, func(started Branch) Branch { return started.withOutcomeOf(*c.Run) })
		if revised = revised.withOutcomeOf(before.Run); revised.Status == RunLive {
			revised.Status, revised.Ended = "", time.Now()
		}
	}
	if stored.ID != 0 && !reflect.DeepEqual(revised, stored) {
		c.RevisedBranches = []Branch{revised}
	}
	return c
}

// withStepAfter returns the recording with a stand-in for the step that would
// come next on a branch. The end of the branch is then "just before" a step, as
// every other place to rewind to is.
func (r Recording) withStepAfter(branch BranchID) (Recording, StepID) {
	next := &Step{ID: StepID(len(r.Steps) + 1), Parent: r.Tip(branch), Branch: branch}
	r.Steps = append(r.Steps[:len(r.Steps):len(r.Steps)], next)
	return r, next.ID
}

// WritesUndoneAfter is [Recording.WritesUndoneBy] for the page at the end of a branch.
func (r Recording) WritesUndoneAfter(branch BranchID) []Event {
	extended, next := r.withStepAfter(branch)
	return extended.WritesUndoneBy(next)
}
