package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/control"
)

func stopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stop [RUN]",
		Short: "Emergency stop, of one live run or all of them",
		Long: `Emergency stop. Once this command returns, no input event and no request leaves.
Without RUN it stops every live run in the data folder.

A stopped run stays alive: inspect it with "attach", then "ctl resume" or "ctl quit".`,
		Example:           "  tabstep stop\n  tabstep stop last",
		Args:              takes(0, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			live, err := toStop(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			return stopRuns(a, live)
		},
	}
}

func toStop(ctx context.Context, a *app, refs []string) ([]control.Endpoint, error) {
	if len(refs) == 0 {
		return a.data.liveEndpoints(ctx)
	}
	endpoint, err := a.data.liveEndpoint(ctx, refs[0])
	return []control.Endpoint{endpoint}, err
}

func stopRuns(a *app, live []control.Endpoint) error {
	if len(live) == 0 {
		a.notef("no run is live in %s", a.data.home())
	}
	failures := stopEach(live)
	var text document
	for i, endpoint := range live {
		if failures[i] == nil {
			text.printf("stopped %s\n", endpoint.RunID)
		}
	}
	return errors.Join(append(failures, text.writeTo(a.Stdout))...)
}

// stopEach returns an error, or nil, for each run. It reaches all at once, so
// that one that hangs delays no other.
func stopEach(live []control.Endpoint) []error {
	failures := make([]error, len(live))
	var stops sync.WaitGroup
	for i, endpoint := range live {
		stops.Go(func() {
			if err := endpoint.Stop(); err != nil {
				failures[i] = fmt.Errorf("run %s: %w", endpoint.RunID, err)
			}
		})
	}
	stops.Wait()
	return failures
}
