package cli

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
)

func listCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:        "ls",
		SuggestFor: []string{"list", "runs"},
		Short:      "List the runs, newest first",
		Example:    "  tabstep ls\n  tabstep ls --json",
		Args:       takes(0, 0),
		RunE:       func(cmd *cobra.Command, _ []string) error { return listRuns(cmd.Context(), a, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func listRuns(ctx context.Context, a *app, asJSON bool) error {
	runs, err := a.data.runs(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.Stdout, array(runs))
	}
	if len(runs) == 0 {
		a.notef("there are no runs yet; try `tabstep demo`, or `tabstep --help`")
		return nil
	}
	var rows, table document
	rows.printf("RUN\tSTATUS\tSTEPS\tCOST\tSTARTED\tAGENT\tTASK\n")
	for _, run := range runs {
		rows.printf("%s\t%s\t%d\t%s\t%s\t%s\t%s\n",
			run.ID, run.Status, run.Steps, describeCost(run.Usage), age(run.Started), shorten(run.Agent, 32), shorten(run.Task, 60))
	}
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_ = rows.writeTo(columns) // both write to memory
	_ = columns.Flush()
	return table.writeTo(a.Stdout)
}

func age(moment time.Time) string {
	switch since := time.Since(moment); {
	case moment.IsZero():
		return "-"
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < day:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	case since < 30*day:
		return fmt.Sprintf("%dd ago", since/day)
	}
	return moment.Local().Format(time.DateOnly)
}
