package session

import (
	"context"
	"errors"
)

var (
	// errInterrupted abandons what the loop was doing; the loop starts over.
	errInterrupted = errors.New("interrupted")
	// errQuit and errOver are the causes of a run's end that are no failure.
	errQuit = errors.New("the operator ended the run")
	errOver = errors.New("the run has ended")
)

// lifetime says whether a run has ended, and why.
type lifetime struct {
	// ctx ends when the run must end.
	ctx context.Context
	end context.CancelCauseFunc
	// ended closes later, when the outcome is recorded and Session.Run returns.
	ended chan struct{}
}

func newLifetime() *lifetime {
	ctx, end := context.WithCancelCause(context.Background())
	return &lifetime{ctx: ctx, end: end, ended: make(chan struct{})}
}

// cause returns why the run ended, or nil while it goes on.
func (l *lifetime) cause() error { return context.Cause(l.ctx) }

// orInterrupted returns err, unless the call that failed was cut short by the
// end of work. The error is then the stop or the run's end, not the screen's.
func (l *lifetime) orInterrupted(work context.Context, err error) error {
	if err == nil || work.Err() == nil {
		return err
	}
	if cause := l.cause(); cause != nil {
		return cause
	}
	return errInterrupted
}

// awaitResult waits for the result of a command, which may come just as the run ends.
func (l *lifetime) awaitResult(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ended:
		select {
		case err := <-result:
			return err
		default:
			return errOver
		}
	}
}
