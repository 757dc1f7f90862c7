package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestAnOperatorAnswersThreeWaitingRunsFromTheList(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	list := func() []struct{ ID, Task, State string } {
		return decode[[]struct{ ID, Task, State string }](t, u.ok("ls", "--json"))
	}
	tasks := []string{"Renew the certificate of the staging cluster", "Order toner for the second floor", "File the March expenses"}
	var runs []*process
	start := func(task string) {
		runs = append(runs, u.start(u.typing(1, task, "--json")...))
		runs[len(runs)-1].event("waiting", 1)
	}
	start(tasks[0])
	start(tasks[1])
	equal(t, "ls --json", list()[0].State, "waiting")
	contains(t, u.ok("ls"), "live: waiting")

	term := u.inTerminal("attach")
	term.WaitFor("2 WAITING", "▶ waiting", "Renew the certificate of the", `step 1: type "entry 1"`)
	start(tasks[2])
	term.WaitFor("3 WAITING", tasks[2])
	if screen := term.Screen(); strings.Index(screen, "Order toner") > strings.Index(screen, tasks[2]) || term.Bells() == 0 {
		t.Errorf("the longest wait is not first, or no bell rang:\n%s", screen)
	}

	term.Press("w")
	term.WaitFor("WAITING FOR YOU", tasks[0], "2 other runs waiting")
	term.Press("w")
	term.WaitFor("WAITING FOR YOU", tasks[1])
	term.Press("a")
	runs[1].exits(0)
	term.WaitFor("2 WAITING")
	term.Press("w")
	term.WaitFor("WAITING FOR YOU", tasks[0])
	term.Press("d")
	term.WaitFor("2 WAITING")

	term.Press("S")
	term.WaitFor("Stopped 2 runs", "■ STOPPED")
	for _, run := range list() {
		equal(t, "the state of "+run.Task, run.State, map[bool]string{false: "stopped"}[run.Task == tasks[1]])
		if run.State != "" {
			u.ok("ctl", "resume", "--run", run.ID)
		}
	}
	for waiting, run := range []int{0, 2} {
		term.WaitFor(fmt.Sprint(2-waiting, " WAITING"))
		term.Press("w")
		term.WaitFor("WAITING FOR YOU", tasks[run])
		term.Press("a")
		runs[run].exits(0)
	}
	equal(t, "attach's exit code", term.Wait(), 0)
}

func TestNotifyGetsEventsAsDataAndDelaysNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const hostile = "$(touch pwned) `touch pwned` '; touch pwned; '"
	step := `{"action": "click", "x": 1, "y": 1}`
	script := u.file("steps.jsonl", `{"action": "type", "target": "E0", "value": "`+hostile+`"}`, step)
	notified := func() []event {
		text, _ := os.ReadFile(filepath.Join(u.dir, "events")) // it comes with the first event
		told := &process{user: u}
		_, _ = told.stdout.Write(text)
		return slices.Concat(told.events("waiting"), told.events("state"), told.events("end"))
	}
	// The command goes on for as long as the test's folder is there.
	run := u.start("run", "--backend", "fake", "--script", script, "--max-steps", "1", "--json",
		"--notify", `cat >> events; while [ -e "$PWD/steps.jsonl" ]; do sleep 0.2; done`)
	u.ok("ctl", "approve", run.event("waiting", 1).Pending.ID)
	u.reaches(session.StatePaused)
	u.until("the pause is told", func() bool { return len(notified()) == 2 })
	u.ok("ctl", "quit")
	run.exits(4)
	u.until("the end is told", func() bool { return len(notified()) == 3 })
	events := notified()
	contains(t, events[0].Pending.Summary, "touch pwned")
	equal(t, "the pause", events[1].State, session.StatePaused)
	equal(t, "the end", events[2].Status, session.RunStopped)
	equal(t, "files that the page's text made", len(must(filepath.Glob(filepath.Join(u.dir, "pwned")))), 0)

	failing := u.start(u.typing(1, "--approve", "none", "--notify", "exit 7")...).exits(0)
	contains(t, failing.stderr.String(), "the --notify command failed: exit status 7")
}
