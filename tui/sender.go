package tui

import (
	"context"
	"errors"
	"sync/atomic"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
)

var errStoppedFirst = errors.New("not done, because the emergency stop came first")

// stopLatch is the emergency stop. The console triggers it from its own
// goroutine, ahead of the model.
type stopLatch struct {
	controller session.Controller
	count      atomic.Int64
	lastError  atomic.Pointer[error]
}

func (l *stopLatch) trigger() {
	l.count.Add(1)
	l.lastError.Store(new(l.controller.Stop()))
}

// failure returns the error of the last stop.
func (l *stopLatch) failure() error {
	if err := l.lastError.Load(); err != nil {
		return *err
	}
	return nil
}

// send carries out a command. stopCount is the number of stops when its key was
// pressed; a later stop cancels it, so that no earlier key undoes a stop.
func (l *stopLatch) send(ctx context.Context, stopCount int64, command session.Command) error {
	if l.count.Load() != stopCount && command.Verb != session.Quit {
		return errStoppedFirst
	}
	err := l.controller.Send(ctx, command)
	resumes := command.Verb == session.Continue || command.Verb == session.Resume || command.Verb == session.TakeOver
	if err == nil && resumes && l.count.Load() != stopCount {
		// The stop may have reached the run before the command did.
		return l.controller.Stop()
	}
	return err
}

// sender sends the operator's commands to the run, and guards them against held
// keys and against a stop that came in between.
type sender struct {
	window *window
	stop   *stopLatch
	// stopsSeen counts the stops that have reached the model, in order with the keys.
	stopsSeen int64
	arming    arming
}

// send gives the run a command, and calls then on the model with the outcome.
func (s *sender) send(command session.Command, then func(error) tea.Cmd) tea.Cmd {
	stopCount := s.stopsSeen
	return func() tea.Msg {
		err := s.stop.send(s.window.ctx, stopCount, command)
		return async.Result(func() tea.Cmd { return then(err) })
	}
}

// sendOrReport sends a command, and shows its error if it is refused.
func (s *sender) sendOrReport(command session.Command) tea.Cmd {
	return s.send(command, func(err error) tea.Cmd {
		if err != nil {
			return s.window.showError(err.Error())
		}
		return nil
	})
}

// sendUnlessHeld sends the command of the key just pressed, unless that key turns out to be held down.
func (s *sender) sendUnlessHeld(command session.Command) tea.Cmd {
	press := s.arming.delay()
	return async.After(repeatGap, async.Result(func() tea.Cmd {
		if !s.arming.confirm(press) {
			return nil
		}
		return s.sendOrReport(command)
	}))
}

// answer answers a question, unless an earlier answer is still waiting to be sent.
func (s *sender) answer(question *session.Pending, verb session.Verb, always bool) tea.Cmd {
	if s.arming.waiting {
		return nil
	}
	command := session.Command{Verb: verb, ID: question.ID, Always: always}
	if ring := s.arming.ring; question.Kind == session.PendingStep && !ring.Empty() {
		command.Seen = session.Box{X: ring.Min.X, Y: ring.Min.Y, Width: ring.Dx(), Height: ring.Dy()}
	}
	return s.sendUnlessHeld(command)
}
