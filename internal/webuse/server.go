// Package webuse offers a supervised browser to an outside agent as one MCP
// tool, web_use. The caller is presented to the session as its Agent, so it
// meets the same policy, approval, guards and record as the built-in loop, and
// has no way to approve anything.
package webuse

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabstep/tabstep/internal/outside"
	"github.com/tabstep/tabstep/session"
)

// Run is a live run that a [Server] drives. It must linger after done.
type Run interface {
	session.Controller
	// Check tests the live page without making a step.
	Check(ctx context.Context, check session.Check) (session.Check, error)
	// Layout says where the open tabs are.
	Layout(ctx context.Context) ([]Placement, error)
	// UseBackend makes the named backend carry out the run's actions. It is
	// called until it succeeds once, before the first action.
	UseBackend(ctx context.Context, name string) error
	// SetTask records what the caller says that it is doing.
	SetTask(task string) error
	// Ended closes once the run is over and all its parts are released.
	Ended() <-chan struct{}
}

// Options configure a [Server].
type Options struct {
	// Start begins a run that asks agent for its actions. It is called at first
	// use, and again after a run has ended. The run ends, at the latest, with ctx.
	// Client is what the first caller calls itself.
	Start func(ctx context.Context, agent session.Agent, client string) (Run, error)
	// Backend is used unless the first bind asks for another; Fixed forbids that.
	Backend string
	Fixed   bool
	// Version is reported to clients.
	Version string

	// Patience is how long a call blocks before it answers "pending": by default
	// 50 s, since many clients give up after 60.
	Patience time.Duration
	// Heartbeat is the time between progress notifications; default 10 s.
	Heartbeat time.Duration
	// Lease is how long a pending action outlives an HTTP client's last call,
	// since nothing else shows that such a client has died; default 5 minutes.
	Lease time.Duration
}

// Server answers web_use. All its clients share one run at a time.
type Server struct {
	options Options
	mcp     *mcp.Server
	queue   *callQueue

	// life bounds the runs. It ends with Close, or when the operator quits.
	life context.Context
	end  context.CancelFunc
	quit chan struct{}

	mu      sync.Mutex
	current *servedRun
	jobs    int
}

// New returns a server that has started nothing yet.
func New(options Options) *Server {
	options.Backend = cmp.Or(options.Backend, "cdp")
	options.Patience = cmp.Or(options.Patience, 50*time.Second)
	options.Heartbeat = cmp.Or(options.Heartbeat, 10*time.Second)
	options.Lease = cmp.Or(options.Lease, 5*time.Minute)
	s := &Server{options: options, queue: newCallQueue(), quit: make(chan struct{})}
	s.life, s.end = context.WithCancel(context.Background())
	s.mcp = newToolServer(options.Version, s.handle)
	return s
}

// closeGrace bounds the orderly end of a run whose caller has left.
const closeGrace = 10 * time.Second

// Close ends the run, if there is one, and returns when it is recorded.
func (s *Server) Close() {
	s.end()
	if r := s.currentRun(); r != nil {
		<-r.run.Ended()
	}
}

// leave ends the run as if the departed caller had sent close.
func (s *Server) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closeGrace)
	defer cancel()
	if r := s.currentRun(); r != nil {
		_ = r.finish(ctx) // Close ends what this could not.
	}
}

func (s *Server) currentRun() *servedRun {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *Server) setRun(r *servedRun) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = r
}

// nextJobID is unique across runs, so that a stale id never names a new action.
func (s *Server) nextJobID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs++
	return fmt.Sprintf("a%d", s.jobs)
}

// ensureRun returns the present run, and starts one if there is none.
func (s *Server) ensureRun(client string) (*servedRun, error) {
	if r := s.currentRun(); r != nil {
		return r, nil
	}
	if s.life.Err() != nil {
		return nil, errShuttingDown
	}
	agent := new(outside.Agent)
	run, err := s.options.Start(s.life, agent, client)
	if err != nil {
		return nil, fmt.Errorf("the browser could not be started: %w", err)
	}
	r := newServedRun(run, agent, s.nextJobID)
	s.setRun(r)
	go s.watchForQuit(r)
	return r, nil
}

// watchForQuit ends the server when the operator ends its run: the caller must
// not be able to carry on in a new one.
func (s *Server) watchForQuit(r *servedRun) {
	<-r.run.Ended()
	if !r.wasQuit() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() == nil {
		s.end()
		close(s.quit)
	}
}
