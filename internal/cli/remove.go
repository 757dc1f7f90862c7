package cli

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func removeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "rm RUN...",
		SuggestFor:        []string{"remove", "delete"},
		Short:             "Erase runs, with their frames, tape and downloads",
		Example:           "  tabstep rm last",
		Args:              takes(1, math.MaxInt),
		ValidArgsFunction: a.data.completeRuns(math.MaxInt),
		RunE:              func(cmd *cobra.Command, args []string) error { return removeRuns(cmd.Context(), a, args) },
	}
}

// removeRuns resolves every name first: a typo erases nothing, and "last" stays one run.
func removeRuns(ctx context.Context, a *app, refs []string) error {
	var ids []string
	for _, ref := range refs {
		if run, _, namesBranch := strings.Cut(ref, ":"); namesBranch {
			return usagef("a branch cannot be erased alone; `tabstep rm %s` erases its whole run", run)
		}
		_, id, err := a.data.resolve(ctx, ref)
		if err != nil {
			return err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	library, err := a.data.library()
	for i := 0; i < len(ids) && err == nil; i++ {
		if err = library.Remove(ctx, ids[i]); err == nil {
			err = printf(a.Stdout, "removed %s\n", ids[i])
		}
	}
	return err
}

func pruneCommand(a *app) *cobra.Command {
	var olderThan duration
	cmd := &cobra.Command{
		Use:     "prune --older-than AGE",
		Short:   "Erase old runs and free their space",
		Example: "  tabstep prune --older-than 30d",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("older-than") {
				return usagef("say which runs to erase, as in: tabstep prune --older-than 30d")
			}
			library, err := a.data.library()
			if err != nil {
				return err
			}
			removed, err := library.Prune(cmd.Context(), time.Now().Add(-time.Duration(olderThan)))
			return errors.Join(err, printf(a.Stdout, "removed %s\n", plural(len(removed), "run")))
		},
	}
	flagSet{cmd.Flags()}.setting(&olderThan, "older-than", "erase runs older than `AGE`, such as 12h, 30d or 8w; never a live one")
	return cmd
}
