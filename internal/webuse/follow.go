package webuse

import (
	"context"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// perform proposes an action, unless an earlier one is unaccounted for.
func (s *Server) perform(ctx context.Context, v *visit, c *call, action session.Action, report reporter) (answer, error) {
	previous := v.open
	var executed bool
	if previous != nil {
		step := previous.step(&v.now().Snapshot)
		executed = step != nil && !step.Started.IsZero() && !step.Action.Kind.Passive()
	}
	earlier := v.concludeOpen(ctx)
	switch {
	case v.open != nil:
		return answer{}, fmt.Errorf(`not executed: action %s is still pending. Send {"command":"wait","id":%[1]q}, with "withdraw":true to take it back`, v.open.id)
	case executed:
		// The caller may be repeating an action that it believes was lost.
		return answer{text: paragraphs("not executed: your previous action ran, and you have not seen its outcome. Read it, then decide again.", earlier), failed: true}, nil
	}
	reply, err := s.follow(ctx, v, c, v.propose(action, report))
	if err != nil {
		reply = refusal(err)
	}
	reply.text = paragraphs(earlier, reply.text)
	return reply, nil
}

// follow waits for a job's outcome for as long as the call may.
func (s *Server) follow(ctx context.Context, v *visit, c *call, j *job) (answer, error) {
	j.claim(c.client.ID())
	now, err := v.until(ctx, c.patience, func(now *moment) bool {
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
		j.withdraw("its call was cancelled")
		return answer{}, ctx.Err()
	case errors.Is(err, errImpatient):
		if c.remote {
			j.expireAfter(s.options.Lease)
		}
		return pending(j, now), nil
	}
	return v.conclude(ctx, now), nil
}

// conclude reports the open job, which has settled.
func (v *visit) conclude(ctx context.Context, now *moment) answer {
	j := v.open
	// The news comes first, since a rewind resets what the caller has seen.
	news := v.news(now)
	reply, err := j.report(ctx, j, now)
	if err != nil {
		reply = refusal(err)
	}
	reply.text = paragraphs(news, reply.text)
	v.open, v.lastID, v.last = nil, j.id, reply
	return reply
}

// concludeOpen returns the outcome of a job that settled while no call was
// waiting for it. It gives a withdrawn job the moment that it needs to settle.
func (v *visit) concludeOpen(ctx context.Context) string {
	j := v.open
	if j == nil {
		return ""
	}
	now, _ := v.until(ctx, nil, func(now *moment) bool {
		why, _ := j.withdrawal()
		step := j.step(&now.Snapshot)
		unfinished := why == "" && (step == nil || !step.Status.Finished()) || step != nil && step.Status == session.Running
		return settled(j, now) || unfinished
	})
	if !settled(j, now) {
		return ""
	}
	return fmt.Sprintf("Outcome of your earlier action %s:\n%s", j.id, v.conclude(ctx, now).text)
}
