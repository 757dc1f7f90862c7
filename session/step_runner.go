package session

import "errors"

// stepRunner takes a proposal through the stages of a step: prepare, decide, execute.
type stepRunner struct {
	*services
	page      *livePage
	scheduler *scheduler
	preparer  *preparer
	approver  *approver
	executor  *executor
	asker     *asker
}

// run takes an attempt to its result, unless the loop is interrupted.
func (r *stepRunner) run(a *attempt) error {
	for {
		err := r.try(a)
		if refused, isRejection := errors.AsType[*rejection](err); isRejection {
			return r.executor.reject(a, refused)
		}
		// A stop before the dispatch costs the step nothing but its approval.
		if !errors.Is(err, errInterrupted) || r.scheduler.redirected() || a.step.Status != Waiting || r.state.recording().Status != RunLive {
			return err
		}
		a.acknowledge(errors.New("the run was stopped before the step began"))
	}
}

func (r *stepRunner) try(a *attempt) error {
	if err := r.awaitStart(a); err != nil {
		return err
	}
	if a.proposal.Problem != "" {
		return &rejection{Failed, ByAgent, a.proposal.Problem}
	}
	if a.step.Action.Kind == Done {
		if err := r.scheduler.awaitHeldWrites(); err != nil {
			return err
		}
	}
	if a.proposal.Observed {
		return r.recordObserved(a)
	}
	if a.proposal.PageChanged {
		r.page.markStale()
	}
	if err := r.page.refresh(); err != nil {
		return err
	}
	a.step.Before, a.step.DecidedBy = r.page.frame.ID, ""
	if err := r.preparer.prepare(a); err != nil {
		return err
	}
	if a.step.Action.Kind == Ask {
		return r.asker.ask(a)
	}
	if !a.proposal.PageChanged && a.pointsAtAnotherPage(r.page.frame) {
		return &rejection{Withdrawn, ByPage, "Not executed: the page went to " + r.page.frame.URL + " after you saw it. Look again."}
	}
	if err := r.approver.decide(a); err != nil {
		return err
	}
	return r.executor.execute(a)
}

// awaitStart waits out slow motion, a pause and a stop.
func (r *stepRunner) awaitStart(a *attempt) error {
	if r.config.SlowMo > 0 && a.step.Parent != 0 {
		if err := r.scheduler.sleep(r.config.SlowMo); err != nil {
			return err
		}
	}
	withdrawn, err := r.scheduler.awaitBoundary(a.proposal.Withdraw)
	if withdrawn {
		return takenBack()
	}
	return err
}
