package eval

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestSetupAndTeardownSurroundEachAttempt(t *testing.T) {
	t.Parallel()
	const note = `echo "$TABSTEP_TASK $TABSTEP_ATTEMPT" >> log`
	for name, test := range map[string]struct {
		setup, teardown string
		stop            bool
		log, problem    string
		attempts        int
	}{
		"both work":      {setup: note, teardown: "echo down >> log", log: "a;b 1\ndown\na;b 2\ndown\n", attempts: 2},
		"setup fails":    {setup: "echo no database; exit 7", teardown: note, log: "a;b 1\n", problem: `task "a;b": its setup failed (exit status 7): no database`},
		"teardown fails": {setup: note, teardown: "false", log: "a;b 1\n", problem: "its teardown failed", attempts: 1},
		"stopped":        {teardown: note, stop: true, log: "a;b 1\n", problem: "canceled"},
	} {
		dir := t.TempDir()
		text := "[[task]]\nname = 'a;b'\nscript = '{\"action\":\"done\"}'\nsetup = '" + test.setup + "'\nteardown = '" + test.teardown + "'"
		suite, err := Parse(filepath.Join(dir, "suite.toml"), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		report, err := Run(ctx, suite, func(ctx context.Context, task Task) (session.Recording, error) {
			if test.stop {
				stop()
				return session.Recording{}, ctx.Err()
			}
			return onFakeScreen(ctx, task)
		}, Options{Repeat: 2})
		stop()
		log, readErr := os.ReadFile(filepath.Join(dir, "log"))
		if string(log) != test.log || report.Attempts != test.attempts || report.Passed != test.attempts ||
			(err == nil) != (test.problem == "") || err != nil && !strings.Contains(err.Error(), test.problem) {
			t.Errorf("%s: %d attempts, log %q, error %v", name, report.Attempts, log, errors.Join(err, readErr))
		}
	}
}
