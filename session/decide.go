package session

import (
	"cmp"
	"errors"
)

// approver decides whether a prepared step runs at once, and otherwise asks the operator.
type approver struct {
	*services
	page        *livePage
	scheduler   *scheduler
	preparer    *preparer
	path        *stepPath
	agent       *currentAgent
	breakpoints *breakpointWatch
}

// decide returns nil once the step may run: at once, or on the operator's word.
func (v *approver) decide(a *attempt) error {
	mode := v.state.run().approval()
	breakpoint := v.breakpoints.hit(a, v.page.frame)
	if mode == ApproveWrites {
		a.step.Risk = a.step.Action.Kind.spec().risk
	} else if mode != ApproveNone {
		a.step.Risk = riskOf(a.step.Action, a.step.Target, v.page.frame.Dialog, v.config.RiskyWords)
	}
	if breakpoint != "" {
		a.step.Risk = joinNonEmpty("; ", "breakpoint "+string(breakpoint), a.step.Risk)
	}
	if a.newSite == nil && a.step.Risk == "" && (mode != ApproveAll || a.step.Action.Kind.Passive()) {
		a.step.DecidedBy = ByAuto
		return nil
	}
	for {
		decided, err := v.consult(a)
		if decided || err != nil {
			return err
		}
	}
}

// consult puts the step to the operator. It is not decided if an edit leads to
// a new site, which is a question of its own.
func (v *approver) consult(a *attempt) (decided bool, err error) {
	mask := v.secrets.mask()
	q := &question{Pending: stepQuestion(mask.Step(&a.step)), ofStep: true}
	if a.newSite != nil {
		q.Pending, q.scope = siteQuestion(a.newSite, a.order.Action.Value, mask), siteScope(a.newSite, mask)
		q.Step, a.step.Risk = a.step.ID, "goes to a new site, "+a.newSite.site()
	}
	err = v.path.commitStep(a, stepCommit{publish: func(st *liveState) {
		st.apply(startedWaiting)
		st.questions.add(q)
	}})
	if err != nil {
		return false, err
	}
	for {
		reply, err := v.awaitAnswer(a, q)
		if err != nil {
			return false, err
		}
		if reply.Verb != Edit {
			return true, v.obey(a, reply)
		}
		err = v.edit(a, *reply.Action)
		if refused, isRejection := errors.AsType[*rejection](err); !isRejection || refused.status != Failed {
			return a.newSite == nil, err
		}
		// The edit was malformed or missed, so the same question stays open.
		v.state.update(func(st *liveState) {
			st.apply(startedWaiting)
			st.questions.reopen(q)
		})
		a.acknowledge(errors.New(mask.Text(err.Error())))
	}
}

// awaitAnswer takes the question off the queue however the wait ends.
func (v *approver) awaitAnswer(a *attempt, q *question) (*answer, error) {
	v.scheduler.follower.waiting = a
	withdrawn, err := v.scheduler.await(func(*liveState) bool { return q.answer != nil }, a.proposal.Withdraw)
	v.scheduler.follower.waiting, a.seen = nil, Box{}
	if withdrawn {
		err = takenBack()
	}
	var reply *answer
	v.state.update(func(st *liveState) {
		st.questions.remove(q)
		reply = q.answer
		if err == nil && reply.Verb != Veto && reply.Verb != AskAgain {
			st.apply(startedActing)
		} else {
			st.apply(startedObserving)
		}
	})
	if reply != nil {
		a.answered = reply.done
		v.journal.log.add(Event{Kind: EventOperator, Text: reply.describe(q)})
		if err != nil {
			a.acknowledge(errors.New("the step was withdrawn just before that answer"))
		}
	}
	return reply, err
}

func (v *approver) obey(a *attempt, reply *answer) error {
	a.step.DecidedBy, a.step.Note, a.seen = ByOperator, reply.Text, reply.Seen
	switch reply.Verb {
	case Veto:
		if a.newSite != nil && reply.Always {
			v.sites.refuse(a.newSite)
		}
		return &rejection{Vetoed, ByOperator, joinNonEmpty(" ", "The operator vetoed this action, so it was not executed.", noted(reply.Text))}
	case AskAgain:
		if err := v.agent.switchTo(reply.agent, reply.Model); err != nil {
			return err
		}
		v.state.update(func(st *liveState) { st.briefing.instruct(reply.Text) })
		return &rejection{Withdrawn, ByOperator, "Not executed: the operator asks you to decide again."}
	}
	if a.newSite != nil {
		v.sites.grant(a.newSite, byNavigate, reply.Always)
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
func (v *approver) edit(a *attempt, action Action) error {
	if err := v.page.thaw(); err != nil {
		return err
	}
	was := *a
	a.step.Proposed = cmp.Or(a.step.Proposed, new(a.step.Action))
	a.step.Action, a.step.DecidedBy = action, ByOperator
	err := v.preparer.prepare(a)
	if refused, isRejection := errors.AsType[*rejection](err); err != nil && (!isRejection || refused.status == Failed) {
		was.secrets = a.secrets
		*a = was
		return err
	}
	a.step.Risk = riskOf(action, a.step.Target, v.page.frame.Dialog, v.config.RiskyWords)
	return err
}
