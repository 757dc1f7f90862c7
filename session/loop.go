package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// finishTime bounds Config.Finish.
const finishTime = 30 * time.Second

// loop holds the parts that belong to the goroutine inside Session.Run, and
// takes a run from its opening page to its outcome.
type loop struct {
	*services
	page      *livePage
	scheduler *scheduler
	outcomes  *outcomes
	agent     *currentAgent
	turns     *turnRunner
	manual    *manualSteps
	rewinder  *rewinder
	followUps *followUps
	goals     *goals
}

func newLoop(s *services, jobs <-chan *job) *loop {
	goals := &goals{services: s}
	page, agent := &livePage{services: s, goals: goals}, &currentAgent{services: s, Agent: s.config.Agent}
	if past := s.config.Past; past != nil {
		page.lastFrame, agent.lastTurn = past.LastFrame, past.LastTurn
	}
	outcomes := &outcomes{s}
	scheduler := &scheduler{services: s, page: page, outcomes: outcomes, follower: &follower{services: s}, jobs: jobs}
	preparer := &preparer{services: s, page: page}
	path := &stepPath{services: s, page: page, preparer: preparer}
	guards, breakpoints := newGuards(s.config.Guards), &breakpointWatch{services: s, matched: map[Breakpoint]bool{}}
	approver := &approver{services: s, page: page, scheduler: scheduler, preparer: preparer, path: path, agent: agent, breakpoints: breakpoints}
	executor := &executor{services: s, page: page, path: path, guards: guards, outcomes: outcomes}
	followUps := &followUps{services: s, page: page, path: path, goals: goals, guards: guards}
	asker := &asker{services: s, page: page, path: path, approver: approver}
	steps := &stepRunner{services: s, asker: asker, page: page, scheduler: scheduler, preparer: preparer, approver: approver, executor: executor}
	return &loop{
		services: s, page: page, scheduler: scheduler, outcomes: outcomes, agent: agent, goals: goals, followUps: followUps,
		turns:    &turnRunner{services: s, page: page, scheduler: scheduler, outcomes: outcomes, agent: agent, path: path, steps: steps},
		manual:   &manualSteps{services: s, page: page, path: path, preparer: preparer, executor: executor, guards: guards, followUps: followUps},
		rewinder: &rewinder{services: s, goals: goals, page: page, path: path, agent: agent, guards: guards, breakpoints: breakpoints, rebuilder: &rebuilder{services: s, page: page, preparer: preparer}},
	}
}

// run calls opened once the first page is there.
func (l *loop) run(opened func()) error {
	var background sync.WaitGroup
	background.Go(func() { l.journal.flushUntil(l.life.ctx) })

	open := l.openNew
	if l.config.Past != nil {
		open = l.openFork
	}
	err := open()
	if err == nil {
		opened()
	}
	for err == nil || errors.Is(err, errInterrupted) {
		err = l.advance()
	}
	l.latch.abort(err)
	if l.config.Finish != nil && l.page.frame != nil {
		ctx, cancel := context.WithTimeout(context.Background(), finishTime)
		l.config.Finish(ctx)
		cancel()
	}
	closeErr := l.config.Screen.Close()
	background.Wait()
	return l.outcomes.conclude(l.life.cause(), closeErr)
}

func (l *loop) openNew() error {
	first := l.goals.newBranch(l.goals.configured())
	err := l.journal.commit(Change{Branches: []Branch{first}, Secrets: l.config.Secrets}, func(run *Run) { run.Started = first.Started })
	if err != nil {
		return err
	}
	if err := l.openScreen(l.config.Run.URL); err != nil {
		return err
	}
	var task string
	if l.config.Prepare != nil {
		if task, err = l.config.Prepare(l.life.ctx, l.config.Screen); err != nil {
			return l.life.orInterrupted(l.life.ctx, err)
		}
	}
	frame, err := l.page.observe(l.life.ctx)
	if err != nil {
		return err
	}
	l.sites.startAt(frame.URL)
	return l.page.show(frame, func(run *Run) { run.Opening, run.Task = frame.ID, cmp.Or(task, run.Task) })
}

// openFork rebuilds a stored run. The stored run is untouched if that fails.
func (l *loop) openFork() error {
	if err := l.openScreen(""); err != nil {
		return err
	}
	if err := l.journal.commit(Change{Secrets: l.config.Secrets}, nil); err != nil {
		return err
	}
	err := l.rewinder.fork()
	if err != nil && l.state.run().work.Err() != nil {
		return errQuit
	} else if err != nil {
		return err
	}
	recording := l.state.recording()
	l.restoreFirstSite(recording.Path(l.turns.path.head))
	l.sites.startAt(l.page.frame.URL)
	if comparison := read(l.state, func(st *liveState) Comparison { return st.rewind.Comparison }); comparison.Fidelity == FidelityDiverged {
		return l.outcomes.needHuman(comparison.summary())
	}
	return nil
}

// openScreen treats a stop as a quit: there is no page yet to come back to.
func (l *loop) openScreen(url string) error {
	work := l.state.run().work
	err := l.config.Screen.Open(work, url, gate{l.services})
	if err != nil && work.Err() != nil {
		return errQuit
	}
	return err
}

// advance runs one job, or one turn with its steps.
func (l *loop) advance() error {
	if cause := l.life.cause(); cause != nil {
		return cause
	}
	if l.scheduler.redirected() {
		return l.scheduler.runRedirect()
	}
	if l.state.recording().Status != RunLive {
		return l.linger()
	}
	if l.config.NoAgent {
		l.state.apply(pauseRequested)
	}
	if _, err := l.scheduler.awaitBoundary(nil); err != nil || l.config.NoAgent {
		return err
	}
	if err := l.page.refresh(); err != nil {
		return err
	}
	return l.turns.takeTurn()
}

// linger keeps a run that has its outcome open for the operator, if the config asks for that.
func (l *loop) linger() error {
	if !l.config.Linger {
		return errOver
	}
	l.state.apply(startedLingering)
	// The agent cannot end a task with an instruction unread, so one that is unread now came as the end was stored.
	recording := l.state.recording()
	last := recording.Step(recording.Tip(recording.Branch))
	endedByAgent := last != nil && last.Branch == recording.Branch && !last.Manual && last.Status == OK && last.Action.Kind.endsTask()
	if _, err := l.scheduler.await(func(st *liveState) bool { return endedByAgent && len(st.briefing.instructions) > 0 }, nil); err != nil {
		return err
	}
	return l.followUps.startUnreadTask()
}
