package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/recorder"
)

func searchCommand(a *app) *cobra.Command {
	var asJSON bool
	limit := count(100)
	cmd := &cobra.Command{
		Use:        "search TEXT",
		SuggestFor: []string{"find", "grep"},
		Short:      "Find text in all runs",
		Long: `Find the runs and steps whose task, action, reason, result, note or page text
holds TEXT, on all branches, newest run first. Letter case does not matter.
Page text is found at the step that brought it into view.`,
		Example: "  tabstep search \"card declined\"\n  tabstep search 订单 --json",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return searchRuns(cmd.Context(), a, args[0], int(limit), asJSON)
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.on(&asJSON, "json", "print a JSON array")
	flags.setting(&limit, "limit", "stop after `N` runs; 0 for no limit")
	return cmd
}

func searchRuns(ctx context.Context, a *app, text string, limit int, asJSON bool) error {
	if _, err := search.NewQuery(text); err != nil {
		return badUsage(err)
	}
	library, err := a.data.library()
	if err != nil {
		return err
	}
	var matches []recorder.Match
	runs, more := 0, false
	err = library.Search(ctx, text, func(found []recorder.Match) bool {
		if more = limit > 0 && runs == limit; !more {
			runs, matches = runs+1, append(matches, found...)
		}
		return !more
	})
	if err != nil {
		return err
	}
	if more {
		defer a.notef("these are the newest %s that match; --limit 0 gives all", plural(limit, "run"))
	}
	switch {
	case asJSON:
		return printJSON(a.Stdout, array(matches))
	case len(matches) == 0:
		a.notef("no run holds %q", strings.TrimSpace(text))
	}
	return describeMatches(matches).writeTo(a.Stdout)
}

func describeMatches(matches []recorder.Match) *document {
	text := &document{}
	for i, match := range matches {
		if i == 0 || match.Run != matches[i-1].Run {
			text.printf("%s  %s\n", match.Run, shorten(match.Task, 60))
		}
		where := ""
		if match.Step > 0 {
			where = fmt.Sprint("step ", match.Step)
		}
		if match.Branch > 1 {
			where += fmt.Sprint(", branch ", match.Branch)
		}
		text.printf("  %-9s %-7s %s\n", where, match.Field, match.Text)
	}
	return text
}
