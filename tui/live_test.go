package tui_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

func TestApproveVetoEditAndFinish(t *testing.T) {
	t.Parallel()
	for name, terminal := range map[string]ptytest.Options{"80x24": {Cols: 80, Rows: 24}, "200x60": {Cols: 200, Rows: 60, Sixel: true}} {
		t.Run(name, func(t *testing.T) {
			u := supervise(t, scene{terminal: terminal, config: func(config *session.Config) {
				config.Checks = []session.Check{{Kind: session.CheckText, Want: "Hopper"}, {Kind: session.CheckText, Want: "Turing"}}
			}})
			u.WaitFor("LIVE", `type "张三" in textbox`, `"action": "type"`, "the name field is empty", "before #1")
			u.approves(1)

			u.isAsked(2)
			u.Press("v", "not Ada", enter)

			u.isAsked(3)
			u.Press("e", " Hopper")
			u.WaitFor("Edit step 3", `"Grace Hopper"`)
			u.Press(ctrlS)

			u.isAsked(4)
			u.WaitFor("submits a form")
			u.Press("a")
			u.WaitFor("DONE, 1 CHECK FAILED", "“Hopper” passed", "“Turing” failed")

			u.sees(session.OK, session.Vetoed, session.OK, session.OK, session.OK)
			steps := u.snapshot().Steps
			if !strings.Contains(steps[1].Result, "not Ada") || steps[2].Action.Value != "Grace Hopper" {
				t.Errorf("the veto's result is %q, and the edited value %q", steps[1].Result, steps[2].Action.Value)
			}
			u.Press("q")
			u.leaves()
			u.WaitUntil("the screen is given back", func() bool { return !u.FullScreen() })
			if u.err != nil || u.snapshot().Live {
				t.Errorf("after quitting: error %v, live %v", u.err, u.snapshot().Live)
			}
		})
	}
}

func TestHoldingAApprovesOneStep(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Hold("a", 2*time.Second)
	u.Press("?")
	u.WaitFor("Emergency stop")
	u.escapes("Emergency stop")
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)
}

func TestTypedAheadKeysApproveOneStep(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("aaaa")
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)
}

func TestKeysThatSoundLikeNoAndPastesNeverExecute(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("n", "s", enter, enter, "\x1b[200~a\x1b[201~", "e", enter, enter)
	u.WaitFor("Edit step 1")
	u.escapes("Edit step 1")
	u.isAsked(1)
	u.sees(session.Waiting)
}

func TestABadEditIsExplainedAndKept(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("e", ptytest.CtrlU, `{"action": "click", "name": "Nowhere"}`, ctrlS)
	u.WaitFor("Edit step 1", `"Nowhere"}`, "! There is no element")
	u.sees(session.Waiting)
	u.Press(ptytest.CtrlU, `{"action": "type", "target": "E0", "value": "fine"}`, ctrlS)
	u.isAsked(2)
}

func TestContinueRunsUntilSomethingRiskyOrABreakpoint(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("b", "sometimes", enter)
	u.WaitFor("Breakpoints", "! ")
	u.Press(ptytest.CtrlU, "step:3", enter)
	u.WaitFor("1 breakpoint")
	u.isAsked(1)
	u.Press("c")
	u.isAsked(3)
	u.WaitFor("step:3")
	u.Press("b", "1", enter)
	u.WaitGone("1 breakpoint")
	u.isAsked(3)
	u.Press("c")
	u.isAsked(4)
	u.sees(session.OK, session.OK, session.OK, session.Waiting)
}

func TestInstructPauseAndAskAgain(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("i", "use 上海", enter)
	u.WaitFor("The agent will read that")
	u.Press(" ")
	u.WaitFor("pauses after this")
	u.approves(1)
	u.WaitFor("PAUSED")
	u.Press(" ")
	u.WaitFor("c continues")
	u.Press("c")
	u.isAsked(2)
	u.Press("R", "think harder", enter)
	u.isAsked(3)
	u.sees(session.OK, session.Withdrawn, session.Waiting)
	if !u.agent.heard("use 上海") || !u.agent.heard("think harder") {
		t.Errorf("the agent was told %q", u.agent.told)
	}
}

func TestCtrlCStopsInEveryDialog(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string]string{
		"none": "", "veto": "v", "edit": "e", "instruct": "i", "rewind": "r", "take over": "t", "breakpoints": "b",
		"search": "/", "help": "?", "quit": "q", "branches": "B", "history": "k", "after continue": "c",
	} {
		t.Run(name, func(t *testing.T) {
			u := supervise(t, scene{})
			u.isAsked(1)
			u.Press(keys, ctrlC)
			u.WaitFor("STOPPED")
			u.Press("G", "a")
			u.WaitFor("the run is stopped")
			u.sees(session.Waiting)
			u.Press("c")
			u.approves(1)
			u.isAsked(2)
		})
	}
}

// That no command follows later is shown on a simulated clock, in sender_test.go.
func TestAKeyJustBeforeCtrlCDoesNotUndoIt(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("e", ctrlS, ctrlC, "c", ctrlC)
	u.WaitFor("STOPPED")
	if snapshot := u.snapshot(); snapshot.State != session.StateStopped {
		t.Errorf("the run is %s, want stopped", snapshot.State)
	}
	u.sees(session.Waiting)
}

func TestCtrlCStopsWhileTheTerminalTakesNothing(t *testing.T) {
	u := supervise(t, scene{terminal: ptytest.Options{Cols: 200, Rows: 60, Sixel: true}})
	u.isAsked(1)
	resume := u.Stall()
	u.Press("m", "+", "z", "+", ctrlC)
	for {
		snapshot, changed := u.run.Snapshot()
		if snapshot.State == session.StateStopped {
			break
		}
		<-changed
	}
	resume()
	u.WaitFor("STOPPED")
}

func TestAStepThatHasNotReachedTheTerminalCannotBeApproved(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	resume := u.Stall()
	for range 4 {
		u.Press("a")
		time.Sleep(400 * time.Millisecond) // deliberate presses, at a frozen screen
	}
	resume()
	u.isAsked(2)
	u.sees(session.OK, session.Waiting)
}

func TestALostTerminalIsAStop(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Hangup()
	u.leaves()
	if snapshot := u.snapshot(); !errors.Is(u.err, tui.ErrTerminalLost) || snapshot.State != session.StateStopped || !snapshot.Live {
		t.Errorf("error %v, state %s, live %v", u.err, snapshot.State, snapshot.Live)
	}
}

func TestForeignTextNeverReachesTheTerminalAsCommands(t *testing.T) {
	const hostile, escaped = "\x1b]0;pwned\a\x1b[9;9H\u009b2J\u202e", `\u001b]0;pwned\u0007\u001b[9;9H\u009b2J\u202e`
	u := supervise(t, scene{
		shop:    &shop{title: hostile},
		script:  `{"action": "type", "target": "E0", "value": "` + escaped + `", "reason": "` + escaped + `"}` + formScript,
		config:  func(config *session.Config) { config.Run.Task, config.Run.Agent = hostile, hostile },
		options: tui.Options{Advice: func(session.Snapshot) string { return hostile }},
	})
	u.isAsked(1)
	u.WaitFor("␛]0;pwned")
	for keys, title := range map[string]string{"v": "Veto step", "e": "Edit step", "r": "Rewind to", "i\x1b[200~\u202e\u009b\x1b[201~": "Instruct the"} {
		u.Press(keys)
		u.WaitFor(title)
		u.escapes(title)
	}
	u.approves(1)
	u.isAsked(2)
	u.Press("k")
	for pane, text := range map[string]string{"2": "Decided", "3": "Elements", "6": "Turn 1", "7": "Backend"} {
		u.Press(pane)
		u.WaitFor(text)
	}
	for _, forbidden := range []string{"\x1b]0;pwned", "\x1b[9;9H\u009b", "\u009b", "\u202e"} {
		if strings.Contains(u.Raw(), forbidden) {
			t.Errorf("the terminal was sent %q", forbidden)
		}
	}
}

func TestAHeldRequestIsShownDecodedAndSentOrDropped(t *testing.T) {
	shop := &shop{posts: true}
	click := `{"action": "click", "name": "Submit"}` + "\n"
	u := supervise(t, scene{shop: shop, script: strings.Repeat(click, 4), terminal: ptytest.Options{Cols: 80, Rows: 24},
		config: func(config *session.Config) { config.Guards = session.Guards{Repeats: -1, Stalls: -1} }})
	for step, answer := range []string{"v" + enter, "a", "A"} {
		u.approves(step + 1)
		u.WaitFor("WAITING FOR YOU", "Send?", "POST http://shop.test/orders", "blue kettle", "$42", "a send", "v drop", "A always")
		if sent := int(shop.orders.Load()); sent != step/2 {
			t.Fatalf("%d orders before answer %d", sent, step+1)
		}
		u.Press(answer)
	}
	u.approves(4)
	u.WaitFor("DONE")
	if sent := shop.orders.Load(); sent != 3 {
		t.Errorf("%d orders, want 3", sent)
	}
}

func TestABackgroundRequestWaitsBehindTheStep(t *testing.T) {
	shop := &shop{}
	u := supervise(t, scene{shop: shop})
	u.isAsked(1)
	u.Press("i", "half a thou")
	go shop.post(t.Context(), "/autosave")
	u.WaitFor("2 in the queue", "half a thou")
	u.WaitUntil("the bell rings for each", func() bool { return u.Bells() == 2 })
	if !strings.Contains(u.Title(), "waiting") {
		t.Errorf("the window's title is %q", u.Title())
	}
	u.escapes("half a thou")
	u.Press("w")
	u.WaitFor("WAITING FOR YOU", "Send?", "/autosave", "by itself")
	u.Press("a")
	u.isAsked(1)
	u.WaitUntil("it is sent", func() bool { return shop.orders.Load() == 1 })
	u.sees(session.Waiting)
}

func TestANewSiteIsAskedAbout(t *testing.T) {
	u := supervise(t, scene{script: `{"action": "navigate", "value": "https://elsewhere.test/deal", "reason": "it is cheaper"}` + formScript})
	u.WaitFor("WAITING FOR YOU", "New site?", "https://elsewhere.test/deal", "it is cheaper", "a allow once", "V never")
	u.Press("v", enter)
	u.isAsked(2)
	u.sees(session.Vetoed, session.Waiting)
}

func TestReadingHistoryIsNotDisturbedAndCannotApprove(t *testing.T) {
	u := supervise(t, scene{})
	u.approves(1)
	u.isAsked(2)
	u.Press("k", "a")
	u.WaitFor("HISTORY", "you are reading history")
	must(t, u.run.Send(t.Context(), session.Command{Verb: session.Approve, ID: u.snapshot().Queue[0].ID}))
	u.WaitFor("HISTORY", "✓ Step 1 ", `3 ▶ type "Grace"`)
	u.Press(escape)
	u.isAsked(3)
}

func TestAnAnswerThatComesSecondChangesNothing(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("v", "too late")
	u.WaitFor("too late")
	must(t, u.run.Send(t.Context(), session.Command{Verb: session.Approve, ID: u.snapshot().Queue[0].ID}))
	u.WaitFor(`2 ▶ type "Ada"`)
	u.Press(enter)
	u.WaitFor("Veto step 1", "too late", "nothing waits")
	u.sees(session.OK, session.Waiting)
}

func TestTakeOverByPickingTypingAndClicking(t *testing.T) {
	u := supervise(t, scene{terminal: ptytest.Options{Cols: 120, Rows: 36}, options: tui.Options{Graphics: "blocks"}})
	u.isAsked(1)
	u.Press("t", "textbox")
	u.WaitFor("Take over", "E0")
	u.Press(enter, "mine", ctrlS)
	u.WaitFor("PAUSED", `✓ Step 2 type "mine"`, "yours")

	u.Press("t", "press Backspace", ctrlS)
	u.WaitFor("PAUSED", "Step 3 press Backspace")

	u.Press("t")
	u.WaitFor("Take over", "E1")
	u.clicksOn(" Submit ")
	u.WaitFor(`▌button "Submit"`)
	u.clicksOn(" Submit ")
	u.WaitFor("PAUSED", `✓ Step 4 click button "Submit"`)
	u.Press("c")
	u.isAsked(5)
}

func TestAPasswordIsNotEchoedWhileTakingOver(t *testing.T) {
	u := supervise(t, scene{shop: &shop{secretive: true}})
	u.isAsked(1)
	u.reads("t", "Take over", "E0")
	u.reads(enter+"hunter2", "•••••••")
	if strings.Contains(u.Raw(), "hunter") {
		t.Error("the password reached the terminal")
	}
}

func TestQuitAsksFirstAndDetachLeavesTheRunWaiting(t *testing.T) {
	u := supervise(t, scene{options: tui.Options{Detachable: true}})
	u.isAsked(1)
	u.Press("q")
	u.WaitFor("End this run?")
	u.Press("n")
	u.isAsked(1)
	u.Press("d")
	u.leaves()
	if !u.result.Detached || u.snapshot().State != session.StateWaiting {
		t.Errorf("result %+v, state %s", u.result, u.snapshot().State)
	}

	again := view(t, u.run, ptytest.Options{}, tui.Options{})
	again.isAsked(1)
	again.Press("q", "y")
	again.leaves()
	if status := u.snapshot().Status; status != session.RunStopped {
		t.Errorf("the run is %s, want stopped", status)
	}
}

func TestTheUIEndsWithItsRun(t *testing.T) {
	u := supervise(t, scene{options: tui.Options{Advice: func(s session.Snapshot) string { return "the run is " + string(s.State) }}})
	u.WaitFor("» the run is waiting")
	must(t, u.run.Send(t.Context(), session.Command{Verb: session.Quit}))
	u.leaves()
	must(t, u.err)
}

func TestTheFooterOfAStopOnAHeldRequestOffersWhatWorks(t *testing.T) {
	shop := &shop{posts: true}
	u := supervise(t, scene{shop: shop, script: `{"action": "click", "name": "Submit"}` + formScript, terminal: ptytest.Options{Cols: 44, Rows: 20}})
	u.isAsked(1)
	go shop.post(t.Context(), "/autosave")
	u.Press("a")
	u.WaitUntil("both are held", func() bool {
		queue := u.snapshot().Queue
		return len(queue) == 2 && queue[0].Kind == session.PendingRequest
	})
	u.Press(ctrlC)
	u.WaitFor("STOPPED", "Send?", " c continue  v drop ")
	u.reads("v", "Drop this request")
}
