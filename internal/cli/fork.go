package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/formats/archive"
	"github.com/tabstep/tabstep/session"
)

const unbuiltFork = "the fork ended before its page was rebuilt"

func (a *app) forkCommand() *cobra.Command {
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
		ValidArgsFunction: a.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if at == "" {
				return usagef("say where to fork, with --at STEP; `tabstep show %s` lists the steps", args[0])
			}
			view, err := a.view(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			stored, _ := view.Snapshot()
			closeRead(view)
			step, err := stepOf(&stored.Recording, at)
			if err != nil {
				return err
			}
			return a.fork(cmd.Context(), s, &stored.Recording, step, hint)
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.text(&at, "at", "go on from just before this `STEP`")
	flags.text(&hint, "hint", "a `TEXT` that the agent gets with its first observation")
	a.bind(cmd, s)
	return cmd
}

// canFork is false for a run that another tool recorded.
func canFork(run session.Run) bool { return slices.Contains(newSettings().Backend.words, run.Backend) }

func (a *app) fork(ctx context.Context, s *settings, stored *session.Recording, step *session.Step, hint string) error {
	library, err := a.library()
	if err != nil {
		return err
	}
	if library.IsLive(stored.ID) {
		return fmt.Errorf("run %s is live; use `tabstep ctl rewind %d --run %[1]s`", stored.ID, step.ID)
	}
	if err := s.adopt(stored.Run); err != nil {
		return badUsage(err)
	}
	if err := a.inheritPolicy(ctx, s, stored.Run); err != nil {
		return err
	}
	if err := s.inheritServer(library, stored.Run); err != nil {
		return err
	}
	actor, err := a.forkActor(s, stored, step)
	if err != nil {
		return err
	}
	p, err := a.plan(s, actor, stored.Task)
	if err != nil {
		return err
	}
	p.config.Run.ID, p.config.ForkAt, p.config.ForkHint = stored.ID, step.ID, hint
	if stored.URL != "" && ranOnShop(library, stored.Run) {
		closeShop, err := reopenShop(stored.URL)
		if err != nil {
			return err
		}
		defer closeShop()
	}
	return a.supervise(ctx, p)
}

// announceFork explains the wait for the rebuilt page, and what it will not undo or restore.
func (a *app) announceFork(past *session.Past, config session.Config) {
	for _, write := range past.Recording.WritesUndoneBy(config.ForkAt) {
		a.notef("%s", describeKeptWrite(write))
	}
	if lists := describePolicy(config.Policy); lists != "" {
		a.notef("the fork runs under %s", lists)
	}
	path := past.Recording.Path(past.Recording.Step(config.ForkAt).Parent)
	a.notef("rebuilding the page from the tape, through %s", plural(len(path), "step"))
	known := slices.Concat(past.Secrets, config.Secrets)
	for _, step := range path {
		name, opens := strings.CutPrefix(step.Action.Value, "{{")
		name, closes := strings.CutSuffix(name, "}}")
		isKnown := func(secret session.Secret) bool { return secret.Name == name }
		if opens && closes && isVariableName(name) && step.Status.Succeeded() && !slices.ContainsFunc(known, isKnown) {
			a.notef("step %d typed {{%s}}, whose value this run does not hold; if it is a secret, give it with --secret %[2]s", step.ID, name)
			known = append(known, session.Secret{Name: name})
		}
	}
}

// adopt takes over what is fixed for a run's life.
func (s *settings) adopt(run session.Run) error {
	size := viewport{run.Width, run.Height}
	switch {
	case !canFork(run):
		return fmt.Errorf("run %s was recorded by another tool and has no tape; try `tabstep export %[1]s --format script`, and run that", run.ID)
	case run.TapeGaps == archive.TapeLeftOut && run.Backend != backendFake:
		return fmt.Errorf("run %s was exported without its tape, which a fork needs; export it again with --tape, and import that", run.ID)
	case s.given("backend") && s.Backend.word != run.Backend:
		return fmt.Errorf("a run keeps its backend, here %s; leave out --backend", run.Backend)
	case s.given("viewport") && s.Viewport != size:
		return fmt.Errorf("a run keeps its viewport, here %s; leave out --viewport", &size)
	case s.given("url") && !sameURL(s.URL, run.URL):
		return errors.New("a fork starts from the recorded page; leave out --url")
	}
	s.Backend.word, s.Viewport, s.URL = run.Backend, size, run.URL
	return nil
}

func sameURL(written, stored string) bool {
	normal, err := session.NormalizeURL(written)
	return err == nil && normal == stored
}

func (a *app) forkActor(s *settings, stored *session.Recording, from *session.Step) (actor, error) {
	if s.namesActor() {
		return a.actor(s)
	}
	if isModel(stored.Agent) {
		s.Model = stored.Agent
		return a.actor(s)
	}
	if stored.Agent == demoAgent {
		if rest, found := demoFrom(stored.Backend, from); found {
			return rest, nil
		}
	}
	var actions []session.Action
	for _, step := range stored.Path(stored.Tip(from.Branch)) {
		ran := !step.Started.IsZero() || step.Action.Kind == session.Done
		if step.ID == from.ID || step.ID > from.ID && ran {
			actions = append(actions, step.Action)
		}
	}
	script, err := scriptOf(actions)
	if err != nil {
		return actor{}, usagef("%w; give --script FILE or --model PROVIDER/NAME", err)
	}
	return actor{Agent: script, name: scriptAgent}, nil
}

func scriptOf(actions []session.Action) (*agent.Script, error) {
	data, err := json.Marshal(actions)
	if err != nil {
		return nil, err
	}
	return agent.ParseScript("the recorded steps", data)
}
