package intake

import (
	"fmt"
	"iter"

	"github.com/tabstep/tabstep/session"
)

// Run is what an importer has read. Its bulk is loaded one piece at a time, in
// order, while the [Input] is still open.
type Run struct {
	// Run may have no ID. If Branches is empty, all is put on branch 1.
	session.Run
	Steps    []*session.Step // Steps[i].ID is i+1
	Branches []session.Branch
	Events   []session.Event
	// Frames and Turns have rising ids. A frame without an image has no Picture.
	Frames []func() (*session.Frame, error)
	Turns  []func() (*session.Turn, error)
	Tape   []func() (session.TapeEntry, error)
}

// Changes checks the run and yields it for a recorder. A run that comes through
// without an error is one that any viewer can rely on: every id in it leads
// somewhere, and no path is a loop.
func (r *Run) Changes() iter.Seq2[session.Change, error] {
	return func(yield func(session.Change, error) bool) {
		r.adopt()
		if err := r.checkOutline(); err != nil {
			yield(session.Change{}, err)
			return
		}
		if !yield(session.Change{Run: &r.Run, Branches: r.Branches, Steps: r.Steps, Events: r.Events}, nil) {
			return
		}
		var seen bulk
		if each(r.Frames, seen.addFrame, yield) && each(r.Turns, seen.addTurn, yield) && each(r.Tape, r.addTapeEntry, yield) {
			if err := r.checkReferences(&seen); err != nil {
				yield(session.Change{}, err)
			}
		}
	}
}

// each yields a change for every piece, and reports whether to go on.
func each[T any](pieces []func() (T, error), wrap func(T) (session.Change, error), yield func(session.Change, error) bool) bool {
	for _, load := range pieces {
		var change session.Change
		piece, err := load()
		if err == nil {
			change, err = wrap(piece)
		}
		if !yield(change, err) || err != nil {
			return false
		}
	}
	return true
}

// adopt fills in what a recording from another tool knows nothing of.
func (r *Run) adopt() {
	if len(r.Branches) > 0 {
		return
	}
	r.Branch, r.Branches = 1, []session.Branch{{ID: 1}}
	r.TapeStatus, r.TapeGaps = session.TapeNone, "a recording from another tool has no tape"
	for _, step := range r.Steps {
		if step != nil {
			step.Branch = 1
		}
	}
	for i := range r.Events {
		r.Events[i].Branch = 1
	}
	r.CompleteOutline()
}

// CompleteOutline fills in what a file says only once or only in words: the one
// outcome belongs to the last live branch, and a console level is in its text.
func (r *Run) CompleteOutline() {
	spent := map[session.BranchID]session.Usage{}
	for _, step := range r.Steps {
		if step != nil {
			spent[step.Branch] = spent[step.Branch].Plus(step.Usage)
		}
	}
	for i := range r.Branches {
		branch := &r.Branches[i]
		if branch.Usage = spent[branch.ID]; branch.ID == r.Branch {
			branch.Status, branch.Summary, branch.Agent, branch.Checks, branch.Ended = r.Status, r.Summary, r.Agent, r.Checks, r.Ended
		}
	}
	for i, event := range r.Events {
		r.Events[i] = event.WithLevel()
	}
}

func (r *Run) addTapeEntry(entry session.TapeEntry) (session.Change, error) {
	if err := r.checkStamp(entry.Step, entry.Branch, entry.At); err != nil {
		return session.Change{}, fmt.Errorf("the tape: %w", err)
	}
	return session.Change{Tape: []session.TapeEntry{entry}}, nil
}
