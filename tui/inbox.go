package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// LiveRuns follows the runs that are live in other processes.
type LiveRuns interface {
	// Runs returns their snapshots by id, and a channel that closes at the next
	// change. Steps may be left out. It does no I/O.
	Runs() (map[string]session.Snapshot, <-chan struct{})
	// StopAll is the emergency stop of them all. It returns how many it stopped.
	StopAll() (int, error)
}

// inbox knows which live runs wait for the operator, and announces those that begin to.
type inbox struct {
	*window
	// source is nil if no other runs are known.
	source LiveRuns
	// own is the id of the run in view, which the inbox leaves out.
	own     string
	runs    map[string]session.Snapshot
	changed <-chan struct{}
}

type inboxChanged struct{}

func newInbox(w *window, source LiveRuns, own string) inbox {
	box := inbox{window: w, source: source, own: own}
	if source != nil {
		box.runs, box.changed = source.Runs()
	}
	return box
}

// watch waits for the next change of any run.
func (b *inbox) watch() tea.Cmd {
	if b.source == nil {
		return nil
	}
	changed := b.changed
	return func() tea.Msg {
		select {
		case <-changed:
			return inboxChanged{}
		case <-b.ctx.Done():
			return nil
		}
	}
}

// refresh takes in a change.
func (b *inbox) refresh() tea.Cmd {
	old := b.runs
	b.runs, b.changed = b.source.Runs()
	for id, now := range b.runs {
		if was := old[id]; id != b.own && needsAttention(&was, &now) {
			b.alert(&now)
		}
	}
	return b.watch()
}

// The ranks of runs in the list, the most pressing first.
const (
	rankAsks = iota
	rankHalted
	rankLive
	rankStored
)

// rank says how pressing a run is, and since when it has been so.
func (b *inbox) rank(id string) (rank int, since time.Time) {
	run, live := b.runs[id]
	switch {
	case !live:
		return rankStored, time.Time{}
	case run.State == session.StateStopped:
		return rankHalted, run.Since
	case len(run.Queue) > 0:
		return rankAsks, slices.MinFunc(run.Queue, func(a, b session.Pending) int { return a.Since.Compare(b.Since) }).Since
	case run.State == session.StatePaused:
		return rankHalted, run.Since
	}
	return rankLive, time.Time{}
}

// compare orders runs by rank, and within one by who has waited longest.
func (b *inbox) compare(first, second string) int {
	firstRank, firstSince := b.rank(first)
	secondRank, secondSince := b.rank(second)
	return cmp.Or(cmp.Compare(firstRank, secondRank), firstSince.Compare(secondSince))
}

// waiting returns the other runs that have a question, or have paused by
// themselves. The first has waited longest.
func (b *inbox) waiting() []string {
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(b.runs)) {
		run := b.runs[id]
		if rank, _ := b.rank(id); id != b.own && (rank == rankAsks || run.State == session.StatePaused && run.Notice != "") {
			ids = append(ids, id)
		}
	}
	slices.SortStableFunc(ids, b.compare)
	return ids
}

func (b *inbox) stopAll() tea.Cmd {
	return func() tea.Msg {
		count, err := b.source.StopAll()
		return report{text: "Stopped " + format.Plural(count, "run") + "; open one and press c to go on", err: err}
	}
}

// needsAttention reports whether something has begun to wait that the operator did not ask for.
func needsAttention(old, now *session.Snapshot) bool {
	for _, pending := range now.Queue {
		if !slices.ContainsFunc(old.Queue, func(known session.Pending) bool { return known.ID == pending.ID }) {
			return true
		}
	}
	halted := now.State == session.StateDone || now.State == session.StateFailed || now.State == session.StatePaused && !old.Pausing
	return halted && (old.State == session.StateThinking || old.State == session.StateActing || old.State == session.StateObserving)
}

// whatWaits says in one line what a live run needs from the operator, or returns "".
func whatWaits(run *session.Snapshot) string {
	switch {
	case run.State == session.StateDone || run.State == session.StateFailed:
		return format.Join(": ", format.Words(run.Status), run.Summary)
	case len(run.Queue) == 0:
		return run.Notice
	}
	first := run.Queue[0]
	about := format.Words(first.Kind)
	if first.Kind == session.PendingStep {
		about = fmt.Sprint("step ", first.Step)
	}
	return about + ": " + first.Summary + format.Unless(len(run.Queue) == 1, fmt.Sprintf(" (and %d more)", len(run.Queue)-1))
}

const (
	bell = "\a"
	// presentFor is how long after a key the operator is taken to be looking at the terminal.
	presentFor = 10 * time.Second
)

// alert rings the bell for a run, and raises a desktop notification if the operator seems to be away.
func (w *window) alert(run *session.Snapshot) {
	w.console.Emit(bell)
	if time.Since(w.lastKey) > presentFor {
		text := format.Join(" · ", cmp.Or(whatWaits(run), format.Words(run.State)), run.Task)
		w.console.Emit(w.terminal.Notification(format.Shorten(safetext.Line(format.FirstBytes(text, 1000)), 200)))
	}
}
