package cli

import (
	"context"
	"errors"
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
waits for the next; with several it offers a list, to which detaching returns.
The key w goes on to the next run that waits.

Detaching leaves the run as it is. Several operators may attach, and the first
answer wins. The run stops when the last of their terminals is lost.`,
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

func attach(ctx context.Context, a *app, s *settings, ref string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := inboxOptions(ctx, a, s)
	if ref == "" {
		live, err := awaitLive(ctx, a)
		if err != nil {
			return err
		}
		if len(live) > 1 {
			return attachFromList(ctx, a, options)
		}
		ref = live[0].RunID
	}
	endpoint, err := a.data.liveEndpoint(ctx, ref)
	if err != nil {
		return err
	}
	last, err := attachTo(ctx, a, options, endpoint)
	if err != nil {
		return err
	}
	return describeLeft(a, last)
}

// describeLeft says how a run stood when its UI closed.
func describeLeft(a *app, last session.Snapshot) error {
	var text document
	if last.Live {
		text.printf("Run %s is still live. Return with: tabstep attach %[1]s\n", last.ID)
	} else {
		describeEnd(&text, &last.Recording)
	}
	return text.writeTo(a.Stdout)
}

// awaitLive returns the live runs, once there is one.
func awaitLive(ctx context.Context, a *app) ([]control.Endpoint, error) {
	for first := true; ; first = false {
		live, err := a.data.liveEndpoints(ctx)
		if err != nil || len(live) > 0 {
			return live, err
		}
		if first {
			a.notef("no run is live in %s; waiting for the next (ctrl+c gives up)", a.data.home())
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// attachFromList offers the live runs, until the operator quits the list or none is left.
func attachFromList(ctx context.Context, a *app, options tui.Options) (err error) {
	catalog := runCatalog(a, "Live runs", func(run session.ListedRun) bool {
		// A run that has its outcome may still be open.
		open, _ := options.LiveRuns.Runs()
		return run.Status == session.RunLive || open[run.ID].Live
	})
	for ctx.Err() == nil {
		if catalog.Selected, err = tui.Pick(ctx, catalog, options); err != nil || catalog.Selected == "" {
			return err
		}
		endpoint, notLive := a.data.liveEndpoint(ctx, catalog.Selected)
		if notLive != nil {
			continue // it has just ended
		}
		last, err := attachTo(ctx, a, options, endpoint)
		if errors.Is(err, control.ErrGone) {
			continue
		} else if err != nil {
			return err
		}
		catalog.Selected = last.ID
		if live, err := a.data.liveEndpoints(ctx); err != nil || len(live) == 0 {
			return errors.Join(err, describeLeft(a, last))
		}
	}
	return nil
}

// attachTo shows a live run, and then each waiting run that the operator goes on
// to. It returns how the last one stood when the UI closed.
func attachTo(ctx context.Context, a *app, options tui.Options, endpoint control.Endpoint) (session.Snapshot, error) {
	// The UI turns a hang-up into a stop, which ending ctx would forestall.
	defer a.signals.claim(func(got os.Signal) bool { return got == syscall.SIGHUP })()
	options.Detachable = true
	for {
		last, next, err := showLive(ctx, a, options, endpoint)
		if err != nil || next == "" {
			return last, err
		}
		// If that run has just ended, the operator stays with this one.
		if waiting, notLive := a.data.liveEndpoint(ctx, next); notLive == nil {
			endpoint = waiting
		}
	}
}

func showLive(ctx context.Context, a *app, options tui.Options, endpoint control.Endpoint) (last session.Snapshot, next string, err error) {
	client, err := endpoint.Attach(ctx)
	if err != nil {
		return last, "", err
	}
	defer client.Close()
	options.Abandon = client.Abandon
	tools := &debugger{app: a, run: endpoint.RunID}
	result, err := tui.Run(ctx, debuggedClient{client, tools}, options)
	tools.release()
	if err == nil && !result.Detached {
		client.AwaitEnd()
	}
	last, _ = client.Snapshot()
	return last, result.Next, err
}
