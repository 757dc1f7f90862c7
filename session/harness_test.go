package session_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

// patience only bounds a test that would otherwise hang.
const patience = time.Minute

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// listAgent offers its turns in order, and remembers what it was told.
type listAgent struct {
	turns [][]session.Proposal
	usage session.Usage

	mu   sync.Mutex
	told []session.Situation
}

// agentOf makes a turn of each text; a text holds one action a line.
func agentOf(t tester, turns ...string) *listAgent {
	agent := &listAgent{}
	for i, turn := range turns {
		var proposals []session.Proposal
		for line := range strings.Lines(turn) {
			proposals = append(proposals, session.Proposal{Action: *action(t, line), Call: strconv.Itoa(i)})
		}
		agent.turns = append(agent.turns, proposals)
	}
	return agent
}

func action(t tester, text string) *session.Action {
	t.Helper()
	parsed, err := session.ParseAction([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return &parsed
}

func (a *listAgent) Next(_ context.Context, situation session.Situation) (*session.Turn, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.told = append(a.told, situation)
	next := 0
	for _, step := range situation.Path {
		if index, err := strconv.Atoi(step.Call); err == nil && (step.Status != session.Withdrawn || step.DecidedBy != session.ByOperator) {
			next = index + 1
		}
	}
	if next == len(a.turns) {
		return nil, session.ErrFinished
	}
	return &session.Turn{Proposals: a.turns[next], Reply: fmt.Sprint(a.turns[next]), Usage: a.usage}, nil
}

func (a *listAgent) lastTold() session.Situation {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.told[len(a.told)-1]
}

type agentFunc func(context.Context, session.Situation) (*session.Turn, error)

func (f agentFunc) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	return f(ctx, situation)
}

// watchedScreen is the synthetic screen with a record of its orders, and hooks
// that stand for what a page does.
type watchedScreen struct {
	*fakescreen.Screen
	during  func(context.Context, session.Order) error
	located func(*session.Target)
	seen    func(*session.Frame)

	mu     sync.Mutex
	gate   session.Gate
	orders []session.Order
}

func (s *watchedScreen) Open(ctx context.Context, url string, gate session.Gate) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gate = gate
	return s.Screen.Open(ctx, url, gate)
}

func (s *watchedScreen) Observe(ctx context.Context) (*session.Frame, error) {
	frame, err := s.Screen.Observe(ctx)
	if s.seen != nil {
		s.seen(frame)
	}
	return frame, err
}

func (s *watchedScreen) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	target, err := s.Screen.Locate(ctx, action)
	if target != nil && s.located != nil {
		s.located(target)
	}
	return target, err
}

func (s *watchedScreen) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	s.mu.Lock()
	s.orders = append(s.orders, order)
	s.mu.Unlock()
	if s.during != nil {
		if err := s.during(ctx, order); err != nil {
			return session.Outcome{}, err
		}
	}
	if kind := order.Action.Kind; kind == session.Navigate || kind == session.Upload || kind == session.JavaScript {
		return session.Outcome{Effects: []string{"It happened."}}, nil
	}
	return s.Screen.Do(ctx, order)
}

func (s *watchedScreen) watched() *watchedScreen { return s }

func (s *watchedScreen) done() []session.Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

func (s *watchedScreen) admit(ctx context.Context, request session.Request) error {
	s.mu.Lock()
	gate := s.gate
	s.mu.Unlock()
	return gate.Admit(ctx, request)
}

// run is a live session and its operator.
type run struct {
	*session.Session
	t      tester
	screen *watchedScreen
	result chan error
}

func newScreen() *watchedScreen { return &watchedScreen{Screen: fakescreen.New()} }

func start(t tester, config session.Config) *run {
	t.Helper()
	if config.Screen == nil {
		config.Screen = newScreen()
	}
	live, err := session.New(config)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	r := &run{Session: live, t: t, screen: config.Screen.(interface{ watched() *watchedScreen }).watched(), result: make(chan error, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		r.result <- live.Run(ctx)
	}()
	t.Cleanup(func() { cancel(); <-ended })
	return r
}

func (r *run) now() session.Snapshot {
	snapshot, _ := r.Snapshot()
	return snapshot
}

func (r *run) until(what string, reached func(session.Snapshot) bool) session.Snapshot {
	r.t.Helper()
	deadline := time.After(patience)
	for {
		snapshot, changed := r.Snapshot()
		if reached(snapshot) {
			return snapshot
		}
		if !snapshot.Live {
			r.t.Fatalf("the run ended %s (%s) before %s; steps: %s", snapshot.Status, snapshot.Summary, what, statuses(snapshot))
		}
		select {
		case <-changed:
		case <-deadline:
			r.t.Fatalf("no %s; the run is %s; steps: %s", what, snapshot.State, statuses(snapshot))
		}
	}
}

func (r *run) in(state session.State) session.Snapshot {
	r.t.Helper()
	return r.until("state "+string(state), func(s session.Snapshot) bool { return s.State == state })
}

func (r *run) pending() session.Pending {
	r.t.Helper()
	return r.until("a question", func(s session.Snapshot) bool { return len(s.Queue) > 0 }).Queue[0]
}

func (r *run) send(command session.Command) {
	r.t.Helper()
	if err := r.Send(r.t.Context(), command); err != nil {
		r.t.Fatalf("%s: %v", command.Verb, err)
	}
}

func (r *run) refuses(command session.Command, why string) {
	r.t.Helper()
	if err := r.Send(r.t.Context(), command); err == nil || !strings.Contains(err.Error(), why) {
		r.t.Fatalf("%s: got %v, want an error with %q", command.Verb, err, why)
	}
}

func (r *run) approve() {
	r.t.Helper()
	r.send(session.Command{Verb: session.Approve, ID: r.pending().ID})
}

func (r *run) stop() {
	r.t.Helper()
	if err := r.Stop(); err != nil {
		r.t.Fatalf("Stop: %v", err)
	}
}

// ends waits for the end of the run, and checks its status and those of its steps.
func (r *run) ends(status session.RunStatus, steps string) session.Snapshot {
	r.t.Helper()
	snapshot := r.until("the end", func(s session.Snapshot) bool { return !s.Live })
	if snapshot.Status != status || statuses(snapshot) != steps {
		r.t.Fatalf("the run ended %s (%s) with steps %q, want %s with %q", snapshot.Status, snapshot.Summary, statuses(snapshot), status, steps)
	}
	return snapshot
}

func statuses(snapshot session.Snapshot) string {
	var words []string
	for _, step := range snapshot.Steps {
		words = append(words, string(step.Status))
	}
	return strings.Join(words, " ")
}

func wantText(t tester, got string, want ...string) {
	t.Helper()
	for _, piece := range want {
		if !strings.Contains(got, piece) {
			t.Errorf("%q does not contain %q", got, piece)
		}
	}
}

const (
	typeHello   = `{"action": "type", "target": "E0", "value": "hello"}`
	typeBye     = `{"action": "type", "target": "E0", "value": "bye"}`
	clickSubmit = `{"action": "click", "name": "Submit"}`
	clickAir    = `{"action": "click", "x": 300, "y": 190}`
	done        = `{"action": "done", "value": "sent"}`
)
