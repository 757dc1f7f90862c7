package webuse

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/outside"
	"github.com/tabstep/tabstep/session"
)

var errShuttingDown = errors.New("the operator ended the run, and this server with it")

// servedRun is one run and what the caller has been told of it. Only the call whose
// turn it is may use the fields below closing.
type servedRun struct {
	run    Run
	agent  *outside.Agent
	nextID func() string
	// newest is the last job that was proposed, which may be finished.
	newest  atomic.Pointer[job]
	closing atomic.Bool

	backend string // empty until the first bind
	known   position
	// shown is the page as the caller last saw it, and nil before that.
	shown       *session.Frame
	toldSecrets bool
	tokens      *tokens
	// open is the job whose outcome the caller has not had yet.
	open *job
	// last is the newest outcome, for a wait that is sent again.
	lastID string
	last   answer
}

func newServedRun(run Run, agent *outside.Agent, nextID func() string) *servedRun {
	return &servedRun{run: run, agent: agent, nextID: nextID, known: position{branch: 1}, tokens: newTokens()}
}

func (r *servedRun) ended() bool {
	select {
	case <-r.run.Ended():
		return true
	default:
		return false
	}
}

// wasQuit reports whether a run that has ended was ended by the operator.
func (r *servedRun) wasQuit() bool {
	snapshot, _ := r.run.Snapshot()
	return !r.closing.Load() && snapshot.Status != session.RunFailed
}

// runView is a snapshot together with whether the session waits for the caller.
type runView struct {
	session.Snapshot
	idle, ended bool
}

// quiet reports whether nothing more will happen without the caller or the operator.
func (m *runView) quiet() bool { return m.idle || m.ended || m.halted() }

// halted reports whether the session takes no actions, passive ones included.
func (m *runView) halted() bool {
	switch m.State {
	case session.StatePaused, session.StateStopped, session.StateDone:
		return true
	}
	return false
}

// errCallTimeout reports that a call has waited as long as it may.
var errCallTimeout = errors.New("the call has waited long enough")

// until returns the first moment for which reached is true, or the last one
// with an error. It returns without an error once the run has ended.
func (r *servedRun) until(ctx context.Context, timeout <-chan struct{}, reached func(*runView) bool) (*runView, error) {
	for {
		// The snapshot is read last, so that it is at least as new as the flags.
		idle, woken := r.agent.Idle()
		now := &runView{idle: idle, ended: r.ended()}
		var changed <-chan struct{}
		now.Snapshot, changed = r.run.Snapshot()
		// A run that is no longer live is about to end, and must not pass for one that is only halted.
		if reached(now) && now.Live || now.ended {
			return now, nil
		}
		select {
		case <-changed:
		case <-woken:
		case <-r.run.Ended():
		case <-timeout:
			return now, errCallTimeout
		case <-ctx.Done():
			return now, ctx.Err()
		}
	}
}

func (r *servedRun) now() *runView {
	now, _ := r.until(context.Background(), nil, func(*runView) bool { return true })
	return now
}

// propose offers an action to the session.
func (r *servedRun) propose(action session.Action, report reporter) *job {
	j := &job{Offer: outside.NewOffer(r.nextID(), action), basis: r.known, report: report}
	j.StepsBefore = j.basis.steps
	j.BeforeTake = func() {
		snapshot, _ := r.run.Snapshot()
		j.withdrawIfOutdated(&snapshot)
	}
	r.open = j
	r.newest.Store(j)
	r.agent.Submit(j.Offer)
	return j
}

// settled reports whether j has its final outcome, and what followed from it is known.
func settled(j *job, now *runView) bool {
	step := j.Step(&now.Snapshot)
	if step != nil && step.Status.Finished() {
		return now.quiet()
	}
	j.withdrawIfOutdated(&now.Snapshot)
	why, taken := j.Withdrawal()
	return now.ended || why != "" && !taken
}

// finish ends the run: as done if the session is waiting for the caller.
func (r *servedRun) finish(ctx context.Context) error {
	r.closing.Store(true)
	if j := r.newest.Load(); j != nil {
		j.Withdraw("the run was closed")
	}
	r.agent.Finish()
	now, err := r.until(ctx, nil, func(now *runView) bool {
		return now.halted() || len(now.Queue) > 0 && now.Queue[0].Kind != session.PendingStep && !now.Queue[0].Background
	})
	if err != nil || now.ended {
		return err
	}
	if err := r.run.Send(ctx, session.Command{Verb: session.Quit}); err != nil && !r.ended() {
		return fmt.Errorf("end the run: %w", err)
	}
	_, err = r.until(ctx, nil, func(*runView) bool { return false })
	return err
}

// frame loads a frame of the run; it is nil if there is none.
func (r *servedRun) frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	if id == 0 {
		return nil, nil
	}
	frame, err := r.run.Frame(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("the page could not be read from the recording: %w", err)
	}
	return frame, nil
}
