package session

import (
	"cmp"
	"context"
	"errors"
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
// and a stop, it waits out a navigation that is held for the operator, until
// the answer is recorded.
func (s *Session) boundary(cancel <-chan struct{}) (cancelled bool, err error) {
	if err := s.enforceLimits(); err != nil {
		return false, err
	}
	if locked(s, func() bool { return s.paused }) {
		s.enter(StatePaused)
	}
	return s.await(func() bool {
		held := s.blockedOnOperator() || s.unrecorded > 0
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
