package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/tui"
)

func diffCommand(a *app) *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two runs or two branches, step by step",
		Long: `Compare two runs, or two branches written RUN:BRANCH. The steps are aligned, and
the UI opens at the first divergence with both frames, reasons and costs.`,
		Example:           "  tabstep diff last:1 last:2\n  tabstep diff k3f9 last --json",
		Args:              takes(2, 2),
		ValidArgsFunction: a.data.completeRuns(2),
		RunE:              func(cmd *cobra.Command, args []string) error { return diffRuns(cmd.Context(), a, s, args) },
	}
	a.config.bind(cmd, s, "graphics", outputFlags)
	return cmd
}

func diffRuns(ctx context.Context, a *app, s *settings, refs []string) error {
	var shown [2]tui.Side
	var compared [2]diff.Side
	for i, ref := range refs {
		view, branch, err := a.data.viewBranch(ctx, ref)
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
