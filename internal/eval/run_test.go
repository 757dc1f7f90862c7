package eval

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

const threeTasks = `
[[task]]
name = "passes"
script = '{"action":"type","value":"hi"}{"action":"done"}'
expect_text = "hi"

[[task]]
name = "check <fails>\u001b"
script = '{"action":"done"}'
expect_text = "hi"

[[task]]
name = "misses"
script = '{"action":"click","name":"Pay"}'
`

func parse(t *testing.T, text string) *Suite {
	t.Helper()
	suite, err := Parse("shop.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func onFakeScreen(ctx context.Context, task Task) (session.Recording, error) {
	run, err := session.New(session.Config{Screen: fakescreen.New(), Agent: task.Script, Approval: session.ApproveNone, Checks: task.Checks})
	if err != nil {
		return session.Recording{}, err
	}
	err = run.Run(ctx)
	last, _ := run.Snapshot()
	return last.Recording, err
}

func TestReportInEachForm(t *testing.T) {
	var progress, text, junit strings.Builder
	report, err := Run(t.Context(), parse(t, threeTasks), onFakeScreen, Options{Repeat: 2, Jobs: 3, Finished: NewProgress(&progress, true, 6).Finished})
	if err := errors.Join(err, report.WriteText(&text), report.WriteJUnit(&junit)); err != nil {
		t.Fatal(err)
	}
	if report.Attempts != 6 || report.Passed != 2 || report.Tasks[0].MeanSteps != 2 || *report.Cost != 0 || !report.Failed() {
		t.Errorf("got %+v", report)
	}
	replay := "tabstep replay " + report.Tasks[2].Runs[1].Run + ":1"
	modeltest.Contains(t, text.String(), "33%     2/6", "check <fails>␛ #1: the check for text", `misses #2: step 1 (click "Pay") failed`, replay)
	modeltest.Contains(t, progress.String(), "[6/6]", strings.Repeat("█", barCells)+" 6/6, 4 failed")

	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(junit.String()), &read); err != nil {
		t.Fatal(err)
	}
	if cases := read.Suite.Cases; read.Suite.Failures != 4 || cases[0].Failure != nil || !strings.HasSuffix(cases[5].Failure.Text, replay) {
		t.Errorf("got %s", &junit)
	}
}

func TestJobsRunAtOnce(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	report, err := Run(t.Context(), parse(t, threeTasks), func(ctx context.Context, task Task) (session.Recording, error) {
		together.Done()
		together.Wait()
		return onFakeScreen(ctx, task)
	}, Options{Jobs: 3})
	if err != nil || report.Attempts != 3 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestRunnerErrorEndsTheSuiteAndKeepsWhatEnded(t *testing.T) {
	full := errors.New("the disk is full")
	report, err := Run(t.Context(), parse(t, threeTasks), func(ctx context.Context, task Task) (session.Recording, error) {
		if strings.HasPrefix(task.Name, "check") {
			return session.Recording{}, full
		}
		return onFakeScreen(ctx, task)
	}, Options{Repeat: 5})
	if !errors.Is(err, full) || report.Attempts != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestShardsCoverEachTaskOnce(t *testing.T) {
	suite := parse(t, threeTasks)
	for shard, want := range map[string]string{"1/2": "passes misses ", "2/2": "check ", "4/4": ""} {
		part, err := suite.Shard(shard)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, task := range part.Tasks {
			got += strings.Fields(task.Name)[0] + " "
		}
		if got != want {
			t.Errorf("%s: got %q", shard, got)
		}
	}
	for _, shard := range []string{"0/2", "3/2", "1", "a/b"} {
		if _, err := suite.Shard(shard); err == nil {
			t.Errorf("%s was accepted", shard)
		}
	}
}

func TestBaselineNamesWhatChanged(t *testing.T) {
	task := func(name string, passed, attempts int, steps float64) TaskReport {
		return TaskReport{Name: name, Score: Score{Passed: passed, Attempts: attempts, MeanSteps: steps}}
	}
	data, _ := json.Marshal(Report{Tasks: []TaskReport{
		task("broke", 1, 1, 3), task("mended", 0, 1, 3), task("known", 1, 2, 3), task("longer", 1, 1, 3), task("elsewhere", 1, 1, 3),
	}})
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := os.WriteFile(path, append([]byte("\ufeff"), data...), 0o600); err != nil {
		t.Fatal(err)
	}
	baseline, err := LoadBaseline(path)
	if err != nil {
		t.Fatal(err)
	}
	report := Report{Tasks: []TaskReport{task("mended", 1, 1, 3), task("known", 2, 4, 3), task("longer", 1, 1, 6), task("new", 1, 1, 3)}}
	if report.Compare(baseline); report.Failed() {
		t.Errorf("a known failure failed the suite: %+v", report.Comparison)
	}
	report.Tasks = append(report.Tasks, task("broke", 2, 3, 3), task("new and bad", 0, 1, 3))
	report.Compare(baseline)
	want := "{[{broke passed 2 of 3, was 1 of 1} {new and bad passed 0 of 1, and is not in the baseline}] " +
		"[{mended passed 1 of 1, was 0 of 1}] [{longer 6.0 steps, was 3.0}]}"
	if got := fmt.Sprint(*report.Comparison); got != want || !report.Failed() {
		t.Errorf("got %s", got)
	}
	if _, err := LoadBaseline("run.go"); err == nil || !strings.Contains(err.Error(), "is not a report") {
		t.Errorf("a file that is no report gave %v", err)
	}
}
