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

// narrator turns snapshots into events. Snapshots hold only what is committed,
// and it may skip any number of them without missing a step.
type narrator struct {
	started         bool
	steps, branches int // how many have been told
	asked           []session.Pending
	state           session.State
	notice          string
}

func (n *narrator) events(now session.Snapshot, ended bool) []event {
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
		events = append(events, event{Event: "end", Status: now.Status, Summary: now.Summary, Checks: array(now.Checks), Usage: now.Usage})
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

func isOver(run session.Snapshot) bool {
	return !run.Live || run.State == session.StateDone || run.State == session.StateFailed
}

// progress returns the newly finished steps in order, each after its branch.
func (n *narrator) progress(now *session.Recording, ended bool) (events []event) {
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

// report prints a run's events until it has ended.
func (a *app) report(run *liveRun, asJSON bool) error {
	story := narrator{steps: len(run.earlier.Recording.Steps), branches: len(run.earlier.Recording.Branches)}
	for ended := false; ; {
		now, changed := run.Snapshot()
		for _, event := range story.events(now, ended) {
			if err := a.printEvent(event, &now.Recording, asJSON); err != nil {
				return err
			}
			a.advise(event)
		}
		if ended {
			return nil
		}
		select {
		case <-changed:
		case <-run.done:
			ended = true
		}
	}
}

func (a *app) printEvent(e event, run *session.Recording, asJSON bool) error {
	if asJSON {
		return printJSON(a.Stdout, e)
	}
	var text document
	switch e.Event {
	case "start":
		// Not the task: it may spell out a password that is known as one only later.
		text.printf("run %s: %s on %s\n", run.ID, run.Agent, place(run.Run))
	case "step":
		describeStep(&text, e.Step)
	case "branch":
		describeBranch(&text, *e.Branch)
	case "end":
		ended := *run
		if ended.Status == session.RunFailed {
			ended.Summary = "" // it follows on stderr, as the command's error
		}
		describeEnd(&text, &ended)
	}
	return text.writeTo(a.Stdout)
}

// advise says on stderr why a run stands still, and what moves it on.
func (a *app) advise(e event) {
	switch {
	case e.Pending != nil:
		a.notef("%s is waiting for you: %s", describePending(*e.Pending), shorten(e.Pending.Summary, 300))
		a.notef("answer with `tabstep ctl approve %s --run %s` (or veto), or open `tabstep attach %[2]s`", e.Pending.ID, e.Run)
	case e.State == session.StatePaused || e.State == session.StateStopped:
		a.notef("%s", withDetail(string(e.State), e.Notice))
		a.notef("go on with `tabstep ctl resume --run %s` (or quit), or open `tabstep attach %[1]s`", e.Run)
	case e.Notice != "":
		a.notef("%s", e.Notice)
	}
}
