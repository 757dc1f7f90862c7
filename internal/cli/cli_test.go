package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestBadInputIsOneSentenceWithItsFixAndLeavesNoRun(t *testing.T) {
	s := newShell(t)
	good, bad := s.write("good.jsonl", greeting), s.write("bad.jsonl", greeting+"\n{\"action\": \"clik\"}")
	run := "run --url about:blank --script " + good
	for line, want := range map[string]string{
		"rn":                                    "did you mean `tabstep r",
		"list --json":                           "did you mean `tabstep ls`",
		"help nothing":                          "`tabstep --help` lists them",
		"run":                                   "give --model PROVIDER/NAME or --script FILE",
		"run --script " + good:                  "give --url",
		"run --url about:blank --script " + bad: "line 4",
		"run --url about:blank --script none.json":       "none.json",
		"run --url about:blank --model ollama/x":         "a model needs a task",
		"run task --url about:blank --model x":           "openai/NAME",
		"run task --url about:blank --model anthropic/x": "ANTHROPIC_API_KEY",
		"run --url file:///x --script " + good:           "http",
		run + " --model ollama/x":                        "give one of them",
		run + " --aprove none":                           "did you mean --approve?",
		run + " --approve some":                          "use all, risky, writes or none",
		run + " --backend firefox":                       "cdp, playwright-mcp, devtools-mcp or fake",
		run + " --viewport 800":                          "such as 1280x720",
		run + " --max-steps -1":                          "whole number",
		run + " --max-time 5":                            "with its unit",
		run + " --max-cost NaN":                          "such as 0.25",
		run + " --secret TOKEN":                          "export it first",
		run + " --secret A=hunter2":                      "not a value",
		run + " --break soon":                            "action:",
		run + " --break error --approve none":            "--approve risky",
		run + " --browser /no/such":                      "/no/such",
		run + " --storage-state /no/such":                "/no/such",
		run + " --upload-dir /no/such":                   "/no/such",
		run + " --hold-writes false":                     "--hold-writes=false",
		run + " --headful=yes":                           "use true or false",
		run + " --guard-pixels 5":                        "from 0 to 1",
		run + " --expect-text=":                          "--expect-text is empty",
		run + " --expect-url=":                           "--expect-url is empty",
		"demo --serve --port 99999":                      "up to 65535",
		"version":                                        "`tabstep --version`",
		run + " --url":                                   "needs an argument",
		"show":                                           "as in: tabstep show last",
		"show last":                                      "tabstep",
		"show last --frame after":                        "--step N",
		"ls all":                                         "one argument too many",
		"prune":                                          "--older-than 30d",
		"fork last":                                      "--at STEP",
		"attach":                                         "needs a terminal",
		"ctl":                                            "status, approve",
		"ctl aprove p1":                                  "`tabstep ctl approve`",
		"ctl rewind first":                               "is not a step",
		"ctl edit p1 {":                                  "JSON",
		"completion tcsh":                                "no command",
		"import none.zip":                                "none.zip",
		"replay none.zip":                                "none.zip",
		"export last --format pdf":                       "archive",
	} {
		job := s.start(strings.Fields(line)...)
		<-job.done
		said := job.stderr.String()
		if job.code != 2 || !strings.Contains(said, want) || strings.Count(said, "\n") != 1 || job.stdout.String() != "" || strings.Contains(said, "hunter2") {
			t.Errorf("tabstep %s: exit code %d and %q; want 2 and one line with %q", line, job.code, said, want)
		}
	}
	if listed := s.ok("ls", "--json"); listed != "[]\n" {
		t.Errorf("ls --json printed %q", listed)
	}
}

func TestADamagedDatabaseIsAnErrorButNoObstacleToAStop(t *testing.T) {
	s := newShell(t)
	s.write("data/tabstep.db", strings.Repeat("not a database ", 500))
	wantText(t, s.start("ls").exits(exitError).stderr.String(), "tabstep.db")
	wantText(t, s.start("stop").exits(exitOK).stderr.String(), "no run is live")
}

func TestExitCodesFollowTheOutcome(t *testing.T) {
	s := newShell(t)
	s.ok(s.onFake(greeting, "--approve", "none", "--expect-text", "hello")...)
	s.start(s.onFake(greeting, "--approve", "none", "--expect-text", "goodbye")...).exits(exitNeedsHuman)
	s.start(s.onFake(greeting, "--approve", "none", "--max-steps", "1")...).exits(exitNeedsHuman)

	stuck := strings.Repeat(`{"action": "click", "x": 5, "y": 5}`+"\n", 12)
	s.start(s.onFake(stuck, "--approve", "none")...).exits(exitNeedsHuman)
	s.ok(s.onFake(stuck, "--approve", "none", "--guard-repeats", "0", "--guard-stalls", "0", "--guard-cycles", "0")...)
}

func TestTheLastLinesSayWhatFailedAndOfferOnlyWhatCanBeViewed(t *testing.T) {
	s := newShell(t)
	wantText(t, s.ok(s.onFake(`{"action": "click", "name": "Nothing"}`, "--approve", "none")...), "done after 1 step, of which 1 failed", "tabstep replay")

	var printed stream
	unstored := &session.Recording{Run: session.Run{ID: "lost", Status: session.RunFailed, Summary: "the disk is full"}}
	if err := (reporter{console{Process{Stdout: &printed}}}).printEvent(event{Event: "end"}, unstored, false); err != nil || printed.String() != "failed after 0 steps\n" {
		t.Errorf("printed %q, %v", &printed, err)
	}
}

func TestAnArchiveThatIsNamedLikeJSONIsPointedOut(t *testing.T) {
	s := newShell(t)
	s.ok(s.onFake(greeting, "--approve", "none")...)
	wantText(t, s.start("export", "last", "-o", filepath.Join(s.dir, "steps.json")).exits(exitOK).stderr.String(), "--format script")
}

func TestForeignTextNeverReachesATerminalRaw(t *testing.T) {
	const hostile = "a\x1b]0;b\a\u009b2J\u202ec\x7f"
	s := newShell(t)
	encoded, _ := json.Marshal(hostile)
	script := strings.ReplaceAll(`{"action": "type", "target": "E0", "value": X, "reason": X}
{"action": "click", "name": X}
{"action": "done", "value": X}`, "X", string(encoded))
	printed := s.ok(s.onFake(script, "--approve", "none", "--json", hostile)...) + s.ok(s.onFake(script, "--approve", "none", hostile)...)
	for _, line := range []string{"ls", "ls --json", "show last", "show last --json", "show last --step 1", "diff last last", "diff last last --json", "__complete show l"} {
		printed += s.ok(strings.Fields(line)...)
	}
	printed += s.start("show", hostile).exits(exitUsage).stderr.String()
	if at := strings.IndexAny(printed, "\x1b\a\u009b\u202e\x7f"); at >= 0 {
		t.Errorf("printed %q", printed[max(0, at-80):at+1])
	}
	if got := s.stored("last").Task; got != hostile {
		t.Errorf("JSON changed the task to %q", got)
	}
}

func TestRecordingsAreListedShownAndRemoved(t *testing.T) {
	s := newShell(t)
	s.ok(s.onFake(`{"action": "done"}`, "--approve", "none", "first")...)
	s.ok(s.onFake(greeting, "--approve", "none", "second")...)
	runs := fromJSON[[]session.ListedRun](t, s.ok("ls", "--json"))
	if len(runs) != 2 || runs[0].Task != "second" || runs[0].Steps != 3 {
		t.Fatalf("listed %+v", runs)
	}
	wantText(t, s.ok(), runs[0].ID, runs[1].ID, "done")
	wantText(t, s.ok("replay"), "second", `click button "Submit"`)
	wantText(t, s.ok("show", runs[0].ID[:7], "--step", "2"), "turned green", `{"action":"click","name":"Submit"}`)
	wantText(t, s.start("show", "last", "--step", "9").exits(exitUsage).stderr.String(), "has 3 steps")
	wantText(t, s.start("diff", "last:2", "last").exits(exitUsage).stderr.String(), "no branch 2")

	s.start("rm", "last", "typo0").exits(exitUsage)
	wantText(t, s.ok("rm", "last", "last"), runs[0].ID)
	wantText(t, s.ok("prune", "--older-than", "1d"), "0 runs")
	wantText(t, s.ok("prune", "--older-than", "0s"), "1 run\n")
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	s := newShell(t)
	path := s.write("out/report.html", "precious")
	if err := new(console).writeOutput(path, func(io.Writer) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	kept, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(kept) != "precious" || len(files) != 1 {
		t.Errorf("the file holds %q, among %v", kept, files)
	}
}

func TestADataFolderThatIsAFileIsExplainedByEveryCommand(t *testing.T) {
	s := newShell(t)
	s.write("data", "")
	for _, line := range []string{"ls", "stop", "ctl status", "demo --backend fake", "mcp --backend fake"} {
		job := s.start(strings.Fields(line)...)
		if <-job.done; job.code == 0 || !strings.Contains(job.stderr.String(), "set TABSTEP_HOME to another folder") {
			t.Errorf("tabstep %s: exit code %d and %q", line, job.code, &job.stderr)
		}
	}
}
