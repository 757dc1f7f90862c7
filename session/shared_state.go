package session

import (
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
)

// liveState is what the loop, the gate and the operator's commands all touch.
// It is reached only through a sharedState, whose lock is then held.
type liveState struct {
	recording Recording
	run       runState
	questions questionQueue
	briefing  briefing
	// heldAtQuit names the writes that a quit has kept from being sent.
	heldAtQuit []string

	// These are shown as the Snapshot's fields of the same meaning.
	notice      string
	frame       FrameID
	checklist   string
	rewind      *RewindProgress
	breakpoints []Breakpoint
	allowance   Limits
	clock       runningClock
	// since is when the state last changed, to sinceState.
	since      time.Time
	sinceState State
}

// apply makes a transition. Until a fork has its page, the outcome in its recording is an earlier branch's.
func (st *liveState) apply(t transition) {
	st.run.apply(t, st.recording.Status != RunLive && st.frame != 0)
}

// shown returns the state as front ends see it.
func (st *liveState) shown() State {
	switch {
	case st.run.stopped && st.run.live:
		return StateStopped
	case st.run.phase == StateRewinding:
		return StateRewinding
	case st.questions.blocksLoop():
		return StateWaiting
	case st.run.paused && st.run.phase == StateThinking:
		// Whatever the agent answers is held until the pause ends.
		return StatePaused
	}
	return st.run.phase
}

// sharedState guards a liveState, and tells readers of each change. The
// functions that it is given run under its lock, and must do no I/O.
type sharedState struct {
	mu      sync.Mutex
	locked  liveState
	changed broadcast.Signal
}

func newSharedState(initial liveState) *sharedState {
	return &sharedState{locked: initial}
}

// update changes the state and wakes every reader.
func (s *sharedState) update(change func(*liveState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.locked)
	shown := s.locked.shown()
	if shown != s.locked.sinceState {
		s.locked.since, s.locked.sinceState = time.Now(), shown
	}
	s.locked.clock.set(shown == StateObserving || shown == StateThinking || shown == StateActing)
	s.changed.Notify()
}

// with reads the state, or changes it without waking readers.
func (s *sharedState) with(use func(*liveState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(&s.locked)
}

// read returns what get finds in the state.
func read[T any](s *sharedState, get func(*liveState) T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get(&s.locked)
}

func (s *sharedState) apply(t transition) { s.update(func(st *liveState) { st.apply(t) }) }

// run returns a copy of the run state.
func (s *sharedState) run() runState { return read(s, func(st *liveState) runState { return st.run }) }

func (s *sharedState) recording() Recording {
	return read(s, func(st *liveState) Recording { return st.recording })
}

// nextChange returns a channel that closes at the next update.
func (s *sharedState) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed.Next()
}

func (s *sharedState) snapshot() (Snapshot, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.locked
	return Snapshot{
		Recording: st.recording, Live: st.run.live, State: st.shown(), Since: st.since, Notice: st.notice, Frame: st.frame,
		Queue: st.questions.pending(), Rules: st.questions.rules.shown, Approval: st.run.approval(), Pausing: st.run.paused && st.shown() != StatePaused,
		Breakpoints: st.breakpoints, Checklist: st.checklist, Limits: st.allowance,
		Elapsed: st.clock.elapsed, ElapsedAt: st.clock.since, Rewind: st.rewind,
	}, s.changed.Next()
}

// runningClock measures a run's time without its waits for the operator.
type runningClock struct {
	elapsed time.Duration
	// since is when elapsed was last brought up to date; it is zero while the clock stands still.
	since time.Time
	// stood is how long the clock has stood still, up to stoodAt.
	stood   time.Duration
	stoodAt time.Time
}

func (c runningClock) now() time.Duration {
	if c.since.IsZero() {
		return c.elapsed
	}
	return c.elapsed + time.Since(c.since)
}

// standstill returns how long the run has waited for its operator.
func (c runningClock) standstill() time.Duration {
	if c.stoodAt.IsZero() {
		return c.stood
	}
	return c.stood + time.Since(c.stoodAt)
}

func (c *runningClock) set(running bool) {
	*c = runningClock{elapsed: c.now(), stood: c.standstill()}
	if running {
		c.since = time.Now()
	} else {
		c.stoodAt = time.Now()
	}
}
