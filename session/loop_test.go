package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

func unattended(t *testing.T, config session.Config, turns ...string) *run {
	config.Approval = session.ApproveNone
	if config.Agent == nil {
		config.Agent = agentOf(t, turns...)
	}
	return start(t, config)
}

func TestResultsSayWhatChanged(t *testing.T) {
	snapshot := unattended(t, session.Config{}, clickAir, typeHello, clickSubmit, done).ends(session.RunDone, "no_effect ok ok ok")
	wantText(t, snapshot.Steps[0].Result, "Nothing changed")
	click := snapshot.Steps[2]
	wantText(t, click.Result, `Clicked button "Submit"`, "of the picture changed")
	if click.Changed < 0.08 || click.Changed > 0.12 || click.Before == click.After || snapshot.Summary != "sent" {
		t.Errorf("click = %+v, summary %q", click, snapshot.Summary)
	}
}

func TestTheRestOfATurnIsSkippedAfterAFailure(t *testing.T) {
	batch := typeHello + "\n" + `{"action": "click", "target": "E7"}` + "\n" + clickSubmit
	snapshot := unattended(t, session.Config{}, batch, done).ends(session.RunDone, "ok failed skipped ok")
	if got := snapshot.Steps[2].Result; got != "Not executed: an earlier action in this turn failed." {
		t.Errorf("result = %q", got)
	}
}

func TestAnEditRunsInTheStepsPlaceAndASlipKeepsItWaiting(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello)})
	id := r.pending().ID
	r.refuses(session.Command{Verb: session.Edit, ID: id, Action: action(t, `{"action": "click", "target": "E5"}`)}, "no element E5")
	r.send(session.Command{Verb: session.Edit, ID: id, Action: action(t, typeBye)})
	step := r.ends(session.RunDone, "ok").Steps[0]
	if step.Action.Value != "bye" || step.Proposed.Value != "hello" || r.screen.done()[0].Action.Value != "bye" {
		t.Errorf("step = %+v", step)
	}
}

func TestContinueRunsUntilSomethingRisky(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello, typeBye, clickSubmit, typeHello)})
	r.send(session.Command{Verb: session.Continue, ID: r.pending().ID})
	waiting := r.pending()
	wantText(t, r.now().Step(waiting.Step).Risk, "submits a form")
	r.approve()
	if next := r.pending(); waiting.Step != 3 || next.Step != 4 {
		t.Errorf("steps %d and %d waited, want 3 and 4", waiting.Step, next.Step)
	}
}

func TestPauseHoldsAtTheBoundaryAndInstructionsArriveOnce(t *testing.T) {
	agent := agentOf(t, typeHello, typeBye, done)
	r := start(t, session.Config{Agent: agent})
	r.pending()
	r.send(session.Command{Verb: session.Pause})
	r.send(session.Command{Verb: session.Say, Text: "be brief"})
	r.approve()
	if paused := r.in(session.StatePaused); statuses(paused) != "ok" || !paused.ElapsedAt.IsZero() {
		t.Fatalf("paused with steps %q and the clock at %v", statuses(paused), paused.ElapsedAt)
	}
	r.send(session.Command{Verb: session.Resume})
	r.pending()
	if told := agent.lastTold().Instructions; !slices.Equal(told, []string{"be brief"}) {
		t.Errorf("instructions = %q", told)
	}
	r.approve()
	r.ends(session.RunDone, "ok ok ok")
	if told := agent.lastTold(); len(told.Instructions) != 0 || told.Path[1].Instructions[0] != "be brief" {
		t.Errorf("the last turn was told %q", told.Instructions)
	}
}

func TestStopCancelsTheAgentsCall(t *testing.T) {
	called, cancelled := make(chan struct{}, 2), make(chan struct{}, 2)
	r := start(t, session.Config{Agent: agentFunc(func(ctx context.Context, _ session.Situation) (*session.Turn, error) {
		called <- struct{}{}
		<-ctx.Done()
		cancelled <- struct{}{}
		return nil, ctx.Err()
	})})
	<-called
	r.stop()
	<-cancelled
	r.send(session.Command{Verb: session.Resume})
	<-called
}

func TestAnUnavailableModelPausesOrNeedsAHuman(t *testing.T) {
	var up atomic.Bool
	script := agentOf(t, done)
	flaky := agentFunc(func(ctx context.Context, situation session.Situation) (*session.Turn, error) {
		if up.Load() {
			return script.Next(ctx, situation)
		}
		return nil, fmt.Errorf("%w: connection refused", session.ErrUnavailable)
	})
	unattended(t, session.Config{Agent: flaky}).ends(session.RunNeedsHuman, "")

	r := start(t, session.Config{Agent: flaky})
	wantText(t, r.in(session.StatePaused).Notice, "connection refused")
	up.Store(true)
	r.send(session.Command{Verb: session.Resume})
	r.ends(session.RunDone, "ok")
}

func TestAnAgentThatPanicsFailsAnUnattendedRun(t *testing.T) {
	r := unattended(t, session.Config{Agent: agentFunc(func(context.Context, session.Situation) (*session.Turn, error) { panic("oops") })})
	wantText(t, r.ends(session.RunFailed, "").Summary, "oops")
}

func TestALostScreenLeavesAnUnknownStep(t *testing.T) {
	screen := newScreen()
	screen.during = func(context.Context, session.Order) error { return errors.New("the browser died") }
	wantText(t, unattended(t, session.Config{Screen: screen}, clickSubmit).ends(session.RunFailed, "unknown").Summary, "the browser died")
}

func TestAnAgentCanTakeItsProposalBack(t *testing.T) {
	agent, withdraw := agentOf(t, clickSubmit), make(chan struct{})
	agent.turns[0][0].Withdraw = withdraw
	r := start(t, session.Config{Agent: agent})
	r.pending()
	close(withdraw)
	if step := r.ends(session.RunDone, "withdrawn").Steps[0]; step.DecidedBy != session.ByAgent {
		t.Errorf("decided by %s", step.DecidedBy)
	}
}

func TestTakeOverRecordsTheOperatorsStepAndHandsBack(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, clickSubmit)})
	r.pending()
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, typeBye)})
	r.refuses(session.Command{Verb: session.TakeOver, Action: action(t, `{"action": "click", "target": "E9"}`)}, "no element E9")
	r.in(session.StatePaused)
	r.send(session.Command{Verb: session.Resume})
	r.approve()
	if own := r.ends(session.RunDone, "withdrawn ok ok").Steps[1]; !own.Manual || own.DecidedBy != session.ByOperator {
		t.Errorf("step 2 = %+v", own)
	}
}

func TestAskAgainCanSwitchTheModel(t *testing.T) {
	other := agentOf(t, done)
	r := start(t, session.Config{Agent: agentOf(t, clickSubmit), NewAgent: func(string) (session.Agent, error) { return other, nil }})
	r.send(session.Command{Verb: session.AskAgain, ID: r.pending().ID, Model: "openai/other", Text: "think"})
	if snapshot := r.ends(session.RunDone, "withdrawn ok"); snapshot.Agent != "openai/other" || other.lastTold().Instructions[0] != "think" {
		t.Errorf("agent %s was told %q", snapshot.Agent, other.lastTold().Instructions)
	}
}

func TestTheLastTurnsChecklistIsShown(t *testing.T) {
	r := unattended(t, session.Config{Agent: agentFunc(func(context.Context, session.Situation) (*session.Turn, error) {
		return &session.Turn{Checklist: "[x] all", Proposals: []session.Proposal{{Action: session.Action{Kind: session.Done}}}}, nil
	})})
	if got := r.ends(session.RunDone, "ok").Checklist; got != "[x] all" {
		t.Errorf("checklist = %q", got)
	}
}

func TestChecksReadThePageNotTheAgentsWord(t *testing.T) {
	config := session.Config{Checks: []session.Check{{Kind: session.CheckText, Want: "Submitted"}}}
	unattended(t, config, clickSubmit, done).ends(session.RunDone, "ok ok")
	wantText(t, unattended(t, config, typeHello, done).ends(session.RunNeedsHuman, "ok ok").Summary, `text "Submitted" failed`)
	unattended(t, config, typeHello).ends(session.RunNeedsHuman, "ok")
}

func TestGuardsAdviseFirstAndThenTrip(t *testing.T) {
	var stalls []string
	for x := range 8 {
		stalls = append(stalls, fmt.Sprintf(`{"action": "click", "x": %d, "y": 1}`, x))
	}
	for name, c := range map[string]struct {
		turns   []string
		advised int
		steps   string
	}{
		"repeat": {slices.Repeat([]string{clickAir}, 9), 3, strings.Repeat("no_effect ", 4)},
		"miss":   {slices.Repeat([]string{`{"action": "click", "target": "E9"}`}, 9), 3, strings.Repeat("failed ", 4)},
		"stall":  {stalls, 5, strings.Repeat("no_effect ", 6)},
		"cycle":  {slices.Repeat([]string{typeHello, typeBye}, 9), 4, strings.Repeat("ok ", 6)},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := unattended(t, session.Config{}, c.turns...).ends(session.RunNeedsHuman, strings.TrimSpace(c.steps))
			first := slices.IndexFunc(snapshot.Steps, func(step *session.Step) bool { return strings.Contains(step.Result, "Try another way") })
			if first+1 != c.advised {
				t.Errorf("first advised at step %d, want %d", first+1, c.advised)
			}
		})
	}
	off := session.Config{Guards: session.Guards{Repeats: -1, Stalls: -1}}
	unattended(t, off, slices.Repeat([]string{clickAir}, 7)...).ends(session.RunDone, strings.TrimSpace(strings.Repeat("no_effect ", 7)))
}

func TestLimitsEndAnUnattendedRun(t *testing.T) {
	today := func(context.Context) (session.Usage, error) { return session.Usage{Cost: new(9.0)}, nil }
	for want, c := range map[string]struct {
		limits session.Limits
		steps  string
	}{
		"2 steps":        {session.Limits{Steps: 2}, "ok ok"},
		"150 tokens":     {session.Limits{Tokens: 150}, "ok ok"},
		"limit of $0.5":  {session.Limits{Cost: 0.5}, "ok"},
		"today's cost":   {session.Limits{DayCost: 5}, ""},
		"limit of 1ns (": {session.Limits{Time: time.Nanosecond}, ""},
	} {
		agent := agentOf(t, typeHello, typeBye, clickSubmit)
		agent.usage = session.Usage{InputTokens: new(100), Cost: new(0.5)}
		r := unattended(t, session.Config{Agent: agent, Limits: c.limits, SpentToday: today})
		wantText(t, r.ends(session.RunNeedsHuman, c.steps).Summary, want)
	}
}

func TestResumingGrantsALimitAgain(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello, typeBye, done), Approval: session.ApproveRisky, Limits: session.Limits{Steps: 2}})
	wantText(t, r.in(session.StatePaused).Notice, "Limits.Steps")
	r.send(session.Command{Verb: session.Resume})
	r.ends(session.RunDone, "ok ok ok")
}

func TestBreakpointsMakeAStepWait(t *testing.T) {
	for breakpoint, want := range map[session.Breakpoint]session.StepID{
		"action:done": 5, "step:3": 3, "text:BYE": 4, "url:synthetic*/": 1, "error": 3,
	} {
		r := unattended(t, session.Config{Breakpoints: []session.Breakpoint{breakpoint}}, typeHello, `{"action": "click", "target": "E9"}`, typeBye, clickSubmit, done)
		if got := r.pending().Step; got != want {
			t.Errorf("%s held step %d, want %d", breakpoint, got, want)
		}
		r.approve()
		r.until("the end", func(s session.Snapshot) bool { return s.Status == session.RunDone })
	}
}

func TestAStepIsWithdrawnIfThePageNavigatesWhileItWaits(t *testing.T) {
	var navigated atomic.Bool
	screen := newScreen()
	screen.seen = func(frame *session.Frame) {
		if !navigated.Load() {
			frame.URL, frame.Elements[1].Name = "http://synthetic.invalid/earlier", "Next"
		}
	}
	r := start(t, session.Config{Screen: screen, Agent: agentOf(t, `{"action": "click", "target": "E1"}`)})
	r.pending()
	navigated.Store(true)
	r.stop()
	r.until("a look at the stopped page", func(s session.Snapshot) bool { return s.Frame == 2 })
	r.send(session.Command{Verb: session.Resume})
	r.approve()
	wantText(t, r.ends(session.RunDone, "withdrawn").Steps[0].Result, "the page went to")
}

func TestARefThatOutlivedItsPageIsNotFollowed(t *testing.T) {
	screen := newScreen()
	screen.seen = func(frame *session.Frame) {
		if len(screen.done()) == 0 {
			frame.URL, frame.Elements[1].Name = "http://synthetic.invalid/earlier", "Next"
		}
	}
	r := unattended(t, session.Config{Screen: screen}, typeHello+"\n"+`{"action": "click", "target": "E1"}`)
	wantText(t, r.ends(session.RunDone, "ok withdrawn").Steps[1].Result, "after you saw it")
}

func TestAnAgentCannotReachTheControlsThroughItsReader(t *testing.T) {
	agent := agentOf(t, done)
	unattended(t, session.Config{Agent: agent}).ends(session.RunDone, "ok")
	if _, steers := agent.lastTold().Reader.(session.Controller); steers {
		t.Error("the agent could approve its own steps")
	}
}
