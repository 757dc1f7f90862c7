package control

import (
	"slices"

	"github.com/tabstep/tabstep/session"
)

// delta is a snapshot whose long lists hold only what follows the part that the
// receiver already has.
type delta struct {
	Snapshot     session.Snapshot `json:"snapshot"`
	KeptSteps    int              `json:"kept_steps"`
	KeptWrites   int              `json:"kept_writes"`
	KeptNotes    int              `json:"kept_notes"`
	KeptProblems int              `json:"kept_problems"`
}

func deltaBetween(sent, now session.Snapshot) delta {
	change := delta{Snapshot: now}
	change.KeptSteps, change.Snapshot.Steps = splitAtChange(sent.Steps, now.Steps)
	change.KeptWrites, change.Snapshot.Writes = splitAtChange(sent.Writes, now.Writes)
	change.KeptNotes, change.Snapshot.Notes = splitAtChange(sent.Notes, now.Notes)
	change.KeptProblems, change.Snapshot.Problems = splitAtChange(sent.Problems, now.Problems)
	return change
}

// applyTo returns the new snapshot, and leaves the old one as it is for its readers.
func (d delta) applyTo(old session.Snapshot) session.Snapshot {
	now := d.Snapshot
	now.Steps = slices.Concat(old.Steps[:d.KeptSteps], now.Steps)
	now.Writes = slices.Concat(old.Writes[:d.KeptWrites], now.Writes)
	now.Notes = slices.Concat(old.Notes[:d.KeptNotes], now.Notes)
	now.Problems = slices.Concat(old.Problems[:d.KeptProblems], now.Problems)
	return now
}

func splitAtChange[T comparable](old, now []T) (kept int, rest []T) {
	for kept < min(len(old), len(now)) && old[kept] == now[kept] {
		kept++
	}
	return kept, now[kept:]
}
