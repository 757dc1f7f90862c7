package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/session"
)

// Runner makes one unattended run of a task in a fresh browser context, and
// returns its recording. It is called from several goroutines at once. An error
// means that no run could be made at all, and ends the suite.
type Runner func(ctx context.Context, task Task) (session.Recording, error)

// Options say how often and how fast a suite is run. Zero counts as one.
type Options struct {
	Repeat, Jobs int
	// Finished, if not nil, is told of each attempt as it ends, one at a time.
	Finished func(task string, attempt Attempt)
}

// Shard returns part I of N, written "I/N". Tasks are assigned in turn, so
// neighbours, which tend to take equally long, go to different machines.
func (s *Suite) Shard(shard string) (*Suite, error) {
	first, second, _ := strings.Cut(shard, "/")
	index, errIndex := strconv.Atoi(strings.TrimSpace(first))
	count, errCount := strconv.Atoi(strings.TrimSpace(second))
	if errIndex != nil || errCount != nil || index < 1 || index > count {
		return nil, fmt.Errorf("--shard %s is not I/N with I from 1 to N; write for example --shard 1/4", shard)
	}
	part := &Suite{Name: s.Name}
	for i, task := range s.Tasks {
		if i%count == index-1 {
			part.Tasks = append(part.Tasks, task)
		}
	}
	return part, nil
}

// Run attempts every task. If ctx ends, or the runner, a setup or a teardown fails,
// it returns the error together with a report of the attempts that had ended.
func Run(ctx context.Context, suite *Suite, runner Runner, options Options) (*Report, error) {
	var mu sync.Mutex
	attempts := make([][]Attempt, len(suite.Tasks))
	finish := func(task int, attempt Attempt) {
		mu.Lock()
		defer mu.Unlock()
		attempts[task] = append(attempts[task], attempt)
		if options.Finished != nil {
			options.Finished(suite.Tasks[task].Name, attempt)
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(options.Jobs, 1))
	for round := range max(options.Repeat, 1) {
		for i, task := range suite.Tasks {
			if running.Err() != nil {
				break
			}
			group.Go(func() error {
				return withSetup(running, task, round+1, func() error {
					attempt, err := runAttempt(running, runner, task)
					if err == nil {
						attempt.Number = round + 1
						finish(i, attempt)
					}
					return err
				})
			})
		}
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	return newReport(suite, attempts), err
}

// withSetup runs attempt between the task's commands. The teardown runs whenever
// the setup was started, even if that failed or the suite is being stopped.
func withSetup(ctx context.Context, task Task, number int, attempt func() error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := task.shell(ctx, "setup", task.Setup, number)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil:
		err = attempt()
	}
	if err = errors.Join(err, task.shell(context.WithoutCancel(ctx), "teardown", task.Teardown, number)); err != nil {
		return fmt.Errorf("task %q: %w", task.Name, err)
	}
	return nil
}

func runAttempt(ctx context.Context, runner Runner, task Task) (Attempt, error) {
	began := time.Now()
	recording, err := runner(ctx, task)
	switch {
	case ctx.Err() != nil && recording.Status != session.RunDone:
		return Attempt{}, ctx.Err() // it was cut short, which says nothing about the task
	case err != nil:
		return Attempt{}, err
	}
	attempt := Attempt{
		Run: recording.ID, Status: recording.Status, Steps: len(recording.Steps), Seconds: time.Since(began).Seconds(),
		Tokens: recording.Usage.Tokens(), Cost: recording.Usage.Cost, CostIsUpperBound: recording.Usage.CostIsUpperBound,
		Why: failure(task, recording),
	}
	if task.Script != nil {
		attempt.Cost = new(0.0)
	}
	if attempt.Passed = attempt.Why == ""; !attempt.Passed {
		// The attempt is the first branch, whatever is forked from it later.
		attempt.Replay = "tabstep replay " + recording.ID + ":1"
	}
	return attempt, nil
}

// failure says why a run does not count as a success, or nothing if it does.
func failure(task Task, recording session.Recording) string {
	var why []string
	if recording.Status != session.RunDone {
		why = append(why, cmp.Or(recording.Summary, "the run ended as "+string(recording.Status)))
	} else if task.Script == nil || len(task.Checks) > 0 {
		return ""
	}
	// A script goes on after a miss, so with no check only its steps can fail it.
	if first := slices.IndexFunc(recording.Steps, func(step *session.Step) bool { return !step.Status.Succeeded() }); first >= 0 {
		step := recording.Steps[first]
		why = append(why, fmt.Sprintf("step %d (%s) %s: %s", step.ID, step.Headline(), step.Status, step.Result))
	}
	return strings.Join(why, "; ")
}
