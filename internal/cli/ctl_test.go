package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// statusWhen polls ctl status until it holds.
func (s *shell) statusWhen(what string, holds func(runStatus) bool) (status runStatus) {
	s.Helper()
	s.until(what, func() bool {
		job := s.start("ctl", "status", "--json")
		if <-job.done; job.code != 0 {
			return false
		}
		status = fromJSON[runStatus](s.T, job.stdout.String())
		return holds(status)
	})
	return status
}

// waitingAt returns the id under which step waits.
func (s *shell) waitingAt(step session.StepID) string {
	s.Helper()
	waits := func(status runStatus) bool { return status.Pending != nil && status.Pending.Step == step }
	return s.statusWhen(fmt.Sprint("step ", step, " waits"), waits).Pending.ID
}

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

	var story []string
	for line := range strings.Lines(run.stdout.String()) {
		if e := fromJSON[event](t, line); e.Step != nil {
			story = append(story, fmt.Sprint(e.Step.ID, " ", e.Step.Status))
		} else if e.Pending == nil && e.State == "" {
			story = append(story, e.Event)
		}
	}
	if got, want := strings.Join(story, ", "), "start, 1 ok, 2 ok, 3 withdrawn, 4 withdrawn, branch, 5 vetoed, 6 ok, end"; got != want {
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

func TestAForkWithoutAnAgentOffersTheRecordedStepsAgain(t *testing.T) {
	s := newShell(t)
	s.ok(s.onFake(greeting, "--approve", "none")...)
	wantText(t, s.start("fork", "last", "--at", "2", "--backend", "cdp").exits(exitUsage).stderr.String(), "keeps its backend")
	fork := s.start("fork", "last", "--at", "2", "--approve", "none", "--hint", "once more").exits(exitOK)
	if said := fork.stderr.String(); said != "tabstep: rebuilding the page from the tape, through 1 step\n" {
		t.Errorf("a fork that goes on by itself said %q", said)
	}
	wantText(t, fork.stdout.String(), "branch 2: rewound to just before step 2, exact", `4 ok         click button "Submit"`, "done after 5 steps: greeted")
	wantText(t, s.ok("show", "last", "--step", "4"), "once more")
}

func TestAForkOfAnImportedRunNamesTheSecretThatItLacks(t *testing.T) {
	s, colleague := newShell(t), newShell(t)
	s.env["PIN"], colleague.env["PIN"] = "4711-x", "4711-x"
	s.ok(s.onFake(strings.Replace(greeting, "hello", "{{PIN}}", 1), "--approve", "none", "--secret", "PIN")...)
	s.ok("export", "last", "--tape", "-o", s.dir+"/run.tabstep")
	colleague.ok("import", s.dir+"/run.tabstep")
	warns := func(in *shell, flags ...string) bool {
		fork := in.start(append([]string{"fork", "last", "--at", "2", "--approve", "none"}, flags...)...)
		<-fork.done
		return strings.Contains(fork.stderr.String(), "--secret PIN")
	}
	if own, without, with := warns(s), warns(colleague), warns(colleague, "--secret", "PIN"); own || !without || with {
		t.Errorf("warned: at home %t, without the secret %t, with it %t", own, without, with)
	}
}

func TestTheNarratorMissesNoStepHoweverManySnapshotsItSkips(t *testing.T) {
	var run session.Snapshot
	run.Branches = []session.Branch{{ID: 1}, {ID: 2}, {ID: 3}}
	run.Steps = []*session.Step{
		{ID: 1, Branch: 1, Status: session.OK}, {ID: 2, Branch: 3, Status: session.Vetoed}, {ID: 3, Branch: 3, Status: session.Running},
	}
	var story narrator
	tell := func(ended bool) (told []string) {
		for _, e := range story.events(run, ended) {
			told = append(told, e.Event)
		}
		return told
	}
	if got := fmt.Sprint(tell(false), tell(false), tell(true)); got != "[start step branch branch step] [] [end]" {
		t.Errorf("told %s", got)
	}
}
