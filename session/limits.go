package session

import (
	"fmt"
	"time"
)

// spent returns what the run has used, in the shape of its limits. It needs mu.
func (s *Session) spent() Limits {
	usage := s.recording.Usage
	return Limits{Steps: len(s.recording.Steps), Time: s.runningTime(), Tokens: usage.Tokens(), Cost: orZero(usage.Cost)}
}

// after returns the limits counted from what is spent already.
func (l Limits) after(spent Limits) Limits {
	return Limits{
		Steps: from(spent.Steps, l.Steps), Time: from(spent.Time, l.Time),
		Tokens: from(spent.Tokens, l.Tokens), Cost: from(spent.Cost, l.Cost),
		DayTokens: from(spent.DayTokens, l.DayTokens), DayCost: from(spent.DayCost, l.DayCost),
	}
}

type amount interface {
	int | float64 | time.Duration
}

func from[N amount](spent, limit N) N {
	if limit <= 0 {
		return 0
	}
	return spent + limit
}

// renew reports whether the allowance is used up, and if so grants limit more.
func renew[N amount](allowance *N, spent, limit N) bool {
	if limit <= 0 || spent < *allowance {
		return false
	}
	*allowance = spent + limit
	return true
}

// enforceLimits asks for a human when a limit is reached.
func (s *Session) enforceLimits() error {
	limits := s.config.Limits
	var today Usage
	if limits.DayTokens > 0 || limits.DayCost > 0 {
		var err error
		if today, err = s.config.SpentToday(s.life); err != nil {
			return s.orInterrupted(s.life, fmt.Errorf("read today's spending: %w", err))
		}
	}
	s.mu.Lock()
	spent, next := s.spent(), s.allowance
	s.mu.Unlock()
	var reached string
	switch {
	case renew(&next.Steps, spent.Steps, limits.Steps):
		reached = fmt.Sprintf("the limit of %d steps (--max-steps)", limits.Steps)
	case renew(&next.Time, spent.Time, limits.Time):
		reached = fmt.Sprintf("the time limit of %s (--max-time)", limits.Time)
	case renew(&next.Tokens, spent.Tokens, limits.Tokens):
		reached = fmt.Sprintf("the limit of %d tokens (--max-tokens)", limits.Tokens)
	case renew(&next.Cost, spent.Cost, limits.Cost):
		reached = fmt.Sprintf("the cost limit of $%g (--max-cost)", limits.Cost)
	case renew(&next.DayTokens, today.Tokens(), limits.DayTokens):
		reached = fmt.Sprintf("today's limit of %d tokens", limits.DayTokens)
	case renew(&next.DayCost, orZero(today.Cost), limits.DayCost):
		reached = fmt.Sprintf("today's cost limit of $%g", limits.DayCost)
	default:
		return nil
	}
	if locked(s, s.attended) {
		s.update(func() { s.allowance = next })
	}
	return s.needHuman("the run has reached " + reached)
}
