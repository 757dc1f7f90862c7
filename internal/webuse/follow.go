package webuse

import (
	"context"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// perform proposes an action, unless an earlier one is unaccounted for.
func (s *Server) perform(ctx context.Context, r *servedRun, c *call, action session.Action, report reporter) (answer, error) {
	previous := r.open
	var executed bool
	if previous != nil {
		step := previous.Step(&r.now().Snapshot)
		executed = step != nil && !step.Started.IsZero() && !step.Action.Kind.Passive()
	}
	earlier := r.concludeOpen(ctx)
	switch {
	case r.open != nil:
		return answer{}, fmt.Errorf(`not executed: action %s is still pending. Send {"command":"wait","id":%[1]q}, with "withdraw":true to take it back`, r.open.ID)
	case executed:
		// The caller may be repeating an action that it believes was lost.
		return answer{text: paragraphs("not executed: your previous action ran, and you have not seen its outcome. Read it, then decide again.", earlier), failed: true}, nil
	}
	reply, err := s.follow(ctx, r, c, r.propose(action, report))
	if err != nil {
		reply = refusal(err)
	}
	reply.text = paragraphs(earlier, reply.text)
	return reply, nil
}

// follow waits for a job's outcome for as long as the call may.
func (s *Server) follow(ctx context.Context, r *servedRun, c *call, j *job) (answer, error) {
	j.claim(c.client.ID())
	now, err := r.until(ctx, c.timeout, func(now *runView) bool {
		if settled(j, now) {
			return true
		}
		if what, human := waitingFor(j, now); human {
			c.progress.report(what + ". " + attachHint(now))
		}
		return false
	})
	switch {
	case ctx.Err() != nil:
		j.Withdraw("its call was cancelled")
		return answer{}, ctx.Err()
	case errors.Is(err, errCallTimeout):
		if c.remote {
			j.expireAfter(s.options.Lease)
		}
		return pending(j, now), nil
	}
	return r.conclude(ctx, now), nil
}

// conclude reports the open job, which has settled.
func (r *servedRun) conclude(ctx context.Context, now *runView) answer {
	j := r.open
	// The updates come first, since a rewind resets what the caller has seen.
	updates := r.updates(now)
	reply, err := j.report(ctx, j, now)
	if err != nil {
		reply = refusal(err)
	}
	reply.text = paragraphs(updates, reply.text)
	r.open, r.lastID, r.last = nil, j.ID, reply
	return reply
}

// concludeOpen returns the outcome of a job that settled while no call was
// waiting for it. It gives a withdrawn job the moment that it needs to settle.
func (r *servedRun) concludeOpen(ctx context.Context) string {
	j := r.open
	if j == nil {
		return ""
	}
	now, _ := r.until(ctx, nil, func(now *runView) bool {
		why, _ := j.Withdrawal()
		step := j.Step(&now.Snapshot)
		unfinished := why == "" && (step == nil || !step.Status.Finished()) || step != nil && step.Status == session.Running
		return settled(j, now) || unfinished
	})
	if !settled(j, now) {
		return ""
	}
	return fmt.Sprintf("Outcome of your earlier action %s:\n%s", j.ID, r.conclude(ctx, now).text)
}
