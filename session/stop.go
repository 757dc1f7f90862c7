package session

import (
	"context"
	"errors"
	"time"
)

// stoppedLookTime bounds the look at a stopped page, which may be hung.
const stoppedLookTime = 5 * time.Second

// Stop implements [Controller]. The run has stopped even if recording that fails.
func (s *Session) Stop() error {
	var fresh bool
	s.freeze(func() {
		fresh = s.live && !s.stopped
		if fresh {
			s.stopped, s.stepping, s.continuing, s.notice = true, true, false, ""
			s.notices = append(s.notices, "The operator stopped the run for a while.")
		}
		s.stops++
		s.stopWork()
	})
	if !fresh || s.life.Err() != nil {
		return nil
	}
	return s.commitEvent(Event{Kind: EventOperator, Text: "stop"})
}

// freeze runs latch under mu, freezes the screen, and only then tells readers.
func (s *Session) freeze(latch func()) {
	s.freezeMu.Lock()
	defer s.freezeMu.Unlock()
	s.mu.Lock()
	s.frozen = true
	latch()
	s.mu.Unlock()
	s.screen.Freeze()
	s.update(func() {})
}

// unlatch runs change under mu, never in the middle of a freeze.
func (s *Session) unlatch(change func()) {
	s.freezeMu.Lock()
	defer s.freezeMu.Unlock()
	s.update(change)
}

// quit ends the run; nothing leaves the page afterwards.
func (s *Session) quit() { s.abort(errQuit) }

func (s *Session) abort(cause error) {
	s.end(cause)
	s.freeze(func() {})
}

// leaveStop needs mu and freezeMu. The screen stays frozen until the loop thaws it.
func (s *Session) leaveStop() {
	if s.stopped {
		s.stopped = false
		s.renewWork()
	}
}

// leaveStopFor lifts a stop for a command that was sent when there had been so
// many stops. It fails if one has come since, and needs mu and freezeMu.
func (s *Session) leaveStopFor(stops int) error {
	if s.stops != stops {
		return errUnwind
	}
	s.leaveStop()
	return nil
}

// returnToStop undoes leaveStopFor while the screen is still frozen. It needs mu.
func (s *Session) returnToStop(wasStopped bool) {
	if s.stopped = s.stopped || wasStopped; s.stopped {
		s.stopWork()
	}
}

func (s *Session) renewWork() { s.work, s.stopWork = context.WithCancel(s.life) }

func (s *Session) currentWork() context.Context {
	return locked(s, func() context.Context { return s.work })
}

// orInterrupted blames a stop, not the screen, for a call that a stop cut short.
func (s *Session) orInterrupted(work context.Context, err error) error {
	if err == nil || work.Err() == nil {
		return err
	}
	if cause := context.Cause(s.life); cause != nil {
		return cause
	}
	return errUnwind
}

// followStop shows the page as a stop left it, and thaws it when the run goes on.
func (s *Session) followStop() error {
	s.mu.Lock()
	stopped, due := s.stopped, s.frozen && !s.stopped && !s.paused
	s.mu.Unlock()
	switch {
	case stopped && !s.stopSeen:
		if frame := s.lookAtStoppedPage(); frame != nil {
			return s.show(frame, Change{}, nil)
		}
	case due:
		if err := s.thaw(); !errors.Is(err, errUnwind) {
			return err
		}
	}
	return nil
}

// lookAtStoppedPage returns nil if the page cannot be seen.
func (s *Session) lookAtStoppedPage() *Frame {
	s.stopSeen = true
	ctx, cancel := context.WithTimeout(s.life, stoppedLookTime)
	defer cancel()
	frame, err := s.capture(ctx, s.screen.Observe)
	if err != nil || s.life.Err() != nil {
		return nil
	}
	return frame
}

func (s *Session) thaw() error {
	work := s.currentWork()
	if !locked(s, func() bool { return s.frozen }) {
		return nil
	}
	err := s.screen.Thaw(work)
	s.update(func() {
		if err == nil {
			err = work.Err()
		}
		s.frozen = err != nil
	})
	s.stopSeen, s.observedAt = false, time.Time{}
	return s.orInterrupted(work, err)
}
