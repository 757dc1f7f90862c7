package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

func (a *app) diffCommand() *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two runs or two branches, step by step",
		Long: `Compare two runs, or two branches written RUN:BRANCH. The steps are aligned, and
the UI opens at the first divergence with both frames, reasons and costs.`,
		Example:           "  tabstep diff last:1 last:2\n  tabstep diff k3f9 last --json",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completeRuns(2),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), s, args) },
	}
	a.bind(cmd, s, "graphics", outputFlags)
	return cmd
}

func (a *app) diff(ctx context.Context, s *settings, refs []string) error {
	var shown [2]tui.Side
	var compared [2]diff.Side
	for i, ref := range refs {
		view, branch, err := a.viewBranch(ctx, ref)
		if err != nil {
			return err
		}
		defer closeRead(view)
		run, _ := view.Snapshot()
		shown[i], compared[i] = tui.Side{Controller: view, Branch: branch}, diff.Side{Recording: &run.Recording, Branch: branch}
	}
	if a.showsUI(s) {
		return tui.Diff(ctx, shown[0], shown[1], a.uiOptions(s))
	}
	report := diff.Compare(compared[0], compared[1])
	if s.JSON {
		return printJSON(a.Stdout, report)
	}
	return report.WriteText(a.Stdout)
}

// viewBranch opens RUN or RUN:BRANCH. The branch is 0 if none is named.
func (a *app) viewBranch(ctx context.Context, ref string) (*recorder.View, session.BranchID, error) {
	ref, branch, err := diff.SplitRef(ref)
	if err != nil {
		return nil, 0, badUsage(err)
	}
	view, err := a.view(ctx, ref)
	if err != nil {
		return nil, 0, err
	}
	run, _ := view.Snapshot()
	if err := (diff.Side{Recording: &run.Recording, Branch: branch}).Check(); err != nil {
		closeRead(view)
		return nil, 0, badUsage(err)
	}
	return view, branch, nil
}
