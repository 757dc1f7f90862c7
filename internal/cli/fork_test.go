package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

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

func TestAForkNamesTheAgentThatGoesOn(t *testing.T) {
	s := newShell(t)
	s.ok("demo", "--backend", "fake", "--approve", "none")
	wantText(t, s.ok("fork", "last", "--at", "2", "--script", s.write("done.json", `{"action": "done"}`)), ": script on the synthetic screen\n")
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

func TestAForkThatMakesNoBranchDoesNotSpeakForTheStoredRun(t *testing.T) {
	s := newShell(t)
	s.ok("run", "--url", "about:blank", "--no-sandbox", "--script", s.write("done.json", `{"action": "done"}`), "--expect-url", "blank")
	before := s.ok("show", "last", "--json")
	program := func(name, text string) string {
		path := s.write(name, "#!/bin/sh\n"+text)
		if err := os.Chmod(path, 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	// The silent one reads the DevTools pipe, so it ends when tabstep lets go.
	broken, silent := program("broken", "exit 1"), program("silent", "exec cat <&3")
	fork := func(browser string, want exitStatus, flags ...string) (lastLine string) {
		job := s.start(append([]string{"fork", "last", "--at", "1", "--browser", browser}, flags...)...)
		if browser == silent {
			s.until("the fork starts", func() bool { return job.stdout.String() != "" })
			s.ok("ctl", "quit")
		}
		wantText(t, job.exits(want).stderr.String(), "is as it was")
		lines := strings.Split(strings.TrimSpace(job.stdout.String()), "\n")
		return lines[len(lines)-1]
	}
	wantText(t, fork(broken, exitError), "script on about:blank")
	wantText(t, fork(silent, exitStopped), "script on about:blank")
	wantText(t, fork(broken, exitError, "--json"), `"status":"failed","summary":"the fork ended before`, "--browser", `"checks":[]`)
	wantText(t, fork(silent, exitStopped, "--json"), `"status":"stopped"`, `"checks":[]`)
	if after := s.ok("show", "last", "--json"); after != before {
		t.Errorf("the run was\n%sand is\n%s", before, after)
	}
}

func TestAForkIsNoLessRestrictedThanItsRun(t *testing.T) {
	const visits = `{"action": "navigate", "value": "http://a.test/"}
{"action": "navigate", "value": "http://ads.a.test/"}
{"action": "navigate", "value": "http://b.test/"}`
	for _, c := range []struct{ run, variable, fork, refused string }{
		{"--allow a.test --deny ads.a.test", "", "", "[2 3]"},
		{"--allow a.test --deny ads.a.test", "", "--allow a.test,b.test", "[2]"},
		{"--allow a.test --deny ads.a.test", "", "--allow * --deny=", "[]"},
		{"--allow a.test", "a.test", "", "[3]"},
		{"--allow=", "", "", "[1 2 3]"},
		{"--deny ads.a.test", "", "--deny b.test", "[2 3]"},
		{"", "b.test", "", "[1 2]"},
		{"", "", "", "[]"},
	} {
		s := newShell(t)
		s.ok(s.onFake(`{"action": "done"}`, strings.Fields(c.run)...)...)
		s.env["TABSTEP_ALLOW"] = c.variable
		fork := []string{"fork", "last", "--at", "1", "--approve", "none", "--site", "*", "--script", s.write("visits.jsonl", visits)}
		s.ok(append(fork, strings.Fields(c.fork)...)...)
		var refused []int
		for i, step := range s.stored("last").Steps[1:] {
			if step.Status == session.Blocked {
				refused = append(refused, i+1)
			}
		}
		if fmt.Sprint(refused) != c.refused {
			t.Errorf("%+v: refused %v", c, refused)
		}
	}
}

func TestAForkAsksBeforeItTakesAnAllowListThatMayGrantMore(t *testing.T) {
	s, colleague := newShell(t), newShell(t)
	s.ok(s.onFake(`{"action": "done"}`, "--allow", "a.test")...)
	s.ok("export", "last", "--tape", "-o", s.dir+"/run.tabstep")
	colleague.ok("import", s.dir+"/run.tabstep")
	s.env["TABSTEP_ALLOW"] = "b.test"
	for why, in := range map[string]*shell{"was imported": colleague, "your settings": s} {
		wantText(t, in.start("fork", "last", "--at", "1").exits(exitUsage).stderr.String(), why, `--allow "a.test"`)
		wantText(t, in.start("fork", "last", "--at", "1", "--allow", "a.test").exits(exitOK).stderr.String(), `runs under --allow "a.test"`)
	}
}

func TestAForkGoesOnAtItsRunsOwnServer(t *testing.T) {
	s := newShell(t)
	own, usual := modeltest.NewChat(t, modeltest.Follow()), modeltest.NewChat(t, modeltest.Follow())
	s.env["OPENAI_BASE_URL"], s.env["OLLAMA_HOST"] = usual.URL, usual.URL
	s.ok("run", "a task", "--backend", "fake", "--model", "openai/m", "--base-url", own.URL)
	for _, c := range []struct{ flags, calls string }{
		{"", "2 0"}, {"--model openai/other", "3 0"}, {"", "4 0"}, {"--model ollama/m", "4 1"}, {"--model openai/m", "4 2"},
	} {
		s.ok(append([]string{"fork", "last", "--at", "1"}, strings.Fields(c.flags)...)...)
		if calls := fmt.Sprint(len(own.Requests()), len(usual.Requests())); calls != c.calls {
			t.Errorf("after a fork with %q the servers had %s calls, want %s", c.flags, calls, c.calls)
		}
	}
}
