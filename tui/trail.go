package tui

import (
	"slices"

	"github.com/tabstep/tabstep/session"
)

// trail is the branch being read, and the place on it. Position 0 is the page
// before the first step, and position n is steps[n-1].
type trail struct {
	branch session.BranchID
	steps  []*session.Step
	// traits has an entry for each position.
	traits   []trait
	position int
	// following keeps the cursor on the newest step of the live branch.
	following bool
}

// trait is a set of things worth marking about a step, the gravest highest.
type trait uint8

const (
	noted trait = 1 << iota
	wrote
	forked // another branch replaces this step, or it replaces one
	vetoed
	troubled
)

// sync takes in a new snapshot. It moves the cursor only of someone who is following.
func (t *trail) sync(snapshot *session.Snapshot) {
	if t.following || t.branch == 0 {
		t.branch = max(snapshot.Branch, 1)
	}
	t.steps = snapshot.Path(snapshot.Tip(t.branch))
	t.markTraits(&snapshot.Recording)
	t.position = min(t.position, len(t.steps))
	if t.following {
		t.position = t.newest()
	}
}

// newest is the position of the first step that is not finished, or else of the last.
func (t *trail) newest() int {
	position := len(t.steps)
	for position > 1 && !t.steps[position-2].Status.Finished() {
		position--
	}
	return position
}

func (t *trail) markTraits(recording *session.Recording) {
	t.traits = make([]trait, len(t.steps)+1)
	mark := func(id session.StepID, trait trait) {
		if position, found := t.find(id); found {
			t.traits[position] |= trait
		}
	}
	for _, write := range recording.Writes {
		mark(write.Step, wrote)
	}
	for _, note := range recording.Notes {
		mark(note.Step, noted)
	}
	for _, branch := range recording.Branches {
		if branch.ForkStep != 0 {
			mark(branch.ForkStep, forked)
		}
	}
	previous := session.BranchID(1)
	for i, step := range t.steps {
		if step.Branch > previous {
			t.traits[i+1] |= forked
		}
		previous = max(step.Branch, 1)
		switch step.Status {
		case session.Vetoed:
			t.traits[i+1] |= vetoed
		case session.Failed, session.Blocked, session.Unknown, session.NoEffect:
			t.traits[i+1] |= troubled
		}
	}
}

// find returns a step's position. Ids rise along a path.
func (t *trail) find(id session.StepID) (int, bool) {
	if id == 0 {
		return 0, true
	}
	index, found := slices.BinarySearchFunc(t.steps, id, func(step *session.Step, id session.StepID) int { return int(step.ID - id) })
	return index + 1, found
}

// at returns the step at a position, or nil.
func (t *trail) at(position int) *session.Step {
	if position < 1 || position > len(t.steps) {
		return nil
	}
	return t.steps[position-1]
}

func (t *trail) step() *session.Step { return t.at(t.position) }

func (t *trail) stepID() session.StepID {
	if step := t.step(); step != nil {
		return step.ID
	}
	return 0
}

// moveTo puts the cursor on a position. Reaching the newest step of a run that
// is still going means following it.
func (t *trail) moveTo(snapshot *session.Snapshot, position int) {
	t.position = clamp(position, 0, len(t.steps))
	going := snapshot.Live || snapshot.Status == session.RunLive
	t.following = going && t.branch == max(snapshot.Branch, 1) && t.position == t.newest()
}

func (t *trail) follow(snapshot *session.Snapshot) {
	t.following = true
	t.sync(snapshot)
}

func (t *trail) switchTo(snapshot *session.Snapshot, branch session.BranchID) {
	t.branch, t.following = branch, false
	t.sync(snapshot)
	t.moveTo(snapshot, t.position)
}

// show goes to a step of any branch, and reports whether there is one.
func (t *trail) show(snapshot *session.Snapshot, id session.StepID) bool {
	if _, found := t.find(id); !found && snapshot.Step(id) != nil {
		t.switchTo(snapshot, snapshot.Step(id).Branch)
	}
	position, found := t.find(id)
	if found {
		t.moveTo(snapshot, position)
	}
	return found
}

// ring lists every position once, from the one beside the cursor round to the cursor.
func (t *trail) ring(direction int) []int {
	count := len(t.steps) + 1
	positions := make([]int, count)
	for i := range positions {
		positions[i] = (t.position + direction*(i+1) + count) % count
	}
	return positions
}
