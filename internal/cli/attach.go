package cli

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

func attachCommand(a *app) *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Open the UI on a run that is live in another process",
		Long: `Open the full UI on a run that is live in another process. With no live run it
waits for the next; with several it offers a list.

Detaching leaves the run as it is. Several operators may attach, and the first
answer wins.`,
		Example:           "  tabstep attach\n  ssh -t server tabstep attach",
		Args:              takes(0, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !a.hasTerminal() {
				return usagef("attach needs a terminal; over SSH use ssh -t, and from a script use `tabstep ctl`")
			}
			return attach(cmd.Context(), a, s, append(args, "")[0])
		},
	}
	a.config.bind(cmd, s, "graphics")
	return cmd
}

func attach(ctx context.Context, a *app, s *settings, ref string) (err error) {
	if ref == "" {
		if ref, err = chooseLive(ctx, a, s); err != nil || ref == "" {
			return err
		}
	}
	endpoint, err := a.data.liveEndpoint(ctx, ref)
	if err != nil {
		return err
	}
	last, err := attachTo(ctx, a, s, endpoint)
	if err != nil {
		return err
	}
	var text document
	if last.Live {
		text.printf("Run %s is still live. Return with: tabstep attach %[1]s\n", last.ID)
	} else {
		describeEnd(&text, &last.Recording)
	}
	return text.writeTo(a.Stdout)
}

// chooseLive returns the id of a live run, or "" if the operator picks none.
func chooseLive(ctx context.Context, a *app, s *settings) (string, error) {
	for first := true; ; first = false {
		live, err := a.data.liveEndpoints(ctx)
		switch {
		case err != nil:
			return "", err
		case len(live) == 1:
			return live[0].RunID, nil
		case len(live) > 1:
			isLive := func(run session.ListedRun) bool { return run.Status == session.RunLive }
			return tui.Pick(ctx, runCatalog(a, "Live runs", isLive), a.uiOptions(s))
		case first:
			a.notef("no run is live in %s; waiting for the next (ctrl+c gives up)", a.data.home())
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// attachTo shows a live run, and returns how it stood when the UI closed.
func attachTo(ctx context.Context, a *app, s *settings, endpoint control.Endpoint) (session.Snapshot, error) {
	client, err := endpoint.Dial(ctx)
	if err != nil {
		return session.Snapshot{}, err
	}
	defer client.Close()
	// The UI turns a hang-up into a stop, which ending ctx would forestall.
	defer a.signals.claim(func(got os.Signal) bool { return got == syscall.SIGHUP })()
	options := a.uiOptions(s)
	options.Detachable = true
	result, err := tui.Run(ctx, client, options)
	if err == nil && !result.Detached {
		client.AwaitEnd()
	}
	last, _ := client.Snapshot()
	return last, err
}
