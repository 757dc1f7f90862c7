package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/internal/formats"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// exitStatus is an exit code. As an error it ends a command that has already said why.
type exitStatus int

const (
	exitOK exitStatus = iota
	exitError
	exitUsage
	exitNeedsHuman
	exitStopped
)

func (e exitStatus) Error() string { return fmt.Sprint("exit code ", int(e)) }

func exitFor(status session.RunStatus) exitStatus {
	switch status {
	case session.RunDone:
		return exitOK
	case session.RunNeedsHuman:
		return exitNeedsHuman
	case session.RunStopped:
		return exitStopped
	}
	return exitError
}

// usageError is bad usage or a bad input file.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// badUsage marks err, which may be nil, as the user's to fix.
func badUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode reports the error that ended a command.
func (c console) exitCode(err error) int {
	if err == nil {
		return int(exitOK)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, context.Canceled) {
		c.notef("interrupted")
		return int(exitStopped)
	}
	_, _ = fmt.Fprintln(c.Stderr, "tabstep:", safetext.Block(err.Error()))
	if isBadUsage(err) {
		return int(exitUsage)
	}
	return int(exitError)
}

func isBadUsage(err error) bool {
	_, marked := errors.AsType[usageError](err)
	_, badPlan := errors.AsType[launch.PlanError](err)
	return marked || badPlan || errors.Is(err, recorder.ErrNoRun) || errors.Is(err, formats.ErrBadFile) || errors.Is(err, formats.ErrBadOptions)
}
