package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// maxWritesTold bounds the list of past writes that the agent is given.
const maxWritesTold = 20

// rewinder swaps the live page for a rebuilt one, and starts a new branch on it.
type rewinder struct {
	*services
	page        *livePage
	path        *stepPath
	agent       *currentAgent
	guards      *guardState
	breakpoints *breakpointWatch
	rebuilder   *rebuilder
	goals       *goals
}

// canFork says why the stored run cannot go on where the config asks.
func (c Config) canFork() error {
	stored := c.Past.Recording
	if c.ForkAfter == 0 {
		return c.canRewindTo(stored, c.ForkAt)
	}
	if stored.branch(c.ForkAfter).ID == 0 || c.ForkAt != 0 {
		return fmt.Errorf("ForkAfter must be a branch from 1 to %d, with no ForkAt", len(stored.Branches))
	}
	return c.canRewindTo(stored.withStepAfter(c.ForkAfter))
}

func (c Config) canRewindTo(recording Recording, step StepID) error {
	_, restores := c.Screen.(Restorer)
	switch {
	case recording.Step(step) == nil:
		return recording.noStep(step)
	case !restores:
		return errors.New("this run's screen cannot rewind")
	case recording.TapeStatus == TapeNone || recording.TapeGaps == TapeNone.Description():
		// A Recorder that is older than TapeStatus keeps only the words.
		return explained(c.Explain, SettingError{Setting: SettingTapeLimit, Problem: "this run keeps no tape, so it cannot be rewound"})
	case recording.Opening == 0:
		return errors.New("this run has no opening frame to rebuild from")
	}
	return nil
}

// destination is where a rewind goes, and what the new branch is to do there.
type destination struct {
	// The page is rebuilt as it was just before step, in recording.
	recording Recording
	step      StepID
	// continues is set if step is a stand-in, for the end of that branch.
	continues BranchID
	goal      goal
	// newTask is set if the command's text is a task, and not a hint.
	newTask bool
}

// rewind goes back to just before a step. stopCount is the number of stops when
// the command was sent; a later stop cancels it.
func (r *rewinder) rewind(command Command, agent Agent, stopCount int) error {
	recording := r.state.recording()
	to := destination{recording: recording, step: command.Step, goal: r.goals.of(recording.branch(recording.Step(command.Step).Branch))}
	if err := r.goTo(to, command, stopCount); err != nil {
		return err
	}
	return r.agent.switchTo(agent, command.Model)
}

// fork goes to the place in a stored run that the config names.
func (r *rewinder) fork() error {
	to := destination{recording: r.state.recording(), step: r.config.ForkAt, continues: r.config.ForkAfter}
	if to.continues != 0 {
		to.recording, to.step = to.recording.withStepAfter(to.continues)
		to.newTask = strings.TrimSpace(r.config.ForkHint) != ""
	}
	r.goals.configuredTask = to.recording.branch(to.recording.Step(to.step).Branch).Task
	if to.newTask {
		r.goals.configuredTask = r.config.ForkHint
	}
	to.goal = r.goals.configured()
	return r.goTo(to, Command{Step: to.step, Text: r.config.ForkHint}, 0)
}

// goTo rebuilds a page beside the frozen live one, and swaps it in on a new
// branch. Until that swap the old branch is unharmed.
func (r *rewinder) goTo(to destination, command Command, stopCount int) (err error) {
	var wasStopped bool
	var work context.Context
	r.latch.freezeAfter(func(st *liveState) {
		if st.run.stopCount != stopCount {
			err = errInterrupted
			return
		}
		wasStopped = st.run.stopped
		st.apply(rewindStarted)
		work, st.notice, st.rewind = st.run.work, "", &RewindProgress{Step: command.Step}
	})
	if err != nil {
		return err
	}
	rebuilt, err := r.rebuilder.rebuild(work, to)
	if err == nil {
		err = r.adopt(work, rebuilt, to, command)
	}
	if err != nil {
		r.latch.update(func(st *liveState) {
			if wasStopped {
				st.apply(stopRestored)
			}
			st.apply(rewindFailed)
			if st.rewind.Comparison.Fidelity == "" {
				st.rewind = nil
			}
		})
	}
	return err
}

// adopt makes the rebuilt page the live one, on a new branch. A rewind then
// pauses; a fork, which had no live page before, goes on.
func (r *rewinder) adopt(work context.Context, rebuilt *rebuiltPage, to destination, command Command) error {
	forking := r.page.frame == nil
	if comparison, _ := rebuilt.comparison(); command.Cautious && comparison.Fidelity == FidelityDiverged {
		return r.keepOldPage(rebuilt)
	}
	if err := work.Err(); err != nil {
		rebuilt.Discard()
		return r.life.orInterrupted(work, err)
	}
	// Half a swap would leave no page, so a stop does not cut it short; the screen stays frozen throughout.
	if err := rebuilt.Adopt(context.WithoutCancel(work)); errors.Is(err, ErrRebuildCrashed) {
		return declined{fmt.Errorf("the rewind failed, and the page is as it was: %w", err)}
	} else if err != nil {
		return fmt.Errorf("switch to the rebuilt page: %w", err)
	}
	adopted, err := r.page.observe(r.life.ctx)
	if err != nil {
		return err
	}
	rebuilt.judgeAdopted(adopted)
	comparison, change := r.conclude(rebuilt)
	r.page.goingLive = &goingLive{r.services, rebuilt.handover}
	warnings, err := r.page.goingLive.prepare(forking && r.config.NewestCookies)
	if err != nil {
		return err
	}
	comparison.Notes = append(comparison.Notes, warnings.forOperator...)
	rebuilt.frame = new(*rebuilt.frame)
	rebuilt.frame.ID = r.page.lastFrame + 1
	branch, where := r.goals.newBranch(to.goal), fmt.Sprintf("go on after branch %d", to.continues)
	branch.Continues, branch.Opening, branch.Comparison = to.continues, rebuilt.frame.ID, comparison
	if to.continues == 0 {
		branch.ForkStep, where = to.step, fmt.Sprintf("rewind to before step %d", to.step)
	}
	change.Branches = []Branch{branch}
	r.journal.log.add(Event{Kind: EventOperator, Text: joinNonEmpty(": ", where, command.Text)})
	r.path.head = to.recording.Step(to.step).Parent
	// Read now, since a write may have left while the rewind began.
	to.recording.Writes = r.state.recording().Writes
	undone := to.recording.WritesUndoneBy(to.step)
	r.guards.reset()
	r.breakpoints.reset()
	r.sites.returnTo(rebuilt.frame.URL)
	goOn := func(run *Run) {
		revive(run)
		r.config.Policy.stamp(run)
		run.Branch = branch.ID
		if forking {
			run.Agent = cmp.Or(r.config.Run.Agent, run.Agent)
		}
	}
	return r.page.showThen(rebuilt.frame, change, goOn, func(st *liveState) {
		st.questions.giveAll(Command{Verb: Veto, Text: "its page was rewound"}, func(*question) bool { return true })
		r.journal.log.startBranch(branch.ID, r.path.head)
		st.briefing.refusals, st.briefing.notices = nil, nil
		if to.continues == 0 || len(undone) > 0 || comparison.Fidelity == FidelityDiverged {
			st.briefing.notify(NoticeRewind, rewindNotice(undone, comparison))
		}
		if warnings.forAgent != "" {
			st.briefing.notify(NoticeGoingLive, warnings.forAgent)
		}
		if to.newTask {
			st.briefing.announceTask(to.recording.OnBranch(to.continues).Run, command.Text)
		} else {
			st.briefing.instruct(command.Text)
		}
		st.checklist, st.notice, st.rewind = "", comparison.summary(), st.rewind.finished(comparison, true)
		st.rewind.StaleCookies = r.page.goingLive.handover.StaleCookies
		if forking {
			st.apply(forkAdopted)
		} else {
			st.apply(rewindAdopted)
		}
	})
}

// conclude returns the verdict, and the change that records the frame which it points at.
func (r *rewinder) conclude(rebuilt *rebuiltPage) (comparison Comparison, change Change) {
	comparison, differing := rebuilt.comparison()
	if differing != nil {
		r.page.lastFrame++
		differing = new(*differing)
		differing.ID, comparison.Rebuilt, change.Frames = r.page.lastFrame, r.page.lastFrame, []*Frame{differing}
	}
	return comparison, change
}

func (r *rewinder) keepOldPage(rebuilt *rebuiltPage) error {
	comparison, change := r.conclude(rebuilt)
	rebuilt.Discard()
	r.journal.log.add(Event{Kind: EventNotice, Text: comparison.summary()})
	if err := r.journal.commitThen(change, nil, func(st *liveState) { st.rewind = st.rewind.finished(comparison, false) }); err != nil {
		return err
	}
	return declined{errors.New(comparison.summary() + "; the old page was kept")}
}

// finished returns a copy with the result, since snapshots may hold the original.
func (p RewindProgress) finished(comparison Comparison, adopted bool) *RewindProgress {
	p.Comparison, p.Adopted = comparison, adopted
	return &p
}

func rewindNotice(writes []Event, comparison Comparison) string {
	sentences := []string{"The operator rewound the browser to this point. What followed it is undone in the browser, but the server is not rewound."}
	for _, write := range writes[:min(len(writes), maxWritesTold)] {
		what := write.Method + " " + shorten(write.URL)
		if write.Method == MethodMessage {
			what = fmt.Sprintf("The WebSocket message %s to %s", quote(write.Text), shorten(write.URL))
		}
		sentences = append(sentences, what+" has already happened.")
	}
	if len(writes) > maxWritesTold {
		sentences = append(sentences, fmt.Sprintf("So have %d more writes.", len(writes)-maxWritesTold))
	}
	if comparison.Fidelity == FidelityDiverged {
		sentences = append(sentences, "The page could not be rebuilt as it was, so look at it closely.")
	}
	return strings.Join(sentences, " ")
}
