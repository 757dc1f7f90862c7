package tui_test

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

func TestTheAgentsQuestionIsAnsweredOpenlyAsASecretOrNotAtAll(t *testing.T) {
	u := supervise(t, scene{terminal: ptytest.Options{Cols: 80, Rows: 24}, script: `
{"action": "ask", "value": "Which account?", "reason": "there are two"}
{"action": "ask", "value": "What is the verification code?"}
{"action": "ask", "value": "And your salary?"}
{"action": "done", "value": "Signed in"}`})
	u.WaitFor("WAITING FOR YOU", "? The agent asks", "Which account?", "there are two", "a answer", "v decline")
	if screen := u.Screen(); strings.Contains(screen, "e edit") || strings.Contains(screen, "c continue") {
		t.Errorf("the footer offers a key that cannot work:\n%s", screen)
	}
	u.reads("a", "Answer the agent", "[ ] Secret")
	u.reads(enter, "needs some text")
	u.reads("the joint one"+enter, "WAITING FOR YOU", "verification code")
	u.reads("a", "[x] Secret")
	u.reads("481516", "••••••")
	u.reads(enter, "WAITING FOR YOU", "salary")
	u.reads("v", "Decline this question")
	u.reads(enter, "DONE", "i next task")

	u.sees(session.OK, session.OK, session.Vetoed, session.OK)
	steps := u.snapshot().Steps
	if steps[0].Note != "the joint one" || steps[1].Note != "{{ANSWER_1}}" || strings.Contains(u.Raw(), "481516") {
		t.Errorf("the answers are %q and %q, or the secret reached the terminal", steps[0].Note, steps[1].Note)
	}
	u.reads("i", "The next task")
	u.reads("Now sign out"+enter, "branch 2/2")
	if task := u.snapshot().Branches[1].Task; task != "Now sign out" {
		t.Errorf("the new branch's task is %q", task)
	}
}
