package session

import "errors"

// takeOver runs the operator's own action, and leaves the run paused. A stopped
// page is thawed only for an action that will run.
func (s *Session) takeOver(action Action, stops int) (err error) {
	var wasStopped bool
	s.unlatch(func() {
		wasStopped = s.stopped
		if err = s.leaveStopFor(stops); err == nil {
			s.paused, s.phase, s.rewind = true, StateObserving, nil
		}
	})
	if err == nil {
		err = s.refresh()
	}
	if err != nil {
		return err
	}
	a := s.newAttempt(nil, Proposal{Action: action})
	a.step.DecidedBy = ByOperator
	// A frozen page has no focus, so the action is prepared again once it is thawed.
	for prepared := false; !prepared; {
		prepared = !locked(s, func() bool { return s.frozen })
		a.step.Action = action
		err = s.prepare(a)
		if refused, isRejection := errors.AsType[*rejection](err); isRejection {
			s.unlatch(func() { s.returnToStop(wasStopped && s.frozen) })
			return declined{refused}
		}
		if err == nil {
			err = s.thaw()
		}
		if err != nil {
			return err
		}
	}
	if a.newSite != nil {
		s.sites.grant(a.newSite, byNavigate, false)
	}
	if s.record().Status != RunLive {
		if err := s.commit(Change{}, revive); err != nil {
			return err
		}
	}
	s.guards.reset()
	err = s.execute(a)
	s.enter(StatePaused)
	return err
}
