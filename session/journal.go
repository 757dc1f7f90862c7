package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// logDelay is how long a logged event may wait for a step's commit to take it along.
const logDelay = time.Second

// journal is the one way into the record: it masks a change, stores it, and
// only then shows it. Any goroutine may call it, with no lock held.
type journal struct {
	// mu orders commits.
	mu       sync.Mutex
	recorder Recorder
	log      *eventLog
	state    *sharedState
	secrets  *vault
	// abort ends the run, when a commit fails.
	abort func(error)
}

func (j *journal) commit(change Change, edit func(*Run)) error {
	return j.commitThen(change, edit, func(*liveState) {})
}

// flush commits what has been logged.
func (j *journal) flush() error { return j.commit(Change{}, nil) }

func (j *journal) commitEvent(event Event) error {
	j.log.add(event)
	return j.flush()
}

// commitThen stores change together with the log. edit, if not nil, changes the
// run. publish changes the state in the same update that shows the change.
func (j *journal) commitThen(change Change, edit func(*Run), publish func(*liveState)) error {
	j.mu.Lock()
	defer j.mu.Unlock()

	before := j.state.recording()
	next := before
	events, tape, gaps := j.log.take()
	change.Events, change.Tape = append(events, change.Events...), tape

	if edit != nil {
		edit(&next.Run)
	}
	// The run's own row comes with the loop's first commit; until then the log has nowhere to go.
	if next.Started.IsZero() {
		return nil
	}
	change.Secrets = slices.Concat(change.Secrets, j.secrets.takeFound())
	mask := j.secrets.mask()
	if newGaps := gaps != "" && gaps != next.TapeStatus; newGaps || edit != nil || len(change.Secrets) > 0 {
		if newGaps {
			next.TapeStatus, next.TapeGaps = gaps, gaps.Description()
		}
		next.Run = mask.Run(next.Run)
		change.Run = new(next.Run)
	}
	change = change.withBranchOutcomes(before).masked(mask)
	if !change.empty() {
		if err := j.recorder.Commit(context.Background(), change); err != nil {
			err = fmt.Errorf("the run halted because it cannot be recorded: %w", err)
			j.abort(err)
			return err
		}
	}
	next.apply(change, mask)
	j.state.update(func(st *liveState) {
		st.recording = next
		if len(change.Secrets) > 0 {
			st.notice = mask.Text(st.notice)
		}
		publish(st)
	})
	return nil
}

// flushUntil records what the page does while the loop waits, until ctx ends.
func (j *journal) flushUntil(ctx context.Context) {
	for {
		select {
		case <-j.log.added:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(logDelay):
			// A failed commit ends the run by itself.
			_ = j.flush()
		case <-ctx.Done():
			return
		}
	}
}

func (c Change) empty() bool {
	return c.Run == nil && len(c.Branches)+len(c.RevisedBranches)+len(c.Frames)+len(c.Turns)+len(c.Steps)+len(c.Events)+len(c.Tape) == 0
}

// masked copies all that the caller may go on changing. Frames were masked when captured.
func (c Change) masked(mask *Mask) Change {
	c.Steps, c.Turns, c.Events = mapped(c.Steps, mask.Step), mapped(c.Turns, mask.Turn), mapped(c.Events, mask.Event)
	c.Branches, c.RevisedBranches = mapped(c.Branches, mask.Branch), mapped(c.RevisedBranches, mask.Branch)
	return c
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
