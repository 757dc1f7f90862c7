package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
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
	var at, hint string
	cmd := &cobra.Command{
		Use:   "fork RUN --at STEP",
		Short: "Rebuild a stored run's browser before a step, and go on live",
		Long: `Rebuild a stored run's browser just before STEP, from its tape and without any
request, then go on live as a new branch of that run. The server is not rewound.

A --script starts at its own first action. With neither --script nor --model,
the run's own model goes on, at the same --base-url unless the run was imported.
If it had no model, its steps from STEP on are offered again.

The fork keeps the run's allow and deny lists: --allow replaces the one, --deny
adds to the other, and --deny= empties it. The allow list of an imported run, or
one that differs from your settings, must be confirmed with --allow. No other
policy flag is stored with a run.`,
		Example: `  tabstep fork last --at 13 --hint "Skip the warranty"
  tabstep fork last --at 13 --script other-way.json --approve none`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if at == "" {
				return usagef("say where to fork, with --at STEP; `tabstep show %s` lists the steps", args[0])
			}
			view, err := a.data.view(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			stored, _ := view.Snapshot()
			closeRead(view)
			step, err := stepOf(&stored.Recording, at)
			if err != nil {
				return err
			}
			return (&forker{a, s}).run(cmd.Context(), &stored.Recording, step, hint)
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.text(&at, "at", "go on from just before this `STEP`")
	flags.text(&hint, "hint", "a `TEXT` that the agent gets with its first observation")
	a.config.bind(cmd, s)
	return cmd
}

// canFork is false for a run that another tool recorded.
func canFork(run session.Run) bool { return slices.Contains(launch.Backends(), run.Backend) }

func (f *forker) run(ctx context.Context, stored *session.Recording, step *session.Step, hint string) error {
	s := f.settings
	library, err := f.data.library()
	if err != nil {
		return err
	}
	if library.IsLive(stored.ID) {
		return fmt.Errorf("run %s is live; use `tabstep ctl rewind %d --run %[1]s`", stored.ID, step.ID)
	}
	if err := s.adopt(stored.Run); err != nil {
		return badUsage(err)
	}
	if err := f.inheritPolicy(ctx, stored.Run); err != nil {
		return err
	}
	if err := s.inheritServer(library, stored.Run); err != nil {
		return err
	}
	chosen, err := f.agent(stored, step)
	if err != nil {
		return err
	}
	p, err := f.planner.plan(s, chosen, stored.Task)
	if err != nil {
		return err
	}
	p.Config.Run.ID, p.Config.ForkAt, p.Config.ForkHint = stored.ID, step.ID, hint
	if stored.URL != "" && launch.RanOnShop(library, stored.Run) {
		closeShop, err := launch.ReopenShop(stored.URL)
		if err != nil {
			return err
		}
		defer closeShop()
	}
	return supervise(ctx, f.app, p)
}

// announceFork explains the wait for the rebuilt page, and what it will not undo or restore.
func announceFork(c console, past *session.Past, config session.Config) {
	for _, write := range past.Recording.WritesUndoneBy(config.ForkAt) {
		c.notef("%s", describeKeptWrite(write))
	}
	if lists := describePolicy(config.Policy); lists != "" {
		c.notef("the fork runs under %s", lists)
	}
	path := past.Recording.Path(past.Recording.Step(config.ForkAt).Parent)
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

func (f *forker) agent(stored *session.Recording, from *session.Step) (launch.Agent, error) {
	s := f.settings
	if !s.namesAgent() && launch.IsModel(stored.Agent) {
		s.Model = stored.Agent
	} else if !s.namesAgent() {
		recorded, err := launch.RecordedAgent(stored, from)
		if err != nil {
			return recorded, usagef("%w; give --script FILE or --model PROVIDER/NAME", err)
		}
		return recorded, nil
	}
	return f.planner.agent(s)
}
