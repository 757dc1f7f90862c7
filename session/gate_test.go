package session_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

func order() session.Request {
	return session.Request{Method: "POST", URL: fakescreen.URL + "orders?t=1", ContentType: "application/x-www-form-urlencoded", Body: []byte("name=%E5%BC%A0%E4%B8%89&n=1")}
}

// sending returns a screen whose every click makes the request, and counts those that may leave.
func sending(request session.Request, sent *atomic.Int32) *watchedScreen {
	screen := newScreen()
	screen.during = func(ctx context.Context, order session.Order) error {
		if order.Action.Kind == session.Click && screen.admit(ctx, request) == nil {
			sent.Add(1)
		}
		return ctx.Err()
	}
	return screen
}

func TestAWriteBlocksItsStepUntilItIsSentOrDropped(t *testing.T) {
	var sent atomic.Int32
	r := unattended(t, session.Config{Screen: sending(order(), &sent), HoldWrites: true}, clickSubmit, clickAir, clickSubmit, clickAir)
	held := r.pending()
	if want := "POST http://synthetic.invalid/orders?t=1 name=张三&n=1"; held.Kind != session.PendingRequest || held.Summary != want || held.Step != 1 {
		t.Fatalf("held = %+v", held)
	}
	r.in(session.StateWaiting)
	r.refuses(session.Command{Verb: session.Rewind, Step: 1}, "approve or veto that first")
	r.send(session.Command{Verb: session.Veto, ID: held.ID, Text: "wrong size"})
	r.approve()
	r.send(session.Command{Verb: session.Veto, ID: r.pending().ID, Always: true})
	snapshot := r.ends(session.RunDone, "ok ok ok ok")
	wantText(t, snapshot.Steps[0].Result, "not sent", "the operator dropped it", "wrong size")
	wantText(t, snapshot.Steps[3].Result, "drops every request")
	if sent.Load() != 1 || len(snapshot.Writes) != 1 || snapshot.Writes[0].Step != 2 {
		t.Errorf("%d sent, writes = %+v", sent.Load(), snapshot.Writes)
	}
}

func TestBackgroundWritesQueueBehindTheStepAndAlwaysAnswersThemAll(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello, typeBye), HoldWrites: true})
	r.pending()
	verdicts := make(chan error, 2)
	for range 2 {
		go func() { verdicts <- r.screen.admit(t.Context(), order()) }()
	}
	r.until("both writes", func(s session.Snapshot) bool { return len(s.Queue) == 3 })
	r.approve()
	queue := r.until("the next step", func(s session.Snapshot) bool { return len(s.Queue) == 3 }).Queue
	if queue[0].Step != 2 || queue[0].Kind != session.PendingStep || !queue[1].Background {
		t.Fatalf("queue = %+v", queue)
	}
	r.stop()
	r.refuses(session.Command{Verb: session.Approve, ID: queue[1].ID}, "resume it first")
	r.send(session.Command{Verb: session.Resume})
	r.send(session.Command{Verb: session.Approve, ID: queue[1].ID, Always: true})
	if first, second := <-verdicts, <-verdicts; first != nil || second != nil {
		t.Errorf("verdicts = %v, %v", first, second)
	}
}

// lateContext stalls the goroutine that waits on it until wake closes, as a busy machine may.
type lateContext struct {
	context.Context
	wake chan struct{}
}

func (c lateContext) Done() <-chan struct{} {
	select {
	case <-c.wake:
	case <-c.Context.Done():
	}
	return c.Context.Done()
}

func TestNoStepRunsUntilAFormPostThatOutlivesAStopIsRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, verdict, late := newScreen(), make(chan error, 1), lateContext{t.Context(), make(chan struct{})}
		screen.during = func(ctx context.Context, step session.Order) error {
			if step.Step == 1 {
				post := order()
				post.TopLevel = true
				go func() { verdict <- screen.admit(late, post) }()
				<-ctx.Done()
			}
			return ctx.Err()
		}
		r := unattended(t, session.Config{Screen: screen, HoldWrites: true}, clickSubmit, done)
		post := r.pending()
		r.stop()
		r.until("the step's end", func(s session.Snapshot) bool { return statuses(s) == "unknown" })
		r.send(session.Command{Verb: session.Resume})
		if waiting := r.in(session.StateWaiting); waiting.Queue[0] != post {
			t.Fatalf("queue = %+v", waiting.Queue)
		}
		approval := make(chan error, 1)
		go func() { approval <- r.Send(t.Context(), session.Command{Verb: session.Approve, ID: post.ID}) }()
		synctest.Wait()
		if steps := statuses(r.now()); steps != "unknown" {
			t.Fatalf("steps before the post is recorded: %s", steps)
		}
		close(late.wake)
		snapshot := r.ends(session.RunDone, "unknown ok")
		if err := errors.Join(<-approval, <-verdict); err != nil || len(snapshot.Writes) != 1 {
			t.Errorf("error = %v, writes = %+v", err, snapshot.Writes)
		}
	})
}

func TestQuitReleasesNoHeldWrite(t *testing.T) {
	var sent atomic.Int32
	r := unattended(t, session.Config{Screen: sending(order(), &sent), HoldWrites: true}, clickSubmit)
	r.pending()
	r.send(session.Command{Verb: session.Quit})
	if snapshot := r.ends(session.RunStopped, "unknown"); sent.Load() != 0 || len(snapshot.Writes) != 0 {
		t.Errorf("%d sent, writes = %+v", sent.Load(), snapshot.Writes)
	}
}

func TestANewSiteAsksOnceAlwaysOrNo(t *testing.T) {
	var sent atomic.Int32
	link := session.Request{Method: "GET", URL: "https://www.other.example/page", TopLevel: true}
	navigate := `{"action": "navigate", "url": "third.example"}`
	r := start(t, session.Config{Screen: sending(link, &sent), Agent: agentOf(t, clickAir, navigate, clickAir, navigate, clickAir), Approval: session.ApproveRisky})
	site := r.pending()
	if site.Kind != session.PendingSite || !strings.Contains(site.Summary, "other.example") {
		t.Fatalf("pending = %+v", site)
	}
	r.send(session.Command{Verb: session.Veto, ID: site.ID})
	r.send(session.Command{Verb: session.Veto, ID: r.pending().ID, Always: true})
	r.send(session.Command{Verb: session.Approve, ID: r.pending().ID, Always: true})
	r.ends(session.RunDone, "blocked vetoed no_effect blocked no_effect")
	if sent.Load() != 2 {
		t.Errorf("%d sent, want 2", sent.Load())
	}
}

func TestNobodyIsAskedAboutANewSiteWhenUnattended(t *testing.T) {
	navigate := `{"action": "navigate", "url": "other.example/a"}`
	wantText(t, unattended(t, session.Config{}, navigate).ends(session.RunDone, "blocked").Steps[0].Result, "add other.example to Policy.Sites")
	r := unattended(t, session.Config{Policy: session.Policy{Sites: []string{"*"}}}, navigate, `{"action": "navigate", "url": "/cart"}`)
	r.ends(session.RunDone, "ok ok")
	if orders := r.screen.done(); orders[0].Action.Value != "https://other.example/a" || orders[1].Action.Value != fakescreen.URL+"cart" {
		t.Errorf("orders = %+v", orders)
	}
}

func TestARewindTellsTheAgentWhatTheServerAlreadyHas(t *testing.T) {
	var sent atomic.Int32
	agent := agentOf(t, typeHello, clickSubmit, done)
	r := unattended(t, session.Config{Screen: sending(order(), &sent), Agent: agent, Linger: true})
	finished := r.in(session.StateDone)
	if before, after := finished.WritesUndoneBy(2), finished.WritesUndoneBy(3); len(before) != 1 || len(after) != 0 {
		t.Fatalf("undone by a rewind to 2: %v; to 3: %v", before, after)
	}
	r.send(session.Command{Verb: session.Rewind, Step: 2})
	r.send(session.Command{Verb: session.SetBreak, Breakpoint: "action:click"})
	r.send(session.Command{Verb: session.Resume})
	r.pending()
	wantText(t, strings.Join(agent.lastTold().Notices, " "), "POST http://synthetic.invalid/orders?t=1 has already happened")
	if sent.Load() != 1 {
		t.Errorf("%d sent, want 1", sent.Load())
	}
}
