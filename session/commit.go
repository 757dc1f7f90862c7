package session

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// logDelay is how long the page's log may wait for a step's commit to take it along.
	logDelay = time.Second
	// maxPageEvents bounds what one step logs of a page that floods its console.
	maxPageEvents = 2000

	noTape      = "no tape was kept"
	tapeNoMedia = "media was left out, as the tape passed half its size limit"
	tapeFull    = "the tape reached its size limit, so later responses are missing"
)

// pageLog holds what has happened since the last commit.
type pageLog struct {
	events []Event
	tape   []TapeEntry
	// pageEvents counts those of the step that has started.
	pageEvents int
	tapeBytes  int64
	tapeGaps   string
}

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

// apply adds a change without writing to any slice that a snapshot holds.
func (r *Recording) apply(change Change, mask *Mask) {
	if len(change.Secrets) > 0 {
		r.Steps, r.Writes, r.Notes = mapped(r.Steps, mask.Step), mapped(r.Writes, mask.Event), mapped(r.Notes, mask.Event)
		r.Branches = mapped(r.Branches, mask.Branch)
	}
	r.Branches = append(slices.Clip(r.Branches), change.Branches...)
	for _, step := range change.Steps {
		if r.Step(step.ID) == nil {
			r.Steps = append(slices.Clip(r.Steps), step)
		} else {
			r.Steps = slices.Clone(r.Steps)
			r.Steps[step.ID-1] = step
		}
	}
	for _, event := range change.Events {
		switch event.Kind {
		case EventWrite:
			r.Writes = append(slices.Clip(r.Writes), event)
		case EventNote:
			r.Notes = append(slices.Clip(r.Notes), event)
		}
	}
}

// logEvent stamps an event, which the next commit takes along.
func (s *Session) logEvent(event Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event.Step, event.Branch, event.At = s.started, s.recording.Branch, time.Now()
	if event.Kind == EventRequest || event.Kind == EventConsole || event.Kind == EventRefused {
		s.log.pageEvents++
		if s.log.pageEvents > maxPageEvents {
			return
		}
		if s.log.pageEvents == maxPageEvents {
			event = Event{Kind: EventNotice, Step: event.Step, Branch: event.Branch, At: event.At,
				Text: "the page logs too much; its further requests and messages in this step are left out"}
		}
	}
	s.log.events = append(s.log.events, event)
	s.wakeLog()
}

func (s *Session) commitEvent(event Event) error {
	s.logEvent(event)
	return s.commit(Change{}, nil)
}

func (s *Session) logTape(entry TapeEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.log.tapeBytes + int64(len(entry.Meta)+len(entry.Body))
	switch {
	case s.config.TapeLimit < 0 || s.log.tapeGaps == tapeFull:
		return
	case entry.Media && size > s.config.TapeLimit/2:
		s.log.tapeGaps = tapeNoMedia
	case size > s.config.TapeLimit:
		s.log.tapeGaps = tapeFull
	default:
		entry.Step, entry.Branch, entry.At = s.started, s.recording.Branch, time.Now()
		s.log.tape, s.log.tapeBytes = append(s.log.tape, entry), size
	}
	s.wakeLog()
}

func (s *Session) wakeLog() {
	select {
	case s.logged <- struct{}{}:
	default:
	}
}

// commitLogUntilEnd records what the page does while the loop waits.
func (s *Session) commitLogUntilEnd() {
	for {
		select {
		case <-s.logged:
		case <-s.life.Done():
			return
		}
		select {
		case <-time.After(logDelay):
			// A failed commit ends the run by itself.
			_ = s.commit(Change{}, nil)
		case <-s.life.Done():
			return
		}
	}
}
