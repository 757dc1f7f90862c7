package runview

import (
	"slices"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Cursor is the branch being read, and the place on it. Position 0 is the page
// before the first step, and position n is Steps[n-1].
type Cursor struct {
	Branch session.BranchID
	Steps  []*session.Step
	// Flags has an entry for each position.
	Flags    []Flags
	Position int
	// Following keeps the cursor on the newest step of the live branch.
	Following bool
	// Values has the watched Expression's value after each step that changed it.
	Expression string
	Values     map[session.StepID]string

	snapshot *session.Snapshot
}

// Flags is a set of things worth marking about a step. The more serious, the higher the bit.
type Flags uint8

// The flags.
const (
	Noted Flags = 1 << iota
	Wrote
	Forked  // another branch replaces this step, or it replaces one
	Watched // a watched value changed
	Vetoed
	Problem // its page had an HTTP error or an uncaught exception
	Failed  // it failed, was blocked, had no effect, or its outcome is unknown
)

// sync takes in a new snapshot. It moves the cursor only of someone who is following.
func (c *Cursor) sync() {
	if c.Following || c.Branch == 0 {
		c.Branch = max(c.snapshot.Branch, 1)
	}
	c.Steps = c.snapshot.Path(c.snapshot.Tip(c.Branch))
	c.setFlags(&c.snapshot.Recording)
	c.Position = min(c.Position, len(c.Steps))
	if c.Following {
		c.Position = c.newest()
	}
}

// newest is the position of the first step that is not finished, or else of the last.
func (c *Cursor) newest() int {
	position := len(c.Steps)
	for position > 1 && !c.Steps[position-2].Status.Finished() {
		position--
	}
	return position
}

func (c *Cursor) setFlags(recording *session.Recording) {
	c.Flags = make([]Flags, len(c.Steps)+1)
	mark := func(id session.StepID, flag Flags) {
		if position, found := c.find(id); found {
			c.Flags[position] |= flag
		}
	}
	for _, write := range recording.Writes {
		mark(write.Step, Wrote)
	}
	for _, problem := range recording.Problems {
		mark(problem.Step, Problem)
	}
	for id := range c.Values {
		mark(id, Watched)
	}
	for _, note := range recording.Notes {
		mark(note.Step, Noted)
	}
	for _, branch := range recording.Branches {
		if branch.ForkStep != 0 {
			mark(branch.ForkStep, Forked)
		}
	}
	previous := session.BranchID(1)
	for i, step := range c.Steps {
		if step.Branch > previous {
			c.Flags[i+1] |= Forked
		}
		previous = max(step.Branch, 1)
		switch step.Status {
		case session.Vetoed:
			c.Flags[i+1] |= Vetoed
		case session.Failed, session.Blocked, session.Unknown, session.NoEffect:
			c.Flags[i+1] |= Failed
		}
	}
}

// Watch marks the steps that changed an expression's value, in place of any earlier ones.
func (c *Cursor) Watch(expression string, values map[session.StepID]string) {
	c.Expression, c.Values = expression, values
	c.setFlags(&c.snapshot.Recording)
}

// find returns a step's position. Ids rise along a path.
func (c *Cursor) find(id session.StepID) (int, bool) {
	if id == 0 {
		return 0, true
	}
	index, found := slices.BinarySearchFunc(c.Steps, id, func(step *session.Step, id session.StepID) int { return int(step.ID - id) })
	return index + 1, found
}

// At returns the step at a position, or nil.
func (c *Cursor) At(position int) *session.Step {
	if position < 1 || position > len(c.Steps) {
		return nil
	}
	return c.Steps[position-1]
}

// Step returns the selected step, or nil at position 0.
func (c *Cursor) Step() *session.Step { return c.At(c.Position) }

// StepID returns the selected step's id, or 0 at position 0.
func (c *Cursor) StepID() session.StepID {
	if step := c.Step(); step != nil {
		return step.ID
	}
	return 0
}

// MoveTo puts the cursor on a position. Reaching the newest step of a run that
// is still going means following it.
func (c *Cursor) MoveTo(position int) {
	c.Position = widget.Clamp(position, 0, len(c.Steps))
	going := c.snapshot.Live || c.snapshot.Status == session.RunLive
	c.Following = going && c.Branch == max(c.snapshot.Branch, 1) && c.Position == c.newest()
}

// Follow goes to the newest step of the live branch, and stays with it.
func (c *Cursor) Follow() {
	c.Following = true
	c.sync()
}

// SwitchTo goes to the same position on another branch.
func (c *Cursor) SwitchTo(branch session.BranchID) {
	c.Branch, c.Following = branch, false
	c.sync()
	c.MoveTo(c.Position)
}

// Show goes to a step of any branch, and reports whether there is one.
func (c *Cursor) Show(id session.StepID) bool {
	if _, found := c.find(id); !found && c.snapshot.Step(id) != nil {
		c.SwitchTo(c.snapshot.Step(id).Branch)
	}
	position, found := c.find(id)
	if found {
		c.MoveTo(position)
	}
	return found
}

// PositionsFrom lists every position once, from the one beside the cursor round to the cursor.
func (c *Cursor) PositionsFrom(direction int) []int {
	count := len(c.Steps) + 1
	positions := make([]int, count)
	for i := range positions {
		positions[i] = (c.Position + direction*(i+1) + count) % count
	}
	return positions
}
