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
	"github.com/tabstep/tabstep/internal/probe"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/tui"
)

// optional marks something missing that only some uses of tabstep need.
type optional struct{ error }

// doctor has one method for each check. Each returns its finding.
type doctor struct {
	*app
	callModel bool
	// browser is what checkBrowser saw, and nil if it could not try the browser out.
	browser *probe.BrowserResult
	faulty  bool
}

func doctorCommand(a *app) *cobra.Command {
	s, d := newSettings(), &doctor{app: a}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the browser, the terminal, the data folder and the model settings",
		Long: `Check the settings, the data folder, the browser, the model and the terminal's
graphics, and name the fix for each fault. It starts the browser on a page of
its own, to see that downloads arrive and that nothing is prefetched, and draws
a test image. It calls no model without --call-model, and exits with 1 on a fault.`,
		Example: "  tabstep doctor\n  tabstep doctor --model anthropic/claude-sonnet-5-5 --call-model",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.run(cmd.Context(), s) },
	}
	cmd.Flags().BoolVar(&d.callModel, "call-model", false, "make one real call of the model, to check its key, images, schema and coordinates")
	a.config.bind(cmd, s, "model", modelFlags, "backend", "browser", "no-sandbox", "cdp", "graphics")
	cmd.PreRunE = nil // bad settings are a finding here, and the other checks go on
	return cmd
}

func (d *doctor) run(ctx context.Context, s *settings) error {
	checks := []struct {
		name string
		run  func(context.Context, *settings) (string, error)
	}{
		{"settings", d.checkSettings}, {"data", d.checkData}, {"browser", d.checkBrowser}, {"prefetch", d.checkPrefetch},
		{"download", d.checkDownload}, {"node", d.checkNode}, {"terminal", d.checkTerminal}, {"model", d.checkModel},
	}
	for _, check := range checks {
		finding, err := check.run(ctx, s)
		if err := errors.Join(ctx.Err(), d.print(check.name, finding, err)); err != nil {
			return err
		}
	}
	err := d.tryModel(ctx, s)
	if err == nil && d.hasTerminal() {
		err = tui.DrawSample(ctx, d.uiOptions(s))
	}
	if d.faulty {
		return errors.Join(err, exitError)
	}
	return err
}

// print writes a check's line. problem is nil if all is well.
func (d *doctor) print(name, finding string, problem error) error {
	verdict := "ok"
	if _, isOptional := errors.AsType[optional](problem); isOptional {
		verdict, finding = "note", problem.Error()
	} else if problem != nil {
		verdict, finding, d.faulty = "FAULT", problem.Error(), true
	}
	return printf(d.Stdout, "%-5s  %-8s  %s\n", verdict, name, strings.ReplaceAll(finding, "\n", " "))
}

func (d *doctor) checkSettings(_ context.Context, s *settings) (string, error) {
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

func (d *doctor) checkData(ctx context.Context, _ *settings) (string, error) {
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
func (d *doctor) checkBrowser(ctx context.Context, s *settings) (string, error) {
	const works = " opens a page and takes a screenshot"
	options := rodscreen.Options{Browser: s.Browser, NoSandbox: s.NoSandbox, CDP: s.CDP, Width: defaultWidth, Height: defaultHeight}
	if s.CDP != "" { // it may be on another machine, and a storage state would be written into the user's profile
		return "the browser at --cdp" + works, probe.Run(ctx, options, launch.IdleAgent{}, "")
	}
	options.StorageState = s.StorageState
	found, err := rodscreen.FindBrowser(s.Browser)
	if err != nil {
		return "", err
	}
	if _, err := d.data.library(); err != nil { // which has been reported, and leaves no folder to download to
		return found + works, probe.Run(ctx, options, launch.IdleAgent{}, "")
	}
	result, err := probe.Browser(ctx, options, d.data.home())
	if err == nil {
		d.browser = &result
	}
	return found + works, err
}

const (
	notTried    = "not checked: that takes a working data folder, and a browser that tabstep starts itself"
	sandboxHint = "a confined browser, such as a Flatpak, does this; install one from a package, and name it with --browser"
)

func (d *doctor) checkPrefetch(context.Context, *settings) (string, error) {
	switch {
	case d.browser == nil:
		return "", optional{errors.New(notTried)}
	case d.browser.Prefetches:
		return "", errors.New("the browser ignores its profile's preferences and prefetches pages, which the policy cannot see; " + sandboxHint)
	}
	return "the browser fetches no page ahead, so none gets past the policy that way", nil
}

func (d *doctor) checkDownload(context.Context, *settings) (string, error) {
	switch {
	case d.browser == nil:
		return "", optional{errors.New(notTried)}
	case !d.browser.Downloads:
		return "", fmt.Errorf("the browser cannot save a file under %s; %s", d.data.home(), sandboxHint)
	}
	return "a file arrives in the data folder", nil
}

func (d *doctor) checkModel(_ context.Context, s *settings) (string, error) {
	const fix = `give --model PROVIDER/NAME, or model = "…" in config.toml`
	switch {
	case s.Model == "" && d.callModel:
		return "", errors.New("--call-model needs one; " + fix)
	case s.Model == "":
		return "", optional{errors.New("none is set, and the demo and scripts need none; " + fix)}
	}
	_, err := d.planner.newModel(s, s.Model)
	if d.callModel {
		return s.Model + " has all it needs", err
	}
	return s.Model + " has all it needs; it was not called (--call-model does that)", err
}

// tryModel makes the call for --call-model, unless checkModel has found a fault.
func (d *doctor) tryModel(ctx context.Context, s *settings) error {
	if !d.callModel {
		return nil
	}
	once := *s
	once.Verify = false
	model, unusable := d.planner.newModel(&once, s.Model)
	if unusable != nil {
		return nil
	}
	report := func(status string) {
		if status != "" {
			d.notef("%s", status)
		}
	}
	for _, finding := range probe.Model(ctx, model, report) {
		problem := map[probe.Verdict]error{probe.Unknown: optional{errors.New(finding.Text)}, probe.Fails: errors.New(finding.Text)}[finding.Verdict]
		if err := errors.Join(ctx.Err(), d.print(finding.Name, finding.Text, problem)); err != nil {
			return err
		}
	}
	return nil
}

func (d *doctor) checkTerminal(ctx context.Context, s *settings) (string, error) {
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
func (d *doctor) checkNode(ctx context.Context, s *settings) (string, error) {
	const need = "needed only for --backend " + launch.BackendPlaywright + " and " + launch.BackendDevTools
	version, err := mcpscreen.Diagnose(ctx)
	if err != nil && s.Backend.word != launch.BackendPlaywright && s.Backend.word != launch.BackendDevTools {
		return "", optional{fmt.Errorf("%s: %w", need, err)}
	}
	return "Node.js " + version + " with npm, " + need, err
}
