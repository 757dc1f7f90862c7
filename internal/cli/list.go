package cli

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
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

// listedRun is one item of ls --json.
type listedRun struct {
	session.ListedRun
	State session.State `json:"state,omitempty"`
}

// liveStates asks each live run for its state. One that does not answer within a second is left out.
func liveStates(ctx context.Context, a *app) map[string]session.State {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	live, _ := a.data.liveEndpoints(ctx) // the list is of use without the states
	summaries := make([]session.Snapshot, len(live))
	var asking sync.WaitGroup
	for i, endpoint := range live {
		asking.Go(func() { summaries[i], _ = endpoint.Summary(ctx) })
	}
	asking.Wait()
	states := map[string]session.State{}
	for _, summary := range summaries {
		if summary.Live {
			states[summary.ID] = summary.State
		}
	}
	return states
}

func listRuns(ctx context.Context, a *app, asJSON bool) error {
	library, err := a.data.library()
	if err != nil {
		return err
	}
	list := library.ListBriefly
	if asJSON {
		list = library.List
	}
	runs, err := list(ctx)
	if err != nil {
		return err
	}
	states := liveStates(ctx, a)
	if asJSON {
		listed := make([]listedRun, len(runs))
		for i, run := range runs {
			listed[i] = listedRun{run, states[run.ID]}
		}
		return printJSON(a.Stdout, listed)
	}
	if len(runs) == 0 {
		a.notef("there are no runs yet; try `tabstep demo`, or `tabstep --help`")
		return nil
	}
	rows := append(make([]listRow, 0, len(runs)+1), listRow{"RUN", "STATUS", "STEPS", "COST", "STARTED", "AGENT", "TASK"})
	for _, run := range runs {
		status := string(run.Status)
		if state := states[run.ID]; state != "" && run.Status == session.RunLive {
			status += ": " + string(state)
		}
		if run.Branches > 1 {
			status += fmt.Sprintf(" (%d branches)", run.Branches)
		}
		rows = append(rows, listRow{
			run.ID, status, strconv.Itoa(run.Steps), describeCost(run.Usage), age(run.Started), shorten(run.Agent, 32), shorten(run.Task, 60),
		})
	}
	return alignRows(rows).writeTo(a.Stdout)
}

type listRow [7]string

// alignRows pads all columns but the last. With thousands of runs, printf and tabwriter took a quarter of the time of ls.
func alignRows(rows []listRow) *document {
	const gap = 2
	var widths [len(listRow{})]int
	for i := range rows {
		for column, cell := range rows[i] {
			rows[i][column] = safetext.Line(cell)
			widths[column] = max(widths[column], utf8.RuneCountInString(rows[i][column]))
		}
	}
	table := &document{}
	for _, row := range rows {
		for column, cell := range row[:len(row)-1] {
			table.WriteString(cell)
			for range widths[column] + gap - utf8.RuneCountInString(cell) {
				table.WriteByte(' ')
			}
		}
		table.WriteString(row[len(row)-1] + "\n")
	}
	return table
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
