package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// signalGrace is how long further signals are ignored after one has ended
// the command: tools such as timeout send theirs twice. After it, one kills.
const signalGrace = 3 * time.Second

// signals ends a command's context on SIGTERM, SIGINT or SIGHUP, unless the
// command has claimed the signal.
type signals struct {
	claimant atomic.Pointer[func(os.Signal) bool]
}

func (s *signals) watch(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	received := make(chan os.Signal, 4)
	signal.Notify(received, syscall.SIGTERM, syscall.SIGINT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(received, syscall.SIGHUP)
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case got := <-received:
				if claims := s.claimant.Load(); claims == nil || !(*claims)(got) {
					cancel()
					time.AfterFunc(signalGrace, func() { signal.Stop(received) })
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() { cancel(); signal.Stop(received) }
}

// claim offers each signal to handle first, which returns whether it has dealt with it.
func (s *signals) claim(handle func(os.Signal) bool) (release func()) {
	earlier := s.claimant.Swap(&handle)
	return func() { s.claimant.Store(earlier) }
}

// surviveBrokenPipe turns a closed stdout from sudden death into a write error,
// so that a live run can be ended in good order.
func surviveBrokenPipe() (release func()) {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	return func() { signal.Stop(ignored) }
}
