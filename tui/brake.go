package tui

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tabstep/tabstep/session"
)

var errOvertaken = errors.New("not done: the emergency stop came first")

// brake is the emergency stop, worked from outside the model. It also voids the
// commands of keys that were pressed before it, so that none undoes it.
type brake struct {
	controller session.Controller
	pulls      atomic.Int64
	outcome    atomic.Pointer[error]
}

func (b *brake) pull() {
	b.pulls.Add(1)
	b.outcome.Store(new(b.controller.Stop()))
}

// failure returns the error of the last pull.
func (b *brake) failure() error {
	if outcome := b.outcome.Load(); outcome != nil {
		return *outcome
	}
	return nil
}

// send carries out a command that the operator gave after that many pulls.
func (b *brake) send(ctx context.Context, pulls int64, command session.Command) error {
	if b.pulls.Load() != pulls && command.Verb != session.Quit {
		return errOvertaken
	}
	err := b.controller.Send(ctx, command)
	resumes := command.Verb == session.Continue || command.Verb == session.Resume || command.Verb == session.TakeOver
	if err == nil && resumes && b.pulls.Load() != pulls {
		// The stop may have reached the run before the command did.
		return b.controller.Stop()
	}
	return err
}
