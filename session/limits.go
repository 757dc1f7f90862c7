package session

import (
	"fmt"
	"time"
)

// spent returns what the run has used, in the shape of its limits.
func (st *liveState) spent() Limits {
	usage := st.recording.Usage
	return Limits{Steps: len(st.recording.Steps), Time: st.clock.now(), Tokens: usage.Tokens(), Cost: orZero(usage.Cost)}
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
func (o *outcomes) enforceLimits() error {
	limits := o.config.Limits
	var today Usage
	if limits.DayTokens > 0 || limits.DayCost > 0 {
		var err error
		if today, err = o.config.SpentToday(o.life.ctx); err != nil {
			return o.life.orInterrupted(o.life.ctx, fmt.Errorf("read today's spending: %w", err))
		}
	}
	var spent, next Limits
	o.state.with(func(st *liveState) { spent, next = st.spent(), st.allowance })
	var reached string
	var setting Setting
	switch {
	case renew(&next.Steps, spent.Steps, limits.Steps):
		setting, reached = SettingMaxSteps, fmt.Sprintf("the limit of %d steps", limits.Steps)
	case renew(&next.Time, spent.Time, limits.Time):
		setting, reached = SettingMaxTime, fmt.Sprintf("the time limit of %s", limits.Time)
	case renew(&next.Tokens, spent.Tokens, limits.Tokens):
		setting, reached = SettingMaxTokens, fmt.Sprintf("the limit of %d tokens", limits.Tokens)
	case renew(&next.Cost, spent.Cost, limits.Cost):
		setting, reached = SettingMaxCost, fmt.Sprintf("the cost limit of $%g", limits.Cost)
	case renew(&next.DayTokens, today.Tokens(), limits.DayTokens):
		reached = fmt.Sprintf("today's limit of %d tokens", limits.DayTokens)
	case renew(&next.DayCost, orZero(today.Cost), limits.DayCost):
		reached = fmt.Sprintf("today's cost limit of $%g", limits.DayCost)
	default:
		return nil
	}
	if o.state.run().attended() {
		o.state.update(func(st *liveState) { st.allowance = next })
	}
	why := "the run has reached " + reached
	if setting != "" {
		why = explained(o.config.Explain, SettingError{Setting: setting, Problem: why}).Error()
	}
	return o.needHuman(why)
}
