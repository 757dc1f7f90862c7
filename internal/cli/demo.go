package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

const getBrowser = "apt install chromium, or brew install --cask google-chrome"

func demoCommand(a *app) *cobra.Command {
	s := newSettings()
	var serveOnly bool
	var port count
	cmd := &cobra.Command{
		Use:   "demo [TASK]",
		Short: "Supervise a scripted agent on the built-in shop; needs no key or network",
		Long: `Supervise a scripted agent that buys a kettle in a small shop on loopback, and
makes one mistake worth a veto or a rewind. In the UI it asks you a question too.
It needs no key and no network. With no browser installed it runs on the
synthetic screen.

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
				return onlyServeShop(cmd.Context(), a.console, int(port))
			}
			return runDemo(cmd.Context(), a, s, strings.Join(args, " "), int(port))
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.on(&serveOnly, "serve", "only serve the shop, and print its URL")
	flags.setting(&port, "port", "the shop's `PORT` (default: any free one)")
	a.config.bind(cmd, s)
	return cmd
}

func onlyServeShop(ctx context.Context, c console, port int) error {
	address, closeShop, err := launch.ServeShop(port)
	if err != nil {
		return err
	}
	defer closeShop()
	if err := printf(c.Stdout, "%s\n", address); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func runDemo(ctx context.Context, a *app, s *settings, task string, port int) error {
	_, err := rodscreen.FindBrowser(s.Browser)
	noBrowser := errors.Is(err, rodscreen.ErrNoBrowser) && s.CDP == "" && !s.given("backend") && !s.namesAgent()
	if noBrowser {
		s.Backend.word = launch.BackendFake
		a.notef("no browser is installed, so the demo runs on the synthetic screen; for the shop: %s", getBrowser)
	}
	chosen, err := demoAgent(a, s)
	if err != nil {
		return err
	}
	p, err := a.planner.plan(s, chosen, task)
	if err != nil {
		return err
	}
	if s.Backend.word != launch.BackendFake && s.URL == "" {
		address, closeShop, err := launch.ServeShop(port)
		if err != nil {
			return err
		}
		defer closeShop()
		p.Config.Run.URL, p.OnShop = address, true
	}
	if noBrowser {
		p.hint = func(session.Snapshot) string {
			return "No browser found. For the shop, install Chromium or Chrome. a approves."
		}
	}
	return supervise(ctx, a, p)
}

// demoAgent ignores a model that only config.toml names: the demo costs nothing unless asked to.
func demoAgent(a *app, s *settings) (launch.Agent, error) {
	builtIn, err := launch.Demo(s.Backend.word)
	if err == nil && a.showsUI(s) && s.Approve.word != string(session.ApproveNone) {
		builtIn = launch.WithDemoQuestion(builtIn)
	}
	if err != nil || !s.namesAgent() {
		return builtIn, err
	}
	own, err := a.planner.agent(s)
	own.Task = cmp.Or(own.Task, builtIn.Task)
	return own, err
}
