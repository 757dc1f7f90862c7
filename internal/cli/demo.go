package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

const (
	demoAgent  = "scripted demo"
	getBrowser = "apt install chromium, or brew install --cask google-chrome"
)

func (a *app) demoCommand() *cobra.Command {
	s := newSettings()
	var serveOnly bool
	var port count
	cmd := &cobra.Command{
		Use:   "demo [TASK]",
		Short: "Supervise a scripted agent on the built-in shop; needs no key or network",
		Long: `Supervise a scripted agent that buys a kettle in a small shop on loopback, and
makes one mistake worth a veto or a rewind. It needs no key and no network.
With no browser installed it runs on the synthetic screen.

--model or --script sends your own agent to the shop instead.`,
		Example: `  tabstep demo
  tabstep demo --approve none --no-tui
  tabstep demo "Buy the cheapest mug" --model ollama/qwen3-vl`,
		Args:              taskWords,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if port > math.MaxUint16 {
				return usagef("--port cannot be %d; use a number up to %d", port, math.MaxUint16)
			}
			if serveOnly {
				return a.onlyServeShop(cmd.Context(), int(port))
			}
			return a.demo(cmd.Context(), s, strings.Join(args, " "), int(port))
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.on(&serveOnly, "serve", "only serve the shop, and print its URL")
	flags.setting(&port, "port", "the shop's `PORT` (default: any free one)")
	a.bind(cmd, s)
	return cmd
}

func (a *app) onlyServeShop(ctx context.Context, port int) error {
	address, closeShop, err := serveShop(port)
	if err != nil {
		return err
	}
	defer closeShop()
	if err := printf(a.Stdout, "%s\n", address); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (a *app) demo(ctx context.Context, s *settings, task string, port int) error {
	_, err := rodscreen.FindBrowser(s.Browser)
	noBrowser := errors.Is(err, rodscreen.ErrNoBrowser) && s.CDP == "" && !s.given("backend") && !s.namesActor()
	if noBrowser {
		s.Backend.word = backendFake
		a.notef("no browser is installed, so the demo runs on the synthetic screen; for the shop: %s", getBrowser)
	}
	actor, err := a.demoActor(s)
	if err != nil {
		return err
	}
	p, err := a.plan(s, actor, task)
	if err != nil {
		return err
	}
	if s.Backend.word != backendFake && s.URL == "" {
		address, closeShop, err := serveShop(port)
		if err != nil {
			return err
		}
		defer closeShop()
		p.config.Run.URL, p.onShop = address, true
	}
	if noBrowser {
		p.hint = func(session.Snapshot) string {
			return "No browser found. For the shop, install Chromium or Chrome. a approves."
		}
	}
	return a.supervise(ctx, p)
}

// demoActor ignores a model that only config.toml names: the demo costs nothing unless asked to.
func (a *app) demoActor(s *settings) (actor, error) {
	script, task, err := demoScript(s.Backend.word)
	if err != nil || !s.namesActor() {
		return actor{Agent: script, name: demoAgent, task: task}, err
	}
	own, err := a.actor(s)
	own.task = cmp.Or(own.task, task)
	return own, err
}

func demoScript(backend string) (script *agent.Script, task string, err error) {
	text, task := assets.DemoScript(), assets.DemoTask
	if backend == backendFake {
		text, task = assets.SyntheticScript(), assets.SyntheticTask
	}
	script, err = agent.ParseScript("the demo script", text)
	return script, task, err
}

// demoFrom returns the demo's agent from the action that became step on.
func demoFrom(backend string, step *session.Step) (rest actor, found bool) {
	script, _, err := demoScript(backend)
	if err != nil {
		return actor{}, false
	}
	at := slices.IndexFunc(script.Actions, func(action session.Action) bool { return action.Reason == step.Reason })
	if at < 0 {
		return actor{}, false
	}
	script.Actions = script.Actions[at:]
	return actor{Agent: script, name: demoAgent}, true
}
