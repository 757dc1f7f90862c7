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
	interruption = scheduler.awaitClose(answered)
	cancel()
	<-answered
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

// switchTo puts another agent in charge. It does nothing if agent is nil.
func (c *currentAgent) switchTo(agent Agent, model string) error {
	if agent == nil {
		return nil
	}
	c.Agent = agent
	c.journal.log.add(Event{Kind: EventOperator, Text: "switch to " + model})
	return c.journal.commit(Change{}, func(run *Run) { run.Agent = model })
}
