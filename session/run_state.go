package session

import "context"

// runState says what a run is doing and what it may do. Only apply changes it.
type runState struct {
	// phase is what the loop is doing. liveState.shown derives what a snapshot says.
	phase State
	// live is cleared once the outcome is recorded and the screen is closed.
	live bool
	// paused is set from the request for a pause on; the loop obeys at a step boundary.
	paused bool
	// stopped is set from a stop until the operator lifts it. The screen stays
	// frozen a little longer, until the loop thaws it.
	stopped, frozen bool
	// stopCount counts the stops, so that a command sent before one cannot undo it.
	stopCount int

	// configured is the approval mode of the Config. stepping makes every step
	// wait after a stop; continuing lets harmless steps run.
	configured           Approval
	stepping, continuing bool

	// work is for calls of the screen and the agent. A stop cancels it, and
	// lifting the stop derives a new one from life.
	life, work context.Context
	cancelWork context.CancelFunc
}

// transition is something that changes the runState.
type transition int

const (
	// The loop moves on.
	startedObserving transition = iota
	startedThinking
	startedWaiting
	startedActing
	reachedPause
	startedLingering

	// The operator, or a guard, holds or releases the run.
	pauseRequested
	resumed
	continued
	approvedAndContinued
	stopRequested
	stopLifted
	stopRestored
	screenFrozen
	screenThawed

	// The operator moves the path.
	followUpStarted
	takeOverStarted
	rewindStarted
	rewindFailed
	rewindAdopted
	forkAdopted

	// The run ends.
	outcomeRecorded
	endedDone
	endedStopped
	endedFailed
)

func newRunState(life context.Context, approval Approval) runState {
	r := runState{phase: StateObserving, live: true, configured: approval, life: life}
	r.work, r.cancelWork = context.WithCancel(life)
	return r
}

// apply makes a transition. A run that has its outcome cannot be paused.
func (r *runState) apply(t transition, hasOutcome bool) {
	switch t {
	case startedObserving:
		r.phase = StateObserving
	case startedThinking:
		r.phase = StateThinking
	case startedWaiting:
		r.phase, r.continuing = StateWaiting, false
	case startedActing:
		r.phase = StateActing
	case reachedPause:
		r.phase = StatePaused
	case startedLingering:
		r.phase = StateDone

	case pauseRequested:
		r.paused, r.continuing = !hasOutcome, false
	case resumed, continued:
		// After a stop every step waits, even if the operator left it with "continue".
		if t == continued && !r.stopped {
			r.stepping, r.continuing = false, true
		}
		r.apply(stopLifted, hasOutcome)
		r.paused = false
		if r.phase == StatePaused {
			r.phase = StateObserving
		}
	case approvedAndContinued:
		r.paused, r.stepping, r.continuing = false, false, true
	case stopRequested:
		if r.live && !r.stopped {
			r.stopped, r.stepping, r.continuing = true, true, false
		}
		r.stopCount++
		r.cancelWork()
	case stopLifted:
		if r.stopped {
			r.stopped = false
			r.work, r.cancelWork = context.WithCancel(r.life)
		}
	case stopRestored:
		r.stopped = true
		r.cancelWork()
	case screenFrozen:
		r.frozen = true
	case screenThawed:
		r.frozen = false

	case followUpStarted:
		r.phase = StateObserving
	case takeOverStarted:
		r.apply(stopLifted, hasOutcome)
		r.phase, r.paused = StateObserving, true
	case rewindStarted:
		r.apply(stopLifted, hasOutcome)
		r.phase = StateRewinding
	case rewindFailed:
		// The operator meant to go back, so the agent must not go on by itself.
		r.phase, r.paused = StateObserving, !hasOutcome
	case rewindAdopted:
		r.phase, r.paused, r.continuing = StatePaused, true, false
	case forkAdopted:
		r.phase, r.continuing = StateObserving, false

	case outcomeRecorded:
		r.paused = false
	case endedDone:
		r.phase, r.live, r.paused = StateDone, false, false
	case endedStopped:
		r.phase, r.live, r.paused = StateStopped, false, false
	case endedFailed:
		r.phase, r.live, r.paused = StateFailed, false, false
	}
}

// approval returns the mode that is in force now.
func (r runState) approval() Approval {
	switch {
	case r.stepping:
		return ApproveAll
	case r.continuing && r.configured == ApproveAll:
		return ApproveRisky
	}
	return r.configured
}

// attended reports whether there is an operator to ask.
func (r runState) attended() bool { return r.approval() != ApproveNone }
