package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/tui"
)

func replayCommand(a *app) *cobra.Command {
	s := newSettings()
	var step string
	cmd := &cobra.Command{
		Use:   "replay [RUN|FILE]",
		Short: "View a recording frame by frame",
		Long: `View a recording frame by frame; without an argument, the last one. A replay
touches no browser and no network. It follows a run that is still live.

A FILE is anything that "import" reads, and is imported first. Without a
terminal the run is printed, as by "show".`,
		Example: "  tabstep replay last\n  tabstep replay test-results/trace.zip",
		Args:    takes(0, 1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			offers, _ := a.data.completeRuns(1)(cmd, args, typed)
			return offers, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := a.data.runOrFile(cmd.Context(), append(args, "last")[0])
			if err != nil {
				return err
			}
			if !a.showsUI(s) {
				return show(cmd.Context(), a, id, showOptions{asJSON: s.JSON, step: step})
			}
			return replay(cmd.Context(), a, s, id, step)
		},
	}
	flagSet{cmd.Flags()}.text(&step, "step", "open at step `N`")
	a.config.bind(cmd, s, "graphics", outputFlags)
	return cmd
}

// runOrFile returns the id of the run that ref names, or imports the file.
func (d *dataFolder) runOrFile(ctx context.Context, ref string) (string, error) {
	_, id, err := d.resolve(ctx, ref)
	if !errors.Is(err, recorder.ErrNoRun) {
		return id, err
	}
	if _, missing := os.Stat(ref); missing == nil || strings.ContainsAny(ref, "./") {
		return d.importFile(ctx, ref)
	}
	return "", err
}

// replay shows a stored run, and goes on live if the operator asks for a fork.
func replay(ctx context.Context, a *app, s *settings, id, firstStep string) error {
	view, err := a.data.view(ctx, id)
	if err != nil {
		return err
	}
	defer closeRead(view)
	now, _ := view.Snapshot()
	options := a.uiOptions(s)
	options.Forkable = canFork(now.Run)
	if firstStep != "" {
		step, err := stepOf(&now.Recording, firstStep)
		if err != nil {
			return err
		}
		options.Step = step.ID
	}
	result, err := tui.Run(ctx, view, options)
	if err != nil || result.ForkAt == 0 {
		return err
	}
	if result.Model != "" {
		if err := s.flags.Set("model", result.Model); err != nil {
			return err
		}
	}
	now, _ = view.Snapshot()
	return (&forker{a, s}).run(ctx, &now.Recording, now.Step(result.ForkAt), result.Hint)
}
