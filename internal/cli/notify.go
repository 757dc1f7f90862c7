package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/session"
)

const (
	// notifyTimeout ends a --notify command that hangs, and notifySlots is how many may run at once.
	notifyTimeout = time.Minute
	notifySlots   = 8
	// notifyGrace is how long tabstep's exit waits for commands. They go on without it.
	notifyGrace = 500 * time.Millisecond
)

// notifier runs the --notify command beside a run, which never waits for it.
type notifier struct {
	command string
	slots   chan struct{}
	running sync.WaitGroup
	// failed gets the first failure.
	failed chan error
}

// startNotifier follows a run, if the settings have a command. Call finish once the run has ended.
func startNotifier(c console, run *launch.Run, s *settings, quiet bool) (finish func()) {
	if s.Notify == "" {
		return func() {}
	}
	n := &notifier{command: s.Notify, slots: make(chan struct{}, notifySlots), failed: make(chan error, 1)}
	var reportOnce sync.Once
	report := func(err error) { reportOnce.Do(func() { c.notef("the --notify command failed: %v", err) }) }
	n.running.Go(func() { n.follow(run) })
	done := make(chan struct{})
	go func() {
		n.running.Wait()
		close(done)
	}()
	if !quiet { // otherwise the UI has the terminal
		go func() {
			select {
			case err := <-n.failed:
				report(err)
			case <-run.Ended():
			}
		}()
	}
	return func() {
		select {
		case <-done:
		case <-time.After(notifyGrace):
		}
		select {
		case err := <-n.failed:
			report(err)
		default:
		}
	}
}

// follow notifies of what waits, of pauses that the operator did not ask for, and of the outcome.
func (n *notifier) follow(run *launch.Run) {
	stream := eventStream{steps: len(run.Earlier.Recording.Steps), branches: len(run.Earlier.Recording.Branches)}
	toldEnd := false
	for ended := false; ; {
		now, changed := run.Snapshot()
		for _, e := range stream.events(now, false) {
			if e.Pending != nil || e.State == session.StatePaused && pausedByItself(now) {
				n.send(e)
			}
		}
		// The outcome is told when it is known, though the UI may keep the run open.
		over := now.Status != session.RunLive && !run.IsUnbuiltFork(now)
		switch {
		case over && !toldEnd:
			n.send(endEvent(now))
		case ended && !toldEnd:
			n.send(unbuiltForkEnd(now))
		}
		if toldEnd = over; ended {
			return
		}
		select {
		case <-changed:
		case <-run.Ended():
			ended = true
		}
	}
}

// pausedByItself tells a guard's or a limit's pause, which has a reason, from the operator's.
func pausedByItself(now session.Snapshot) bool {
	return now.Notice != "" && (now.Rewind == nil || now.Rewind.Adopted && now.Rewind.Comparison.Fidelity == session.FidelityDiverged)
}

// send starts the command for an event. The outcome does not wait for a free slot.
func (n *notifier) send(e event) {
	limited := e.Event != "end"
	n.running.Go(func() {
		if limited {
			n.slots <- struct{}{}
			defer func() { <-n.slots }()
		}
		if err := runNotifyCommand(n.command, e); err != nil {
			select {
			case n.failed <- err:
			default:
			}
		}
	})
}

// runNotifyCommand gives a shell command the event on stdin, and nowhere else.
func runNotifyCommand(command string, e event) error {
	// A file, unlike a pipe, can still be read after tabstep has exited.
	input, err := os.CreateTemp("", "tabstep-event-")
	if err != nil {
		return err
	}
	defer closeRead(input)
	if err := errors.Join(os.Remove(input.Name()), printJSON(input, e)); err != nil {
		return err
	}
	if _, err := input.Seek(0, io.SeekStart); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Stdin = input
	// In a session of its own, it cannot draw on the terminal and is not ended by its ctrl+c.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if err := shell.Run(); err != nil {
		return fmt.Errorf("%w; its output is discarded, so add 2>>FILE to it to see why", cmp.Or(ctx.Err(), err))
	}
	return nil
}
