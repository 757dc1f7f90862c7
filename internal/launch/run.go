package launch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/internal/program"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// Run is a run in this process, recorded and open to attach, stop and ctl.
type Run struct {
	*session.Session
	ID string
	// AgentName is the present agent's. A fork's record has the earlier name until its page is rebuilt.
	AgentName string
	// Earlier is the run as it was before a fork.
	Earlier session.Past
	// Program is nil unless the agent is a program.
	Program *program.Supervisor

	log     *slog.Logger
	screen  session.Screen
	control *control.Server
	// saved gives the outcome of Plan.SaveStorage.
	saved  func() error
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // set before ended closes
}

func (r *Run) drive(ctx context.Context, record *recorder.Recorder) {
	defer close(r.ended)
	defer r.cancel()
	defer r.control.Close()
	defer func() {
		// As an error, a panic is reported after the UI has restored the terminal.
		if fault := recover(); fault != nil {
			r.err = fmt.Errorf("internal error, please report it: %v\n%s", fault, debug.Stack())
		}
		r.err = errors.Join(r.err, record.Close())
		now, _ := r.Snapshot()
		r.log.Info("run ended", "status", now.Status, "steps", len(now.Steps), "error", r.err)
	}()
	r.err = r.Run(ctx)
	r.err = errors.Join(r.err, r.saved())
}

// End stops the run and records that. It does not wait.
func (r *Run) End() { r.cancel() }

// Ended closes once the run is over and all its parts are released.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Wait returns the last snapshot, once the run has ended.
func (r *Run) Wait() (session.Snapshot, error) {
	<-r.ended
	snapshot, _ := r.Snapshot()
	return snapshot, r.err
}

// Attached reports whether another process follows the run.
func (r *Run) Attached() bool { return r.control.Watched() }

// OpenTerminal counts the terminal of this process among the run's operators.
func (r *Run) OpenTerminal() { r.control.AddOwnTerminal() }

// LoseTerminal stops the run, unless another operator's terminal is attached.
func (r *Run) LoseTerminal() error { return r.control.LoseOwnTerminal() }

// IsUnbuiltFork reports whether the run is a fork that has made no branch, and
// so has changed nothing in the stored run.
func (r *Run) IsUnbuiltFork(now session.Snapshot) bool {
	stored := len(r.Earlier.Recording.Branches)
	return stored > 0 && len(now.Branches) == stored
}
