package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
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
terminal the run is printed, as by "show". RUN:BRANCH opens on that branch.`,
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

// runOrFile returns ref with the id of the run that it names, or imports the file.
func (d *dataFolder) runOrFile(ctx context.Context, ref string) (string, error) {
	name, _, _ := strings.Cut(ref, ":")
	_, id, err := d.resolve(ctx, name)
	if !errors.Is(err, recorder.ErrNoRun) {
		return id + ref[len(name):], err
	}
	if _, missing := os.Stat(ref); missing == nil || strings.ContainsAny(ref, "./") {
		return d.importFile(ctx, ref)
	}
	return "", err
}

// viewEnds opens a run on its last branch, without waiting for all its steps.
func (d *dataFolder) viewEnds(ctx context.Context, ref string) (*recorder.View, session.BranchID, error) {
	library, id, err := d.resolve(ctx, ref)
	if err != nil {
		return nil, 0, err
	}
	view, err := library.ViewEnds(ctx, id)
	return view, 0, err
}

// replay shows a stored run, and goes on live if the operator asks for a fork.
func replay(ctx context.Context, a *app, s *settings, ref, firstStep string) error {
	open := a.data.viewBranch
	if firstStep == "" && !strings.Contains(ref, ":") {
		open = a.data.viewEnds
	}
	view, branch, err := open(ctx, ref)
	if err != nil {
		return err
	}
	defer closeRead(view)
	options := a.uiOptions(s)
	options.Branch = branch
	if firstStep != "" {
		now, _ := view.Snapshot()
		step, err := stepOnBranch(&now.Recording, branch, firstStep)
		if err != nil {
			return err
		}
		options.Step = step.ID
	}
	return (&replayer{a, s, view}).show(ctx, options)
}
