package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var (
	// errUnwind abandons what the loop was doing; the loop starts over.
	errUnwind = errors.New("interrupted")
	// errQuit and errOver are the causes of a run's end that are no failure.
	errQuit = errors.New("the operator ended the run")
	errOver = errors.New("the run has ended")
)

// Run drives the run to its end and closes the Screen. Ending ctx is a stop
// followed by a quit. The outcome is the Status and Summary of the last
// snapshot; Run returns an error only if that status is [RunFailed].
func (s *Session) Run(ctx context.Context) error {
	defer close(s.ended)
	defer context.AfterFunc(ctx, s.quit)()
	var background sync.WaitGroup
	background.Go(s.commitLogUntilEnd)

	err := s.open()
	for err == nil || errors.Is(err, errUnwind) {
		err = s.advance()
	}
	s.end(err)
	s.freeze(func() {})
	closeErr := s.screen.Close()
	background.Wait()
	return s.conclude(context.Cause(s.life), closeErr)
}

func (s *Session) open() error {
	if s.config.Past != nil {
		return s.openFork()
	}
	err := s.commit(Change{Branches: []Branch{{ID: 1}}, Secrets: s.config.Secrets}, func(run *Run) { run.Started = time.Now() })
	if err != nil {
		return err
	}
	if err := s.openScreen(s.config.Run.URL); err != nil {
		return err
	}
	var task string
	if s.config.Prepare != nil {
		if task, err = s.config.Prepare(s.life, s.screen); err != nil {
			return s.orInterrupted(s.life, err)
		}
	}
	frame, err := s.capture(s.life, s.screen.Observe)
	if err != nil {
		return err
	}
	s.sites.startAt(frame.URL)
	return s.show(frame, Change{}, func(run *Run) { run.Opening, run.Task = frame.ID, cmp.Or(task, run.Task) })
}

// openScreen treats a stop as a quit: there is no page yet to come back to.
func (s *Session) openScreen(url string) error {
	work := s.currentWork()
	err := s.screen.Open(work, url, gate{s})
	if err != nil && work.Err() != nil {
		return errQuit
	}
	return err
}

// advance runs one job, or one turn with its steps.
func (s *Session) advance() error {
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	if job := s.nextJob; job != nil {
		s.nextJob = nil
		return s.runJob(job)
	}
	if s.record().Status != RunLive {
		return s.linger()
	}
	if _, err := s.boundary(nil); err != nil {
		return err
	}
	if err := s.refresh(); err != nil {
		return err
	}
	return s.takeTurn()
}

func (s *Session) linger() error {
	if !s.config.Linger {
		return errOver
	}
	s.enter(StateDone)
	_, err := s.await(func() bool { return false }, nil)
	return err
}

// boundary returns when a step may begin, or when cancel closes. Besides a pause
// and a stop, it waits out a navigation that is held for the operator.
func (s *Session) boundary(cancel <-chan struct{}) (cancelled bool, err error) {
	if err := s.enforceLimits(); err != nil {
		return false, err
	}
	if locked(s, func() bool { return s.paused }) {
		s.enter(StatePaused)
	}
	return s.await(func() bool {
		held := s.blockedOnOperator()
		if held {
			s.observedAt = time.Time{}
		}
		return !held && !s.paused && !s.stopped && !s.frozen
	}, cancel)
}

// await blocks the loop until ready, which runs under mu, or until wake closes.
// Meanwhile it serves jobs and keeps the screen in step with a stop.
func (s *Session) await(ready func() bool, wake <-chan struct{}) (woken bool, err error) {
	for {
		// Taken first, since a resume may come while followStop is busy.
		changed := locked(s, func() chan struct{} { return s.changed })
		if err := s.followStop(); err != nil {
			return false, err
		}
		if locked(s, ready) {
			return false, s.serveWaitingJob()
		}
		select {
		case <-changed:
		case <-wake:
			return true, nil
		case <-s.life.Done():
			return false, context.Cause(s.life)
		case job := <-s.jobs:
			if err := s.accept(job); err != nil {
				return false, err
			}
		}
	}
}

// needHuman pauses the run for the operator, or ends it if there is none.
func (s *Session) needHuman(why string) error {
	s.logEvent(Event{Kind: EventNotice, Text: why})
	if !locked(s, s.attended) {
		if err := s.settle(RunNeedsHuman, why, nil); err != nil {
			return err
		}
		return errUnwind
	}
	return s.pause(why)
}

func (s *Session) pause(why string) error {
	err := s.commit(Change{}, nil)
	s.update(func() { s.paused, s.continuing, s.notice = true, false, s.secrets.mask().Text(why) })
	return err
}

// settle records the run's outcome.
func (s *Session) settle(status RunStatus, summary string, checks []Check) error {
	err := s.commit(Change{}, outcome(status, summary, checks))
	s.update(func() { s.paused = false })
	return err
}

func outcome(status RunStatus, summary string, checks []Check) func(*Run) {
	return func(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = status, summary, checks, time.Now() }
}

// revive makes a finished run live again.
func revive(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = RunLive, "", nil, time.Time{} }

// conclude records why the run ended, unless it already has its outcome.
func (s *Session) conclude(cause, closeErr error) error {
	if closeErr != nil {
		s.logEvent(Event{Kind: EventNotice, Text: fmt.Sprintf("closing the screen: %v", closeErr)})
	}
	var failure error
	var edit func(*Run)
	if !errors.Is(cause, errQuit) && !errors.Is(cause, errOver) {
		failure = cause
	}
	switch {
	case s.record().Status != RunLive:
	case failure != nil:
		edit = outcome(RunFailed, failure.Error(), nil)
	default:
		edit = outcome(RunStopped, errQuit.Error(), nil)
	}
	if err := s.commit(Change{}, edit); failure == nil {
		failure = err
	}
	if failure != nil {
		failure = maskedError{s.secrets.mask().Text(failure.Error()), failure}
	}
	s.update(func() {
		s.live, s.paused, s.queue, s.phase = false, false, nil, StateDone
		if failure != nil {
			s.phase, s.recording.Status, s.recording.Summary = StateFailed, RunFailed, failure.Error()
		} else if s.recording.Status == RunStopped {
			s.phase = StateStopped
		}
		s.notice = s.recording.Summary
	})
	return failure
}

// maskedError keeps an error's identity and hides the secrets in its text.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
