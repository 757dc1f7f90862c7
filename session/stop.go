package session

import "sync"

// stopLatch stops a run from any goroutine, without waiting for the loop.
type stopLatch struct {
	// mu makes a change of state and Screen.Freeze one act, so that a resume cannot come between them.
	mu     sync.Mutex
	screen Screen
	state  *sharedState
	life   *lifetime
}

// stop is the emergency stop. It reports whether the run was live and not stopped yet.
func (l *stopLatch) stop() (wasRunning bool) {
	l.freezeAfter(func(st *liveState) {
		if wasRunning = st.run.live && !st.run.stopped; wasRunning {
			st.notice = ""
			st.briefing.notify(NoticeStop, "The operator stopped the run for a while.")
		}
		st.apply(stopRequested)
	})
	return wasRunning
}

// quit ends the run; nothing leaves the page afterwards.
func (l *stopLatch) quit() {
	// The end withdraws every question, so what is held must be noted first.
	l.state.with(func(st *liveState) {
		if st.heldAtQuit == nil {
			st.heldAtQuit = st.questions.heldWrites()
		}
	})
	l.abort(errQuit)
}

func (l *stopLatch) abort(cause error) {
	l.life.end(cause)
	l.freezeAfter(func(*liveState) {})
}

// freezeAfter changes the state, freezes the screen, and only then tells readers.
func (l *stopLatch) freezeAfter(change func(*liveState)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state.with(func(st *liveState) {
		st.apply(screenFrozen)
		change(st)
	})
	l.screen.Freeze()
	l.state.update(func(*liveState) {})
}

// update changes the state, never in the middle of a freeze. Every transition
// that lifts or restores a stop goes through here or through freezeAfter.
func (l *stopLatch) update(change func(*liveState)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state.update(change)
}
