package session_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// refusingRecorder fails the first commit that refuse picks.
type refusingRecorder struct {
	session.Recorder
	refuse func(session.Change) bool
}

func (r refusingRecorder) Commit(_ context.Context, change session.Change) error {
	if r.refuse(change) {
		return errors.New("disk full")
	}
	return nil
}

func TestNothingReachesThePageBeforeItsStepIsCommittedAsRunning(t *testing.T) {
	r := start(t, session.Config{
		Agent: agentOf(t, typeHello, clickSubmit), Approval: session.ApproveNone,
		Recorder: refusingRecorder{refuse: func(change session.Change) bool {
			return len(change.Steps) == 1 && change.Steps[0].ID == 2 && change.Steps[0].Status == session.Running
		}},
	})
	err := <-r.result
	if err == nil || r.now().Status != session.RunFailed {
		t.Fatalf("Run = %v with status %s, want a failure", err, r.now().Status)
	}
	wantText(t, err.Error(), "cannot be recorded", "disk full")
	if orders := r.screen.done(); len(orders) != 1 {
		t.Errorf("the screen got %d orders, want only the first", len(orders))
	}
}

func TestAnApprovalNamesOneItemAndWorksOnce(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello, clickSubmit)})
	first := session.Command{Verb: session.Approve, ID: r.pending().ID}
	var accepted atomic.Int32
	var operators sync.WaitGroup
	for range 8 {
		operators.Go(func() {
			if r.Send(t.Context(), first) == nil {
				accepted.Add(1)
			}
		})
	}
	operators.Wait()
	if second := r.pending(); accepted.Load() != 1 || second.Step != 2 {
		t.Fatalf("%d approvals were accepted and step %d waits, want 1 and 2", accepted.Load(), second.Step)
	}
	r.refuses(first, "nothing waits under the id")
	r.refuses(session.Command{Verb: session.Approve}, "nothing waits under the id")
	r.send(session.Command{Verb: session.Quit})
	r.ends(session.RunStopped, "ok withdrawn")
}

func TestPolicyComesBeforeTheOperatorAndAgainAfterAnEdit(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, `{"action": "navigate", "url": "file:///etc/passwd"}`, typeHello)})
	waiting := r.pending()
	if waiting.Step != 2 {
		t.Fatalf("step %d was offered, want the refused one passed over", waiting.Step)
	}
	r.send(session.Command{Verb: session.Edit, ID: waiting.ID, Action: action(t, `{"action": "javascript_exec", "value": "1"}`)})
	snapshot := r.ends(session.RunDone, "blocked blocked")
	wantText(t, snapshot.Steps[0].Result, "file: URLs are never opened")
	wantText(t, snapshot.Steps[1].Result, "replaced your action", "Policy.JavaScript")
	if len(r.screen.done()) != 0 {
		t.Errorf("the screen got %v", r.screen.done())
	}
}

func TestTheTargetIsCheckedAgainJustBeforeDispatch(t *testing.T) {
	for name, change := range map[string]func(*session.Target){
		"moved":    func(target *session.Target) { target.Box.Y += 40 },
		"replaced": func(target *session.Target) { target.Handle = "another node" },
		"changed":  func(target *session.Target) { target.Link = "http://elsewhere.invalid/" },
	} {
		t.Run(name, func(t *testing.T) {
			var changed atomic.Bool
			screen := newScreen()
			screen.located = func(target *session.Target) {
				if changed.Load() {
					change(target)
				}
			}
			r := start(t, session.Config{Screen: screen, Agent: agentOf(t, clickSubmit)})
			r.pending()
			changed.Store(true)
			r.approve()
			wantText(t, r.ends(session.RunDone, "withdrawn").Steps[0].Result, `button "Submit"`, name)
			if len(screen.done()) != 0 {
				t.Errorf("the screen got %v", screen.done())
			}
		})
	}
}

func TestAfterStopNothingIsDispatchedUntilResume(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, clickSubmit, typeHello), Approval: session.ApproveRisky})
	approval := session.Command{Verb: session.Approve, ID: r.pending().ID}
	r.stop()
	r.refuses(approval, "resume it first")
	if _, err := r.screen.Screen.Do(t.Context(), session.Order{Action: *action(t, clickAir)}); err == nil || r.now().State != session.StateStopped {
		t.Fatalf("the screen is not frozen, or the state is %s", r.now().State)
	}
	r.send(session.Command{Verb: session.Resume})
	r.send(approval)
	if harmless := r.pending(); harmless.Step != 2 {
		t.Fatalf("step %d waits, want the run to go on step by step", harmless.Step)
	}
	r.send(session.Command{Verb: session.Continue, ID: r.pending().ID})
	r.ends(session.RunDone, "ok ok")
}

func TestAnInterruptedActionIsUnknownAndIsNotRetried(t *testing.T) {
	screen, began := newScreen(), make(chan struct{})
	screen.during = func(ctx context.Context, _ session.Order) error {
		close(began)
		<-ctx.Done()
		return ctx.Err()
	}
	r := start(t, session.Config{Screen: screen, Agent: agentOf(t, clickSubmit, done), Approval: session.ApproveNone})
	<-began
	r.stop()
	r.send(session.Command{Verb: session.Resume})
	wantText(t, r.ends(session.RunDone, "unknown ok").Steps[0].Result, "may have taken effect")
	if len(screen.done()) != 1 {
		t.Errorf("the screen got %d orders, want 1", len(screen.done()))
	}
}

func TestAFinishedStepNeverChangesAndRewindOnlyAdds(t *testing.T) {
	agent := agentOf(t, typeHello, clickSubmit, done)
	r := start(t, session.Config{Agent: agent, Approval: session.ApproveNone, Linger: true})
	before := r.in(session.StateDone)
	r.send(session.Command{Verb: session.Rewind, Step: 2, Text: "look first"})
	rewound := r.now()
	if branch := rewound.Branches[1]; rewound.State != session.StatePaused || rewound.Status != session.RunLive || branch.Fidelity != session.FidelityExact || branch.ForkStep != 2 {
		t.Fatalf("after the rewind: %s, %s, %+v", rewound.State, rewound.Status, branch)
	}
	r.send(session.Command{Verb: session.Resume})
	after := r.until("a second done", func(s session.Snapshot) bool { return s.Status == session.RunDone })
	for i, step := range before.Steps {
		if after.Steps[i] != step {
			t.Errorf("step %d changed", step.ID)
		}
	}
	if again := after.Step(4); again.Parent != 1 || again.Branch != 2 || again.Status != session.OK || again.Instructions[0] != "look first" {
		t.Errorf("step 4 = %+v", again)
	}
}

func TestARewindGivesTheLivePageNoOrder(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello, clickSubmit, done), Approval: session.ApproveNone, Linger: true})
	r.in(session.StateDone)
	r.send(session.Command{Verb: session.Rewind, Step: 3})
	if len(r.screen.done()) != 2 {
		t.Errorf("the live screen got %d orders, want the first 2 only", len(r.screen.done()))
	}
	if _, err := r.screen.Screen.Do(t.Context(), session.Order{Action: *action(t, clickAir)}); err == nil {
		t.Error("the rebuilt page is live before the operator goes on")
	}
}

func TestAMissARefusalAndAVetoAreResults(t *testing.T) {
	agent := agentOf(t, `{"action": "click", "target": "E99"}`, `{"action": "file_upload", "target": "E0", "paths": ["a"]}`, clickSubmit, done)
	r := start(t, session.Config{Agent: agent})
	r.send(session.Command{Verb: session.Veto, ID: r.pending().ID, Text: "not yet"})
	r.ends(session.RunDone, "failed blocked vetoed ok")
	if err := <-r.result; err != nil {
		t.Fatal(err)
	}
	path := agent.lastTold().Path
	wantText(t, path[0].Result, "no element E99", "[E1]")
	wantText(t, path[1].Result, "Policy.UploadDir")
	wantText(t, path[2].Result, "vetoed", "not yet")
}

func TestOnlyTheOperatorsWordLiftsAStop(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, clickSubmit)})
	id := r.pending().ID
	r.stop()
	r.refuses(session.Command{Verb: session.Continue, ID: id}, "resume it first")
	r.refuses(session.Command{Verb: session.TakeOver, Action: action(t, `{"action": "click", "target": "E9"}`)}, "no element E9")
	if _, err := r.screen.Screen.Do(t.Context(), session.Order{Action: *action(t, clickAir)}); err == nil || r.now().State != session.StateStopped {
		t.Fatalf("the screen is not frozen, or the state is %s", r.now().State)
	}
}

// askedContext tells when Send has begun to wait for the loop.
type askedContext struct {
	context.Context
	asked func()
}

func (c askedContext) Done() <-chan struct{} {
	c.asked()
	return c.Context.Done()
}

func TestACommandSentBeforeAStopDoesNotUndoIt(t *testing.T) {
	for _, command := range []session.Command{{Verb: session.TakeOver, Action: action(t, clickSubmit)}, {Verb: session.Rewind, Step: 1}} {
		r := start(t, session.Config{Agent: agentOf(t, `{"action": "wait", "value": 300}`)})
		r.in(session.StateActing)
		sent, result := make(chan struct{}), make(chan error)
		go func() { result <- r.Send(askedContext{t.Context(), sync.OnceFunc(func() { close(sent) })}, command) }()
		<-sent
		r.stop()
		if err := <-result; err == nil || r.now().State != session.StateStopped || len(r.now().Steps)+len(r.now().Branches) != 2 {
			t.Errorf("%s: %v; the run is %s with steps %q", command.Verb, err, r.now().State, statuses(r.now()))
		}
	}
}
