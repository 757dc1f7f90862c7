package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// decide returns nil once the step may run: at once, or on the operator's word.
func (s *Session) decide(a *attempt) error {
	mode := locked(s, s.approval)
	breakpoint := s.breakpointAt(a)
	if mode != ApproveNone {
		a.step.Risk = riskOf(a.step.Action, a.step.Target, s.frame.Dialog, s.config.RiskyWords)
	}
	if breakpoint != "" {
		a.step.Risk = joinNonEmpty("; ", "breakpoint "+string(breakpoint), a.step.Risk)
	}
	if a.newSite == nil && a.step.Risk == "" && (mode != ApproveAll || a.step.Action.Kind.Passive()) {
		a.step.DecidedBy = ByAuto
		return nil
	}
	for {
		settled, err := s.consult(a)
		if settled || err != nil {
			return err
		}
	}
}

// consult puts the step to the operator. It is not settled if an edit leads to
// a new site, which is a question of its own.
func (s *Session) consult(a *attempt) (settled bool, err error) {
	mask := s.secrets.mask()
	q := &question{Pending: Pending{Kind: PendingStep, Step: a.step.ID, Summary: mask.Step(&a.step).Headline()}, ofStep: true}
	if a.newSite != nil {
		q.Pending = s.siteQuestion(a.newSite, a.order.Action.Value)
		q.Step, a.step.Risk = a.step.ID, "goes to a new site, "+a.newSite.site()
	}
	err = s.commitStep(a, stepCommit{publish: func() {
		s.phase, s.continuing = StateWaiting, false
		s.enqueue(q)
	}})
	if err != nil {
		return false, err
	}
	for {
		reply, err := s.awaitAnswer(a, q)
		if err != nil {
			return false, err
		}
		if reply.Verb != Edit {
			return true, s.obey(a, reply)
		}
		err = s.edit(a, *reply.Action)
		if refused, isRejection := errors.AsType[*rejection](err); !isRejection || refused.status != Failed {
			return a.newSite == nil, err
		}
		// A slip in an edit costs nothing: the same question stays open.
		s.update(func() { s.reopen(q) })
		a.acknowledge(errors.New(mask.Text(err.Error())))
	}
}

// awaitAnswer takes the question off the queue however the wait ends.
func (s *Session) awaitAnswer(a *attempt, q *question) (*answer, error) {
	withdrawn, err := s.await(func() bool { return q.answer != nil }, a.proposal.Withdraw)
	if withdrawn {
		err = takenBack()
	}
	var reply *answer
	s.update(func() {
		s.dequeue(q)
		reply = q.answer
		if err == nil && reply.Verb != Veto && reply.Verb != AskAgain {
			s.phase = StateActing
		} else {
			s.phase = StateObserving
		}
	})
	if reply != nil {
		a.answered = reply.done
		s.logEvent(Event{Kind: EventOperator, Text: reply.describe(q)})
		if err != nil {
			a.acknowledge(errors.New("the step was withdrawn just before that answer"))
		}
	}
	return reply, err
}

func (s *Session) obey(a *attempt, reply *answer) error {
	a.step.DecidedBy, a.step.Note = ByOperator, reply.Text
	switch reply.Verb {
	case Veto:
		if a.newSite != nil && reply.Always {
			s.sites.refuse(a.newSite)
		}
		return &rejection{Vetoed, ByOperator, joinNonEmpty(" ", "The operator vetoed this action, so it was not executed.", noted(reply.Text))}
	case AskAgain:
		if err := s.switchAgent(reply.agent, reply.Model); err != nil {
			return err
		}
		s.update(func() { s.instruct(reply.Text) })
		return &rejection{Withdrawn, ByOperator, "Not executed: the operator asks you to decide again."}
	}
	if a.newSite != nil {
		s.sites.grant(a.newSite, byNavigate, reply.Always)
	}
	return nil
}

func noted(note string) string {
	if note == "" {
		return ""
	}
	return "Their note: " + note
}

// edit puts the operator's action in the step's place, through policy again. If
// the action is malformed or misses, the step stays as it was.
func (s *Session) edit(a *attempt, action Action) error {
	if err := s.thaw(); err != nil {
		return err
	}
	was := *a
	a.step.Proposed = cmp.Or(a.step.Proposed, new(a.step.Action))
	a.step.Action, a.step.DecidedBy = action, ByOperator
	err := s.prepare(a)
	if refused, isRejection := errors.AsType[*rejection](err); err != nil && (!isRejection || refused.status == Failed) {
		was.secrets = a.secrets
		*a = was
		return err
	}
	a.step.Risk = riskOf(action, a.step.Target, s.frame.Dialog, s.config.RiskyWords)
	return err
}

// switchAgent does nothing if agent is nil.
func (s *Session) switchAgent(agent Agent, model string) error {
	if agent == nil {
		return nil
	}
	s.agent = agent
	s.logEvent(Event{Kind: EventOperator, Text: fmt.Sprintf("switch to %s", model)})
	return s.commit(Change{}, func(run *Run) { run.Agent = model })
}

// instruct needs mu.
func (s *Session) instruct(text string) {
	if text != "" {
		s.instructions = append(slices.Clip(s.instructions), text)
	}
}
