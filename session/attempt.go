package session

import (
	"errors"
	"fmt"
	"time"
)

// attempt is a step on its way from a proposal to a result. Unlike the
// published step, its action and target are not masked.
type attempt struct {
	step     Step
	proposal Proposal
	turn     *liveTurn // nil for the operator's own step
	// order is the action as the screen gets it.
	order Order
	// newSite is the site that a navigate must ask for, if any.
	newSite *address
	// page is the frame on which the target was found.
	page    *Frame
	secrets []Secret
	// answered is told once the operator's answer has taken effect.
	answered chan<- error
}

// rejection keeps a step from running.
type rejection struct {
	status Status
	by     Decider
	result string
}

func (r *rejection) Error() string { return r.result }

func blocked(why error) *rejection {
	return &rejection{Blocked, ByPolicy, fmt.Sprintf("Refused: %v.", why)}
}

func (s *Session) newAttempt(turn *liveTurn, proposal Proposal) *attempt {
	recording := s.record()
	step := Step{
		ID: StepID(len(recording.Steps) + 1), Parent: s.head, Branch: recording.Branch, Call: proposal.Call,
		Action: proposal.Action, Reason: proposal.Action.Reason, Status: Waiting, Manual: turn == nil,
		Before: s.frame.ID, Created: time.Now(),
	}
	if turn != nil {
		step.Turn = turn.ID
		if !turn.recorded {
			step.Instructions, step.Usage = turn.instructions, turn.Usage
		}
	}
	return &attempt{step: step, proposal: proposal, turn: turn}
}

// runProposal takes an attempt to its result, unless the loop is interrupted.
func (s *Session) runProposal(a *attempt) error {
	for {
		err := s.offer(a)
		if refused, isRejection := errors.AsType[*rejection](err); isRejection {
			return s.rejectAndGuard(a, refused)
		}
		// A stop before the dispatch costs the step nothing but its approval.
		if !errors.Is(err, errUnwind) || s.nextJob != nil || a.step.Status != Waiting || s.record().Status != RunLive {
			return err
		}
		a.acknowledge(errors.New("the run was stopped before the step began"))
	}
}

func (s *Session) offer(a *attempt) error {
	if err := s.awaitTurnOf(a); err != nil {
		return err
	}
	if a.proposal.Problem != "" {
		return &rejection{Failed, ByAgent, a.proposal.Problem}
	}
	if err := s.refresh(); err != nil {
		return err
	}
	a.step.Before, a.step.DecidedBy = s.frame.ID, ""
	if err := s.prepare(a); err != nil {
		return err
	}
	if a.pointsAtAnotherPage(s.frame) {
		return &rejection{Withdrawn, ByPage, "Not executed: the page went to " + s.frame.URL + " after you saw it. Look again."}
	}
	if err := s.decide(a); err != nil {
		return err
	}
	return s.execute(a)
}

// awaitTurnOf waits out slow motion, a pause and a stop.
func (s *Session) awaitTurnOf(a *attempt) error {
	if s.config.SlowMo > 0 && s.head != 0 {
		elapsed := make(chan struct{})
		defer time.AfterFunc(s.config.SlowMo, func() { close(elapsed) }).Stop()
		if _, err := s.await(func() bool { return false }, elapsed); err != nil {
			return err
		}
	}
	withdrawn, err := s.boundary(a.proposal.Withdraw)
	if withdrawn {
		return takenBack()
	}
	return err
}

func takenBack() *rejection {
	return &rejection{Withdrawn, ByAgent, "Not executed: the agent took the action back."}
}

// prepare validates the action, passes it through policy and finds its target.
func (s *Session) prepare(a *attempt) error {
	action := a.step.Action
	a.step.Target, a.newSite, a.page = nil, nil, s.frame
	if err := action.Validate(); err != nil {
		return &rejection{Failed, ByAgent, fmt.Sprintf("Not executed: %v.", err)}
	}
	action, err := s.permit(a, s.secrets.expandTyped(action))
	if err != nil {
		return blocked(err)
	}
	if a.step.Target, err = s.locate(action); err != nil {
		return err
	}
	if action, err = s.fillSecrets(a, action); err != nil {
		return err
	}
	a.order = Order{Step: a.step.ID, Action: action, Target: a.step.Target}
	return nil
}

// permit applies the policy, and returns the action as the screen should get it.
func (s *Session) permit(a *attempt, action Action) (Action, error) {
	action, err := s.resolve(action, s.frame)
	switch {
	case err != nil:
		return action, err
	case action.Kind == JavaScript && !s.config.Policy.JavaScript:
		return action, errors.New("running JavaScript is off; the operator can start the run with --javascript")
	case !action.opensURL():
		return action, nil
	}
	a.newSite, err = s.sites.judge(action.Value, byNavigate)
	if a.newSite != nil && !a.step.Manual && !locked(s, s.attended) {
		err = unaskable(a.newSite)
	}
	if err != nil {
		s.logEvent(Event{Kind: EventRefused, Method: "GET", URL: action.Value, Text: err.Error()})
	}
	return action, err
}

func (a Action) opensURL() bool {
	return a.Kind == Navigate && !a.IsHistory() || a.Kind == NewTab && a.Value != ""
}

// resolve makes an action's URL or files absolute.
func (s *Session) resolve(action Action, page *Frame) (resolved Action, err error) {
	switch {
	case action.opensURL():
		action.Value, err = absoluteURL(action.Value, s.secrets.fill(page.URL, Secret.knownToAgent))
	case action.Kind == Upload:
		action.Paths, err = resolveUploads(s.config.Policy.UploadDir, action.Paths)
	}
	return action, err
}

func (s *Session) locate(action Action) (*Target, error) {
	if action.Kind == Done {
		return nil, nil
	}
	work := s.currentWork()
	target, err := s.screen.Locate(work, action)
	if miss, missed := errors.AsType[Miss](err); missed && work.Err() == nil {
		return nil, &rejection{Failed, ByPage, sentence(string(miss))}
	}
	return target, s.orInterrupted(work, err)
}
