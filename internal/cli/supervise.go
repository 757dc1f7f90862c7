package cli

import (
	"context"
	"time"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

func (a *app) showsUI(s *settings) bool { return a.hasTerminal() && !s.NoTUI && !s.JSON }

func (a *app) uiOptions(s *settings) tui.Options {
	return tui.Options{Graphics: s.Graphics.word, In: terminal(a.Stdin), Out: terminal(a.Stdout)}
}

// supervise carries out a plan before the operator's eyes, and returns its exit status.
func (a *app) supervise(ctx context.Context, p *plan) error {
	defer surviveBrokenPipe()()
	withUI := a.showsUI(p.settings)
	p.config.Linger = withUI
	run, err := a.start(ctx, p)
	if err != nil {
		return err
	}
	defer func() { run.end(); <-run.done }()
	if p.config.ForkAt != 0 {
		a.announceFork(&run.earlier, p.config)
	}

	watch := &watch{app: a, run: run, keepAlive: time.Duration(p.settings.KeepAlive), lost: make(chan struct{})}
	watch.ctrlCStops = !withUI && terminal(a.Stdin) != nil
	defer a.signals.claim(watch.signal)()
	go watch.afterLoss()

	if withUI {
		err = watch.inUI(ctx, p)
	} else {
		err = watch.inLines(ctx, p)
	}
	if err != nil {
		return err
	}
	last, err := run.wait()
	if run.isUnbuiltFork(last) {
		a.notef("%s; run %s is as it was", unbuiltFork, run.id)
		last.Status = session.RunStopped
	}
	if err != nil {
		return err
	}
	return exitFor(last.Status)
}
