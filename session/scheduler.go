package session

import (
	"errors"
	"time"
)

// job is a command that needs the loop's parts, and so runs on its goroutine.
type job struct {
	// run returns a declined error for the sender alone; any other ends the run.
	run func() error
	// redirects is set if the job moves the path. The loop first withdraws the
	// step that waits and abandons the turn.
	redirects bool
	result    chan error
}

// declined is a job's failure that leaves the run unharmed.
type declined struct{ error }

func (d declined) Unwrap() error { return d.error }

// scheduler is where the loop waits. Meanwhile it runs jobs, keeps the screen
// in step with a stop, and lends it to the follower.
type scheduler struct {
	*services
	page     *livePage
	outcomes *outcomes
	follower *follower
	jobs     <-chan *job
	// redirect has interrupted the loop, and runs once the loop has unwound.
	redirect *job
}

// awaitBoundary returns when a step may begin, or when cancel closes. Besides a
// pause and a stop, it waits out a navigation that is held for the operator,
// until the answer is recorded.
func (s *scheduler) awaitBoundary(cancel <-chan struct{}) (cancelled bool, err error) {
	if err := s.outcomes.enforceLimits(); err != nil {
		return false, err
	}
	if s.state.run().paused {
		s.state.apply(reachedPause)
	}
	return s.await(func(st *liveState) bool {
		held := st.questions.blocksLoop() || st.questions.unrecorded > 0
		if held {
			s.page.markStale()
		}
		return !held && !st.run.paused && !st.run.stopped && !st.run.frozen
	}, cancel)
}

// awaitClose returns nil once channel closes.
func (s *scheduler) awaitClose(channel <-chan struct{}) error {
	_, err := s.await(func(*liveState) bool { return false }, channel)
	return err
}

func (s *scheduler) sleep(duration time.Duration) error {
	elapsed := make(chan struct{})
	defer time.AfterFunc(duration, func() { close(elapsed) }).Stop()
	return s.awaitClose(elapsed)
}

// await blocks the loop until the state is ready, or until wake closes.
func (s *scheduler) await(ready func(*liveState) bool, wake <-chan struct{}) (woken bool, err error) {
	defer s.reclaimScreen()
	for {
		// Taken first, since a resume may come while followStop is busy.
		changed := s.state.nextChange()
		if run := s.state.run(); run.stopped || run.frozen {
			s.reclaimScreen()
			if err := s.page.followStop(); err != nil {
				return false, err
			}
		}
		if read(s.state, ready) {
			return false, s.serveWaitingJob()
		}
		s.follower.start(s.page.frame)
		select {
		case <-changed:
		case <-wake:
			return true, nil
		case <-s.life.ctx.Done():
			return false, s.life.cause()
		case job := <-s.jobs:
			if err := s.accept(job); err != nil {
				return false, err
			}
		}
	}
}

// reclaimScreen takes the screen back from the follower.
func (s *scheduler) reclaimScreen() {
	if changed := s.follower.stop(); changed {
		s.page.markStale()
	}
}

// serveWaitingJob keeps a run that never blocks from starving its jobs.
func (s *scheduler) serveWaitingJob() error {
	select {
	case job := <-s.jobs:
		return s.accept(job)
	default:
		return s.life.cause()
	}
}

func (s *scheduler) accept(job *job) error {
	if job.redirects {
		s.redirect = job
		return errInterrupted
	}
	return s.runJob(job)
}

// redirected reports whether a job waits for the loop to unwind.
func (s *scheduler) redirected() bool { return s.redirect != nil }

func (s *scheduler) runRedirect() error {
	job := s.redirect
	s.redirect = nil
	return s.runJob(job)
}

func (s *scheduler) runJob(job *job) error {
	s.reclaimScreen()
	err := job.run()
	if errors.Is(err, errInterrupted) {
		err = declined{errors.New("the run was stopped before that was done")}
	}
	if err == nil {
		job.result <- nil
		return nil
	}
	job.result <- reworded{s.secrets.mask().Text(err.Error()), err}
	if errors.As(err, new(declined)) {
		return nil
	}
	return err
}
