package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tabstep/tabstep/session"
)

const (
	maxTries          = 6
	defaultFirstRetry = 500 * time.Millisecond
	// maxWait is the longest Retry-After that is waited for; a longer one pauses the run.
	maxWait = time.Minute
	// silenceInterval is how often the operator is told that a reply is still awaited.
	silenceInterval = 30 * time.Second
)

// Retry calls try until it returns anything but a transient [Failure]. Each
// wait is reported and ends with ctx. When it gives up, the error wraps
// [session.ErrUnavailable].
func (s Settings) Retry(ctx context.Context, report func(string), try func() error) error {
	if report == nil {
		report = func(string) {}
	}
	backoff := cmp.Or(s.FirstRetry, defaultFirstRetry)
	for tries := 1; ; tries++ {
		err := reportingSilence(report, try)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		failure, failed := errors.AsType[*Failure](err)
		if failed && failure.TimedOut { // trying again would multiply the wait that the user allowed
			return fmt.Errorf("%w: %w", session.ErrUnavailable, err)
		}
		if !failed || !failure.Transient {
			if tries > 1 {
				report("")
			}
			return err
		}
		wait := failure.Wait
		if wait <= 0 {
			wait = backoff - rand.N(backoff/4+1)
		}
		if wait > maxWait {
			return fmt.Errorf("%w for %s: %w", session.ErrUnavailable, wait.Round(time.Second), err)
		}
		if tries == maxTries {
			return fmt.Errorf("%w after %d tries: %w", session.ErrUnavailable, tries, err)
		}
		report(fmt.Sprintf("%s; trying again in %.1fs (%d of %d)", failure.brief(), wait.Seconds(), tries+1, maxTries))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		backoff *= 2
	}
}

// reportingSilence calls try, and reports how long it has taken for as long as it is slow.
func reportingSilence(report func(string), try func() error) error {
	answered := make(chan struct{})
	var reporting sync.WaitGroup
	defer reporting.Wait()
	defer close(answered)
	reporting.Go(func() {
		for waited := silenceInterval; ; waited += silenceInterval {
			select {
			case <-time.After(silenceInterval):
				report(fmt.Sprintf("the model has not answered for %s; still waiting", waited))
			case <-answered:
				if waited > silenceInterval {
					report("")
				}
				return
			}
		}
	})
	return try()
}
