package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/mcpscreen"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// optional marks something missing that only some uses of tabstep need.
type optional struct{ error }

// doctor has one method for each check. Each returns its finding.
type doctor struct{ *app }

func doctorCommand(a *app) *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the browser, the terminal, the data folder and the model settings",
		Long: `Check the settings, the data folder, the browser, the model and the terminal's
graphics, and name the fix for each fault. It starts the browser on a blank
page and draws a test image. It calls no model, and exits with 1 on a fault.`,
		Example: "  tabstep doctor\n  tabstep doctor --model anthropic/claude-sonnet-5-5",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return doctor{a}.run(cmd.Context(), s) },
	}
	a.config.bind(cmd, s, "model", "base-url", "backend", "browser", "no-sandbox", "cdp", "graphics")
	cmd.PreRunE = nil // bad settings are a finding here, and the other checks go on
	return cmd
}

func (d doctor) run(ctx context.Context, s *settings) error {
	checks := []struct {
		name string
		run  func(context.Context, *settings) (string, error)
	}{
		{"settings", d.checkSettings}, {"data", d.checkData}, {"browser", d.checkBrowser},
		{"node", d.checkNode}, {"model", d.checkModel}, {"terminal", d.checkTerminal},
	}
	var outcome error
	for _, check := range checks {
		verdict := "ok"
		finding, err := check.run(ctx, s)
		if _, isOptional := errors.AsType[optional](err); isOptional {
			verdict, finding = "note", err.Error()
		} else if err != nil {
			verdict, finding, outcome = "FAULT", err.Error(), exitError
		}
		if err := errors.Join(ctx.Err(), printf(d.Stdout, "%-5s  %-8s  %s\n", verdict, check.name, strings.ReplaceAll(finding, "\n", " "))); err != nil {
			return err
		}
	}
	if d.hasTerminal() {
		return errors.Join(tui.DrawSample(ctx, d.uiOptions(s)), outcome)
	}
	return outcome
}

func (d doctor) checkSettings(_ context.Context, s *settings) (string, error) {
	if err := d.config.fillIn(s); err != nil {
		return "", err
	}
	// The browser has a check of its own.
	trial := *s
	trial.Backend.word = launch.BackendFake
	p, err := d.planner.plan(&trial, launch.Agent{}, "")
	if err == nil {
		err = launch.Validate(p.Plan)
	}
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(d.config.configPath()); err != nil {
		return "the defaults; your own would go in " + d.config.configPath(), nil
	}
	return d.config.configPath(), nil
}

func (d doctor) checkData(ctx context.Context, _ *settings) (string, error) {
	library, err := d.data.library()
	if err != nil {
		return "", err
	}
	if err := library.Check(ctx); err != nil {
		return "", err
	}
	runs, err := library.List(ctx)
	return fmt.Sprintf("%s is sound, with %s", library.Path(), plural(len(runs), "run")), err
}

// checkBrowser takes the browser through a whole run, which is not recorded.
func (d doctor) checkBrowser(ctx context.Context, s *settings) (found string, err error) {
	options := rodscreen.Options{
		Browser: s.Browser, NoSandbox: s.NoSandbox, CDP: s.CDP, StorageState: s.StorageState, Width: defaultWidth, Height: defaultHeight,
	}
	if s.CDP != "" {
		found, options.StorageState = "the browser at --cdp", "" // which would be written into the user's profile
	} else if found, err = rodscreen.FindBrowser(s.Browser); err != nil {
		return "", err
	}
	screen, err := rodscreen.New(options)
	if err != nil {
		return "", err
	}
	trial, err := session.New(session.Config{Screen: screen, Agent: launch.IdleAgent{}, Approval: session.ApproveNone})
	if err != nil {
		return "", err
	}
	return found + " opens a page and takes a screenshot", trial.Run(ctx)
}

func (d doctor) checkModel(_ context.Context, s *settings) (string, error) {
	if s.Model == "" {
		return "", optional{errors.New(`none is set, and the demo and scripts need none; give --model PROVIDER/NAME, or model = "…" in config.toml`)}
	}
	_, err := d.planner.newModel(s, s.Model)
	return s.Model + " has all it needs; it was not called", err
}

func (d doctor) checkTerminal(ctx context.Context, s *settings) (string, error) {
	if !d.hasTerminal() {
		return "", optional{errors.New("there is none, so runs print plain lines; run doctor in a terminal to check its graphics")}
	}
	graphics, err := tui.Probe(ctx, d.uiOptions(s))
	if err == nil && graphics.Advice != "" {
		err = optional{errors.New(strings.TrimSuffix(graphics.Description, ".") + "; " + graphics.Advice)}
	}
	return graphics.Description, err
}

// checkNode looks for what the two MCP backends run on.
func (d doctor) checkNode(ctx context.Context, s *settings) (string, error) {
	const need = "needed only for --backend " + launch.BackendPlaywright + " and " + launch.BackendDevTools
	version, err := mcpscreen.Diagnose(ctx)
	if err != nil && s.Backend.word != launch.BackendPlaywright && s.Backend.word != launch.BackendDevTools {
		return "", optional{fmt.Errorf("%s: %w", need, err)}
	}
	return "Node.js " + version + " with npm, " + need, err
}
