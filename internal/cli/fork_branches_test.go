package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

const typeBye = `{"action": "type", "target": "E0", "value": "bye"}` + "\n" + `{"action": "done", "value": "left"}`

func branchStatuses(run session.Recording) string {
	var statuses []session.RunStatus
	for _, branch := range run.Branches {
		statuses = append(statuses, branch.Status)
	}
	return fmt.Sprint(statuses)
}

func TestEachBranchKeepsItsOutcomeWhereverItIsRead(t *testing.T) {
	s := newShell(t)
	s.start(s.onFake(greeting, "--approve", "none", "--expect-text", "bye")...).exits(exitNeedsHuman)
	before := s.ok("export", "last:1", "--format", "training", "-o", "-")
	again := s.start("fork", "last", "--at", "1", "--approve", "none").exits(exitNeedsHuman)
	wantText(t, again.stderr.String(), `keeps from its run: --expect-text "bye"`)
	s.ok("fork", "last", "--at", "1", "--approve", "none", "--script", s.write("bye.jsonl", typeBye))

	if got := branchStatuses(s.stored("last")); got != "[needs_human needs_human done]" {
		t.Errorf("the branches ended as %s", got)
	}
	if first := s.stored("last:1"); first.Status != session.RunNeedsHuman || len(first.Steps) != 3 || first.Checks[0].Passed {
		t.Errorf("branch 1 reads %+v", first)
	}
	if shown := s.ok("show", "last:2"); strings.Contains(shown, "check passed") || strings.Contains(shown, `type "bye"`) {
		t.Errorf("branch 2 shows another's:\n%s", shown)
	}
	wantText(t, s.ok("show", "last"), "end of branch 1: needs_human, script: ", "check FAILED", "check passed")
	wantText(t, s.ok("replay", "last:1"), "needs_human", "1 of 3")
	wantText(t, s.ok("ls"), "done (3 branches)")
	wantText(t, s.ok("diff", "last:1", "last:3"), "needs_human", "done")
	wantText(t, s.ok("export", "last:1", "--format", "html", "-o", "-"), `<h1><span class="badge needs_human">`, "branch 1 of 3")
	if after := s.ok("export", "last:1", "--format", "training", "-o", "-"); !strings.HasPrefix(after, before) {
		t.Error("the forks changed the training examples of branch 1")
	}
	wantText(t, s.start("show", "last:1", "--step", "7").exits(exitUsage).stderr.String(), "not on branch 1")
	wantText(t, s.start("rm", "last:1").exits(exitUsage).stderr.String(), "whole run")

	s.ok("fork", "last", "--at", "1", "--approve", "none", "--expect-text", "hello")
	s.start("fork", "last:1", "--at", "1", "--approve", "none").exits(exitNeedsHuman)
	s.ok("fork", "last", "--at", "1", "--approve", "none", "--no-checks")
}

func TestAForkInheritsChecksThatWereNeverRun(t *testing.T) {
	s := newShell(t)
	s.start(s.onFake(greeting, "--approve", "none", "--expect-url", "nowhere", "--max-steps", "1")...).exits(exitNeedsHuman)
	fork := s.start("fork", "last", "--at", "1", "--approve", "none", "--script", s.write("bye.jsonl", typeBye), "--max-steps", "9")
	wantText(t, fork.exits(exitNeedsHuman).stdout.String(), `check FAILED: url "nowhere"`)
}

func TestAForkInheritsTheModelsOptionsAndPrompt(t *testing.T) {
	s, server := newShell(t), modeltest.NewChat(t, modeltest.Follow())
	rules := s.write("rules.txt", "Never buy a warranty.")
	s.ok("run", "a task", "--backend", "fake", "--model", "openai/m", "--base-url", server.URL,
		"--system-prompt", rules, "--max-output-tokens", "777", "--observe", "tree", "--guard-repeats", "9")
	if err := os.Remove(rules); err != nil {
		t.Fatal(err)
	}
	said := s.start("fork", "last", "--at", "1").exits(exitOK).stderr.String()
	wantText(t, said, "--guard-repeats=9", "--max-output-tokens=777", "--observe=tree", "its system prompt")
	s.ok("fork", "last", "--at", "1", "--max-output-tokens", "555", "--system-prompt", s.write("other.txt", "Be brief."))
	kept, replaced := server.Requests()[1], server.Requests()[2]
	if kept.MaxTokens != 777 || !strings.Contains(kept.System, "warranty") {
		t.Errorf("the fork sent %d tokens and %q", kept.MaxTokens, kept.System)
	}
	if replaced.MaxTokens != 555 || strings.Contains(replaced.System, "warranty") || !strings.Contains(replaced.System, "Be brief.") {
		t.Errorf("with flags, the fork sent %d tokens and %q", replaced.MaxTokens, replaced.System)
	}
}

func TestAnImportedRunsScriptCheckAndServerAreNotTakenOnTrust(t *testing.T) {
	s, colleague := newShell(t), newShell(t)
	theirs, ours := modeltest.NewChat(t, modeltest.Follow()), modeltest.NewChat(t, modeltest.Follow())
	<-s.start("run", "a task", "--backend", "fake", "--model", "openai/m", "--base-url", theirs.URL, "--expect-js", "steal()", "--expect-text", "Submit").done
	s.ok("export", "last", "--tape", "-o", s.dir+"/run.tabstep")
	colleague.ok("import", s.dir+"/run.tabstep")
	colleague.env["OPENAI_BASE_URL"] = ours.URL
	wantText(t, colleague.start("fork", "last", "--at", "1").exits(exitOK).stderr.String(), `give it again: --expect-js "steal()"`)
	if checks := colleague.stored("last").Checks; len(checks) != 1 || checks[0].Kind != session.CheckText || len(theirs.Requests()) != 1 {
		t.Errorf("the fork ran the checks %+v, and the run's server had %d calls", checks, len(theirs.Requests()))
	}
}

func TestAForkAtTheEndTakesTheNextTask(t *testing.T) {
	s := newShell(t)
	s.ok(s.onFake(greeting, "--approve", "none", "--expect-text", "hello")...)
	wantText(t, s.start("fork", "last", "--at", "end", "--hint", "x").exits(exitUsage).stderr.String(), "--script FILE or --model")
	bye := s.write("bye.jsonl", typeBye)
	wantText(t, s.ok("fork", "last", "--at", "end", "--hint", "Take leave", "--approve", "none", "--script", bye), "goes on after branch 1, exact", "task: Take leave")
	if run := s.stored("last"); branchStatuses(run) != "[done done]" || len(run.Checks) > 0 || len(run.Branches[0].Checks) != 1 || run.Steps[3].Parent != 3 {
		t.Errorf("the run is %+v", run)
	}
	exported := fromJSON[[]session.Action](t, s.ok("export", "last", "--format", "script", "-o", "-"))
	if len(exported) != 4 || exported[2].Value != "bye" || exported[3].Kind != session.Done {
		t.Errorf("the script is %+v", exported)
	}
	// Without a new task, the old one goes on, with its checks.
	s.start("fork", "last:1", "--at", "end", "--approve", "none", "--script", bye).exits(exitNeedsHuman)

	server := modeltest.NewChat(t, modeltest.Follow())
	s.ok("fork", "last:2", "--at", "end", "--hint", "Count the buttons", "--model", "openai/m", "--base-url", server.URL)
	wantText(t, server.Requests()[0].Text+server.Requests()[0].System, "## Task\nCount the buttons", `"Take leave", has ended as done`)
}

func TestAScriptTypesTheAnswersThatItAskedFor(t *testing.T) {
	s := newShell(t)
	const asking = `{"action": "ask", "value": "Whose?"}
{"action": "ask", "value": "Which code?"}
{"action": "type", "target": "E0", "value": "{{ANSWER_1}} {{ANSWER_2}}"}
{"action": "done"}`
	answer := func(run *job, code string, name session.StepID) {
		s.ok("ctl", "answer", s.waitingAt(name), "Ada", "L.")
		id := s.waitingAt(name + 1)
		s.start("ctl", "answer", id).exits(exitUsage)
		s.start("ctl", "answer", id, "--secret").exits(exitUsage)
		s.start("ctl", "answer", id, "--secret", code).exits(exitUsage)
		var out stream
		if Run(t.Context(), []string{"ctl", "answer", id, "--secret"}, Process{strings.NewReader(code + "\r\n"), &out, &out, s.getenv}) != 0 {
			t.Fatal(&out)
		}
		wantText(t, run.exits(exitOK).stderr.String(), "the agent asks: Which code?", "ctl answer")
		if said := run.stdout.String() + s.ok("show", "last", "--json"); strings.Contains(said, code) {
			t.Errorf("the code is in %s", said)
		}
	}
	answer(s.start(s.onFake(asking, "--approve", "risky", "--expect-text", "Ada L. zq-481")...), "zq-481", 1)
	// The recorded steps ask again, and type the new answer.
	answer(s.start("fork", "last", "--at", "1", "--approve", "risky", "--expect-text", "Ada L. xv-907"), "xv-907", 5)

	wantText(t, s.start(s.onFake(asking, "--approve", "none")...).exits(exitNeedsHuman).stdout.String(), "the agent asks: Whose?")
	s.start(s.onFake(`{"action": "fail", "value": "It is sold out"}`)...).exits(exitNeedsHuman)
}

func TestAnExportSaysWhatItWroteAndHoldsNoRawControls(t *testing.T) {
	s := newShell(t)
	const text = "a\u202eb\u009bc\x1b[2J\x7f"
	typed, err := json.Marshal(session.Action{Kind: session.Type, Target: "E0", Value: text, Reason: text})
	if err != nil {
		t.Fatal(err)
	}
	s.ok(s.onFake(string(typed), "--approve", "none")...)
	for _, format := range []string{"script", "training", "html"} {
		if strings.ContainsAny(s.ok("export", "last", "--format", format, "-o", "-"), "\u202e\u009b\x1b\x7f") {
			t.Errorf("the %s export has a raw control character", format)
		}
	}
	if again := fromJSON[[]session.Action](t, s.ok("export", "last", "--format", "script", "-o", "-")); again[0].Value != text {
		t.Errorf("the script types %q", again[0].Value)
	}
	for name, notes := range map[string]bool{"x.csv": true, "x.JSON": true, "x.pdf": true, "x.tabstep": false, "x": false, "x.html": false} {
		said := s.start("export", "last", "-o", filepath.Join(s.dir, name)).exits(exitOK).stderr.String()
		if strings.Contains(said, "is a tabstep archive") != notes {
			t.Errorf("for %s it said %q", name, said)
		}
	}
}
