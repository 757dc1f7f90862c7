package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/tabstep/tabstep/internal/cli" // so that a change to the product voids cached results
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

// patience bounds every wait. It is long, for a loaded machine and the race detector.
const patience = 2 * time.Minute

const binaryVariable = "TABSTEP_E2E_BINARY"

// TestMain builds the binary once, unless TABSTEP_E2E_BINARY names one to test.
func TestMain(m *testing.M) {
	// Under nohup the binary would inherit an ignored SIGHUP, and rightly go on ignoring it.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	if os.Getenv(binaryVariable) == "" {
		dir := must(os.MkdirTemp("", "tabstep-e2e-"))
		defer func() { _ = os.RemoveAll(dir) }()
		build := []string{"build", "-buildvcs=false", "-o", filepath.Join(dir, "tabstep")}
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			build = append(build, "-race")
		}
		if output, err := exec.Command("go", append(build, "../..")...).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("build tabstep: %v\n%s", err, output))
		}
		check(os.Setenv(binaryVariable, filepath.Join(dir, "tabstep")))
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// output is a stream that can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// user is someone with folders of their own and none of this machine's environment.
type user struct {
	testing.TB
	dir, home, tmp string
	env            []string
	processes      []*process
}

func newUser(t testing.TB) *user {
	// The browser puts a socket in tmp, whose path must be short.
	u := &user{TB: t, dir: t.TempDir(), tmp: must(os.MkdirTemp("/tmp", "e2e-"))}
	t.Cleanup(func() { _ = os.RemoveAll(u.tmp) })
	u.home = filepath.Join(u.dir, "data")
	u.env = []string{
		"PATH=" + os.Getenv("PATH"), "TABSTEP_BROWSER=" + os.Getenv("TABSTEP_BROWSER"), "TABSTEP_NO_SANDBOX=" + os.Getenv("TABSTEP_NO_SANDBOX"),
		"HOME=" + u.dir, "TMPDIR=" + u.tmp, "TABSTEP_HOME=" + u.home, "LANG=C.UTF-8", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	return u
}

// file writes a file in the user's folder, a line for each argument.
func (u *user) file(name string, lines ...string) string {
	path := filepath.Join(u.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.Command(os.Getenv(binaryVariable), args...)
	command.Dir, command.Env = u.dir, slices.Clone(u.env)
	return command
}

func (u *user) inTerminal(args ...string) *ptytest.Terminal {
	return ptytest.Start(u.TB, u.command(args...), ptytest.Options{Sixel: true})
}

type process struct {
	*exec.Cmd
	user           *user
	stdout, stderr output
	exited         chan struct{}
}

func (u *user) start(args ...string) *process { return u.launch(u.command(args...)) }

func (u *user) launch(command *exec.Cmd) *process {
	p := &process{Cmd: command, user: u, exited: make(chan struct{})}
	if p.Stderr = &p.stderr; p.Stdout == nil {
		p.Stdout = &p.stdout
	}
	check(p.Start())
	go func() { _ = p.Wait(); close(p.exited) }()
	u.processes = append(u.processes, p)
	u.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.exited
}

func (p *process) String() string {
	return fmt.Sprintf("tabstep %q\nstdout:\n%s\nstderr:\n%s", p.Args[1:], &p.stdout, &p.stderr)
}

func (p *process) code() int {
	p.user.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.user.Fatalf("it did not end: %s", p)
	}
	return p.ProcessState.ExitCode()
}

// exits waits for the process to end with that code.
func (p *process) exits(want int) *process {
	p.user.Helper()
	if got := p.code(); got != want {
		p.user.Fatalf("exit code %d, want %d: %s", got, want, p)
	}
	return p
}

// ok runs a command that must succeed, and returns what it printed.
func (u *user) ok(args ...string) string {
	u.Helper()
	return u.start(args...).exits(0).stdout.String()
}

func (u *user) until(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("waited in vain until %s; the first process: %v", what, u.processes[:min(1, len(u.processes))])
		}
	}
}

type event struct {
	Event, Run string
	Step       *session.Step
	Pending    *session.Pending
	Branch     *session.Branch
	State      session.State
	Status     session.RunStatus
}

// events returns the whole lines of run --json so far that are of that kind.
func (p *process) events(kind string) (events []event) {
	for line := range strings.Lines(p.stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			if e := decode[event](p.user.TB, line); e.Event == kind {
				events = append(events, e)
			}
		}
	}
	return events
}

// event waits for the nth event of that kind, counting from 1.
func (p *process) event(kind string, nth int) event {
	p.user.Helper()
	p.user.until(fmt.Sprintf("%s event %d", kind, nth), func() bool {
		select {
		case <-p.exited:
			if len(p.events(kind)) < nth {
				p.user.Fatalf("it ended before %s event %d: %s", kind, nth, p)
			}
		default:
		}
		return len(p.events(kind)) >= nth
	})
	return p.events(kind)[nth-1]
}

type status struct {
	Run     string
	State   session.State
	Pending *session.Pending
	Queue   []session.Pending
}

func (u *user) status() status {
	u.Helper()
	return decode[status](u.TB, u.ok("ctl", "status", "--json"))
}

func (u *user) reaches(state session.State) {
	u.Helper()
	u.until("the run is "+string(state), func() bool { return u.status().State == state })
}

func (u *user) show(ref string) session.Recording {
	u.Helper()
	return decode[session.Recording](u.TB, u.ok("show", ref, "--json"))
}

func statuses(steps []*session.Step) string {
	var words []string
	for _, step := range steps {
		words = append(words, string(step.Status))
	}
	return strings.Join(words, " ")
}

// browsers returns the command lines of this user's browser and backend processes, by process id.
func (u *user) browsers() map[int]string {
	found := map[int]string{}
	for line := range strings.Lines(string(must(exec.Command("ps", "-axww", "-o", "pid=,args=").Output()))) {
		var pid int
		if _, err := fmt.Sscan(line, &pid); err == nil && (strings.Contains(line, u.tmp+"/") || strings.Contains(line, u.home+"/")) {
			found[pid] = line
		}
	}
	return found
}

// leavesNothing checks that no browser, temporary file or socket outlives the runs.
func (u *user) leavesNothing() {
	u.Helper()
	u.until("no browser is left", func() bool { return len(u.browsers()) == 0 })
	for _, pattern := range []string{filepath.Join(u.tmp, "*"), filepath.Join(u.home, "live", "*.sock")} {
		if left := must(filepath.Glob(pattern)); len(left) > 0 {
			u.Errorf("left behind: %v", left)
		}
	}
}
