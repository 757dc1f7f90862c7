package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

func waitsAt(term *ptytest.Terminal, step int) {
	term.WaitFor("WAITING FOR YOU", fmt.Sprintf("Step %d ", step))
}

// answer types into a dialog that the key opens. Keys that arrive together read as a paste.
func answer(term *ptytest.Terminal, key string, typed ...string) {
	term.Press(key)
	term.WaitFor("esc cancel")
	term.Press(typed...)
}

func TestAnOperatorApprovesVetoesEditsStopsAndReplays(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	steps := formScript()
	script := u.file("form.jsonl", steps[0], `{"action": "type", "target": "E0", "value": "nobody"}`,
		`{"action": "select", "selector": "#city", "value": "深圳"}`, steps[2], steps[3])
	term := u.inTerminal("run", "--url", form.URL, "--script", script)

	waitsAt(term, 1)
	term.WaitFor("LIVE", "张三", "the name field is empty")
	term.WaitUntil("the page is drawn", func() bool { return len(term.Images()) > 0 })
	term.Press("a")
	waitsAt(term, 2)
	answer(term, "v", "keep the name", ptytest.Enter)
	waitsAt(term, 3)
	answer(term, "e", ptytest.CtrlU, steps[1], ptytest.CtrlS)
	waitsAt(term, 4)

	term.Press(ptytest.CtrlC)
	term.WaitFor("STOPPED")
	equal(t, "state", u.status().State, session.StateStopped)
	term.Press("c")
	waitsAt(term, 4)
	term.Press("a")
	term.WaitFor("WAITING FOR YOU", "POST", "/submit")
	form.received(t)
	term.Press("a")
	term.WaitFor("DONE")
	term.Press("q")
	equal(t, "exit code", term.Wait(), 0)
	term.WaitFor("done after 5 steps", "tabstep replay")
	equal(t, "the alternate screen is left", term.FullScreen(), false)
	form.received(t, formBody)

	stored := u.show("last")
	equal(t, "steps", statuses(stored.Steps), "ok vetoed ok ok ok")
	contains(t, stored.Step(2).Result, "keep the name")
	equal(t, "what the agent proposed", stored.Step(3).Proposed.Value, "深圳")
	u.leavesNothing()

	before := form.count()
	viewer := u.inTerminal("replay", "last", "--step", "1")
	viewer.WaitFor("REPLAY", "Step 1 ")
	viewer.Press("j")
	viewer.WaitFor("Step 2 ", "vetoed", "keep the name")
	equal(t, "browsers during a replay", len(u.browsers()), 0)
	viewer.Press(ptytest.CtrlC)
	equal(t, "the replay's exit code", viewer.Wait(), 0)
	equal(t, "requests during the replay", form.count()-before, 0)
}

func TestHoldingAApprovesOneStep(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	term := u.inTerminal(u.typing(20)...)
	waitsAt(term, 1)
	term.Hold("a", 2500*time.Millisecond)
	waitsAt(term, 2)
	u.ok("ctl", "quit")
	equal(t, "exit code", term.Wait(), 4)
	equal(t, "steps", statuses(u.show("last").Steps), "ok withdrawn")
}

func TestAnEscapeSequenceFromAPageOrAReasonNeverReachesTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = `\u001b]2;owned\u0007\u001b[31337m\u009b31337m\u202e`
	u, page := newUser(t), newSite(t, `<button>x</button><script>
document.title = document.querySelector("button").textContent = "Title`+hostile+`"</script>`)
	script := u.file("hostile.jsonl", `{"action": "click", "target": "E0", "reason": "Reason`+hostile+`"}`, `{"action": "done", "value": "`+hostile+`"}`)
	term := u.inTerminal("run", "--url", page.URL, "--script", script)
	waitsAt(term, 1)
	term.WaitFor("Reason␛]2;owned")
	term.Press("a")
	term.WaitFor("DONE")
	term.Press("q")
	term.Wait()

	list := u.inTerminal()
	list.WaitFor("hostile.jsonl")
	list.Press(ptytest.Enter)
	list.WaitFor("REPLAY")
	all := term.Raw() + list.Raw() + u.ok("show", "last") + u.ok("show", "last", "--step", "1") + u.ok("show", "last", "--json")
	for _, sequence := range []string{"\x1b]2;owned", "\x1b[31337m", "\u009b", "\u202e"} {
		if strings.Contains(all, sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func TestAClosedTerminalIsAStopThatCanBeAttached(t *testing.T) {
	t.Parallel()
	u, chatter := newUser(t), newSite(t, chatterPage)
	term := u.inTerminal("run", "--url", chatter.URL, "--script", u.file("idle.jsonl", `{"action": "click", "name": "Idle"}`))
	waitsAt(term, 1)
	chatter.chatters(u)
	term.Hangup()
	u.reaches(session.StateStopped)
	chatter.isSilent(t)

	attached := u.inTerminal("attach")
	attached.WaitFor("STOPPED")
	attached.Press("c")
	waitsAt(attached, 1)
	attached.Press("a")
	attached.WaitFor("DONE")
	attached.Hangup()
	attached.Wait()
	equal(t, "the first process's exit code", term.Wait(), 0)
	equal(t, "status", u.show("last").Status, session.RunDone)
	u.leavesNothing()
}

func TestAttachWaitsForARunAndALostOperatorStopsIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first := u.inTerminal("attach")
	first.WaitFor("waiting for the next")
	run := u.start(u.typing(3)...)
	waitsAt(first, 1)
	second := u.inTerminal("attach", "last")
	waitsAt(second, 1)
	second.Press("a")
	waitsAt(first, 2)

	first.Hangup()
	second.Hangup()
	u.reaches(session.StateStopped)
	third := u.inTerminal("attach")
	third.WaitFor("STOPPED")
	u.ok("ctl", "quit")
	equal(t, "attach's exit code", third.Wait(), 0)
	third.WaitFor("stopped after 2 steps")
	run.exits(4)
}

func TestCtrlCOnPlainLinesStopsAndThenEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	term := u.inTerminal(u.typing(3, "--no-tui")...)
	term.WaitFor("step 1 is waiting for you")
	term.Press(ptytest.CtrlC)
	term.WaitFor("ctrl+c again")
	equal(t, "state", u.status().State, session.StateStopped)
	term.Press(ptytest.CtrlC)
	equal(t, "exit code", term.Wait(), 4)
}

func TestTheDemoTeachesARewindAndAVeto(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	term := u.inTerminal("demo", "--hold-writes=false")
	for step := 1; step <= 4; step++ {
		waitsAt(term, step)
		term.WaitFor("scripted", "press a to approve")
		term.Press("a")
	}
	waitsAt(term, 5)
	term.WaitFor("A mistake!")
	term.Press("a")
	waitsAt(term, 6)
	term.WaitFor("select step 5 with k, then press r")
	term.Press("k")
	term.WaitFor("Step 5 ")
	answer(term, "r", ptytest.Enter)
	term.WaitFor("Rewound, and nothing was sent twice")
	term.Press("c")
	waitsAt(term, 7)
	term.WaitFor("take the other way")
	answer(term, "v", ptytest.Enter)
	waitsAt(term, 8)
	rewound := u.show("last").Branches[1]
	equal(t, fmt.Sprint("fidelity, with the differences ", rewound.Differences), rewound.Fidelity, session.FidelityExact)
}

func TestAReplayForksOnRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("demo", "--backend", "fake", "--approve", "none")
	term := u.inTerminal("replay", "--step", "3")
	term.WaitFor("REPLAY", "Step 3 ")
	answer(term, "r", ptytest.Enter)
	waitsAt(term, 5)
	term.Press("a")
	term.WaitFor("DONE")
	term.Press("q")
	equal(t, "exit code", term.Wait(), 0)
	equal(t, "the fork's first parent", u.show("last").Steps[4].Parent, 2)

	comparison := u.inTerminal("diff", "last:1", "last:2")
	comparison.WaitFor("Submit")
	comparison.Press("q")
	equal(t, "diff's exit code", comparison.Wait(), 0)
}
