package session

import (
	"context"
	"fmt"
	"slices"
)

func (s *Session) commit(change Change, edit func(*Run)) error {
	return s.commitThen(change, edit, func() {})
}

// commitThen masks change, stores it with the log, and only then publishes it,
// together with what publish does under mu. edit, if not nil, changes the run.
// A failure ends the run. Any goroutine may call it, without mu.
func (s *Session) commitThen(change Change, edit func(*Run), publish func()) error {
	s.commitMu.Lock()
	defer s.commitMu.Unlock()

	s.mu.Lock()
	next := s.recording
	change.Events, change.Tape = append(s.log.events, change.Events...), s.log.tape
	s.log.events, s.log.tape = nil, nil
	gaps := s.log.tapeGaps
	s.mu.Unlock()

	mask := s.secrets.mask()
	if edit != nil {
		edit(&next.Run)
	}
	// The run's own row comes with the loop's first commit; until then the log has nowhere to go.
	if next.Started.IsZero() {
		return nil
	}
	if newGaps := gaps != "" && gaps != next.TapeGaps; newGaps || edit != nil || len(change.Secrets) > 0 {
		if newGaps {
			next.TapeGaps = gaps
		}
		next.Run = mask.Run(next.Run)
		change.Run = new(next.Run)
	}
	change = change.masked(mask)
	if !change.empty() {
		if err := s.recorder.Commit(context.Background(), change); err != nil {
			err = fmt.Errorf("the run halted because it cannot be recorded: %w", err)
			s.abort(err)
			return err
		}
	}
	next.apply(change, mask)
	s.update(func() {
		s.recording = next
		if len(change.Secrets) > 0 {
			s.notice = mask.Text(s.notice)
		}
		publish()
	})
	return nil
}

func (c Change) empty() bool {
	return c.Run == nil && len(c.Branches)+len(c.Frames)+len(c.Turns)+len(c.Steps)+len(c.Events)+len(c.Tape) == 0
}

// masked copies all that the caller may go on changing. Frames were masked when captured.
func (c Change) masked(mask *Mask) Change {
	c.Steps, c.Turns, c.Events = mapped(c.Steps, mask.Step), mapped(c.Turns, mask.Turn), mapped(c.Events, mask.Event)
	return c
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
