package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestTheDebugLogTellsARunsStoryWithoutItsSecrets(t *testing.T) {
	s := newShell(t)
	path := filepath.Join(s.dir, "debug.log")
	s.env["TABSTEP_LOG"], s.env["KEY"] = path, "Given-4417"
	script := `{"action": "type", "target": "E0", "value": "{{KEY}} private words", "reason": "private reason"}
{"action": "navigate", "url": "http://ada:Url-4417@denied.example/Given-4417?q=private"}`
	run := s.start(s.onFake(script, "private task", "--secret", "KEY", "--deny", "denied.example", "--approve", "all")...)
	s.waitingAt(1)
	s.ok("ctl", "say", "private advice")
	s.ok("ctl", "rewind", "1")
	s.statusWhen("the run pauses", func(status runStatus) bool { return status.State == session.StatePaused })
	s.ok("ctl", "resume")
	s.ok("ctl", "approve", s.waitingAt(2))
	<-run.done
	s.start("show", "no-such-run").exits(exitUsage)

	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(log), `command="tabstep run"`, "msg=launch", "backend=fake", "state=waiting", `msg="model call"`, "did=say", "msg=branch", "fidelity=exact",
		"action=type status=ok by=operator", `msg="request refused"`, "denied.example/{{KEY}}?…", "deny list", `msg="run ended"`, "level=ERROR", "no-such-run")
	if leak := regexp.MustCompile(`.*(4417|private).*`).Find(log); leak != nil {
		t.Errorf("the log holds %s", leak)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log's mode is %v, %v", info, err)
	}

	s.env["TABSTEP_LOG"] = filepath.Join(s.dir, "none", "debug.log")
	wantText(t, s.start("ls").exits(exitUsage).stderr.String(), "set TABSTEP_LOG to a file")
}
