package session

import "errors"

// manualSteps runs the operator's own actions.
type manualSteps struct {
	*services
	page      *livePage
	path      *stepPath
	preparer  *preparer
	executor  *executor
	guards    *guardState
	followUps *followUps
}

// takeOver runs the operator's own action, and leaves the run paused. A stopped
// page is thawed only for an action that will run. stopCount is the number of
// stops when the command was sent; a later stop cancels it.
func (m *manualSteps) takeOver(action Action, stopCount int) (err error) {
	var wasStopped bool
	m.latch.update(func(st *liveState) {
		if st.run.stopCount != stopCount {
			err = errInterrupted
			return
		}
		wasStopped, st.rewind = st.run.stopped, nil
		st.apply(takeOverStarted)
	})
	if err == nil {
		err = m.page.refresh()
	}
	if err != nil {
		return err
	}
	a := m.path.newAttempt(nil, Proposal{Action: action})
	a.step.DecidedBy = ByOperator
	// A frozen page has no focus, so the action is prepared again once it is thawed.
	for prepared := false; !prepared; {
		prepared = !m.state.run().frozen
		a.step.Action = action
		err = m.preparer.prepare(a)
		if refused, isRejection := errors.AsType[*rejection](err); isRejection {
			m.latch.update(func(st *liveState) {
				if wasStopped && st.run.frozen {
					st.apply(stopRestored)
				}
			})
			return declined{refused}
		}
		if err == nil {
			err = m.page.thaw()
		}
		if err != nil {
			return err
		}
	}
	if a.newSite != nil {
		m.sites.grant(a.newSite, byNavigate, false)
	}
	if m.state.recording().Status != RunLive {
		if err := m.followUps.reopenTask(); err != nil {
			return err
		}
		a.step.Branch = m.state.recording().Branch
	}
	m.guards.reset()
	err = m.executor.execute(a)
	m.state.apply(reachedPause)
	return err
}
