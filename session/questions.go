package session

import (
	"context"
	"errors"
	"fmt"
)

var errRewinding = errors.New("a rewind is under way; wait for it or stop it")

// questions carries answers from the operator's goroutine to the goroutine that
// asked. It does not go through the loop, which may be inside the very click
// whose request is held.
type questions struct {
	state *sharedState
	life  *lifetime
	log   *eventLog
}

// respond gives a pending item its one answer, and waits until that is recorded.
func (d *questions) respond(ctx context.Context, command Command, agent Agent) error {
	reply := newAnswer(command, agent)
	var err error
	d.state.update(func(st *liveState) {
		q := st.questions.find(command.ID)
		if q == nil {
			waiting := choices(st.questions.waiting, func(other *question) string { return fmt.Sprintf("%s (a %s)", other.ID, other.Kind) })
			err = fmt.Errorf("nothing waits under the id %q: it was answered or withdrawn, or never existed; waiting now: %s", command.ID, waiting)
			return
		}
		if err = checkAnswer(q, command, st.run); err != nil {
			return
		}
		if command.Verb == Edit && !q.ofStep {
			if reply.body, err = q.body.revised(*command.Body); err != nil {
				return
			}
		}
		if command.Verb == Continue {
			st.apply(approvedAndContinued)
		}
		if q.ofStep {
			st.apply(startedObserving)
		}
		st.questions.give(q, reply)
		if command.Always && q.scope.key != "" && command.Verb != AskAgain && command.Verb != Edit {
			st.questions.makeRule(q.scope, reply.agrees())
		}
	})
	if err != nil {
		return err
	}
	return d.life.awaitResult(ctx, reply.done)
}

// checkAnswer says why command cannot answer q now.
func checkAnswer(q *question, command Command, run runState) error {
	switch {
	case q.body != nil && (command.Verb == AskAgain || command.Verb == Edit && command.Body == nil):
		return errors.New("a held request can only be approved or vetoed, or have its body edited")
	case !q.ofStep && q.body == nil && (command.Verb == Edit || command.Verb == AskAgain):
		return fmt.Errorf("a held %s can only be approved or vetoed", q.Kind)
	case q.ofStep && command.Verb == Edit && command.Action == nil:
		return fmt.Errorf("%s is a step and has no body; edit it with an action", q.ID)
	case checkAnswerKind(q.Pending, command) != nil:
		return checkAnswerKind(q.Pending, command)
	case command.Verb == Veto:
		return nil
	case run.stopped:
		return errors.New("the run is stopped; resume it first")
	case run.phase == StateRewinding:
		return errRewinding
	}
	return nil
}

// hold keeps a request of the page waiting until the operator answers or ctx
// ends, unless a rule answers it. The caller must acknowledge the answer.
func (d *questions) hold(ctx context.Context, q *question, held func()) (*answer, error) {
	var ruled *answer
	d.state.update(func(st *liveState) {
		// One critical section, so that no request slips in beside a rule that is being made.
		if rule, found := st.questions.rules.find(q.scope); found {
			ruled = answerByRule(rule.Send)
			return
		}
		q.Step, q.Background = d.log.currentStep(), st.run.phase != StateActing && !q.navigates
		st.questions.add(q)
	})
	if ruled != nil {
		return ruled, nil
	}
	if held != nil {
		held()
	}
	var err error
	select {
	case <-q.answered:
	case <-ctx.Done():
		err = ctx.Err()
	case <-d.life.ctx.Done():
		err = errOver
	}
	var reply *answer
	d.state.update(func(st *liveState) {
		st.questions.remove(q)
		reply = q.answer
	})
	if err != nil {
		if reply != nil {
			d.acknowledge(reply, errors.New("the page cancelled that request just before the answer"))
		}
		return nil, err
	}
	d.log.add(Event{Kind: EventOperator, Text: reply.describe(q)})
	return reply, nil
}

// acknowledge tells the sender of an answer to a request what came of it.
func (d *questions) acknowledge(reply *answer, err error) {
	reply.done <- err
	if reply.holdsLoop {
		d.state.update(func(st *liveState) { st.questions.unrecorded-- })
	}
}
