package session

import "fmt"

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
	page *Frame
	// seen is where the operator saw the target when approving it, if they said.
	seen    Box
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

func takenBack() *rejection {
	return &rejection{Withdrawn, ByAgent, "Not executed: the agent took the action back."}
}

func (a *attempt) acknowledge(err error) {
	if a.answered != nil {
		a.answered <- err
		a.answered = nil
	}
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
