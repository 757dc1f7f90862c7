package session

import (
	"cmp"
	"fmt"
	"time"
)

// goal is what a branch works towards: its task and the checks that decide it.
type goal struct {
	// task is empty for the run's own task.
	task    string
	expects []Expectation
	// stored is set if expects come from the record, and not from the config.
	stored bool
}

func expectations(checks []Check) []Expectation {
	var expects []Expectation
	for _, check := range checks {
		expects = append(expects, Expectation{check.Kind, check.Want})
	}
	return expects
}

// goals knows the live branch's goal, and which task the config's checks are for.
type goals struct {
	*services
	// configuredTask is the task that this session started with, in the form of goal.task.
	configuredTask string
	// live is the goal of the live branch.
	live goal
}

func (g *goals) configured() goal {
	return goal{task: g.configuredTask, expects: expectations(g.config.Checks)}
}

// of returns the goal of a new branch that goes on with the work of an earlier one.
func (g *goals) of(earlier Branch) goal {
	if earlier.Task == g.secrets.mask().Text(g.configuredTask) {
		return g.configured()
	}
	return goal{task: earlier.Task, expects: earlier.Expects, stored: true}
}

// newBranch makes a goal the live one, and returns its branch. The caller says
// where that starts, and commits it.
func (g *goals) newBranch(towards goal) Branch {
	g.live = towards
	return Branch{
		ID: BranchID(len(g.state.recording().Branches) + 1), Started: time.Now(),
		Task: towards.task, Expects: towards.expects, Settings: g.config.Settings,
	}
}

// runChecks tests the page against the live branch's expectations, and returns
// the status that they give it.
func (p *livePage) runChecks() (RunStatus, []Check, error) {
	status, live := RunDone, p.goals.live
	var checks []Check
	for _, expected := range live.expects {
		check := Check{Kind: expected.Kind, Want: expected.Want}
		if live.stored || p.config.Past != nil {
			check.Want = p.secrets.expand(check.Want) // what a fork inherits is masked
		}
		if check.Kind == CheckJS && live.stored && !p.config.Policy.JavaScript {
			// The record may have come from someone else's archive.
			check.Detail = "it is a script from the stored run, and was not run; fork this branch to give it again"
		} else if result, err := p.check(check); err != nil {
			return "", nil, err
		} else {
			check = result
		}
		if !check.Passed {
			status = RunNeedsHuman
		}
		checks = append(checks, check)
	}
	return status, checks, nil
}

// followUps wakes a run that has its outcome, on the same page and a new branch.
type followUps struct {
	*services
	page   *livePage
	path   *stepPath
	goals  *goals
	guards *guardState
}

// startTask gives the agent its next task. The checks of the finished one do not apply to it.
func (f *followUps) startTask(task string) error {
	f.journal.log.add(Event{Kind: EventOperator, Text: "say: " + task})
	if f.state.recording().OnBranch(0).Status == RunLive {
		// Another command woke the run first.
		return f.journal.commitThen(Change{}, nil, func(st *liveState) { st.briefing.instruct(task) })
	}
	return f.startBranchFor(task)
}

// startUnreadTask makes the first unread instruction the next task.
func (f *followUps) startUnreadTask() error {
	var task string
	f.state.with(func(st *liveState) {
		task, st.briefing.instructions = st.briefing.instructions[0], st.briefing.instructions[1:]
	})
	return f.startBranchFor(task)
}

func (f *followUps) startBranchFor(task string) error {
	ended := f.state.recording().OnBranch(0)
	return f.continueBranch(goal{task: task}, func(st *liveState) {
		st.briefing.announceTask(ended.Run, task)
		st.apply(followUpStarted)
	})
}

// reopenTask lets the operator go on with the finished task, which keeps its checks.
func (f *followUps) reopenTask() error {
	recording := f.state.recording()
	return f.continueBranch(f.goals.of(recording.branch(recording.Branch)), func(*liveState) {})
}

func (f *followUps) continueBranch(towards goal, publish func(*liveState)) error {
	branch := f.goals.newBranch(towards)
	branch.Continues, branch.Opening = f.state.recording().Branch, f.page.frame.ID
	f.guards.reset()
	goOn := func(run *Run) {
		revive(run)
		run.Branch = branch.ID
	}
	return f.journal.commitThen(Change{Branches: []Branch{branch}}, goOn, func(st *liveState) {
		f.journal.log.startBranch(branch.ID, f.path.head)
		st.allowance = f.config.Limits.after(st.spent())
		st.notice, st.checklist, st.rewind = "", "", nil
		publish(st)
	})
}

// announceTask tells the agent that its task has ended, and gives it the next.
func (b *briefing) announceTask(ended Run, task string) {
	b.notify(NoticeNewTask, fmt.Sprintf("The earlier task, %s, has ended as %s. The operator's latest instruction is a new task, starting on this page.",
		quote(shorten(ended.Task)), cmp.Or(ended.Status, RunUnknown)))
	b.instruct(task)
}
