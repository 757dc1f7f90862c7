package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// memoryRecorder keeps a run for as long as its session is reachable.
type memoryRecorder struct {
	mu     sync.Mutex
	frames map[FrameID]*Frame
	turns  map[TurnID]*Turn
	events map[StepID][]Event
	tape   []TapeEntry
	// secrets and mask hide, on reading, a password that was learnt after the writing.
	secrets []Secret
	mask    *Mask
}

func newMemoryRecorder() *memoryRecorder {
	return &memoryRecorder{frames: map[FrameID]*Frame{}, turns: map[TurnID]*Turn{}, events: map[StepID][]Event{}}
}

func (r *memoryRecorder) Commit(_ context.Context, change Change) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, frame := range change.Frames {
		r.frames[frame.ID] = frame
	}
	for _, turn := range change.Turns {
		r.turns[turn.ID] = turn
	}
	for _, event := range change.Events {
		r.events[event.Step] = append(r.events[event.Step], event)
	}
	r.tape = append(r.tape, change.Tape...)
	if len(change.Secrets) > 0 {
		r.secrets = append(r.secrets, change.Secrets...)
		r.mask = NewMask(r.secrets)
	}
	return nil
}

func (r *memoryRecorder) Frame(_ context.Context, id FrameID) (*Frame, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if frame := r.frames[id]; frame != nil {
		return r.mask.Frame(frame), nil
	}
	return nil, fmt.Errorf("this run has no frame %d", id)
}

func (r *memoryRecorder) Turn(_ context.Context, id TurnID) (*Turn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if turn := r.turns[id]; turn != nil {
		return r.mask.Turn(turn), nil
	}
	return nil, fmt.Errorf("this run has no turn %d", id)
}

func (r *memoryRecorder) Events(_ context.Context, step StepID) ([]Event, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return mapped(r.events[step], r.mask.Event), nil
}

func (r *memoryRecorder) Tape(_ context.Context, keep func(StepID, BranchID) bool) ([]TapeEntry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.tape), func(entry TapeEntry) bool { return !keep(entry.Step, entry.Branch) }), nil
}
