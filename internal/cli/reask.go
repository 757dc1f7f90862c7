package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/editor"
	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

type reaskOptions struct {
	step  string
	times count
	edit  bool
}

func reaskCommand(a *app) *cobra.Command {
	s, options := newSettings(), reaskOptions{times: 1}
	cmd := &cobra.Command{
		Use:   "reask RUN --step N",
		Short: "Put a recorded step to a model again, with no browser",
		Long: `Give a model the page and the history of one recorded step, several times if you
like, and print its proposals, grouped and counted, beside what happened then.
No browser starts, and the run does not change.

Without --model it is the run's own model, with the run's system prompt and model
options unless a flag replaces them. For an exec run, the program's recorded call
is sent again.`,
		Example: `  tabstep reask last --step 4 --times 5
  tabstep reask last --step 4 --model ollama/qwen3-vl --system-prompt rules.txt
  tabstep reask last --step 4 --times 5 --edit`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return reaskStep(cmd.Context(), a, s, args[0], options) },
	}
	flags := flagSet{cmd.Flags()}
	flags.text(&options.step, "step", "ask for step `N`")
	flags.setting(&options.times, "times", "ask `K` times")
	flags.on(&options.edit, "edit", "change the prompt in $EDITOR first")
	a.config.bind(cmd, s, "model", modelFlags, "json")
	return cmd
}

func reaskStep(ctx context.Context, a *app, s *settings, ref string, options reaskOptions) error {
	switch {
	case options.step == "":
		return usagef("say which step, with --step N; `tabstep show %s` lists them", ref)
	case options.times < 1 || options.times > reask.MaxTimes:
		return usagef("--times takes a number from 1 to %d", reask.MaxTimes)
	}
	view, branch, err := a.data.viewBranch(ctx, ref)
	if err != nil {
		return err
	}
	defer closeRead(view)
	stored, _ := view.Snapshot()
	step, err := stepOnBranch(&stored.Recording, branch, options.step)
	if err != nil {
		return err
	}
	question, err := newQuestion(ctx, a, s, view, step.ID)
	if err == nil && options.edit {
		question.Edits, err = editPrompt(ctx, a.console, question)
	}
	if err != nil {
		return err
	}
	report, err := question.Ask(ctx, int(options.times))
	switch {
	case report == nil || report.Times == 0:
		return err
	case s.JSON:
		return errors.Join(err, printJSON(a.Stdout, report))
	}
	return errors.Join(err, describeReask(report).writeTo(a.Stdout))
}

// newQuestion completes the settings from the branch that the step is on, as a fork does.
func newQuestion(ctx context.Context, a *app, s *settings, view *recorder.View, id session.StepID) (reask.Question, error) {
	sealed, err := view.Unseal(ctx, math.MaxInt)
	if err != nil {
		return reask.Question{}, err
	}
	stored, _ := view.Snapshot()
	step := stored.Step(id)
	from := forkPoint{stored: &stored.Recording, branch: step.Branch, step: step, noChecks: true}
	question := reask.Question{
		Recording: stored.Recording, Step: step, Reader: unsealedReader{view, sealed.Turn}, Secrets: sealed.Secrets, FromProgram: stored.Agent == guest.AgentName,
	}
	own := from.run()
	if step.Turn != 0 {
		turn, err := view.TurnText(ctx, step.Turn)
		if err != nil {
			return question, err
		}
		if launch.IsModel(turn.Model) {
			own.Agent = turn.Model // the operator may have switched models on the way
		}
	}
	if err := inheritModel(ctx, a, s, from, own); err != nil {
		return question, err
	}
	options, err := a.planner.modelOptions(s, s.Model)
	if err != nil {
		return question, badUsage(err)
	}
	question.Model, options.NeedPrice = s.Model, false
	question.NewModel = func(transport http.RoundTripper) (llm.Model, error) {
		options := options
		options.Transport = transport
		return agent.NewBareModel(options)
	}
	_, err = question.NewModel(nil)
	return question, badUsage(err)
}

func inheritModel(ctx context.Context, a *app, s *settings, from forkPoint, own session.Run) error {
	library, err := a.data.library()
	if err != nil {
		return err
	}
	imported, err := a.data.wasImported(ctx, own.ID)
	if err != nil {
		return err
	}
	if err := s.forFork().inheritServer(library, own); err != nil {
		return err
	}
	if _, err := s.forFork().inherit(from, imported); err != nil {
		return err
	}
	if !s.given("model") && launch.IsModel(own.Agent) {
		s.Model = own.Agent
	}
	if s.Model == "" {
		return usagef("step %d had no model (the agent was %s); name one with --model PROVIDER/NAME", from.step.ID, own.Agent)
	}
	return nil
}

// unsealedReader reads turns with their Wire.
type unsealedReader struct {
	session.Reader
	turn func(context.Context, session.TurnID) (*session.Turn, error)
}

func (r unsealedReader) Turn(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	return r.turn(ctx, id)
}

func editPrompt(ctx context.Context, c console, question reask.Question) (reask.Edits, error) {
	draft, err := question.Draft(ctx)
	if err != nil {
		return nil, err
	}
	edited, err := editor.Edit(ctx, c.Getenv, draft.Text(), ".txt", func(command *exec.Cmd) error {
		// Standard output may be a pipe for the report.
		command.Stdin, command.Stdout, command.Stderr = c.Stdin, c.Stderr, c.Stderr
		return command.Run()
	})
	if err != nil {
		return nil, err
	}
	edits, err := draft.Edits(edited)
	if err == nil && len(edits) == 0 {
		c.notef("the prompt was not changed")
	}
	return edits, badUsage(err)
}

func describeReask(report *reask.Report) *document {
	const mostReasons = 3
	text := &document{}
	text.field("Then", fmt.Sprintf("step %d: %s", report.Step, report.Recorded.Headline))
	text.field("Asked", fmt.Sprintf("%s, %s", report.Model, plural(report.Times, "time")))
	text.field("Usage", cmp.Or(describeUsage(report.Usage), "unknown"))
	text.printf("\n")
	for _, proposal := range report.Proposals {
		headline := shorten(proposal.Headline, 200)
		if proposal.AsRecorded {
			headline += "  (as then)"
		}
		text.printf("%3d× %s\n", proposal.Count, headline)
		for _, later := range proposal.Then {
			text.printf("     and then %s\n", shorten((&session.Step{Action: later}).Headline(), 200))
		}
		for _, remark := range append([]string{proposal.Problem}, proposal.Reasons[:min(len(proposal.Reasons), mostReasons)]...) {
			if remark != "" {
				text.printf("     %s\n", shorten(remark, 300))
			}
		}
	}
	return text
}
