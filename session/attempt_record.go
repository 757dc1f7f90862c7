package session

import "time"

// stepCommit is what may go with a step into its commit.
type stepCommit struct {
	// after becomes the live frame.
	after *Frame
	edit  func(*Run)
	// publish runs under mu, as the step becomes visible.
	publish func()
}

// commitStep records the step as it stands, with its turn if that is new, and
// tells whoever answered it.
func (s *Session) commitStep(a *attempt, with stepCommit) error {
	change := Change{Steps: []*Step{&a.step}, Secrets: a.secrets}
	a.secrets = nil
	var spent func(*Run)
	if a.turn != nil && !a.turn.recorded {
		a.turn.recorded, spent = true, spend(a.turn.Usage)
		change.Turns, change.Secrets = []*Turn{a.turn.Turn}, append(a.turn.secrets, change.Secrets...)
	}
	err := s.showThen(with.after, change, inTurn(spent, with.edit), func() {
		if a.turn != nil && a.turn.Checklist != "" {
			s.checklist = s.secrets.mask().Text(a.turn.Checklist)
		}
		if with.publish != nil {
			with.publish()
		}
	})
	s.head = a.step.ID
	a.acknowledge(err)
	return err
}

// inTurn joins two edits, either of which may be nil.
func inTurn(first, second func(*Run)) func(*Run) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(run *Run) { first(run); second(run) }
}

func (a *attempt) acknowledge(err error) {
	if a.answered != nil {
		a.answered <- err
		a.answered = nil
	}
}

// reject finishes a step of which nothing reached the page.
func (s *Session) reject(a *attempt, status Status, by Decider, result string) error {
	s.hideUnsentPassword(a)
	step := &a.step
	step.Status, step.DecidedBy, step.Result = status, by, a.editNote()+result
	step.After, step.URL, step.Started, step.Ended = s.frame.ID, s.frame.URL, time.Time{}, time.Now()
	return s.commitStep(a, stepCommit{})
}

func (s *Session) rejectAndGuard(a *attempt, refused *rejection) error {
	var stuck guardVerdict
	if refused.status == Failed || refused.status == Blocked {
		stuck = s.guards.note(guardStep{action: a.step.Action.signature(), page: s.frame.fingerprint(), missed: true})
	}
	if err := s.reject(a, refused.status, refused.by, refused.result+stuck.advice()); err != nil {
		return err
	}
	return s.enforceGuard(stuck)
}

func (a *attempt) editNote() string {
	switch {
	case a.step.Manual:
		return "The operator did this step: " + a.step.Headline() + ". "
	case a.step.Proposed != nil:
		return "The operator replaced your action with: " + a.step.Headline() + ". "
	}
	return ""
}
