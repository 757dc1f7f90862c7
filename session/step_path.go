package session

import "time"

// stepPath adds steps to the current path, and records each change of one.
type stepPath struct {
	*services
	page     *livePage
	preparer *preparer
	// head is the last step on the current path.
	head StepID
}

// stepCommit is what may go with a step into its commit.
type stepCommit struct {
	// after becomes the live frame.
	after *Frame
	edit  func(*Run)
	// publish changes the state as the step becomes visible.
	publish func(*liveState)
}

func (p *stepPath) newAttempt(turn *liveTurn, proposal Proposal) *attempt {
	recording := p.state.recording()
	step := Step{
		ID: StepID(len(recording.Steps) + 1), Parent: p.head, Branch: recording.Branch, Call: proposal.Call,
		Action: proposal.Action, Reason: proposal.Action.Reason, Status: Waiting, Manual: turn == nil,
		Before: p.page.frame.ID, Created: time.Now(),
	}
	if turn != nil {
		step.Turn = turn.ID
		if !turn.recorded {
			step.Instructions, step.Usage = turn.instructions, turn.Usage
		}
	}
	return &attempt{step: step, proposal: proposal, turn: turn}
}

// commitStep records the step as it stands, with its turn if that is new, and
// tells whoever answered it.
func (p *stepPath) commitStep(a *attempt, with stepCommit) error {
	change := Change{Steps: []*Step{&a.step}, Secrets: a.secrets}
	a.secrets = nil
	var spent func(*Run)
	if a.turn != nil && !a.turn.recorded {
		a.turn.recorded, spent = true, spend(a.turn.Usage)
		change.Turns, change.Secrets = []*Turn{a.turn.Turn}, append(a.turn.secrets, change.Secrets...)
	}
	err := p.page.showThen(with.after, change, bothEdits(spent, with.edit), func(st *liveState) {
		if a.turn != nil && a.turn.Checklist != "" {
			st.checklist = p.secrets.mask().Text(a.turn.Checklist)
		}
		if with.publish != nil {
			with.publish(st)
		}
	})
	p.head = a.step.ID
	a.acknowledge(err)
	return err
}

// bothEdits joins two edits, either of which may be nil.
func bothEdits(first, second func(*Run)) func(*Run) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(run *Run) { first(run); second(run) }
}

// reject finishes a step of which nothing reached the page.
func (p *stepPath) reject(a *attempt, status Status, by Decider, result string) error {
	p.preparer.hideUnsentPassword(a)
	step := &a.step
	step.Status, step.DecidedBy, step.Result = status, by, a.editNote()+result
	step.After, step.URL, step.Started, step.Ended = p.page.frame.ID, p.page.frame.URL, time.Time{}, time.Now()
	return p.commitStep(a, stepCommit{})
}
