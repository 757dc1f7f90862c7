package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/internal/inspect"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// A controller with a debugger is what the UI is given. The UI finds the
// debugger's methods as optional interfaces, so they are no part of the Go API.
type (
	debuggedRun struct {
		*launch.Run
		*debugger
	}
	debuggedClient struct {
		*control.Client
		*debugger
	}
	debuggedReplay struct {
		replayed
		*debugger
	}
)

// replayed is the part of a view that the debugger does not stand in for.
type replayed interface {
	session.Controller
	Complete(ctx context.Context) error
}

// debugger serves the UI's questions about a run's past: its requests, its
// rebuilt pages and its model. It reads the data folder, also for a live run.
type debugger struct {
	app *app
	run string
	// browser is the live run's settings, or nil.
	browser *settings

	opening sync.Mutex
	view    *recorder.View

	// inspecting is held while page is built or used.
	inspecting sync.Mutex
	page       *inspect.Page
	pageAt     inspect.Place

	// chosen is the reask's proposal that the next fork starts with, or nil.
	chosen *reaskChoice
}

type reaskChoice struct {
	settings reask.Settings
	proposal reask.Proposal
}

func (d *debugger) open(ctx context.Context) (view *recorder.View, err error) {
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.view == nil {
		d.view, err = d.app.data.view(ctx, d.run)
	}
	return d.view, err
}

// release ends the debugger's browser and view. The UI must have ended.
func (d *debugger) release() {
	d.inspecting.Lock()
	defer d.inspecting.Unlock()
	d.closePage()
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.view != nil {
		closeRead(d.view)
		d.view = nil
	}
}

func (d *debugger) closePage() {
	if d.page != nil {
		_ = d.page.Close() // it has recorded nothing that could be lost
		d.page = nil
	}
}

// Unseal implements traffic.Unsealer.
func (d *debugger) Unseal(ctx context.Context, after int) (schema.Unsealed, error) {
	view, err := d.open(ctx)
	if err != nil {
		return schema.Unsealed{}, err
	}
	return view.Unseal(ctx, after)
}

// TurnText spares the UI the images of a prompt.
func (d *debugger) TurnText(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	view, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	return view.TurnText(ctx, id)
}

// newSettings returns the user's settings, with flags that were given as name and value.
func (d *debugger) newSettings(flags map[string]string) (*settings, error) {
	s := newSettings()
	d.app.config.bind(&cobra.Command{}, s)
	return s, errors.Join(s.setFlags(flags), d.app.config.fillIn(s))
}

// setFlags sets those of the flags that are not empty.
func (s *settings) setFlags(flags map[string]string) (err error) {
	for name, value := range flags {
		if value != "" {
			err = errors.Join(err, s.flags.Set(name, value))
		}
	}
	return err
}

func (d *debugger) inspection(ctx context.Context) (inspect.Run, error) {
	view, err := d.open(ctx)
	if err != nil {
		return inspect.Run{}, err
	}
	s, err := d.newSettings(nil)
	if err != nil {
		return inspect.Run{}, err
	}
	if s.Headful = false; d.browser != nil {
		s.Browser, s.NoSandbox, s.UploadDir = d.browser.Browser, d.browser.NoSandbox, d.browser.UploadDir
	}
	return d.app.planner.inspection(s, view)
}

// Evaluate keeps the rebuilt page for the next call at the same place.
func (d *debugger) Evaluate(ctx context.Context, at inspect.Place, expression string) (inspect.Value, session.Comparison, error) {
	d.inspecting.Lock()
	defer d.inspecting.Unlock()
	if d.page == nil || d.pageAt != at {
		d.closePage()
		run, err := d.inspection(ctx)
		if err == nil {
			d.page, err = run.Open(ctx, at)
		}
		if d.pageAt = at; err != nil {
			return inspect.Value{}, session.Comparison{}, err
		}
	}
	comparison := d.page.Comparison
	value, err := d.page.Evaluate(ctx, expression)
	if err != nil {
		d.closePage()
	}
	return value, comparison, err
}

// Watch returns the expression's value at the start and after each step that changed it.
func (d *debugger) Watch(ctx context.Context, branch session.BranchID, expression string) (values []inspect.Value, _ session.Comparison, _ error) {
	d.inspecting.Lock()
	defer d.inspecting.Unlock()
	run, err := d.inspection(ctx)
	if err != nil {
		return nil, session.Comparison{}, err
	}
	comparison, err := run.Watch(ctx, branch, expression, func(value inspect.Value) error {
		values = append(values, value)
		return nil
	})
	return values, comparison, err
}

func reaskFlags(settings reask.Settings) map[string]string {
	return map[string]string{"model": settings.Model, "base-url": settings.BaseURL, "system-prompt": settings.SystemPrompt}
}

// Question prepares a reask.
func (d *debugger) Question(ctx context.Context, settings reask.Settings) (reask.Question, error) {
	view, err := d.open(ctx)
	if err != nil {
		return reask.Question{}, err
	}
	s, err := d.newSettings(reaskFlags(settings))
	if err != nil {
		return reask.Question{}, err
	}
	return newQuestion(ctx, d.app, s, view, settings.Step)
}

// Choose keeps a proposal for the fork that follows.
func (d *debugger) Choose(settings reask.Settings, proposal reask.Proposal) {
	d.chosen = &reaskChoice{settings, proposal}
}
