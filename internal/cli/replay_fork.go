package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/tui"
)

// replayer shows a stored run, and goes on live if the operator asks for a fork.
type replayer struct {
	*app
	settings *settings
	view     *recorder.View
}

// show returns to the fork's dialog, with the reason, as long as a fork cannot start.
func (r *replayer) show(ctx context.Context, options tui.Options) error {
	library, err := r.data.library()
	if err != nil {
		return err
	}
	stored, _ := r.view.Snapshot()
	options.Forkable = canFork(stored.Run)
	if options.ForkBaseURL, err = launch.ModelServer(library, stored.Run); err != nil {
		return explainFolder(err)
	}
	for {
		tools := &debugger{app: r.app, run: stored.ID}
		asked, err := tui.Run(ctx, debuggedReplay{r.view, tools}, options)
		tools.release()
		if err != nil || asked.ForkAt == 0 {
			return err
		}
		if tools.chosen != nil {
			err = r.forkWith(ctx, asked, tools)
		} else {
			err = r.fork(ctx, asked, asked.BaseURL != options.ForkBaseURL)
		}
		if _, unstarted := errors.AsType[unstartedFork](err); !unstarted || ctx.Err() != nil {
			return err
		}
		options.Branch, options.Step = asked.Branch, asked.ForkAt
		options.RefusedFork = &tui.RefusedFork{Asked: asked, Reason: err.Error()}
	}
}

func (r *replayer) fork(ctx context.Context, asked tui.Result, otherServer bool) error {
	// A fork changes its settings, so each try has its own.
	s := newSettings()
	r.config.bind(&cobra.Command{}, s)
	stored, _ := r.view.Snapshot()
	from := forkPoint{stored: &stored.Recording, branch: asked.Branch, step: stored.Step(asked.ForkAt), hint: asked.Hint}
	var err error
	if asked.Model != "" {
		err = s.flags.Set("model", asked.Model)
	}
	keepsServer := asked.Model != "" && asked.BaseURL != "" && !otherServer
	if keepsServer || otherServer {
		err = errors.Join(err, s.flags.Set("base-url", asked.BaseURL))
	}
	if err = errors.Join(err, r.config.fillIn(s)); err != nil {
		return unstartedFork{err}
	}
	if keepsServer {
		// The run's own server is not sent another provider's key.
		s.baseURLModel = stored.Agent
	}
	s.Graphics = r.settings.Graphics
	return (&forker{r.app, s}).run(ctx, from)
}

// forkWith starts a fork with the proposal that the operator chose from a reask, under that reask's settings.
func (r *replayer) forkWith(ctx context.Context, asked tui.Result, tools *debugger) error {
	s, err := tools.newSettings(reaskFlags(tools.chosen.settings))
	if err != nil {
		return unstartedFork{err}
	}
	s.Graphics = r.settings.Graphics
	stored, _ := r.view.Snapshot()
	from := forkPoint{stored: &stored.Recording, branch: asked.Branch, step: stored.Step(asked.ForkAt), first: &tools.chosen.proposal}
	return (&forker{r.app, s}).run(ctx, from)
}
