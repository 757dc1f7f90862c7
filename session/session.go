package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
)

// Session drives one live run. Create it with [New], call [Session.Run] once,
// and steer it from any goroutine as a [Controller].
type Session struct {
	*services
	// loop may be used only by Run, and by the jobs that are sent to it.
	loop *loop
	jobs chan<- *job
}

// services are the parts of a session that any goroutine may use.
type services struct {
	config    Config
	life      *lifetime
	state     *sharedState
	latch     *stopLatch
	journal   *journal
	questions *questions
	sites     *sitePolicy
	secrets   *vault
	inputs    *inputWatch
	previews  *previewBoard
}

// NewRunID returns a short random id for a run.
func NewRunID() string { return strings.ToLower(rand.Text()[:10]) }

// New checks a configuration and starts nothing. Its errors name the setting to fix.
func New(config Config) (*Session, error) {
	if config.Screen == nil || config.Agent == nil {
		return nil, errors.New("a session needs a Screen and an Agent")
	}
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	s := &services{config: config, life: newLifetime(), secrets: &vault{}, previews: newPreviewBoard()}
	recording, err := s.loadRun()
	if err != nil {
		return nil, err
	}
	if s.sites, err = newSitePolicy(s.config.Policy, s.secrets.expand(recording.URL), config.Explain); err != nil {
		return nil, err
	}
	s.secrets.add(config.Secrets...)
	s.secrets.learnURL(recording.URL)
	s.inputs = newInputWatch(s.secrets)
	recording.Run = s.secrets.mask().Run(recording.Run)

	live := liveState{
		recording: recording, run: newRunState(s.life.ctx, config.Approval),
		breakpoints: slices.Clone(config.Breakpoints),
	}
	live.allowance = config.Limits.after(live.spent())
	s.state = newSharedState(live)
	s.latch = &stopLatch{screen: config.Screen, state: s.state, life: s.life}
	s.journal = &journal{
		recorder: config.Recorder, state: s.state, secrets: s.secrets, abort: s.latch.abort,
		log: newEventLog(recording.Branch, config.TapeLimit),
	}
	s.questions = &questions{state: s.state, life: s.life, log: s.journal.log}
	jobs := make(chan *job)
	return &Session{services: s, loop: newLoop(s, jobs), jobs: jobs}, nil
}

// loadRun returns the recording to start from, new or stored, and completes the config.
func (s *services) loadRun() (Recording, error) {
	if past := s.config.Past; past != nil {
		s.secrets.add(past.Secrets...)
		// Lists that were taken from the stored run are masked.
		policy := &s.config.Policy
		policy.Allow, policy.Deny = mapped(policy.Allow, s.secrets.expand), mapped(policy.Deny, s.secrets.expand)
		return past.Recording, s.config.canFork()
	}
	run := s.config.Run
	run.ID, run.Status, run.Branch = cmp.Or(run.ID, NewRunID()), RunLive, 1
	s.config.Policy.stamp(&run)
	if run.URL != "" {
		var err error
		if run.URL, err = NormalizeURL(run.URL); err != nil {
			return Recording{}, err
		}
	}
	if s.config.TapeLimit < 0 {
		run.TapeStatus, run.TapeGaps = TapeNone, TapeNone.Description()
	}
	s.config.Run = run
	return Recording{Run: run}, nil
}

// Run drives the run to its end and closes the Screen. Ending ctx is a stop
// followed by a quit. The outcome is the Status and Summary of the last
// snapshot; Run returns an error only if that status is [RunFailed].
func (s *Session) Run(ctx context.Context) error {
	defer close(s.life.ended)
	defer context.AfterFunc(ctx, s.latch.quit)()
	return s.loop.run(func() {
		if source, hasWindow := s.config.Screen.(GestureSource); hasWindow && s.config.ByHand {
			go s.followGestures(source.Gestures(s.life.ctx))
		}
	})
}

// Snapshot implements [Controller].
func (s *Session) Snapshot() (Snapshot, <-chan struct{}) { return s.state.snapshot() }

// Frame implements [Reader].
func (s *Session) Frame(ctx context.Context, id FrameID) (*Frame, error) {
	return s.config.Recorder.Frame(ctx, id)
}

// Turn implements [Reader].
func (s *Session) Turn(ctx context.Context, id TurnID) (*Turn, error) {
	return s.config.Recorder.Turn(ctx, id)
}

// Events implements [Reader].
func (s *Session) Events(ctx context.Context, step StepID) ([]Event, error) {
	return s.config.Recorder.Events(ctx, step)
}

// SetBackend records the backend's name, for a run that chooses it after its start.
func (s *Session) SetBackend(name string) error {
	return s.journal.commit(Change{}, func(run *Run) { run.Backend = name })
}

// SetTask records the run's task, for an agent that names it after the start.
func (s *Session) SetTask(task string) error {
	return s.journal.commit(Change{}, func(run *Run) { run.Task = task })
}

// Stop implements [Controller]. The run has stopped even if recording that fails.
func (s *Session) Stop() error {
	if wasRunning := s.latch.stop(); !wasRunning || s.life.cause() != nil {
		return nil
	}
	return s.journal.commitEvent(Event{Kind: EventOperator, Text: "stop"})
}

// Check tests the live page between steps, and records nothing.
func (s *Session) Check(ctx context.Context, check Check) (Check, error) {
	checked := make(chan Check, 1)
	err := s.submit(ctx, &job{run: func() error {
		if s.state.run().frozen {
			return declined{errors.New("the page is frozen until the operator resumes the run")}
		}
		result, err := s.loop.page.check(check)
		checked <- s.secrets.mask().Run(Run{Checks: []Check{result}}).Checks[0]
		return err
	}})
	if err != nil {
		return check, err
	}
	return <-checked, nil
}

// submit hands a job to the loop and waits for its result.
func (s *Session) submit(ctx context.Context, job *job) error {
	job.result = make(chan error, 1)
	select {
	case s.jobs <- job:
		return s.life.awaitResult(ctx, job.result)
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.ctx.Done():
		return errOver
	}
}
