package cli

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// reportTimeout is how long a signalled process waits for a reader that has stopped reading.
const reportTimeout = 2 * time.Second

// terminalWatch ties a live run to the terminal that it was started from.
type terminalWatch struct {
	*app
	run        *launch.Run
	keepAlive  time.Duration
	ctrlCStops bool
	lost       chan struct{}
	losing     sync.Once
}

func (w *terminalWatch) inUI(ctx context.Context, p *plan) error {
	options := w.uiOptions(p.settings)
	options.Advice, options.Abandon = p.hint, w.markLost
	if w.isLost() {
		return nil
	}
	w.run.OpenTerminal()
	shown, hide := context.WithCancel(ctx)
	defer hide()
	go func() { <-w.run.Ended(); hide() }()

	tools := &debugger{app: w.app, run: w.run.ID, browser: p.settings}
	_, err := tui.Run(shown, debuggedRun{w.run, tools}, options)
	tools.release()
	switch {
	case errors.Is(err, tui.ErrTerminalLost) || w.isLost():
		w.markLost()
		return nil
	case err != nil:
		return err
	}
	w.run.End()
	if last, err := w.run.Wait(); err == nil && !w.run.IsUnbuiltFork(last) {
		var text document
		describeEnd(&text, &last.Recording)
		_ = text.writeTo(w.Stdout) // the outcome is in the exit code and the record
	}
	return nil
}

func (w *terminalWatch) inLines(ctx context.Context, p *plan) error {
	reported := make(chan error, 1)
	go func() { reported <- reporter{w.console}.report(w.run, p.settings.JSON) }()
	var err error
	select {
	case err = <-reported:
	case <-ctx.Done():
		<-w.run.Ended()
		select {
		case err = <-reported:
		case <-time.After(reportTimeout):
		}
	}
	switch {
	case errors.Is(err, syscall.EIO) || w.isLost():
		w.markLost()
	case errors.Is(err, syscall.EPIPE):
		w.notef("the output was closed, so run %s ends here", w.run.ID)
		w.run.End()
	default:
		return err
	}
	return nil
}

// signal makes a hang-up, and a first ctrl+c on plain lines, a stop that can be resumed.
func (w *terminalWatch) signal(got os.Signal) bool {
	if got == syscall.SIGHUP {
		w.markLost()
		return true
	}
	if got != syscall.SIGINT || !w.ctrlCStops {
		return false
	}
	w.ctrlCStops = false
	if w.run.Stop() != nil {
		return false
	}
	go w.notef("ctrl+c again ends the run")
	return true
}

func (w *terminalWatch) markLost() {
	w.losing.Do(func() {
		_ = w.run.LoseTerminal() // it fails only if the run has ended
		close(w.lost)
	})
}

func (w *terminalWatch) isLost() bool {
	select {
	case <-w.lost:
		return true
	default:
		return false
	}
}

// endWhenAbandoned ends a run that has lost its terminal, once nobody is attached and
// it is either finished or has stood still for keepAlive.
func (w *terminalWatch) endWhenAbandoned() {
	select {
	case <-w.lost:
	case <-w.run.Ended():
		return
	}
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(w.keepAlive); ; {
		snapshot, changed := w.run.Snapshot()
		if w.run.Attached() {
			deadline = time.Now().Add(w.keepAlive)
		} else if snapshot.Status != session.RunLive && snapshot.Frame != 0 || time.Now().After(deadline) {
			w.run.End()
			return
		}
		select {
		case <-ticker.C:
		case <-changed:
			if now, _ := w.run.Snapshot(); now.State != snapshot.State {
				deadline = time.Now().Add(w.keepAlive)
			}
		case <-w.run.Ended():
			return
		}
	}
}
