package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/eval"
	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// counterPage counts its visits in storage. Its button does nothing while broken is set.
func counterPage(t *testing.T, broken *atomic.Bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><button onclick="%v || this.after('Saved')">Save</button>
			<script>var visits = localStorage.visits = Number(localStorage.visits ?? 0) + 1</script>`, broken.Load())
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestABrokenPageFailsTheBaselineAndIsNamed(t *testing.T) {
	s, broken := newShell(t), &atomic.Bool{}
	suite := s.write("suite.toml", fmt.Sprintf(`
		[[task]]
		name = "save"
		url = %[1]q
		script = '{"action": "click", "name": "Save"}'
		expect_text = "Saved"

		[[task]]
		name = "first-visit"
		url = %[1]q
		script = '{"action": "done"}'
		expect_js = "visits === 1"`, counterPage(t, broken)))
	baseline := s.write("baseline.json", s.ok("eval", suite, "--no-sandbox", "--json"))

	broken.Store(true)
	junit := filepath.Join(s.dir, "junit.xml")
	table := s.start("eval", suite, "--no-sandbox", "--jobs", "2", "--baseline", baseline, "--junit", junit).exits(exitNeedsHuman).stdout.String()
	_, worse, _ := strings.Cut(table, "WORSE than the baseline:\n")
	if worse != "  save: passed 0 of 1, was 1 of 1\n" {
		t.Errorf("got:\n%s", table)
	}
	_, link, _ := strings.Cut(table, "tabstep replay ")
	if failed := s.stored(strings.Fields(link)[0]); failed.Status != session.RunNeedsHuman || failed.Task != "save" {
		t.Errorf("the failure links to %+v", failed.Run)
	}
	report, err := os.ReadFile(junit)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(report), `<testsuites tests="2" failures="1">`)
}

// gridBrowser starts a browser that tabstep does not own, and returns its address.
func gridBrowser(s *shell) (address string) {
	program, err := rodscreen.FindBrowser("")
	if err != nil {
		s.Fatal(err)
	}
	profile := filepath.Join(s.dir, "profile")
	browser := exec.Command(program, "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+profile,
		"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := browser.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
	})
	port, _ := testapps.DebuggingPort(s, s.dir)
	return "http://127.0.0.1:" + port
}

func TestEvalGivesEachAttemptOnAGridAFreshContext(t *testing.T) {
	s := newShell(t)
	suite := s.write("suite.toml", fmt.Sprintf(`
		[[task]]
		name = "save"
		url = %q
		script = '{"action": "click", "name": "Save"}'
		expect_text = "Saved"
		expect_js = "visits === 1"`, counterPage(t, &atomic.Bool{})))
	wantText(t, s.ok("eval", suite, "--cdp", gridBrowser(s), "--repeat", "4", "--jobs", "2"), "100%    4/4")
}

func TestEvalTakesTheTaskFromThePage(t *testing.T) {
	s := newShell(t)
	model := modeltest.NewChat(t, modeltest.Follow(modeltest.Move{Action: "click", Name: "Keep 7"}))
	s.write("data/config.toml", "[prices.m]\ninput = 1\noutput = 20")
	suite := s.write("suite.toml", fmt.Sprintf(`
		[[task]]
		name = "episode"
		url = %q
		model = "openai/m"
		setup_js = "const goal = document.querySelector('button'); goal.textContent = 'Keep 7'"
		task_js = "'Click ' + document.querySelector('button').textContent"
		expect_text = "Saved"`, counterPage(t, &atomic.Bool{})))
	report := fromJSON[eval.Report](t, s.ok("eval", suite, "--no-sandbox", "--base-url", model.URL, "--json"))
	if task := s.stored("last").Task; task != "Click Keep 7" || *report.Cost != 0.004 || report.MeanSteps != 2 {
		t.Errorf("the task was %q, and the report %+v", task, report)
	}
	wantText(t, model.Requests()[0].Text, "## Task\nClick Keep 7")
}

func TestEvalRunsAShardOfTheBuiltInSuite(t *testing.T) {
	s := newShell(t)
	if tasks := strings.Count(s.ok("eval", "--example"), "[[task]]"); tasks != 10 {
		t.Errorf("the example has %d tasks", tasks)
	}
	wantText(t, s.ok("eval", "demo", "--no-sandbox", "--shard", "10/10"), "100%    1/1")
}

func TestStopEndsTheWholeSuite(t *testing.T) {
	s := newShell(t)
	suite := s.write("suite.toml", "[[task]]\nname = 'slow'\nscript = '{\"action\": \"wait\", \"value\": 300}'")
	running := s.start("eval", suite, "--backend", "fake", "--repeat", "3")
	s.until("a step runs", func() bool {
		status := s.start("ctl", "status")
		<-status.done
		return strings.Contains(status.stdout.String(), "acting")
	})
	s.ok("stop")
	running.exits(exitStopped)
	if runs := fromJSON[[]session.Run](t, s.ok("ls", "--json")); len(runs) != 1 || runs[0].Status != session.RunStopped {
		t.Errorf("got %+v", runs)
	}
}

func TestEvalFindsFaultsBeforeAnyRun(t *testing.T) {
	s := newShell(t)
	const good = "[[task]]\nname = 'a'\nurl = 'about:blank'\nscript = '{\"action\": \"done\"}'\n[[task]]\nname = 'b'\ntask = 'go'\n"
	for _, c := range []struct{ rest, flags, want string }{
		{"url = 'about:blank'", "", `task "b": it has no agent`},
		{"model = 'ollama/x'", "", "add url ="},
		{"model = 'openai/x'\nurl = 'about:blank'", "", "OPENAI_API_KEY"},
		{"script = '{\"action\": \"done\"}'\nurl = 'file:///x'", "", `task "b"`},
		{"", "--shard 0/2", "--shard 1/4"},
		{"", "--jobs 0", "from 1 up"},
		{"", "--all-tasks", "add --model"},
		{"script = '{\"action\": \"done\"}'", "--backend fake --junit no/such/report.xml", "cannot write no/such/report.xml"},
		{"", "--baseline none.json", "there is no baseline"},
	} {
		args := append([]string{"eval", s.write("suite.toml", good+c.rest)}, strings.Fields(c.flags)...)
		wantText(t, s.start(args...).exits(exitUsage).stderr.String(), c.want)
	}
	wantText(t, s.ok("ls", "--json"), "[]")
}
