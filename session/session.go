package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Session drives one live run. Create it with [New], call [Session.Run] once,
// and steer it from any goroutine as a [Controller].
type Session struct {
	config   Config
	screen   Screen
	recorder Recorder
	sites    *sitePolicy
	secrets  *vault

	// life ends with the run; its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// ended closes when Run returns.
	ended chan struct{}
	// jobs carries the commands that need the screen to the loop.
	jobs chan *job
	// logged wakes the goroutine that commits the log between steps.
	logged chan struct{}

	// commitMu orders commits. It is held during I/O; Stop never needs it to stop.
	commitMu sync.Mutex
	// freezeMu makes latching and freezing one act, so a resume cannot slip between them.
	freezeMu sync.Mutex
	// mu guards shared, and is never held during I/O.
	mu sync.Mutex
	shared

	loopState
}

// shared is what the loop, the gate and the operator's commands all touch.
type shared struct {
	recording Recording
	changed   chan struct{}
	live      bool
	phase     State
	notice    string
	frameID   FrameID
	checklist string
	rewind    *RewindProgress

	// work ends at a stop; leaving the stop makes a new one.
	work     context.Context
	stopWork context.CancelFunc
	stopped  bool
	frozen   bool
	paused   bool
	// stops counts the calls of Stop, so that a command sent before one cannot undo it.
	stops int
	// stepping makes every step wait after a stop; continuing lets harmless ones run.
	stepping, continuing bool

	queue        []*question
	lastQuestion int
	// unrecorded counts the answers that hold the loop until they are recorded.
	unrecorded  int
	breakpoints []Breakpoint
	// endpoints holds the operator's standing answers on writes: true is send.
	endpoints map[string]bool

	instructions []string
	notices      []string
	refusals     []refusal

	// started is the step that events and tape entries are stamped with.
	started StepID
	log     pageLog

	allowance Limits
	elapsed   time.Duration
	elapsedAt time.Time
}

// loopState belongs to the goroutine inside Run.
type loopState struct {
	agent Agent
	// head is the last step on the current path.
	head       StepID
	frame      *Frame
	observedAt time.Time
	lastFrame  FrameID
	lastTurn   TurnID
	guards     guardState
	// met holds the url and text breakpoints that matched at the last step.
	met map[Breakpoint]bool
	// stopSeen is set once the page has been observed after a stop.
	stopSeen bool
	// nextJob has interrupted the loop, and runs once the loop has unwound.
	nextJob *job
}

// NewRunID returns a short random id for a run.
func NewRunID() string { return strings.ToLower(rand.Text()[:10]) }

// New checks a configuration and starts nothing. Its errors name the setting to fix.
func New(config Config) (*Session, error) {
	if config.Screen == nil || config.Agent == nil {
		return nil, errors.New("a session needs a Screen and an Agent")
	}
	config.Approval = cmp.Or(config.Approval, ApproveAll)
	config.TapeLimit = cmp.Or(config.TapeLimit, defaultTapeLimit)
	if config.RiskyWords == nil {
		config.RiskyWords = DefaultRiskyWords()
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	s := &Session{
		config: config, screen: config.Screen, recorder: config.Recorder, secrets: &vault{},
		ended: make(chan struct{}), jobs: make(chan *job), logged: make(chan struct{}, 1),
	}
	if s.recorder == nil {
		s.recorder = newMemoryRecorder()
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.shared = shared{
		changed: make(chan struct{}), live: true, phase: StateObserving,
		breakpoints: slices.Clone(config.Breakpoints), endpoints: map[string]bool{},
	}
	s.renewWork()
	s.loopState = loopState{agent: config.Agent, guards: newGuards(config.Guards), met: map[Breakpoint]bool{}}

	startURL, err := s.loadRun()
	if err != nil {
		return nil, err
	}
	if s.sites, err = newSitePolicy(s.config.Policy, startURL); err != nil {
		return nil, err
	}
	s.secrets.add(config.Secrets...)
	s.recording.Run = s.secrets.mask().Run(s.recording.Run)
	s.allowance = config.Limits.after(s.spent())
	return s, nil
}

func (c Config) validate() error {
	if c.Approval != ApproveAll && c.Approval != ApproveRisky && c.Approval != ApproveNone {
		return fmt.Errorf("unknown approval mode %q; use all, risky or none", c.Approval)
	}
	for _, breakpoint := range c.Breakpoints {
		if _, err := ParseBreakpoint(string(breakpoint)); err != nil {
			return err
		}
	}
	if c.SpentToday == nil && (c.Limits.DayTokens > 0 || c.Limits.DayCost > 0) {
		return errors.New("a daily limit needs Config.SpentToday")
	}
	return errors.Join(validateSecrets(c.Secrets), validateUploadDir(c.Policy.UploadDir))
}

// loadRun sets up the recording, new or stored, and returns its start URL.
func (s *Session) loadRun() (string, error) {
	if past := s.config.Past; past != nil {
		s.recording, s.lastFrame, s.lastTurn = past.Recording, past.LastFrame, past.LastTurn
		s.secrets.add(past.Secrets...)
		// Lists that were taken from the stored run are masked.
		policy := &s.config.Policy
		policy.Allow, policy.Deny = mapped(policy.Allow, s.secrets.expand), mapped(policy.Deny, s.secrets.expand)
		return s.secrets.expand(past.Recording.URL), s.canRewindTo(s.recording, s.config.ForkAt)
	}
	run := s.config.Run
	run.ID, run.Status, run.Branch = cmp.Or(run.ID, NewRunID()), RunLive, 1
	s.config.Policy.stamp(&run)
	if run.URL != "" {
		var err error
		if run.URL, err = NormalizeURL(run.URL); err != nil {
			return "", err
		}
	}
	if s.config.TapeLimit < 0 {
		run.TapeGaps = noTape
	}
	s.config.Run, s.recording.Run = run, run
	return run.URL, nil
}

// Snapshot implements [Controller].
func (s *Session) Snapshot() (Snapshot, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Snapshot{
		Recording: s.recording, Live: s.live, State: s.state(), Notice: s.notice, Frame: s.frameID,
		Queue: s.pending(), Approval: s.approval(), Pausing: s.paused && s.state() != StatePaused,
		Breakpoints: s.breakpoints, Checklist: s.checklist, Limits: s.allowance,
		Elapsed: s.elapsed, ElapsedAt: s.elapsedAt, Rewind: s.rewind,
	}, s.changed
}

// Frame implements [Reader].
func (s *Session) Frame(ctx context.Context, id FrameID) (*Frame, error) {
	return s.recorder.Frame(ctx, id)
}

// Turn implements [Reader].
func (s *Session) Turn(ctx context.Context, id TurnID) (*Turn, error) {
	return s.recorder.Turn(ctx, id)
}

// Events implements [Reader].
func (s *Session) Events(ctx context.Context, step StepID) ([]Event, error) {
	return s.recorder.Events(ctx, step)
}

// SetBackend records the backend's name, for a run that chooses it after its start.
func (s *Session) SetBackend(name string) error {
	return s.commit(Change{}, func(run *Run) { run.Backend = name })
}

// update changes shared state and tells every reader.
func (s *Session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.elapsed, s.elapsedAt = s.runningTime(), time.Time{}
	if state := s.state(); state == StateObserving || state == StateThinking || state == StateActing {
		s.elapsedAt = time.Now()
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

// locked returns what read finds in the shared state.
func locked[T any](s *Session, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

func (s *Session) record() Recording {
	return locked(s, func() Recording { return s.recording })
}

func (s *Session) enter(phase State) { s.update(func() { s.phase = phase }) }

// The methods below need mu.

func (s *Session) state() State {
	switch {
	case s.stopped && s.live:
		return StateStopped
	case s.phase == StateRewinding:
		return StateRewinding
	case s.blockedOnOperator():
		return StateWaiting
	case s.paused && s.phase == StateThinking:
		// Whatever the agent answers is held until the pause ends.
		return StatePaused
	}
	return s.phase
}

func (s *Session) approval() Approval {
	switch {
	case s.stepping:
		return ApproveAll
	case s.continuing && s.config.Approval == ApproveAll:
		return ApproveRisky
	}
	return s.config.Approval
}

func (s *Session) attended() bool { return s.approval() != ApproveNone }

func (s *Session) runningTime() time.Duration {
	if s.elapsedAt.IsZero() {
		return s.elapsed
	}
	return s.elapsed + time.Since(s.elapsedAt)
}
