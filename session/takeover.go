package session

import "errors"

// takeOver runs the operator's own action, and leaves the run paused.
func (s *Session) takeOver(action Action) error {
	s.unlatch(func() {
		s.leaveStop()
		s.paused, s.phase, s.rewind = true, StateObserving, nil
	})
	if err := s.thaw(); err != nil {
		return err
	}
	if err := s.refresh(); err != nil {
		return err
	}
	a := s.newAttempt(nil, Proposal{Action: action})
	a.step.DecidedBy = ByOperator
	err := s.prepare(a)
	if refused, isRejection := errors.AsType[*rejection](err); isRejection {
		return declined{refused}
	} else if err != nil {
		return err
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
