package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/eval"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/session"
)

// exampleSuite is the argument that names the built-in suite.
const exampleSuite = "demo"

// evaluation is one invocation of eval.
type evaluation struct {
	*app
	settings *settings

	repeat, jobs      count
	shard, junit      string
	baselines         []string
	allTasks, example bool

	// shop is the built-in shop's address, if a task needs it.
	shop string
}

func evalCommand(a *app) *cobra.Command {
	e := &evaluation{app: a, settings: newSettings(), repeat: 1, jobs: 1}
	cmd := &cobra.Command{
		Use:   "eval SUITE.toml",
		Short: "Run a regression suite unattended, and report what got worse",
		Long: `Run each task of a suite unattended, in a fresh browser context, and report
success rate, steps, time and cost. Every attempt is recorded.

The suite "demo" is built in: ten scripted tasks on the demo shop.

Exit codes: 0 every attempt passed or, with --baseline, nothing got worse;
1 error; 2 bad usage; 3 a task failed or got worse; 4 stopped.`,
		Example: `  tabstep eval demo
  tabstep eval --example > suite.toml
  tabstep eval suite.toml --json > baseline.json
  tabstep eval suite.toml --repeat 3 --jobs 4 --baseline baseline.json --junit report.xml`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if e.example {
				_, err := a.Stdout.Write(assets.ExampleSuite())
				return err
			}
			if len(args) == 0 {
				return usagef("name a suite, as in: tabstep eval suite.toml; or try: tabstep eval demo")
			}
			return e.run(cmd.Context(), args[0])
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.setting(&e.repeat, "repeat", "attempt each task `N` times")
	flags.setting(&e.jobs, "jobs", "run `N` attempts at once")
	flags.text(&e.shard, "shard", "run only part `I/N` of the tasks, from 1/N to N/N")
	flags.texts(&e.baselines, "baseline", "fail only for what got worse than in this --json `FILE`")
	flags.text(&e.junit, "junit", "also write JUnit XML to this `FILE`")
	flags.on(&e.allTasks, "all-tasks", "give every task to --model, even one with a script or a model of its own")
	flags.on(&e.example, "example", "print the built-in suite, to start your own from")
	a.config.bind(cmd, e.settings, "model", modelFlags, budgetFlags, policyFlags, browserFlags, guardFlags, "json")
	return cmd
}

func (e *evaluation) run(ctx context.Context, path string) error {
	suite, err := e.load(path)
	if err != nil {
		return badUsage(err)
	}
	baseline, err := eval.LoadBaseline(e.baselines...)
	if err != nil {
		return badUsage(err)
	}
	if e.junit != "" {
		if err := e.checkOutput(e.junit); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(suite.Tasks, func(task eval.Task) bool { return strings.HasPrefix(task.URL, eval.DemoScheme) }) {
		address, closeShop, err := launch.ServeShop(0)
		if err != nil {
			return err
		}
		defer closeShop()
		e.shop = address
	}
	for _, task := range suite.Tasks {
		if err := e.check(task); err != nil {
			return usagef("%s: task %q: %w", path, task.Name, err)
		}
	}
	progress := eval.NewProgress(e.Stderr, e.canDrawOn(e.Stderr), len(suite.Tasks)*int(e.repeat))
	report, err := eval.Run(ctx, suite, e.attempt, eval.Options{Repeat: int(e.repeat), Jobs: int(e.jobs), Finished: progress.Finished})
	progress.Close()
	if err != nil && report.Attempts == 0 {
		return err
	}
	if len(e.baselines) > 0 {
		report.Compare(baseline)
	}
	if err := errors.Join(err, e.write(report)); err != nil {
		return err
	}
	if report.Failed() {
		return exitNeedsHuman
	}
	return nil
}

func (e *evaluation) load(path string) (suite *eval.Suite, err error) {
	s := e.settings
	switch {
	case e.repeat < 1 || e.jobs < 1:
		return nil, errors.New("--repeat and --jobs take a number from 1 up")
	case e.allTasks && s.Model == "":
		return nil, errors.New("--all-tasks needs the model to give them to; add --model PROVIDER/NAME")
	case path == exampleSuite:
		suite, err = eval.Parse(path, assets.ExampleSuite())
	default:
		suite, err = eval.Load(path)
	}
	if err != nil {
		return nil, err
	}
	// On its own, --base-url is meant for the provider of the suite's first model.
	baseURLUnassigned := s.given("base-url") && !s.given("model")
	usual := s.Model
	for i := range suite.Tasks {
		task := &suite.Tasks[i]
		if task.Command == nil && (e.allTasks || task.Script == nil && task.Model == "") {
			task.Script, task.Model = nil, usual
		}
		if baseURLUnassigned && task.Model != "" {
			s.Model, baseURLUnassigned = task.Model, false
		}
	}
	if e.shard != "" {
		return suite.Shard(e.shard)
	}
	return suite, nil
}

// check finds a task's faults before the first browser starts.
func (e *evaluation) check(task eval.Task) error {
	p, err := e.planTask(task)
	if err != nil {
		return err
	}
	return launch.Validate(p.Plan)
}

func (e *evaluation) planTask(task eval.Task) (*plan, error) {
	s := *e.settings
	s.HoldMessages = false
	s.Approve.word, s.HoldWrites, s.Break, s.SlowMo = string(session.ApproveNone), toggle{}, nil, 0
	s.Site = slices.Concat(s.Site, task.Sites)
	if task.Allow != nil && !s.given("allow") {
		s.Allow = task.Allow
	}
	if task.MaxSteps > 0 && !s.given("max-steps") {
		s.MaxSteps = count(task.MaxSteps)
	}
	page, onShop := strings.CutPrefix(task.URL, eval.DemoScheme)
	if task.Command != nil {
		if onShop {
			task.URL = e.shop + strings.TrimLeft(page, "/")
		}
		return e.planCommand(task, &s)
	}
	if s.URL = task.URL; onShop {
		s.URL = e.shop + strings.TrimLeft(page, "/")
	} else if s.URL == "" && s.Backend.word != launch.BackendFake {
		return nil, errors.New(`it has no page to start at; add url = "…"`)
	}
	chosen, err := e.agentOf(task, &s)
	if err != nil {
		return nil, err
	}
	p, err := e.planner.plan(&s, chosen, cmp.Or(task.Task, task.Name))
	if err != nil {
		return nil, err
	}
	p.Config.Checks, p.Config.Prepare, p.OnShop = task.Checks, task.Prepare, onShop
	p.Browser.FreshContext = true
	return p, nil
}

// planCommand plans a task that is a program. The program opens its own pages,
// and finds the task's url and text in its environment.
func (e *evaluation) planCommand(task eval.Task, s *settings) (*plan, error) {
	dir, err := filepath.Abs(task.Dir)
	if err != nil {
		return nil, err
	}
	p, err := e.planner.planProgram(s, launch.Command{Args: task.Command, Dir: dir})
	if err != nil {
		return nil, err
	}
	p.Program.Environ = append(p.Program.Environ, "TABSTEP_TASK_URL="+task.URL, "TABSTEP_TASK="+task.Task)
	p.Config.Checks, p.Config.Run.Task = task.Checks, cmp.Or(task.Task, task.Name)
	return p, nil
}

func (e *evaluation) agentOf(task eval.Task, s *settings) (launch.Agent, error) {
	switch {
	case task.Script != nil:
		return launch.Agent{Agent: task.Script, Name: launch.ScriptAgent, Width: task.Script.Width, Height: task.Script.Height}, nil
	case task.Model == "":
		return launch.Agent{}, errors.New("it has no agent; give it a script or a model, or pass --model PROVIDER/NAME")
	case task.Task == "" && task.TaskJS == "":
		return launch.Agent{}, errors.New(`a model needs to be told what to do; add task = "…"`)
	}
	model, err := e.planner.newModel(s, task.Model)
	return launch.Agent{Agent: model, Name: task.Model}, err
}

// attempt is an [eval.Runner]. An emergency stop of any run ends the whole suite.
func (e *evaluation) attempt(ctx context.Context, task eval.Task) (session.Recording, error) {
	p, err := e.planTask(task)
	if err != nil {
		return session.Recording{}, err
	}
	run, err := e.data.start(ctx, p)
	if err != nil {
		return session.Recording{}, err
	}
	for {
		now, changed := run.Snapshot()
		if now.State == session.StateStopped {
			run.End()
		}
		select {
		case <-changed:
		case <-run.Ended():
			return attemptOutcome(run)
		}
	}
}

func attemptOutcome(run *launch.Run) (session.Recording, error) {
	last, err := run.Wait()
	switch last.Status {
	case session.RunStopped:
		return last.Recording, fmt.Errorf("run %s was stopped: %w", run.ID, context.Canceled)
	case session.RunFailed: // which is a result, and its summary says why
		return last.Recording, nil
	}
	return last.Recording, err
}

func (e *evaluation) write(report *eval.Report) error {
	var err error
	if e.settings.JSON {
		err = printJSON(e.Stdout, report)
		if report.Comparison != nil {
			for _, worse := range report.Comparison.Worse {
				e.notef("%s got worse: %s", worse.Task, worse.Change)
			}
		}
	} else {
		err = report.WriteText(e.Stdout)
	}
	if e.junit == "" {
		return err
	}
	return errors.Join(err, e.writeOutput(e.junit, report.WriteJUnit))
}
