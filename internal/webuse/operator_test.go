package webuse

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/outside"
	"github.com/tabstep/tabstep/session"
)

func supervised(t *testing.T, options Options) *client {
	c := newRig(t, approving(session.ApproveAll), options).stdio()
	c.settle(c.call(observe)).ok()
	return c
}

func TestVetoAndEditReachTheCaller(t *testing.T) {
	c := supervised(t, Options{})
	vetoed := c.begin(submit)
	c.send(session.Command{Verb: session.Veto, ID: c.question().ID, Text: "fill it in first"})
	(<-vetoed).fails("vetoed", "fill it in first")

	edited := c.begin(typeHello)
	c.send(session.Command{Verb: session.Edit, ID: c.question().ID, Action: &session.Action{Kind: session.Type, Target: "E0", Value: "bye"}})
	(<-edited).ok("replaced your action", `value="bye"`)
}

func TestAnInstructionIsToldOnce(t *testing.T) {
	c := supervised(t, Options{})
	c.send(session.Command{Verb: session.Say, Text: "be brief"})
	c.call(observe).ok("The operator says: be brief")
	c.call(observe).ok().lacks("be brief")
	c.send(session.Command{Verb: session.Say, Text: "be brief"})
	c.call(observe).ok("The operator says: be brief")
}

func TestProgressComesAtOnceAndAgain(t *testing.T) {
	for _, heartbeat := range []time.Duration{time.Hour, time.Millisecond} {
		c := supervised(t, Options{Heartbeat: heartbeat})
		typing := c.begin(typeHello)
		for left := map[bool]int{true: 1, false: 3}[heartbeat == time.Hour]; left > 0; {
			select {
			case message := <-c.progress:
				if strings.Contains(message, "tabstep attach") {
					left--
				}
			case <-c.ctx.Done():
				t.Fatal("no progress")
			}
		}
		c.send(session.Command{Verb: session.Approve, ID: c.question().ID})
		(<-typing).ok()
	}
}

const short = 50 * time.Millisecond

func TestPendingThenWait(t *testing.T) {
	c := supervised(t, Options{Patience: short})
	wait := c.pendingCall(typeHello)
	snapshot, _ := c.run().Snapshot()
	c.call(wait).ok("pending, not executed", "tabstep attach "+snapshot.ID)
	c.call(submit).fails("still pending")
	c.call(observe).ok("still pending", `value=""`)
	c.send(session.Command{Verb: session.Approve, ID: c.question().ID})
	c.outcome(wait).ok("Step 2 ok", `value="hello"`)
	c.call(wait).ok("Step 2 ok")

	wait = c.pendingCall(submit)
	c.outcome(strings.Replace(wait, "}", `,"withdraw":true}`, 1)).fails("withdrawn", "you took it back")
}

func TestAnActionThatRanUnseenIsNotRepeated(t *testing.T) {
	c := supervised(t, Options{Patience: short})
	c.pendingCall(submit)
	c.send(session.Command{Verb: session.Approve, ID: c.question().ID})
	c.awaitStatus(2, session.OK)
	c.call(submit).fails("not executed", "Step 2 ok")
	if snapshot, _ := c.run().Snapshot(); len(snapshot.Steps) != 2 {
		t.Errorf("%d steps, want 2", len(snapshot.Steps))
	}
}

func TestAfterARewindTheCallerDecidesAgain(t *testing.T) {
	c := newRig(t, approving(session.ApproveRisky), Options{}).stdio()
	c.call(typeHello).ok(`value="hello"`)
	c.send(session.Command{Verb: session.Rewind, Step: 1, Text: "try another word"})
	c.call(submit).fails("rewound the browser to just before step 1", "not executed", `value=""`, "paused")
	c.call(`{"command":"verify","text":"Submit"}`).ok("Yes:")
	c.send(session.Command{Verb: session.Resume})
	c.call(typeHello).ok("Step 2 ok", "The operator says: try another word").lacks("rewound")
}

func TestARewindRevivesAFinishedRun(t *testing.T) {
	c := newRig(t, approving(session.ApproveRisky), Options{}).stdio()
	c.call(typeHello).ok()
	c.call(`{"command":"act","action":{"action":"done"}}`).ok()
	c.send(session.Command{Verb: session.Rewind, Step: 1})
	c.send(session.Command{Verb: session.Resume})
	c.call(observe).ok("rewound", `value=""`)
	c.call(typeHello).ok(`value="hello"`)
}

func TestATakeOverWithdrawsTheWaitingStep(t *testing.T) {
	c := supervised(t, Options{})
	waiting := c.begin(submit)
	c.question()
	c.send(session.Command{Verb: session.TakeOver, Action: &session.Action{Kind: session.Type, Target: "E0", Value: "mine"}})
	(<-waiting).fails("withdrawn", "operator did this step", `value="mine"`)
}

func TestAPausedRunShowsItsPageAndHoldsActions(t *testing.T) {
	c := newRig(t, approving(session.ApproveRisky), Options{Patience: short}).stdio()
	c.settle(c.call(observe)).ok()
	c.send(session.Command{Verb: session.Pause})
	c.call(observe).ok("[E0]", "paused")
	wait := c.call(typeHello).ok("pending, not executed", "paused").waitCall()
	c.send(session.Command{Verb: session.Resume})
	c.outcome(wait).ok(`value="hello"`)
}

func TestTheCallerCannotGetAroundAStop(t *testing.T) {
	c := supervised(t, Options{})
	waiting := c.begin(typeHello)
	c.question()
	if err := c.run().Stop(); err != nil {
		t.Fatal(err)
	}
	(<-waiting).fails("not executed", "stopped")
	c.call(typeHello).fails("not executed", "stopped")
	c.call(`{"command":"close"}`).fails("only the operator")
	c.call(observe).ok("stopped", `value=""`)
	c.send(session.Command{Verb: session.Resume})
	c.call(observe).ok("The operator stopped the run", `value=""`)
}

func TestTheOperatorsQuitEndsTheServer(t *testing.T) {
	c := supervised(t, Options{})
	waiting := c.begin(typeHello)
	c.question()
	c.send(session.Command{Verb: session.Quit})
	(<-waiting).fails("ended as stopped")
	if err := <-c.served; err != nil || c.ctx.Err() != nil {
		t.Errorf("serving ended with %v, %v", err, c.ctx.Err())
	}
}

// endingRun has its outcome, and is released only after someone has read that.
type endingRun struct {
	Run
	ended   chan struct{}
	release sync.Once
}

func (r *endingRun) Ended() <-chan struct{} { return r.ended }

func (r *endingRun) Snapshot() (snapshot session.Snapshot, changed <-chan struct{}) {
	r.release.Do(func() { close(r.ended) })
	snapshot.Status, snapshot.State = session.RunStopped, session.StateStopped
	return snapshot, nil
}

func TestARunThatIsEndingIsNotSaidToWaitForAResume(t *testing.T) {
	r := newServedRun(&endingRun{ended: make(chan struct{})}, new(outside.Agent), nil)
	if told := describeHalt(r.now()); !strings.Contains(told, "has ended as stopped") {
		t.Errorf("the caller is told: %s", told)
	}
}

func TestAnUnattendedLimitHoldsUntilClose(t *testing.T) {
	config := approving(session.ApproveNone)
	config.Limits.Steps = 1
	c := newRig(t, config, Options{}).stdio()
	c.call(typeHello).ok("limit")
	c.call(submit).fails("not executed", "limit")
	c.call(`{"command":"close"}`).ok("needs_human")
}
