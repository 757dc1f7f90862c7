// Package program supervises a program that drives a browser by itself, on
// Playwright, Puppeteer or the like. A [Supervisor] is both the session's Agent,
// which proposes what the program is about to do, and its Screen, which lets the
// program do it.
//
// One start of the program is an instance. Its DevTools calls pass at once,
// unless a recogniser reads one as an action or as the program's own script.
// Those wait in a queue, in order, until the session asks for the next step.
package program

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/program/child"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// Options say what to run and how.
type Options struct {
	Args []string
	Dir  string
	// Environ is the program's environment, before tabstep's own variables.
	Environ []string
	// HoldScripts makes each script of the program's own a step that is held beforehand.
	HoldScripts bool
	// Secrets are masked in the program's output.
	Secrets []session.Secret
	// Price returns a model's price, or nil.
	Price func(model string) *llm.Price
	// Width, Height and Headful are those of the run's browser.
	Width, Height int
	Headful       bool

	// Stdin goes to the program's first start. It may be nil.
	Stdin io.Reader
	// Output, if not nil, gets the program's output as well as the record.
	Output func(stream child.Stream, text string)
	// Notice, if not nil, gets each notice once, as well as the record.
	Notice func(text string)
}

// run is what the parts of a supervisor share.
type run struct {
	Options
	redactor  *child.Redactor
	upstreams []modelproxy.Upstream
	// inDotenv names the model variables that are left alone, since .env sets them.
	inDotenv []string
	server   *server
	// life ends when the screen closes.
	life context.Context
	// controller and gate are set before the program first starts.
	controller session.Controller
	gate       session.Gate
	// screenUse is held for each use of the screen. The agent names a target
	// on a goroutine of its own, while the session may be using the screen.
	screenUse sync.Mutex

	mu      sync.Mutex
	current *instance
	notices []string
}

// Supervisor runs one program for one session.
type Supervisor struct {
	run *run
	end context.CancelFunc
}

// New opens the loopback port that the program will reach tabstep at. It starts nothing.
func New(options Options) (*Supervisor, error) {
	r := &run{Options: options, redactor: child.NewRedactor(options.Secrets, options.Environ)}
	var err error
	if r.upstreams, r.inDotenv, err = modelproxy.Upstreams(r.getenv, readDotenv(options.Dir)); err != nil {
		return nil, err
	}
	if r.server, err = listen(); err != nil {
		return nil, err
	}
	s := &Supervisor{run: r}
	r.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Configure makes the program the agent of a run whose Screen is a browser.
func (s *Supervisor) Configure(config *session.Config) error {
	browser, shares := config.Screen.(sharedScreen)
	if !shares {
		return errors.New("a program needs the cdp backend")
	}
	pending := &pendingStep{}
	config.Screen = &screen{run: s.run, browser: browser, pending: pending, end: s.Close, forking: config.ForkAt != 0}
	config.Agent, config.NewAgent = &agent{run: s.run, pending: pending}, nil
	config.Policy.OwnPorts = append(slices.Clip(config.Policy.OwnPorts), s.run.server.port)
	// The program's scripts cannot be told from its reads, so they cannot be forbidden.
	config.Policy.JavaScript, config.Policy.StartAtFirstSite = true, true
	return nil
}

// Bind gives the supervisor the session, before that runs.
func (s *Supervisor) Bind(controller session.Controller) { s.run.controller = controller }

// Close ends the program. Closing the screen does so too.
func (s *Supervisor) Close() {
	s.end()
	if in := s.run.instance(); in != nil {
		in.close()
	}
	s.run.server.close()
}

// ExitCode returns the program's, or 0 unless it has ended by itself.
func (s *Supervisor) ExitCode() int {
	if in := s.run.instance(); in != nil && in.reported.Load() {
		return in.process.ExitCode()
	}
	return 0
}

// Notices returns what the operator should know about how far the program was supervised.
func (s *Supervisor) Notices() []string {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return slices.Clone(s.run.notices)
}

func (r *run) instance() *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current
}

func (r *run) swapInstance(in *instance) (old *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, r.current = r.current, in
	return old
}

// addNotice reports whether the notice is new.
func (r *run) addNotice(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isNew := !slices.Contains(r.notices, text)
	if isNew {
		r.notices = append(r.notices, text)
	}
	return isNew
}

// halted reports whether the operator has brought the run to a stand.
func halted(now session.Snapshot) bool {
	return now.Pausing || slices.Contains([]session.State{
		session.StatePaused, session.StateStopped, session.StateRewinding, session.StateDone, session.StateFailed,
	}, now.State)
}
