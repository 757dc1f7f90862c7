package cli

import (
	"context"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tabstep/tabstep/session"
)

// supervise runs a plan in the UI or as plain lines, and returns its exit status.
func supervise(ctx context.Context, a *app, p *plan) error {
	defer surviveBrokenPipe()()
	withUI := a.showsUI(p.settings)
	p.Config.Linger = withUI
	// Until there is a run to stop, a hang-up is only noted.
	var hungUp atomic.Bool
	defer a.signals.claim(func(got os.Signal) bool {
		if got == syscall.SIGHUP {
			hungUp.Store(true)
		}
		return got == syscall.SIGHUP
	})()
	run, err := a.data.start(ctx, p)
	if err != nil && p.Forks() {
		return unstartedFork{err}
	} else if err != nil {
		return err
	}
	defer startNotifier(a.console, run, p.settings, withUI)()
	defer func() { run.End(); <-run.Ended() }()
	if p.Forks() {
		announceFork(a.console, &run.Earlier, p)
	}

	watch := &terminalWatch{app: a, run: run, keepAlive: time.Duration(p.settings.KeepAlive), lost: make(chan struct{})}
	watch.ctrlCStops = !withUI && terminal(a.Stdin) != nil
	defer a.signals.claim(watch.signal)()
	if hungUp.Load() {
		watch.markLost()
	}
	go watch.endWhenAbandoned()

	if withUI {
		err = watch.inUI(ctx, p)
	} else {
		err = watch.inLines(ctx, p)
	}
	if err != nil {
		return err
	}
	last, err := run.Wait()
	if run.IsUnbuiltFork(last) {
		a.notef("%s; run %s is as it was", unbuiltFork, run.ID)
		if last.Status = session.RunStopped; err != nil {
			return unstartedFork{err}
		}
	}
	if err != nil {
		return err
	}
	if run.Program != nil {
		return programExit(a.console, run, last, withUI)
	}
	return exitFor(last.Status)
}
