package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/program"
	"github.com/tabstep/tabstep/internal/program/child"
	"github.com/tabstep/tabstep/internal/program/shim"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

const holdScriptsUsage = "make each script of the program's own a step that waits, not one that is recorded afterwards"

func execCommand(a *app) *cobra.Command {
	s := newSettings()
	s.Approve.word, s.MaxSteps = string(session.ApproveRisky), 0
	var command launch.Command
	cmd := &cobra.Command{
		Use:   "exec [FLAGS] -- PROGRAM [ARG…]",
		Short: "Supervise your own Playwright, Puppeteer, browser-use or Stagehand program",
		Long: `Run a program that drives a browser, with no change to its code. Its launch gets
tabstep's browser, each of its actions is a step, and its model calls are
recorded beside them. A program that connects to a browser instead of launching
one finds the address in $TABSTEP_CDP_URL.

Requests that the program sends itself, and all else that it does outside the
browser, are not supervised.

The exit code is the program's. It is 3 if a check failed or a limit ended the
run, 4 if you ended it, and 1 if the program never reached the browser.`,
		Example: `  tabstep exec -- node agent.js
  tabstep exec --approve none --expect-text "Thank you" -- python agent.py`,
		Args: takes(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if command.Dir, err = os.Getwd(); err != nil {
				return err
			}
			command.Args = args
			p, err := a.planner.planProgram(s, command)
			if err != nil {
				return err
			}
			return superviseProgram(cmd.Context(), a, p)
		},
	}
	cmd.Flags().SetInterspersed(false) // the program's flags are its own, also without --
	flagSet{cmd.Flags()}.on(&command.HoldScripts, "hold-scripts", holdScriptsUsage)
	a.config.bind(cmd, s, approvalFlags, policyFlags, browserFlags, budgetFlags, guardFlags, checkFlags, displayFlags, outputFlags)
	return cmd
}

// planProgram plans a run of a program. Its output goes only to the record.
func (pl planner) planProgram(s *settings, command launch.Command) (*plan, error) {
	if s.given("backend") && s.Backend.word != launch.BackendCDP {
		return nil, usagef("a program sends its own input, so it has no use for --backend; leave that out")
	}
	s.Backend.word, s.URL = launch.BackendCDP, ""
	name := command.Args[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(command.Dir, name)
	}
	if _, err := exec.LookPath(name); err != nil {
		return nil, usagef("%s cannot be started; name a program on the PATH or the path of one, as in: tabstep exec -- node agent.js", command.Args[0])
	}
	p, err := pl.plan(s, launch.Agent{Name: guest.AgentName}, "")
	if err != nil {
		return nil, err
	}
	prices := agent.Options{Prices: s.Prices}
	p.Browser.FreshContext = true
	p.Program = &program.Options{
		Args: command.Args, Dir: command.Dir, HoldScripts: command.HoldScripts, Environ: os.Environ(), Secrets: p.Config.Secrets,
		Width: p.Browser.Width, Height: p.Browser.Height, Headful: p.Browser.Headful || p.Browser.CDP != "",
		Price: func(model string) *agent.Price {
			_, name, _ := strings.Cut(model, "/")
			price, _ := prices.Price(model, name) // an unusable price leaves the cost unknown, and that is said
			return price
		},
	}
	p.Config.Run.Task = commandLine(command.Args, child.NewRedactor(p.Config.Secrets, p.Program.Environ))
	return p, nil
}

// commandLine writes a command for people to read.
func commandLine(args []string, redactor *child.Redactor) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = redactor.Redact(arg); arg == "" || strings.ContainsAny(arg, " \t\n\"'") {
			words[i] = strconv.Quote(words[i])
		}
	}
	return strings.Join(words, " ")
}

// superviseProgram passes the program's streams through unless the UI has the terminal.
func superviseProgram(ctx context.Context, a *app, p *plan) error {
	if terminal(a.Stdin) == nil || !a.showsUI(p.settings) {
		p.Program.Stdin = a.Stdin
	}
	if !a.showsUI(p.settings) {
		p.Program.Notice = func(text string) { a.notef("%s", text) }
		p.Program.Output = func(stream child.Stream, text string) {
			out := a.Stdout
			if stream == child.Stderr || p.settings.JSON { // with --json, stdout holds only events
				out = a.Stderr
			}
			if terminal(out) != nil {
				text = safetext.Block(text)
			}
			_, _ = io.WriteString(out, text) // a reader that has gone is noticed by the report
		}
	}
	return supervise(ctx, a, p)
}

// programExit returns the exit status of a run of a program that has ended with status.
func programExit(c console, run *launch.Run, last session.Snapshot, withUI bool) exitStatus {
	if withUI {
		for _, notice := range run.Program.Notices() {
			c.notef("%s", notice)
		}
	}
	if last.Status != session.RunFailed {
		return exitFor(last.Status)
	}
	if !withUI {
		c.notef("%s", last.Summary)
	}
	if code := run.Program.ExitCode(); code != 0 {
		return exitStatus(code)
	}
	return exitError
}

// runShim is what a supervised program's library starts as its browser. It takes
// Chromium's arguments, and is no command for users.
func runShim(ctx context.Context, a *app, args []string) error {
	launched := shim.Launch{Args: args, Library: a.Getenv(shim.LibraryVariable)}
	if _, asked := launched.Flag("--version"); asked {
		_, err := fmt.Fprintln(a.Stdout, "tabstep", buildVersion())
		return err
	}
	return shim.Run(ctx, a.Getenv("TABSTEP_CDP_URL"), launched, a.Stderr)
}
