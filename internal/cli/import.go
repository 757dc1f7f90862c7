package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/formats"
)

func importCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add an archive, a Playwright trace or a browser-use history as a run",
		Long: `Add a recording as a run, and print its id. FILE is a tabstep archive, a
Playwright trace (zip or folder) or a browser-use history. Importing executes
nothing, and the same file twice makes one run.`,
		Example: "  tabstep import test-results/trace.zip\n  tabstep replay $(tabstep import history.json)",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := a.data.importFile(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return printf(a.Stdout, "%s\n", id)
		},
	}
}

func (d *dataFolder) importFile(ctx context.Context, path string) (string, error) {
	library, err := d.library()
	if err != nil {
		return "", err
	}
	return formats.Import(ctx, library, path)
}
