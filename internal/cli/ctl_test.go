package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestEveryVerbSteersTheRun(t *testing.T) {
	s := newShell(t)
	run := s.start(s.onFake(greeting, "--json")...)
	first := s.waitingAt(1)
	wantText(t, s.ok("ctl", "status"), "is waiting", first, `type "hello"`)
	wantText(t, s.start("fork", "last", "--at", "1").exits(exitError).stderr.String(), "ctl rewind 1")
	s.start("rm", "last").exits(exitError)
	s.ok("ctl", "break", "text:never")
	wantText(t, s.ok("ctl", "status", "--json"), `"breakpoints":["text:never"]`)
	s.ok("ctl", "unbreak", "text:never")
	s.ok("ctl", "say", "be", "brief")
	s.ok("ctl", "pause")
	s.ok("ctl", "edit", first, `{"action": "type", "target": "E0", "value": "hi"}`)
	s.start("ctl", "approve", first).exits(exitError)
	s.statusWhen("the run pauses", func(status runStatus) bool { return status.State == session.StatePaused })
	wantText(t, s.ok("ctl", "status", "--json"), `"pending":null`, `"queue":[]`, `"breakpoints":[]`)

	wantText(t, s.ok("ctl", "do", `{"action": "press", "value": "!"}`), "2 ok", "hi!")
	s.ok("ctl", "note", "2", "my", "own")
	s.ok("ctl", "resume", "--run", "last")
	s.ok("ctl", "again", s.waitingAt(3))
	s.waitingAt(4)
	wantText(t, s.ok("ctl", "rewind", "2"), "branch 2", "exact")
	s.ok("ctl", "resume")
	s.ok("ctl", "veto", s.waitingAt(5), "--note", "not yet")
	run.exits(exitOK)

	var stream []string
	for line := range strings.Lines(run.stdout.String()) {
		if e := fromJSON[event](t, line); e.Step != nil {
			stream = append(stream, fmt.Sprint(e.Step.ID, " ", e.Step.Status))
		} else if e.Pending == nil && e.State == "" {
			stream = append(stream, e.Event)
		}
	}
	if got, want := strings.Join(stream, ", "), "start, 1 ok, 2 ok, 3 withdrawn, 4 withdrawn, branch, 5 vetoed, 6 ok, end"; got != want {
		t.Errorf("printed %s\nwant    %s", got, want)
	}
	wantText(t, s.ok("show", "last"), "not yet", "note on step 2: my own")
	wantText(t, s.ok("show", "last", "--json"), `"instructions":["be brief"]`)
	wantText(t, s.start("ctl", "pause").exits(exitError).stderr.String(), "no run is live")
	wantText(t, s.start("stop", "last").exits(exitError).stderr.String(), "is not live")
}

func TestStopReachesEveryLiveRun(t *testing.T) {
	s := newShell(t)
	args := s.onFake(greeting)
	runs := []*job{s.start(args...), s.start(args...)}
	for _, run := range runs {
		s.until("a step waits", func() bool { return strings.Contains(run.stderr.String(), "tabstep ctl approve") })
	}
	stopped := strings.Fields(strings.ReplaceAll(s.ok("stop"), "stopped", ""))
	if len(stopped) != 2 {
		t.Fatalf("stopped %v", stopped)
	}
	for _, id := range stopped {
		wantText(t, s.ok("ctl", "status", "--run", id), "is stopped")
		s.ok("ctl", "quit", "--run", id[:8])
	}
	for _, run := range runs {
		run.exits(exitStopped)
	}
}

func TestLookingAtARunNeverAnswersItsWaitingStep(t *testing.T) {
	s := newShell(t)
	run := s.start(s.onFake(greeting)...)
	first := s.waitingAt(1)
	for _, line := range []string{"ctl status", "show last", "show last --step 1", "ls", "replay last", "diff last last"} {
		s.ok(strings.Fields(line)...)
	}
	s.start("ctl", "do", `{"action": "clik"}`).exits(exitUsage)
	if still := s.waitingAt(1); still != first {
		t.Errorf("step 1 waited as %s, and now as %s", first, still)
	}

	// A look of the operator's own is a step, so the agent's is withdrawn and offered again.
	page := s.ok("ctl", "do", `{"action": "read_page"}`)
	wantText(t, page, "2 ok", "\n"+stepIndent+`button "Submit"`)
	s.start("ctl", "approve", first).exits(exitError)
	s.ok("ctl", "resume")
	s.waitingAt(3)
	steps := s.stored("last").Steps
	if steps[0].Status != session.Withdrawn || !steps[0].Started.IsZero() || steps[2].Action.Value != "hello" || strings.Contains(page, "hello") {
		t.Errorf("step 1 is %+v and step 3 %+v; the page was:\n%s", steps[0], steps[2], page)
	}

	failed := s.start("ctl", "do", `{"action": "wait", "until": "never", "value": 0.01}`).exits(exitError)
	wantText(t, failed.stdout.String(), "4 failed")
	s.ok("ctl", "quit")
	run.exits(exitStopped)
}

func TestCtlDoPrintsItsOwnStepThoughTheAgentHasGoneOn(t *testing.T) {
	var printed stream
	steps := []*session.Step{{ID: 1, Manual: true, Status: session.OK, Result: "mine"}, {ID: 2, Status: session.Waiting}}
	if err := printOwnStep(console{Process{Stdout: &printed}}, steps); err != nil {
		t.Fatal(err)
	}
	wantText(t, printed.String(), "1 ok", "mine")
}
