package session

import (
	"fmt"
	"slices"
)

// Recording is a run's outline: everything but frames, turns and the event
// log, which a [Reader] loads on demand. Treat all of it as read-only.
type Recording struct {
	Run
	Steps    []*Step  `json:"steps"`            // Steps[i].ID is i+1
	Branches []Branch `json:"branches"`         // Branches[i].ID is i+1
	Writes   []Event  `json:"writes,omitempty"` // every EventWrite
	Notes    []Event  `json:"notes,omitempty"`  // every EventNote
	// Problems has the first event of each step that [Event.IsProblem]. It leaves the step's status as it is.
	Problems []Event `json:"problems,omitempty"`
}

// Step returns the step with that id, or nil.
func (r Recording) Step(id StepID) *Step {
	if id < 1 || int(id) > len(r.Steps) {
		return nil
	}
	return r.Steps[id-1]
}

func (r Recording) noStep(id StepID) error {
	return fmt.Errorf("this run has no step %d; it has %s, numbered from 1", id, countOf(len(r.Steps), "step"))
}

// Path returns the steps from the first up to and including id.
func (r Recording) Path(id StepID) []*Step {
	var path []*Step
	for step := r.Step(id); step != nil; step = r.Step(step.Parent) {
		path = append(path, step)
	}
	slices.Reverse(path)
	return path
}

// Tip returns the last step on a branch's path, or 0 if the path is empty.
func (r Recording) Tip(branch BranchID) StepID {
	for _, step := range slices.Backward(r.Steps) {
		if step.Branch == branch {
			return step.ID
		}
	}
	start := r.branch(branch)
	if fork := r.Step(start.ForkStep); fork != nil {
		return fork.Parent
	}
	if start.Continues != 0 && start.Continues < branch {
		return r.Tip(start.Continues)
	}
	return 0
}

// WritesUndoneBy returns the writes that a server has received, on any branch,
// and that a page rewound to just before step knows nothing of.
func (r Recording) WritesUndoneBy(step StepID) []Event {
	if r.Step(step) == nil {
		return nil
	}
	kept, sentByStep := r.history(step), r.sentUnseenBy(step)
	return slices.DeleteFunc(slices.Clone(r.Writes), func(write Event) bool { return kept(write.Step, write.Branch) && !sentByStep(write) })
}

// history returns a test for whether something stamped with a step and a
// branch happened on the way to just before id.
func (r Recording) history(id StepID) func(StepID, BranchID) bool {
	steps, branches := map[StepID]bool{0: true}, map[BranchID]bool{1: true}
	for _, step := range r.Path(id) {
		steps[step.ID] = step.ID != id
		// A branch that was left without a step of its own on this path still led here.
		for branch := step.Branch; !branches[branch]; branch = r.parentBranch(branch) {
			branches[branch] = true
		}
	}
	return func(step StepID, branch BranchID) bool { return steps[step] && branches[branch] }
}

func (r Recording) parentBranch(id BranchID) BranchID {
	if fork := r.Step(r.branch(id).ForkStep); fork != nil {
		return fork.Branch
	}
	return max(r.branch(id).Continues, 1)
}

// apply adds a change without writing to any slice that a snapshot holds.
func (r *Recording) apply(change Change, mask *Mask) {
	if len(change.Secrets) > 0 {
		r.Steps, r.Writes, r.Notes = mapped(r.Steps, mask.Step), mapped(r.Writes, mask.Event), mapped(r.Notes, mask.Event)
		r.Branches, r.Problems = mapped(r.Branches, mask.Branch), mapped(r.Problems, mask.Event)
	}
	r.Branches = append(slices.Clip(r.Branches), change.Branches...)
	for _, branch := range change.RevisedBranches {
		r.Branches = slices.Clone(r.Branches)
		r.Branches[branch.ID-1] = branch
	}
	for _, step := range change.Steps {
		if r.Step(step.ID) == nil {
			r.Steps = append(slices.Clip(r.Steps), step)
		} else {
			r.Steps = slices.Clone(r.Steps)
			r.Steps[step.ID-1] = step
		}
	}
	for _, event := range change.Events {
		if event.IsProblem() && !slices.ContainsFunc(r.Problems, func(known Event) bool { return known.Step == event.Step }) {
			r.Problems = append(slices.Clip(r.Problems), event)
		}
		switch event.Kind {
		case EventWrite:
			r.Writes = append(slices.Clip(r.Writes), event)
		case EventNote:
			r.Notes = append(slices.Clip(r.Notes), event)
		}
	}
}
