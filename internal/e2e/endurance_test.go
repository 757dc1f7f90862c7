package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/tabstep/tabstep/session"
)

// typing returns the arguments of a run in which every step changes the synthetic screen.
func (u *user) typing(steps int, flags ...string) []string {
	lines := make([]string, steps)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"action": "type", "target": "E0", "value": "entry %d"}`, i+1)
	}
	script := u.file(fmt.Sprintf("typing-%d.jsonl", steps), lines...)
	return append([]string{"run", "--backend", "fake", "--script", script, "--max-steps", "0"}, flags...)
}

func (u *user) database() *sql.DB {
	db := must(sql.Open("sqlite3", filepath.Join(u.home, "tabstep.db")))
	u.Cleanup(func() { check(db.Close()) })
	return db
}

func (u *user) databaseIsSound() {
	u.Helper()
	var verdict string
	check(u.database().QueryRow("PRAGMA integrity_check").Scan(&verdict))
	equal(u.TB, "integrity_check", verdict, "ok")
}

// keptItsWord checks that every step that a run reported is stored as reported.
func (u *user) keptItsWord(run *process) session.Recording {
	u.Helper()
	stored := u.show(run.event("start", 1).Run)
	for i, reported := range run.events("step") {
		step := stored.Step(session.StepID(i + 1))
		if step == nil || step.ID != reported.Step.ID || step.Status != reported.Step.Status || step.Result != reported.Step.Result {
			u.Fatalf("reported %+v, but stored %+v", reported.Step, step)
		}
	}
	return stored
}

func TestFiftyKillsLoseNoReportedStep(t *testing.T) {
	t.Parallel()
	u, random := newUser(t), rand.New(rand.NewPCG(1, 2))
	args := u.typing(2000, "--approve", "none", "--json")
	reported := 0
	for kill := range 50 {
		run := u.start(args...)
		if kill%5 != 0 { // every fifth dies while it starts up
			run.event("step", 1)
		}
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		run.kill()
		if len(run.events("start")) > 0 {
			stored := u.keptItsWord(run)
			equal(t, "status", stored.Status, session.RunInterrupted)
			if last := stored.Step(stored.Tip(1)); last != nil && !last.Status.Finished() {
				t.Errorf("a dead run's step is still %s", last.Status)
			}
		}
		reported += len(run.events("step"))
	}
	t.Logf("%d steps were reported", reported)
	u.databaseIsSound()
	u.ok("stop")
	u.leavesNothing()
}

func TestAKilledRunLeavesNoBrowser(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	args := []string{"run", "--url", form.URL, "--script", u.file("form.jsonl", formScript()...), "--json"}
	run := u.start(append(args, "--approve", "risky")...)
	run.event("waiting", 1)
	if len(u.browsers()) == 0 {
		t.Fatal("the browser's processes were not found")
	}
	run.kill()
	u.until("no browser is left", func() bool { return len(u.browsers()) == 0 })
	stored := u.keptItsWord(run)
	equal(t, "status", stored.Status, session.RunInterrupted)
	equal(t, "steps", statuses(stored.Steps), "ok ok withdrawn")
	form.received(t)

	u.ok(append(args, "--approve", "none")...)
	u.leavesNothing()
}

func TestAKilledBrowserLeavesAReadableRun(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	run := u.start("run", "--url", form.URL, "--script", u.file("form.jsonl", formScript()...), "--approve", "risky", "--json")
	waiting := run.event("waiting", 1).Pending
	for pid, line := range u.browsers() {
		if !strings.Contains(line, "--type=") {
			_ = syscall.Kill(pid, syscall.SIGKILL) // a helper may have followed the browser already
		}
	}
	u.start("ctl", "approve", waiting.ID).code()
	contains(t, run.exits(1).stderr.String(), "browser")
	equal(t, "status", u.keptItsWord(run).Status, session.RunFailed)
	u.ok("show", "last", "--step", "2", "-o", "last.png")
	form.received(t)
	u.leavesNothing()
}

// onBackend starts the form on Playwright MCP, and returns once the submit waits.
func (u *user) onBackend(form *site) (*process, *session.Pending) {
	command := u.command("run", "--url", form.URL, "--script", u.file("form.jsonl", formScript()...),
		"--backend", "playwright-mcp", "--approve", "risky", "--hold-writes=false", "--json")
	for _, variable := range os.Environ() { // npm's own settings, and the cache that it installs to
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if name == "HOME" || name == "XDG_CACHE_HOME" || name == "NODE_EXTRA_CA_CERTS" || strings.HasPrefix(name, "NPM_CONFIG_") || strings.HasSuffix(name, "_PROXY") {
			command.Env = append(command.Env, variable)
		}
	}
	run := u.launch(command)
	return run, run.event("waiting", 1).Pending
}

func TestAKilledBackendLeavesAReadableRun(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	orphaning, _ := u.onBackend(form)
	orphaning.kill()
	u.until("the backend has followed its killed run", func() bool { return len(u.browsers()) == 0 })

	run, waiting := u.onBackend(form)
	killed := 0
	for pid, line := range u.browsers() {
		if strings.Contains(line, "node_modules") && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	equal(t, "killed backends", killed, 1)
	u.ok("ctl", "approve", waiting.ID)
	stored := u.keptItsWord(run.exits(0)) // a script goes on after a failed step
	equal(t, "steps", statuses(stored.Steps), "ok ok failed ok")
	contains(t, stored.Step(3).Result, "the backend failed")
	form.received(t)
	u.leavesNothing()
}

// A limit on the size of files stands in for the full disk.
func TestAFullDiskHaltsTheRunBeforeTheNextAction(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	command := u.command(u.typing(2000, "--approve", "none", "--json")...)
	command.Args = append([]string{"sh", "-c", `ulimit -f 1200 && exec "$0" "$@"`}, command.Args...)
	command.Path = must(exec.LookPath("sh"))
	run := u.launch(command).exits(1)
	contains(t, run.stderr.String(), "disk", "tabstep.db")

	stored, reported := u.keptItsWord(run), len(run.events("step"))
	if reported == 0 || len(stored.Steps) > reported+1 {
		t.Errorf("%d steps were reported and %d stored; at most one may be under way", reported, len(stored.Steps))
	}
	u.databaseIsSound()
	u.ok(u.typing(3, "--approve", "none")...)
}

func TestEightRunsAndTwoViewersShareOneDatabase(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.typing(40, "--json")
	var runs []*process
	for range 8 {
		runs = append(runs, u.start(args...))
	}
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.event("waiting", 1).Run)
	}
	contains(t, u.start("ctl", "status").exits(2).stderr.String(), append(ids, "8 runs are live")...)
	first, second := u.inTerminal("replay", ids[0]), u.inTerminal("replay", ids[7])
	first.WaitFor("entry 1")
	second.WaitFor("entry 1")
	equal(t, "the status of a run that is viewed", u.show(ids[0]).Status, session.RunLive)

	for i, run := range runs {
		u.ok("ctl", "continue", run.event("waiting", 1).Pending.ID, "--run", ids[i])
	}
	for _, run := range runs {
		equal(t, "steps", len(u.keptItsWord(run.exits(0)).Steps), 40)
	}
	first.Press("G")
	first.WaitFor("entry 40")
	second.Press("q")
	equal(t, "a viewer's exit code", second.Wait(), 0)
	equal(t, "listed runs", len(decode[[]session.Run](t, u.ok("ls", "--json"))), 8)
	u.databaseIsSound()
}
