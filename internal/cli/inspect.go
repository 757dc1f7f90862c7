package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/inspect"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// inspection is one invocation of inspect.
type inspection struct {
	*app
	settings      *settings
	at, js, watch string
	html          bool
}

func inspectCommand(a *app) *cobra.Command {
	i := &inspection{app: a, settings: newSettings()}
	cmd := &cobra.Command{
		Use:   "inspect RUN --at STEP --js EXPRESSION",
		Short: "Evaluate JavaScript in the page of any recorded step, offline",
		Long: `Rebuild the page just before STEP from the run's tape, and print an expression's
value as JSON, print the DOM, or open the page in a window with DevTools.

--watch goes through the run once, and prints the value at the start (step 0)
and after each step that changed it.

No server is reached, the run does not change, and secrets are masked in what is
printed. How well the page was rebuilt is said on standard error.`,
		Example: `  tabstep inspect last --at 4 --js 'cart.total'
  tabstep inspect last --at end --html > page.html
  tabstep inspect last --at 4 --headful
  tabstep inspect last --watch 'document.querySelector("#total")?.textContent'`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return i.run(cmd.Context(), args[0]) },
	}
	flags := flagSet{cmd.Flags()}
	flags.text(&i.at, "at", "the page just before this `STEP`, or at the end")
	flags.text(&i.js, "js", "print the value of this `EXPRESSION`")
	flags.on(&i.html, "html", "print the DOM")
	flags.text(&i.watch, "watch", "print each step that changed the value of this `EXPRESSION`")
	a.config.bind(cmd, i.settings, "headful", "browser", "no-sandbox", "page-timeout", "secret", "upload-dir", "json")
	return cmd
}

func (i *inspection) checkFlags(ref string) error {
	// From config.toml, headful says nothing about this command.
	i.settings.Headful = i.settings.Headful && i.settings.given("headful")
	modes := 0
	for _, given := range []bool{i.js != "", i.html, i.watch != "", i.settings.Headful} {
		if given {
			modes++
		}
	}
	switch {
	case modes != 1:
		return usagef("give one of --js EXPRESSION, --html, --headful and --watch EXPRESSION")
	case i.watch != "" && i.at != "":
		return usagef("--watch goes through every step; leave out --at")
	case i.watch == "" && i.at == "":
		return usagef("say which page, with --at STEP or --at end; `tabstep show %s` lists the steps", ref)
	}
	return nil
}

func (i *inspection) run(ctx context.Context, ref string) (err error) {
	if err := i.checkFlags(ref); err != nil {
		return err
	}
	view, branch, err := i.data.viewBranch(ctx, ref)
	if err != nil {
		return err
	}
	defer closeRead(view)
	stored, _ := view.Snapshot()
	at := inspect.Place{Branch: branch}
	if i.at != "" && !strings.EqualFold(i.at, atEnd) {
		step, err := stepOnBranch(&stored.Recording, branch, i.at)
		if err != nil {
			return err
		}
		at.Step = step.ID
	}
	run, err := i.planner.inspection(i.settings, view)
	if err != nil {
		return err
	}
	if i.watch != "" {
		comparison, err := run.Watch(ctx, branch, i.watch, func(value inspect.Value) error { return i.printChange(&stored.Recording, value) })
		if err == nil {
			i.noteFidelity(comparison)
		}
		return err
	}
	page, err := run.Open(ctx, at)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, page.Close()) }()
	i.noteFidelity(page.Comparison)
	return i.use(ctx, page)
}

// inspection returns a run, ready to be rebuilt in a browser of its own that is set up as the run's was.
func (pl planner) inspection(s *settings, view *recorder.View) (inspect.Run, error) {
	stored, _ := view.Snapshot()
	switch {
	case !canFork(stored.Run):
		return inspect.Run{}, usagef("run %s was recorded by another tool, so its page cannot be rebuilt; `tabstep show %[1]s --step N` has its requests", stored.ID)
	case stored.TapeStatus == session.TapeNone || stored.TapeStatus == session.TapeNotExported:
		return inspect.Run{}, usagef("the page is rebuilt from the tape, and %s; record without --no-tape, and export with --tape", stored.TapeGaps)
	}
	s.CDP, s.StorageState = "", ""
	if err := s.forFork().adopt(stored.Run); err != nil {
		return inspect.Run{}, badUsage(err)
	}
	p, err := pl.plan(s, launch.Agent{Agent: launch.IdleAgent{}}, "")
	if err != nil {
		return inspect.Run{}, err
	}
	return inspect.Run{View: view, Config: p.Config, NewScreen: func() (session.Screen, error) { return launch.OfflineScreen(p.Plan) }}, nil
}

func (i *inspection) noteFidelity(comparison session.Comparison) {
	i.notef("%s", inspect.Fidelity(comparison))
	for _, difference := range comparison.Differences {
		i.notef("  %s", difference)
	}
}

func (i *inspection) use(ctx context.Context, page *inspect.Page) error {
	switch {
	case i.js != "":
		value, err := page.Evaluate(ctx, i.js)
		if err == nil && value.Thrown != "" {
			err = errors.New("the expression failed: " + value.Thrown)
		}
		if err != nil {
			return err
		}
		return printJSON(i.Stdout, value.JSON)
	case i.html:
		markup, err := page.HTML(ctx)
		if err != nil {
			return err
		}
		_, err = io.WriteString(i.Stdout, safetext.Block(markup)+"\n")
		return err
	}
	if err := page.OpenDevTools(ctx); err != nil {
		i.notef("%v", err)
	}
	i.notef("the page is open, offline and with its clock stopped; secrets are not masked in it. Close its window or press ctrl+c to end")
	page.AwaitClose(ctx)
	return nil
}

func (i *inspection) printChange(run *session.Recording, value inspect.Value) error {
	if i.settings.JSON {
		return printJSON(i.Stdout, value)
	}
	headline := "the opening page"
	if step := run.Step(value.Step); step != nil {
		headline = "after " + shorten(step.Headline(), 60)
	}
	return printf(i.Stdout, "%4d  %s  (%s)\n", value.Step, value.String(), headline)
}
