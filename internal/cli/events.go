package cli

import (
	"slices"

	"github.com/tabstep/tabstep/session"
)

// event is one line of run --json.
type event struct {
	Event string `json:"event"` // start, step, waiting, state, branch or end
	Run   string `json:"run"`

	Step    *session.Step    `json:"step,omitempty"`
	Pending *session.Pending `json:"pending,omitempty"`
	Branch  *session.Branch  `json:"branch,omitempty"`
	State   session.State    `json:"state,omitempty"`
	Notice  string           `json:"notice,omitempty"`

	Status  session.RunStatus `json:"status,omitempty"`
	Summary string            `json:"summary,omitempty"`
	Checks  []session.Check   `json:"checks,omitzero"`
	Usage   session.Usage     `json:"usage,omitzero"`
}

// eventStream turns snapshots into events. Snapshots hold only what is committed,
// and it may skip any number of them without missing a step.
type eventStream struct {
	started         bool
	steps, branches int // how many have been told
	asked           []session.Pending
	state           session.State
	notice          string
}

func (n *eventStream) events(now session.Snapshot, ended bool) []event {
	events := n.progress(&now.Recording, ended)
	for _, pending := range now.Queue {
		if !slices.ContainsFunc(n.asked, func(asked session.Pending) bool { return asked.ID == pending.ID }) {
			events = append(events, event{Event: "waiting", Pending: &pending})
		}
	}
	n.asked = now.Queue
	held := now.State == session.StatePaused || now.State == session.StateStopped
	// A new branch's notice only repeats its fidelity.
	branched := slices.ContainsFunc(events, func(e event) bool { return e.Branch != nil })
	noticed := now.Notice != "" && now.Notice != n.notice && !isOver(now) && (held || !branched)
	if !ended && (held && now.State != n.state || noticed) {
		events = append(events, event{Event: "state", State: now.State, Notice: now.Notice})
	}
	n.state, n.notice = now.State, now.Notice
	if ended {
		events = append(events, endEvent(now))
	}
	if !n.started && (now.Opening != 0 || len(events) > 0) {
		n.started = true
		events = slices.Insert(events, 0, event{Event: "start"})
	}
	for i := range events {
		events[i].Run = now.ID
	}
	return events
}

func endEvent(now session.Snapshot) event {
	return event{Event: "end", Run: now.ID, Status: now.Status, Summary: now.Summary, Checks: array(now.Checks), Usage: now.Usage}
}

func isOver(run session.Snapshot) bool {
	return !run.Live || run.State == session.StateDone || run.State == session.StateFailed
}

// progress returns the newly finished steps in order, each after its branch.
func (n *eventStream) progress(now *session.Recording, ended bool) (events []event) {
	branchesUpTo := func(last int) {
		for n.branches = max(n.branches, 1); n.branches < last; n.branches++ {
			events = append(events, event{Event: "branch", Branch: &now.Branches[n.branches]})
		}
	}
	for ; n.steps < len(now.Steps); n.steps++ {
		if step := now.Steps[n.steps]; step.Status.Finished() {
			branchesUpTo(int(step.Branch))
			events = append(events, event{Event: "step", Step: step})
		} else if !ended {
			break
		}
	}
	branchesUpTo(len(now.Branches))
	return events
}

// unbuiltForkEnd is the last event of a fork that made no branch. Its status is
// the command's, since the stored run keeps its own.
func unbuiltForkEnd(now session.Snapshot) event {
	end := event{Event: "end", Run: now.ID, Status: session.RunStopped, Summary: unbuiltFork, Checks: []session.Check{}}
	if now.State == session.StateFailed {
		end.Status, end.Summary = session.RunFailed, withDetail(unbuiltFork, now.Summary)
	}
	return end
}
