package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

const unbuiltFork = "the fork ended before its page was rebuilt"

// forker goes on live from a step of a stored run.
type forker struct {
	*app
	settings *settings
}

func forkCommand(a *app) *cobra.Command {
	s := newSettings()
	var at string
	var from forkPoint
	cmd := &cobra.Command{
		Use:   "fork RUN --at STEP",
		Short: "Rebuild a stored run's browser before a step, and go on live",
		Long: `Rebuild a stored run's browser just before STEP, from its tape and without any
request, then go on live as a new branch of that run. The server is not rewound.
With --at end it goes on after the last step, and --hint is then the next task.

A --script starts at its own first action. With neither --script nor --model,
the run's own model goes on, at the same --base-url unless the run was imported.
If it had no model, its steps from STEP on are offered again.

The fork of an "exec" run starts its program again, or the one that you name after
"--", and goes live at the model call that led to STEP.

The fork keeps the checks, system prompt, model options, budget and guards of the
branch that was last live, or of RUN:BRANCH, unless a flag replaces them. It drops
a --max-steps that ended the run. A next task keeps no checks, and the fork of an
imported run no --expect-js.

It keeps the run's allow and deny lists: --allow replaces the one, --deny
adds to the other, and --deny= empties it. The allow list of an imported run, or
one that differs from your settings, must be confirmed with --allow. No other
policy flag is stored with a run.`,
		Example: `  tabstep fork last --at 13 --hint "Skip the warranty"
  tabstep fork last --at 13 --script other-way.json --approve none
  tabstep fork last --at end --hint "Now cancel the order"
  tabstep fork last --at 12 -- python agent.py`,
		Args:              runAndCommand,
		ValidArgsFunction: a.data.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if at == "" {
				return usagef("say where to fork, with --at STEP; `tabstep show %s` lists the steps", args[0])
			}
			view, branch, err := a.data.viewBranch(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			stored, _ := view.Snapshot()
			closeRead(view)
			from.stored, from.branch, from.command.Args = &stored.Recording, branch, args[1:]
			if !strings.EqualFold(at, atEnd) {
				if from.step, err = stepOnBranch(from.stored, branch, at); err != nil {
					return err
				}
			}
			return (&forker{a, s}).run(cmd.Context(), from)
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.text(&at, "at", "go on from just before this `STEP`, or from the end")
	flags.text(&from.hint, "hint", "a `TEXT` that the agent gets with its first observation")
	flags.on(&from.newestCookies, "newest-cookies", "give the page the newest values of cookies that a server replaced after the step")
	flags.on(&from.noChecks, "no-checks", "do not inherit the run's checks")
	flags.on(&from.command.HoldScripts, "hold-scripts", holdScriptsUsage)
	a.config.bind(cmd, s)
	return cmd
}

// canFork is false for a run that another tool recorded.
func canFork(run session.Run) bool { return slices.Contains(launch.Backends(), run.Backend) }

// unstartedFork is the error of a fork that left the stored run as it was.
type unstartedFork struct{ error }

func (e unstartedFork) Unwrap() error { return e.error }

func (f *forker) run(ctx context.Context, from forkPoint) error {
	library, err := f.data.library()
	if err != nil {
		return err
	}
	p, err := f.plan(ctx, library, from)
	if err != nil {
		return unstartedFork{err}
	}
	p.Config.NewestCookies = from.newestCookies
	if stored := from.stored; stored.URL != "" && launch.RanOnShop(library, stored.Run) {
		closeShop, err := launch.ReopenShop(stored.URL)
		if err != nil {
			return unstartedFork{err}
		}
		defer closeShop()
	}
	if p.Program != nil {
		return superviseProgram(ctx, f.app, p)
	}
	return supervise(ctx, f.app, p)
}

func (f *forker) plan(ctx context.Context, library *recorder.Library, from forkPoint) (*plan, error) {
	s, stored := f.settings, from.stored
	if live := library.IsLive(stored.ID); live && from.step != nil {
		return nil, fmt.Errorf("run %s is live; use `tabstep ctl rewind %d --run %[1]s`", stored.ID, from.step.ID)
	} else if live {
		return nil, fmt.Errorf("run %s is live; give it its next task with `tabstep ctl say TEXT --run %[1]s`", stored.ID)
	}
	if err := s.forFork().adopt(stored.Run); err != nil {
		return nil, badUsage(err)
	}
	imported, err := f.data.wasImported(ctx, stored.ID)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.forFork().inheritPolicy(stored.Run, imported), s.forFork().inheritServer(library, from.run())); err != nil {
		return nil, err
	}
	notes, err := s.forFork().inherit(from, imported)
	if err != nil {
		return nil, err
	}
	if stored.Agent == guest.AgentName {
		return f.planProgram(library, from, notes)
	} else if len(from.command.Args) > 0 {
		return nil, usagef("run %s was not made by `tabstep exec`, so its fork starts no program; leave out -- and what follows", stored.ID)
	}
	chosen, err := f.agent(from)
	if err != nil {
		return nil, err
	}
	if from.first != nil {
		chosen.Agent = reask.StartingWith(*from.first, chosen.Name, chosen.Agent)
	}
	p, err := f.planner.plan(s, chosen, stored.Task)
	if err != nil {
		return nil, err
	}
	p.Config.Run.ID, p.Config.ForkHint, p.forkNotes = stored.ID, from.hint, notes
	if from.step != nil {
		p.Config.ForkAt = from.step.ID
	} else {
		p.Config.ForkAfter = max(from.run().Branch, 1)
	}
	return p, nil
}

// announceFork explains the wait for the rebuilt page, and what it will not undo or restore.
func announceFork(c console, past *session.Past, p *plan) {
	config, stored := p.Config, past.Recording
	undone, last := stored.WritesUndoneAfter(config.ForkAfter), stored.Tip(config.ForkAfter)
	if config.ForkAt != 0 {
		undone, last = stored.WritesUndoneBy(config.ForkAt), stored.Step(config.ForkAt).Parent
	}
	for _, write := range undone {
		c.notef("%s", describeKeptWrite(write))
	}
	if lists := describePolicy(config.Policy); lists != "" {
		c.notef("the fork runs under %s", lists)
	}
	for _, note := range p.forkNotes {
		c.notef("%s", note)
	}
	path := stored.Path(last)
	c.notef("rebuilding the page from the tape, through %s", plural(len(path), "step"))
	known := slices.Concat(past.Secrets, config.Secrets)
	for _, step := range path {
		name, opens := strings.CutPrefix(step.Action.Value, "{{")
		name, closes := strings.CutSuffix(name, "}}")
		isKnown := func(secret session.Secret) bool { return secret.Name == name }
		if opens && closes && isVariableName(name) && step.Status.Succeeded() && !slices.ContainsFunc(known, isKnown) {
			c.notef("step %d typed {{%s}}, whose value this run does not hold; if it is a secret, give it with --secret %[2]s", step.ID, name)
			known = append(known, session.Secret{Name: name})
		}
	}
}

func (f *forker) agent(from forkPoint) (launch.Agent, error) {
	const fix = "give --script FILE or --model PROVIDER/NAME"
	switch s, name := f.settings, from.run().Agent; {
	case s.namesAgent():
	case launch.IsModel(name):
		s.Model = name
	case from.step == nil:
		return launch.Agent{}, usagef("run %s had no model, and has no steps after its end to offer again; "+fix, from.stored.ID)
	default:
		recorded, err := launch.RecordedAgent(from.stored, from.step, cmp.Or(from.branch, from.step.Branch))
		if err != nil {
			return recorded, usagef("%w; "+fix, err)
		}
		return recorded, nil
	}
	return f.planner.agent(f.settings)
}
