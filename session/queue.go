package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// question is a pending item and, once given, its answer. mu guards it.
type question struct {
	Pending
	// ofStep is set if the loop asks, about a step that has not started.
	ofStep bool
	// navigates is set for a tab's own document. No step can run while that is
	// held, so it never goes to the background.
	navigates bool
	// topic is the endpoint or site that an "always" would cover.
	topic  string
	answer *answer
	// answered closes with the answer, for a request's goroutine.
	answered chan struct{}
}

type answer struct {
	Command
	// agent is the model to switch to, if any.
	agent Agent
	// holdsLoop is set if the loop was waiting for this answer to a request.
	holdsLoop bool
	// done receives one value, when the answer has taken effect and is recorded.
	done chan error
}

func (a *answer) agrees() bool { return a.Verb == Approve || a.Verb == Continue }

func (a *answer) describe(q *question) string {
	verb := string(a.Verb)
	if a.Always {
		verb += " always"
	}
	return joinNonEmpty(": ", fmt.Sprintf("%s %s %s", verb, q.Kind, q.Summary), a.Text)
}

// enqueue, reopen, dequeue, pending, blockedOnOperator and sendToBackground need mu.

func (s *Session) enqueue(q *question) {
	s.lastQuestion++
	// The letter keeps an item's id from being taken for a step's.
	q.ID, q.answered = "p"+strconv.Itoa(s.lastQuestion), make(chan struct{})
	s.queue = append(s.queue, q)
}

func (s *Session) reopen(q *question) {
	q.answer, q.answered, s.phase = nil, make(chan struct{}), StateWaiting
	s.queue = append(s.queue, q)
}

func (s *Session) dequeue(q *question) {
	s.queue = slices.DeleteFunc(s.queue, func(other *question) bool { return other == q })
}

func (s *Session) pending() []Pending {
	var own, background []Pending
	for _, q := range s.queue {
		if q.Background {
			background = append(background, q.Pending)
		} else {
			own = append(own, q.Pending)
		}
	}
	return append(own, background...)
}

func (s *Session) blockedOnOperator() bool {
	return slices.ContainsFunc(s.queue, func(q *question) bool { return !q.Background })
}

// sendToBackground lets the loop go on past what is still held when a step ends.
func (s *Session) sendToBackground() {
	for _, q := range s.queue {
		q.Background = !q.navigates
	}
}

// respond gives a pending item its one answer, and waits until that is recorded.
func (s *Session) respond(ctx context.Context, command Command, agent Agent) error {
	reply := &answer{Command: command, agent: agent, done: make(chan error, 1)}
	var err error
	s.update(func() {
		index := slices.IndexFunc(s.queue, func(q *question) bool { return q.ID == command.ID })
		if index < 0 {
			err = fmt.Errorf("nothing waits under the id %q: it was answered or withdrawn, or never existed; see what waits with `tabstep ctl status`", command.ID)
			return
		}
		q := s.queue[index]
		if err = s.canAnswer(q, command.Verb); err != nil {
			return
		}
		if command.Verb == Continue {
			s.paused, s.stepping, s.continuing = false, false, true
		}
		s.give(q, reply)
	})
	if err != nil {
		return err
	}
	return s.awaitResult(ctx, reply.done)
}

// give needs mu.
func (s *Session) give(q *question, reply *answer) {
	q.answer = reply
	close(q.answered)
	s.dequeue(q)
	if q.ofStep {
		s.phase = StateObserving
	} else if !q.Background {
		reply.holdsLoop = true
		s.unrecorded++
	}
}

// acknowledge tells the sender of an answer to a request what came of it.
func (s *Session) acknowledge(reply *answer, err error) {
	reply.done <- err
	if reply.holdsLoop {
		s.update(func() { s.unrecorded-- })
	}
}

// canAnswer needs mu.
func (s *Session) canAnswer(q *question, verb Verb) error {
	switch {
	case !q.ofStep && (verb == Edit || verb == AskAgain):
		return fmt.Errorf("a held %s can only be approved or vetoed", q.Kind)
	case verb == Veto:
		return nil
	case s.stopped:
		return errors.New("the run is stopped; resume it first")
	case s.phase == StateRewinding:
		return errors.New("a rewind is under way; wait for it or stop it")
	}
	return nil
}

// ask holds a request of the page until the operator answers or ctx ends. The
// caller must acknowledge the answer.
func (s *Session) ask(ctx context.Context, q *question, held func()) (*answer, error) {
	if held != nil {
		held()
	}
	s.update(func() {
		q.Step, q.Background = s.started, s.phase != StateActing && !q.navigates
		s.enqueue(q)
	})
	var err error
	select {
	case <-q.answered:
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.life.Done():
		err = errOver
	}
	var reply *answer
	s.update(func() {
		s.dequeue(q)
		reply = q.answer
	})
	if err != nil {
		if reply != nil {
			s.acknowledge(reply, errors.New("the page gave that request up just before the answer"))
		}
		return nil, err
	}
	s.logEvent(Event{Kind: EventOperator, Text: reply.describe(q)})
	return reply, nil
}

// answerAlike gives the same standing answer to every request that waits on the
// same endpoint or site.
func (s *Session) answerAlike(topic string, reply *answer) {
	s.update(func() {
		for _, q := range slices.Clone(s.queue) {
			if q.topic == topic {
				s.give(q, &answer{Command: Command{Verb: reply.Verb}, done: make(chan error, 1)})
			}
		}
	})
}
