package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/session"
)

// atEnd is the value of --at for the place after a branch's last step.
const atEnd = "end"

// forkPoint is where in a stored run a fork starts, and what it is asked to do there.
type forkPoint struct {
	// command is what follows -- on the command line.
	command launch.Command
	stored  *session.Recording
	// branch is the one that the user named, or 0.
	branch session.BranchID
	// step is the step to replace; it is nil for the end of the branch.
	step *session.Step
	hint string
	// first, if not nil, is the fork's first action, in place of the agent's.
	first    *reask.Proposal
	noChecks bool
	// newestCookies renews the cookies that were replaced after the step.
	newestCookies bool
}

// run returns the run as seen from the branch that the fork inherits from.
func (p forkPoint) run() session.Run {
	run := p.stored.OnBranch(p.branch).Run
	run.Agent = cmp.Or(run.Agent, p.stored.Agent)
	return run
}

// source is the branch that the fork inherits from: the named one, or else the last live one.
func (p forkPoint) source() session.Branch { return branchOf(p.stored, p.run().Branch) }

// checked is the branch whose checks fit the task at the fork's step. That is
// the source, unless the source works on another task.
func (p forkPoint) checked() session.Branch {
	if source := p.source(); p.step == nil || branchOf(p.stored, p.step.Branch).Task == source.Task {
		return source
	}
	return branchOf(p.stored, p.step.Branch)
}

// stepsOn counts the steps that the agent took on a branch itself.
func (p forkPoint) stepsOn(branch session.BranchID) (count int) {
	for _, step := range p.stored.Steps {
		if step.Branch == branch && !step.Manual {
			count++
		}
	}
	return count
}

// startsTask reports whether the hint is a follow-up task.
func (p forkPoint) startsTask() bool { return p.step == nil && strings.TrimSpace(p.hint) != "" }

func branchOf(run *session.Recording, id session.BranchID) session.Branch {
	if id < 1 || int(id) > len(run.Branches) {
		return session.Branch{}
	}
	return run.Branches[id-1]
}

// stepOnBranch is stepOf for RUN:BRANCH. With branch 0 it takes any step of the run.
func stepOnBranch(run *session.Recording, branch session.BranchID, number string) (*session.Step, error) {
	step, err := stepOf(run, number)
	if err == nil && branch != 0 && !slices.Contains(run.Path(run.Tip(branch)), step) {
		return nil, usagef("step %d is not on branch %d; `tabstep show %s:%[2]d` lists those that are", step.ID, branch, run.ID)
	}
	return step, err
}
