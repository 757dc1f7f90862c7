// Package tui is the terminal UI: it shows a [session.Controller]'s snapshots
// and sends it the operator's commands. The run may be live in this process,
// live in another or on disk.
package tui

import (
	"context"
	"errors"
	"os"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

// Package tui is the terminal UI: it shows a [session.Controller]'s snapshots
// and sends it the operator's commands. The run may be live in this process,
// live in another or on disk.

// ErrTerminalLost is returned when the terminal hangs up. A live run has then been
// stopped, unless [Options.Abandon] was called in place of that.
var ErrTerminalLost = console.ErrLost

// Options configure the UI. The zero value works.
type Options struct {
	// In and Out are the terminal; they default to the standard streams.
	In, Out *os.File
	// Graphics is auto (the default), sixel, kitty, iterm2, blocks or none.
	Graphics string

	// LiveRuns, if not nil, makes the list of [Pick] an inbox, and lets the operator
	// of a detachable run go on to another that waits.
	LiveRuns LiveRuns

	// Only [Run] reads the rest.

	// Advice, if not nil, gives a line to show above the keys, or "" for none. It
	// is called for every drawing, and must not block.
	Advice func(session.Snapshot) string
	// Detachable lets the operator leave a live run without ending it.
	Detachable bool
	// Abandon, if not nil, is called in place of the controller's Stop when the
	// terminal is lost or the UI panics. It is for runs that have other operators.
	Abandon func()
	// Forkable lets the operator of a replay ask to go on live from a step.
	Forkable bool
	// Step is the step to show first.
	Step session.StepID
	// Branch is the branch to show first; zero is the one that was last live.
	Branch session.BranchID
	// ForkBaseURL is the model server's address that the fork dialog starts with.
	ForkBaseURL string
	// RefusedFork, if not nil, opens the fork dialog again on Step.
	RefusedFork *RefusedFork
}

// Result says how the operator left the UI.
type Result struct {
	// Detached is set if the run was left live.
	Detached bool
	// Next, if not empty, is the id of the waiting run that the operator detached for.
	Next string
	// ForkAt, if not zero, asks the caller to fork the run just before that
	// step, with an optional hint for the agent and another model.
	ForkAt      session.StepID
	Hint, Model string
	// Branch is the branch that the fork was asked on, or zero for the one that
	// was last live. BaseURL is the server of the fork's model.
	Branch  session.BranchID
	BaseURL string
}

// RefusedFork is a fork that could not start, and why.
type RefusedFork struct {
	Asked  Result
	Reason string
}

// Run shows a run until the operator leaves, ctx ends or a live run ends. An
// operator who quits a live run, rather than detach, has ended it.
//
// ctrl+c calls the controller's Stop at once, however slow the terminal is. So
// do a lost terminal and a panic in the UI. The terminal is always restored.
func Run(ctx context.Context, controller session.Controller, options Options) (Result, error) {
	var model *viewer
	err := runModel(ctx, options, func(w *window) (console.Model, console.Hooks) {
		if model = newViewer(w, controller, options); !model.run.Live {
			return model, console.Hooks{}
		}
		abandon := model.sender.stop.trigger
		if options.Abandon != nil {
			abandon = options.Abandon
		}
		return model, console.Hooks{Interrupt: model.sender.stop.trigger, Abandon: abandon}
	})
	if now, _ := controller.Snapshot(); errors.Is(err, ErrTerminalLost) && model == nil && now.Live {
		// It was lost before there was a UI to notice.
		if options.Abandon != nil {
			options.Abandon()
		} else {
			_ = controller.Stop() // the run is stopped even if that cannot be recorded
		}
	}
	if err != nil {
		return Result{}, err
	}
	return model.result, nil
}
