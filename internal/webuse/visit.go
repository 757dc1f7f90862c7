package webuse

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tabstep/tabstep/session"
)

var errShuttingDown = errors.New("the operator ended the run, and this server with it")

// visit is one run and what the caller has been told of it. Only the call whose
// turn it is may use the fields below closing.
type visit struct {
	run     Run
	agent   *caller
	nextID  func() string
	closing atomic.Bool

	backend string // empty until the first bind
	known   knowledge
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

func newVisit(run Run, agent *caller, nextID func() string) *visit {
	return &visit{run: run, agent: agent, nextID: nextID, known: knowledge{branch: 1}, tokens: newTokens()}
}

func (v *visit) ended() bool {
	select {
	case <-v.run.Ended():
		return true
	default:
		return false
	}
}

// wasQuit reports whether a run that has ended was ended by the operator.
func (v *visit) wasQuit() bool {
	snapshot, _ := v.run.Snapshot()
	return !v.closing.Load() && snapshot.Status != session.RunFailed
}

// moment is a snapshot together with whether the session waits for the caller.
type moment struct {
	session.Snapshot
	asking, ended bool
}

// atRest reports whether nothing more will happen without the caller or the operator.
func (m *moment) atRest() bool { return m.asking || m.ended || m.halted() }

// halted reports whether the session takes no actions, passive ones included.
func (m *moment) halted() bool {
	switch m.State {
	case session.StatePaused, session.StateStopped, session.StateDone:
		return true
	}
	return false
}

// errImpatient reports that a call has waited as long as it may.
var errImpatient = errors.New("the call has waited long enough")

// until returns the first moment for which reached is true, or the last one
// with an error. It returns without an error once the run has ended.
func (v *visit) until(ctx context.Context, patience <-chan struct{}, reached func(*moment) bool) (*moment, error) {
	for {
		// The snapshot is read last, so that it is at least as new as the flags.
		asking, woken := v.agent.isAsking()
		now := &moment{asking: asking, ended: v.ended()}
		var changed <-chan struct{}
		now.Snapshot, changed = v.run.Snapshot()
		if reached(now) || now.ended {
			return now, nil
		}
		select {
		case <-changed:
		case <-woken:
		case <-v.run.Ended():
		case <-patience:
			return now, errImpatient
		case <-ctx.Done():
			return now, ctx.Err()
		}
	}
}

func (v *visit) now() *moment {
	now, _ := v.until(context.Background(), nil, func(*moment) bool { return true })
	return now
}

// propose offers an action to the session.
func (v *visit) propose(action session.Action, report reporter) *job {
	v.open = &job{id: v.nextID(), action: action, run: v.run, basis: v.known, report: report, withdrawn: make(chan struct{})}
	v.agent.offer(v.open)
	return v.open
}

// settled reports whether j has its final outcome, and what followed from it is known.
func settled(j *job, now *moment) bool {
	step := j.step(&now.Snapshot)
	if step != nil && step.Status.Finished() {
		return now.atRest()
	}
	j.withdrawIfOutdated(&now.Snapshot)
	why, handed := j.withdrawal()
	return now.ended || why != "" && !handed
}

// finish ends the run: as done if the session is waiting for the caller.
func (v *visit) finish(ctx context.Context) error {
	v.closing.Store(true)
	if j := v.agent.offered(); j != nil {
		j.withdraw("the run was closed")
	}
	v.agent.finish()
	now, err := v.until(ctx, nil, func(now *moment) bool {
		return now.halted() || len(now.Queue) > 0 && now.Queue[0].Kind != session.PendingStep && !now.Queue[0].Background
	})
	if err != nil || now.ended {
		return err
	}
	if err := v.run.Send(ctx, session.Command{Verb: session.Quit}); err != nil && !v.ended() {
		return fmt.Errorf("end the run: %w", err)
	}
	_, err = v.until(ctx, nil, func(*moment) bool { return false })
	return err
}

// frame loads a frame of the run; it is nil if there is none.
func (v *visit) frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	if id == 0 {
		return nil, nil
	}
	frame, err := v.run.Frame(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("the page could not be read from the recording: %w", err)
	}
	return frame, nil
}
