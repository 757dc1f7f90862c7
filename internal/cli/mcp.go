package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/webuse"
	"github.com/tabstep/tabstep/session"
)

func mcpCommand(a *app) *cobra.Command {
	s := newSettings()
	s.Approve.word, s.MaxSteps = string(session.ApproveRisky), 0
	var listen, connect string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer a supervised browser to an outside agent, as the MCP tool web_use",
		Long: `Offer a supervised browser to an outside agent, such as Claude Code, Codex or
Cursor, as the MCP tool web_use. The browser starts at the agent's first call.
Watch it, and answer what waits, with "tabstep attach" in another terminal.

It speaks on stdin and stdout, or with --listen over HTTP. HTTP clients present
the bearer token in $` + tokenVariable + `, or else in the data folder's ` + tokenFile + ` file.`,
		Example: `  claude mcp add tabstep -- tabstep mcp
  tabstep mcp --listen 127.0.0.1:8931 --url localhost:3000 --headful`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer surviveBrokenPipe()()
			if connect == "" {
				return serveMCP(cmd.Context(), a, s, listen)
			}
			if cmd.Flags().NFlag() > 1 {
				return usagef("--connect takes no other flag; give them to the server that it connects to")
			}
			token, _, err := mcpToken(a)
			if err != nil {
				return err
			}
			return webuse.Bridge(cmd.Context(), connect, token, buildVersion(), a.Stdin, a.Stdout)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "serve streamable HTTP at this loopback `ADDRESS`, such as 127.0.0.1:8931")
	cmd.Flags().StringVar(&connect, "connect", "", "pass calls from stdin on to the tabstep mcp that listens at this `URL`")
	a.config.bind(cmd, s, "url", approvalFlags, policyFlags, browserFlags, guardFlags, checkFlags)
	return cmd
}

func serveMCP(ctx context.Context, a *app, s *settings, address string) error {
	p, err := planMCP(a, s)
	if err != nil {
		return err
	}
	var last atomic.Pointer[launch.Run]
	var notifiers sync.WaitGroup
	defer notifiers.Wait()
	server := webuse.New(webuse.Options{
		Backend: s.Backend.word, Fixed: s.given("backend") || s.Backend.word != launch.BackendCDP, Version: buildVersion(),
		Start: func(ctx context.Context, agent session.Agent, client string) (webuse.Run, error) {
			next := *p
			next.Config.Agent, next.Config.Run.Task = agent, "web_use by "+client
			run, err := a.data.start(ctx, &next)
			if err != nil {
				return nil, err
			}
			last.Store(run)
			finish := startNotifier(a.console, run, s, false)
			notifiers.Go(func() { <-run.Ended(); finish() })
			a.notef("run %s has started; watch it with: tabstep attach %[1]s", run.ID)
			return run.ForWebUse(), nil
		},
	})
	if address == "" {
		if terminal(a.Stdin) != nil {
			a.notef("waiting for an MCP client on stdin; an agent's configuration starts this command (see tabstep help mcp)")
		}
		err = server.ServeStdio(ctx, a.Stdin, a.Stdout)
	} else {
		err = listenForMCP(ctx, a, server, p, address)
	}
	server.Close()
	if run := last.Load(); err == nil && run != nil {
		snapshot, err := run.Wait()
		if err != nil {
			return err
		}
		return exitFor(snapshot.Status)
	}
	return err
}

// planMCP refuses now what would otherwise fail only at the agent's first call.
func planMCP(a *app, s *settings) (*plan, error) {
	p, err := a.planner.plan(s, launch.Agent{Name: launch.MCPAgent}, "")
	if err != nil {
		return nil, err
	}
	p.Config.Linger, p.Config.NewAgent, p.Browser.Pinned = true, nil, true
	return p, launch.Validate(p.Plan)
}

func listenForMCP(ctx context.Context, a *app, server *webuse.Server, p *plan, address string) error {
	listener, err := webuse.Listen(address)
	if _, busy := errors.AsType[*net.OpError](err); busy {
		return fmt.Errorf("%w; choose another port for --listen", err)
	} else if err != nil {
		return usagef("--listen: %w", err)
	}
	defer closeRead(listener)
	token, source, err := mcpToken(a)
	if err != nil {
		return err
	}
	p.Config.Policy.OwnPorts = []int{listener.Addr().(*net.TCPAddr).Port}
	a.notef("web_use is at http://%s/mcp; the bearer token is in %s", listener.Addr(), source)
	return server.ServeStreamable(ctx, listener, token)
}
