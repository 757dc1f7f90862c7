// Package launch puts a live run together: its screen, agent, recorder and
// control socket. It reads no flags and prints nothing.
package launch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/internal/debuglog"
	"github.com/tabstep/tabstep/internal/program"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// Plan is a run that has not started.
type Plan struct {
	// Config lacks the Screen and the Recorder. For a fork, Run is the stored run.
	Config  session.Config
	Browser rodscreen.Options
	// Log, if not nil, is the debug log.
	Log *slog.Logger
	// Program, if not nil, is the agent in place of Config.Agent.
	Program *program.Options
	// SaveStorage, if not empty, is the file for the cookies and storage at the end.
	SaveStorage string
	// OnShop marks a run on the built-in shop, which a fork must serve again.
	OnShop bool
	// ModelServer is the address that a fork's model is to use again; see [ModelServer].
	ModelServer string
}

// Forks reports whether the plan goes on with a stored run.
func (p Plan) Forks() bool { return p.Config.ForkAt != 0 || p.Config.ForkAfter != 0 }

// PlanError is a fault in a plan, which the user who gave its settings can fix.
type PlanError struct{ Err error }

func (e PlanError) Error() string { return e.Err.Error() }
func (e PlanError) Unwrap() error { return e.Err }

// Start begins a run, which goes on until it ends or ctx does. It is recorded in
// library, and its control socket is in the data folder home. Several runs may
// be started at once.
func Start(ctx context.Context, library *recorder.Library, home string, plan Plan) (_ *Run, err error) {
	config, browser := plan.Config, plan.Browser
	config.Run.ID = cmp.Or(config.Run.ID, session.NewRunID())
	config.SpentToday = func(ctx context.Context) (session.Usage, error) { return library.SpentSince(ctx, midnight()) }
	run := &Run{ID: config.Run.ID, AgentName: config.Run.Agent, ended: make(chan struct{})}
	run.log = cmp.Or(plan.Log, slog.New(slog.DiscardHandler)).With("run", run.ID)
	run.log.Info("launch", "backend", config.Run.Backend, "agent", config.Run.Agent, "approve", config.Approval, "hold_writes", config.HoldWrites,
		"hold_messages", config.HoldMessages, "width", config.Run.Width, "height", config.Run.Height, "fork_at", config.ForkAt)
	browser.Log = run.log
	browser.DownloadDir = filepath.Join(library.RunDir(run.ID), "downloads")
	if err := addScreen(&config, browser); err != nil {
		return nil, err
	}
	run.screen, run.saved = config.Screen, func() error { return nil }
	if plan.SaveStorage != "" {
		if run.saved, err = saveStorageAtEnd(&config, plan.SaveStorage); err != nil {
			return nil, err
		}
	}
	// A program's own input could not be told from a person's.
	config.ByHand = browser.Headful && plan.Program == nil
	if plan.Program != nil {
		if run.Program, err = addProgram(&config, *plan.Program); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				run.Program.Close()
			}
		}()
	}

	record, err := openRecord(ctx, library, &config)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, record.Close())
		}
	}()
	config.Recorder = debuglog.Recorder(record, run.log)
	if run.Session, err = session.New(config); err != nil {
		return nil, PlanError{err}
	}
	if config.Past != nil {
		run.Earlier = *config.Past
	}
	if plan.Program != nil {
		run.Program.Bind(run.Session)
		if err := keepCommand(library, run.ID, *plan.Program); err != nil {
			return nil, err
		}
	}
	if plan.OnShop {
		if err := os.WriteFile(shopMarker(library, run.ID), nil, 0o600); err != nil {
			return nil, err
		}
	}
	if err := keepModelServer(library, config.Run, plan.ModelServer); err != nil {
		return nil, err
	}
	if run.control, err = control.Serve(home, run.ID, run.Session); err != nil {
		return nil, err
	}
	ctx, run.cancel = context.WithCancel(ctx)
	go debuglog.Follow(run.Session, run.ended, run.log)
	go run.drive(ctx, record)
	return run, nil
}

// Validate finds the faults that [Start] would, and starts and records nothing.
func Validate(plan Plan) error {
	trial := plan.Config
	trial.Agent = IdleAgent{}
	trial.SpentToday = func(context.Context) (session.Usage, error) { return session.Usage{}, nil }
	if err := addScreen(&trial, plan.Browser); err != nil {
		return err
	}
	_, err := session.New(trial)
	if err != nil {
		err = PlanError{err}
	}
	return errors.Join(err, trial.Screen.Close())
}

func openRecord(ctx context.Context, library *recorder.Library, config *session.Config) (record *recorder.Recorder, err error) {
	if config.ForkAt == 0 && config.ForkAfter == 0 {
		record, err = library.Create(ctx, config.Run.ID)
	} else {
		record, config.Past, err = library.Reopen(ctx, config.Run.ID)
	}
	config.Recorder = record
	return record, err
}

func midnight() time.Time {
	year, month, today := time.Now().Date()
	return time.Date(year, month, today, 0, 0, 0, 0, time.Local)
}
