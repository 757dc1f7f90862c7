package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// shell runs commands in this process, with a data folder and an environment of its own.
type shell struct {
	*testing.T
	dir string
	env map[string]string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	return &shell{t, dir, map[string]string{"TABSTEP_HOME": filepath.Join(dir, "data")}}
}

func (s *shell) write(name, text string) string {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// stream can be read while a command writes to it.
type stream struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

type job struct {
	shell          *shell
	args           []string
	stdout, stderr stream
	code           int
	done           chan struct{}
}

func (s *shell) getenv(name string) string { return s.env[name] }

func (s *shell) start(args ...string) *job {
	j := &job{shell: s, args: args, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		j.code = Run(s.Context(), args, Process{strings.NewReader(""), &j.stdout, &j.stderr, s.getenv})
	}()
	s.Cleanup(func() { <-j.done })
	return j
}

func (j *job) exits(want exitStatus) *job {
	j.shell.Helper()
	if <-j.done; j.code != int(want) {
		j.shell.Fatalf("tabstep %q: exit code %d, want %d\n%s%s", j.args, j.code, want, &j.stdout, &j.stderr)
	}
	return j
}

func (s *shell) ok(args ...string) string {
	s.Helper()
	return s.start(args...).exits(exitOK).stdout.String()
}

func (s *shell) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain until %s", what)
		}
	}
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

func (s *shell) stored(ref string) session.Recording {
	s.Helper()
	return fromJSON[session.Recording](s.T, s.ok("show", ref, "--json"))
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

const greeting = `{"action": "type", "target": "E0", "value": "hello"}
{"action": "click", "name": "Submit"}
{"action": "done", "value": "greeted"}`

// onFake returns the arguments of a run of script on the synthetic screen.
func (s *shell) onFake(script string, flags ...string) []string {
	return append([]string{"run", "--backend", "fake", "--script", s.write("script.jsonl", script)}, flags...)
}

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
