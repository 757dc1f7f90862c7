package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

func TestAForkFromTheViewerKeepsItsServerAndEachBranchItsOutcome(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), modeltest.NewChat(t, modeltest.Follow())
	u.start("run", "a task", "--backend", "fake", "--model", "openai/first", "--base-url", server.URL, "--expect-text", "missing").exits(3)
	u.ok("fork", "last", "--at", "1", "--no-checks")

	term := u.inTerminal("replay", "last:1")
	term.WaitFor("branch 1/2", "Branch 1 needs human", "Check of text “missing” failed")
	term.Press("]")
	term.WaitFor("branch 2/2", "Run done")
	term.WaitGone("needs human")

	term.Press("r")
	term.WaitFor("Fork before step 2", server.URL)
	term.Press("\t", "nobody/second", ptytest.Enter)
	term.WaitFor("Fork before step 2", "nobody/second", "openai/")
	term.WaitUntil("the reason shows", func() bool { return strings.Contains(term.Screen(), "! ") })
	term.Press("\t", "\x15", "openai/second", ptytest.Enter)
	term.WaitFor("LIVE", "DONE")
	term.Press("q")
	equal(t, "exit code", term.Wait(), 0)
	equal(t, "calls at the run's server", len(server.Requests()), 3)
	branches := u.show("last").Branches
	equal(t, "the agents", branches[0].Agent+" "+branches[2].Agent, "openai/first openai/second")
}

func TestARunStopsOnlyWhenItsLastTerminalIsLost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	owner := u.inTerminal("demo", "--backend", "fake")
	waitsAt(owner, 1)
	first, second := u.inTerminal("attach"), u.inTerminal("attach")
	waitsAt(first, 1)
	waitsAt(second, 1)

	first.Hangup()
	first.Wait()
	owner.Hangup()
	second.Press("a")
	waitsAt(second, 2)
	equal(t, "the state with one terminal left", u.status().State, session.StateWaiting)

	second.Hangup()
	u.reaches(session.StateStopped)
	u.ok("ctl", "quit")
	owner.Wait()
}

func TestATerminalLostDuringStartUpLeavesARunToAttachTo(t *testing.T) {
	t.Parallel()
	u, lost := newUser(t), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		<-lost
		_, _ = io.WriteString(out, "<!doctype html><button>Idle</button>")
	}))
	t.Cleanup(slow.Close)
	term := u.inTerminal("run", "--url", slow.URL, "--approve", "none", "--script", u.file("idle.jsonl", `{"action": "click", "name": "Idle"}`))
	resume := term.Stall() // it answers no query, like a stalled link
	u.until("the run is live", func() bool { return u.start("ctl", "status").code() == 0 })
	term.Hangup()
	resume()
	u.until("the loss is noticed", func() bool {
		return strings.Contains(u.ok("export", "last", "--format", "html", "-o", "-"), "pause")
	})
	close(lost)
	u.reaches(session.StateStopped)
	equal(t, "steps taken with nobody there", len(u.show("last").Steps), 0)

	attached := u.inTerminal("attach")
	attached.WaitFor("STOPPED")
	attached.Press("c")
	waitsAt(attached, 1)
	u.ok("ctl", "quit")
	equal(t, "exit code", term.Wait(), 4)
}
