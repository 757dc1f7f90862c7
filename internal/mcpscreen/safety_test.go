package mcpscreen

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// The page reports its fifth key, and slows typing down so that a stop lands in the middle.
const form = `<form method="post" action="/order"><input aria-label="Name" name="n"
oninput="if (value.length == 5) fetch('/typing'); for (const end = Date.now() + 20; Date.now() < end;);"><button>Go</button></form>
<button type="button" onclick="textContent = event.isTrusted && 'clicked'">Local</button>`

// supervised is a real session whose agent does what the test hands it.
type supervised struct {
	*session.Session
	t       *testing.T
	ctx     context.Context
	screen  *Screen
	actions chan session.Action
	steps   session.StepID
	orders  atomic.Int32
	typing  chan struct{}
}

func (s *supervised) Next(ctx context.Context, _ session.Situation) (*session.Turn, error) {
	select {
	case action := <-s.actions:
		return &session.Turn{Proposals: []session.Proposal{{Action: action}}}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func supervise(t *testing.T, backend string) *supervised {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	s := &supervised{t: t, ctx: ctx, actions: make(chan session.Action, 1), typing: make(chan struct{}, 9)}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/order":
			s.orders.Add(1)
		case "/typing":
			s.typing <- struct{}{}
		}
		_, _ = io.WriteString(w, "<!doctype html>"+form) // The browser may have left.
	}))
	s.screen = newScreen(t, backend, rodscreen.Options{})
	var err error
	s.Session, err = session.New(session.Config{
		Screen: s.screen, Agent: s, Run: session.Run{URL: site.URL}, Approval: session.ApproveAll, HoldWrites: true,
		Policy: session.Policy{Sites: []string{"127.0.0.1"}, OwnPorts: []int{s.screen.Port()}},
	})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		site.Close()
	})
	return s
}

func (s *supervised) await(reached func(*session.Snapshot) bool) *session.Snapshot {
	s.t.Helper()
	for {
		snapshot, changed := s.Snapshot()
		if reached(&snapshot) {
			return &snapshot
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			s.t.Fatalf("waited in vain; the run is %s with the step %+v", snapshot.State, snapshot.Step(s.steps))
		}
	}
}

func (s *supervised) send(command session.Command) {
	s.t.Helper()
	if err := s.Send(s.ctx, command); err != nil {
		s.t.Fatal(err)
	}
}

func (s *supervised) question(kind session.PendingKind) string {
	s.t.Helper()
	return s.await(func(now *session.Snapshot) bool { return len(now.Queue) > 0 && now.Queue[0].Kind == kind }).Queue[0].ID
}

func (s *supervised) propose(action session.Action) {
	s.actions <- action
	s.steps++
}

func (s *supervised) begin(action session.Action) {
	s.t.Helper()
	s.propose(action)
	s.send(session.Command{Verb: session.Approve, ID: s.question(session.PendingStep)})
}

func (s *supervised) ends(status session.Status, part string) {
	s.t.Helper()
	step := s.await(func(now *session.Snapshot) bool {
		return now.Step(s.steps) != nil && now.Step(s.steps).Status.Finished()
	}).Step(s.steps)
	if step.Status != status || !strings.Contains(step.Result, part) {
		s.t.Fatalf("%s is %s: %s", step.Headline(), step.Status, step.Result)
	}
}

func (s *supervised) typed() string {
	s.t.Helper()
	snapshot, _ := s.Snapshot()
	frame, err := s.Frame(s.ctx, snapshot.Step(s.steps).After)
	if err != nil {
		s.t.Fatal(err)
	}
	return frame.Elements[0].Value
}

// awaitBackend returns once the backend has answered the call that is under way.
func (s *supervised) awaitBackend() {
	s.screen.executor.mu.Lock()
	defer s.screen.executor.mu.Unlock()
}

func onBothBackends(t *testing.T, test func(s *supervised)) {
	t.Parallel()
	for _, backend := range []string{Playwright, DevTools} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(supervise(t, backend))
		})
	}
}

func TestSlowHeldWriteOutlastsTheBackendsOwnTimeOuts(t *testing.T) {
	onBothBackends(t, func(s *supervised) {
		submit := session.Action{Kind: session.Click, Name: "Go"}
		s.begin(submit)
		s.send(session.Command{Verb: session.Veto, ID: s.question(session.PendingRequest)})
		s.ends(session.Blocked, "/order")

		s.begin(submit)
		held := s.question(session.PendingRequest)
		s.awaitBackend() // which gives a verdict of its own while the write is held
		if snapshot, _ := s.Snapshot(); snapshot.Step(2).Status != session.Running || s.orders.Load() != 0 {
			s.t.Fatalf("while held, the step is %s with %d orders", snapshot.Step(2).Status, s.orders.Load())
		}
		s.send(session.Command{Verb: session.Approve, ID: held})
		s.ends(session.OK, "/order")

		s.send(session.Command{Verb: session.Rewind, Step: 2})
		s.send(session.Command{Verb: session.Resume})
		s.begin(session.Action{Kind: session.Click, Name: "Local"})
		s.ends(session.OK, "Clicked")
		if s.orders.Load() != 1 {
			s.t.Errorf("%d orders, want 1", s.orders.Load())
		}
	})
}

func TestAStopCutsTheBackendsTypingShort(t *testing.T) {
	onBothBackends(t, func(s *supervised) {
		text := strings.Repeat("x", 500)
		s.begin(session.Action{Kind: session.Type, Name: "Name", Value: text})
		select {
		case <-s.typing:
		case <-s.ctx.Done():
			s.t.Fatal("nothing was typed")
		}
		if err := s.Stop(); err != nil {
			s.t.Fatal(err)
		}
		s.ends(session.Unknown, "stopped")
		atStop := len(s.typed())
		s.send(session.Command{Verb: session.Resume})
		s.begin(session.Action{Kind: session.Click, Name: "Local"})
		s.ends(session.OK, "Clicked")
		// One key may have been on its way to the page.
		if later := len(s.typed()); atStop < 5 || later > atStop+1 || later > 150 {
			s.t.Errorf("%d characters at the stop, and %d later", atStop, later)
		}
	})
}

func TestPolicyHoldsAndAKilledBackendIsReplaced(t *testing.T) {
	onBothBackends(t, func(s *supervised) {
		s.propose(session.Action{Kind: session.Navigate, Value: fmt.Sprintf("http://127.0.0.1:%d/", s.screen.Port())})
		s.ends(session.Blocked, "Refused")
		s.propose(session.Action{Kind: session.HoldKey, Value: "a"})
		s.ends(session.Failed, "backend cannot")

		s.begin(session.Action{Kind: session.Type, Name: "Name", Value: "Ada"})
		s.ends(session.OK, "Ada")
		s.screen.executor.mu.Lock()
		s.screen.executor.child.stop()
		s.screen.executor.mu.Unlock()
		s.begin(session.Action{Kind: session.Click, Name: "Local"})
		s.ends(session.Failed, "the backend failed")
		s.begin(session.Action{Kind: session.Click, Name: "Local"})
		s.ends(session.OK, "Clicked")
	})
}
