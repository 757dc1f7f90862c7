package session

import (
	"context"
	"fmt"
	"time"
)

// currentAgent calls the agent that is in charge, and numbers its turns.
type currentAgent struct {
	*services
	Agent
	lastTurn TurnID
}

type agentAnswer struct {
	turn *Turn
	err  error
}

// think calls the agent while the loop stays open to commands. It returns what
// the agent said and, apart from that, what interrupted the wait.
func (c *currentAgent) think(situation Situation, scheduler *scheduler) (answer agentAnswer, interruption error) {
	work := c.state.run().work
	ctx, cancel := context.WithCancel(work)
	defer cancel()
	agent, began, answered := c.Agent, time.Now(), make(chan struct{})
	go func() {
		defer close(answered)
		defer func() {
			if fault := recover(); fault != nil {
				answer.err = fmt.Errorf("the agent crashed: %v", fault)
			}
		}()
		answer.turn, answer.err = agent.Next(ctx, situation)
	}()
	outOfTime, interruption := c.awaitAnswer(scheduler, answered)
	cancel()
	<-answered
	if outOfTime && answer.err != nil {
		interruption = errInterrupted // the loop starts over, and enforces the limit
	}
	if answer.turn != nil {
		if !answer.turn.Continued {
			c.lastTurn++
		}
		answer.turn = new(*answer.turn)
		answer.turn.ID, answer.turn.Frame = c.lastTurn, situation.Frame.ID
		if answer.turn.At.IsZero() {
			answer.turn.At, answer.turn.Latency = began, time.Since(began)
		}
	}
	if interruption == nil && answer.err != nil && work.Err() != nil {
		interruption = c.life.orInterrupted(work, answer.err)
	}
	return answer, interruption
}

// awaitAnswer waits until answered closes, or the run reaches its time limit.
func (c *currentAgent) awaitAnswer(scheduler *scheduler, answered <-chan struct{}) (outOfTime bool, err error) {
	if c.config.Limits.Time <= 0 {
		return false, scheduler.awaitClose(answered)
	}
	lookAgain := time.AfterFunc(c.config.Limits.Time, func() { c.state.update(func(*liveState) {}) })
	defer lookAgain.Stop()
	gotAnswer, err := scheduler.await(func(st *liveState) bool {
		left := st.allowance.Time - st.clock.now()
		if left > 0 && !st.clock.since.IsZero() {
			lookAgain.Reset(left)
		}
		return left <= 0
	}, answered)
	return err == nil && !gotAnswer, err
}

// switchTo puts another agent in charge. It does nothing if agent is nil.
func (c *currentAgent) switchTo(agent Agent, model string) error {
	if agent == nil {
		return nil
	}
	c.Agent = agent
	c.journal.log.add(Event{Kind: EventOperator, Text: "switch to " + model})
	return c.journal.commit(Change{}, func(run *Run) { run.Agent = model })
}
