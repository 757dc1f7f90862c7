package training

import (
	"cmp"
	"slices"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/session"
)

// preference is the operator's judgement that, just before one step, one action was better than another.
type preference struct {
	source           string // edit, veto or rewind
	at               *session.Step
	chosen, rejected session.Action
}

// preferences returns a pair for each edit, veto and rewind, on any branch,
// after which something else was carried out.
func preferences(run *session.Recording, kept []*session.Step) []preference {
	var pairs []preference
	for _, step := range run.Steps {
		switch {
		case step.Proposed != nil && step.Status.Succeeded():
			pairs = append(pairs, preference{"edit", step, step.Action, *step.Proposed})
		case step.Status == session.Vetoed && step.DecidedBy == session.ByOperator:
			line := kept
			if !slices.Contains(kept, step) {
				line = run.Path(run.Tip(step.Branch))
			}
			if instead := effective(line, step.ID+1); len(instead) > 0 && !diff.SameAction(instead[0], step) {
				pairs = append(pairs, preference{"veto", step, reasoned(instead[0]), reasoned(step)})
			}
		}
	}
	for _, branch := range run.Branches {
		if pair, found := rewound(run, branch); found && !slices.ContainsFunc(pairs, pair.repeats) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// rewound pairs the first actions in which a branch and the line that it replaced differ.
func rewound(run *session.Recording, branch session.Branch) (preference, bool) {
	fork := run.Step(branch.ForkStep)
	if fork == nil {
		return preference{}, false
	}
	before := effective(run.Path(run.Tip(fork.Branch)), fork.ID)
	after := effective(run.Path(run.Tip(branch.ID)), fork.ID)
	for i := range min(len(before), len(after)) {
		if !diff.SameAction(before[i], after[i]) {
			return preference{"rewind", before[i], reasoned(after[i]), reasoned(before[i])}, true
		}
	}
	return preference{}, false
}

func (p preference) repeats(other preference) bool {
	bare := func(action session.Action) *session.Step { return &session.Step{Action: action} }
	return p.at.Parent == other.at.Parent &&
		diff.SameAction(bare(p.chosen), bare(other.chosen)) && diff.SameAction(bare(p.rejected), bare(other.rejected))
}

// effective returns the steps of a path, from an id on, that changed the page or ended the task.
func effective(path []*session.Step, from session.StepID) []*session.Step {
	return slices.DeleteFunc(slices.Clone(path), func(step *session.Step) bool {
		return step.ID < from || step.Status != session.OK || step.Action.Kind.Passive() && step.Action.Kind != session.Done
	})
}

// reasoned returns the step's action with its reason. An edited step's reason was for another action.
func reasoned(step *session.Step) session.Action {
	action := step.Action
	if step.Proposed == nil {
		action.Reason = cmp.Or(action.Reason, step.Reason)
	}
	return action
}
