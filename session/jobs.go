package session

import (
	"context"
	"errors"
)

// job is a command that needs the screen, and so runs on the loop's goroutine.
type job struct {
	// run returns a refusal for the sender, or an error for the loop.
	run func() error
	// redirects is set if the job moves the path. The loop first withdraws the
	// step that waits and abandons the turn.
	redirects bool
	result    chan error
}

// declined is a job's failure that leaves the run unharmed.
type declined struct{ error }

func (d declined) Unwrap() error { return d.error }

// submit hands a job to the loop and waits for its result.
func (s *Session) submit(ctx context.Context, job *job) error {
	job.result = make(chan error, 1)
	select {
	case s.jobs <- job:
		return s.awaitResult(ctx, job.result)
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return errOver
	}
}

func (s *Session) awaitResult(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ended:
		select {
		case err := <-result:
			return err
		default:
			return errOver
		}
	}
}

// serveWaitingJob keeps a run that never blocks from starving its jobs.
func (s *Session) serveWaitingJob() error {
	select {
	case job := <-s.jobs:
		return s.accept(job)
	default:
		return context.Cause(s.life)
	}
}

func (s *Session) accept(job *job) error {
	if job.redirects {
		s.nextJob = job
		return errUnwind
	}
	return s.runJob(job)
}

func (s *Session) runJob(job *job) error {
	err := job.run()
	if errors.Is(err, errUnwind) {
		err = declined{errors.New("the run was stopped before that was done")}
	}
	if err == nil {
		job.result <- nil
		return nil
	}
	job.result <- maskedError{s.secrets.mask().Text(err.Error()), err}
	if errors.As(err, new(declined)) {
		return nil
	}
	return err
}

// Check tests the live page between steps, and records nothing.
func (s *Session) Check(ctx context.Context, check Check) (Check, error) {
	checked := make(chan Check, 1)
	err := s.submit(ctx, &job{run: func() error {
		if locked(s, func() bool { return s.frozen }) {
			return declined{errors.New("the page is frozen until the operator resumes the run")}
		}
		result, err := s.check(check)
		checked <- s.secrets.mask().Run(Run{Checks: []Check{result}}).Checks[0]
		return err
	}})
	if err != nil {
		return check, err
	}
	return <-checked, nil
}

func (s *Session) check(check Check) (Check, error) {
	work := s.currentWork()
	result, err := s.screen.Check(work, check)
	if miss, missed := errors.AsType[Miss](err); missed {
		check.Passed, check.Detail = false, string(miss)
		return check, nil
	}
	return result, s.orInterrupted(work, err)
}
