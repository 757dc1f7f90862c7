package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/session"
)

type showOptions struct {
	asJSON bool
	step   string
	frame  choice
	output string
}

func showCommand(a *app) *cobra.Command {
	options := showOptions{frame: oneOf("", "before", "after")}
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Print a run or one step, or save a frame",
		Example: `  tabstep show last
  tabstep show last --json
  tabstep show last --step 3 --frame after -o after.png`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return show(cmd.Context(), a, args[0], options) },
	}
	flags := flagSet{cmd.Flags()}
	flags.on(&options.asJSON, "json", "print JSON")
	flags.text(&options.step, "step", "show only step `N`, in full")
	flags.setting(&options.frame, "frame", "`WHICH` frame of the step to save, without marks: before or after")
	flags.output(&options.output, "the PNG `FILE` to save the frame as")
	return cmd
}

func show(ctx context.Context, a *app, ref string, options showOptions) error {
	wantsFrame := options.frame.word != "" || options.output != ""
	if wantsFrame && (options.step == "" || options.output == "") {
		return usagef("to save a frame, give --step N --frame before|after -o FILE.png")
	}
	view, err := a.data.view(ctx, ref)
	if err != nil {
		return err
	}
	defer closeRead(view)
	now, _ := view.Snapshot()
	run := &now.Recording
	if options.step == "" {
		return showRun(a.console, run, options.asJSON)
	}
	step, err := stepOf(run, options.step)
	switch {
	case err != nil:
		return err
	case wantsFrame:
		return saveFrame(ctx, a.console, view, step, options)
	case options.asJSON:
		return printJSON(a.Stdout, step)
	}
	events, err := view.Events(ctx, step.ID)
	if err != nil {
		return err
	}
	return stepInFull(step, events).writeTo(a.Stdout)
}

func stepOf(run *session.Recording, number string) (*session.Step, error) {
	id, err := parseStep(number)
	if err != nil {
		return nil, err
	}
	if run.Step(id) == nil {
		return nil, usagef("run %s has %s, so no step %d; `tabstep show %[1]s` lists them", run.ID, plural(len(run.Steps), "step"), id)
	}
	return run.Step(id), nil
}

func showRun(c console, run *session.Recording, asJSON bool) error {
	if asJSON {
		whole := *run
		whole.Steps, whole.Branches = array(run.Steps), array(run.Branches)
		return printJSON(c.Stdout, whole)
	}
	var text document
	text.field("Run", run.ID)
	text.field("Task", run.Task)
	text.field("Status", withDetail(string(run.Status), run.Summary))
	text.field("Agent", run.Agent)
	text.field("Page", fmt.Sprintf("%s (%s, %dx%d)", startPage(run.Run), run.Backend, run.Width, run.Height))
	text.field("Policy", describePolicy(session.Policy{Allow: run.Allow, Deny: run.Deny}))
	text.field("Started", describePeriod(run.Started, run.Ended))
	text.field("Usage", describeUsage(run.Usage))
	text.field("Tape", run.TapeGaps)
	text.printf("\n")
	for _, event := range new(eventStream).progress(run, true) {
		if event.Step != nil {
			describeStep(&text, event.Step)
		} else {
			describeBranch(&text, *event.Branch)
		}
	}
	for _, step := range run.Steps {
		if !step.Status.Finished() {
			describeStep(&text, step)
		}
	}
	describeChecks(&text, run.Checks)
	for _, note := range run.Notes {
		text.printf("note on step %d: %s\n", note.Step, note.Text)
	}
	return text.writeTo(c.Stdout)
}

func stepInFull(step *session.Step, events []session.Event) *document {
	actionText := func(action session.Action) string {
		action.Reason = ""
		encoded, _ := json.Marshal(action) // it holds only text and finite numbers
		return string(encoded)
	}
	text := &document{}
	text.field("Step", fmt.Sprintf("%d, on branch %d: %s", step.ID, step.Branch, step.Headline()))
	text.field("Status", string(step.Status))
	text.field("Decider", string(step.DecidedBy))
	text.field("Action", actionText(step.Action))
	if step.Proposed != nil {
		text.field("Proposed", actionText(*step.Proposed))
	}
	text.field("Told", strings.Join(step.Instructions, "\n"))
	text.field("Reason", step.Reason)
	text.field("Risk", step.Risk)
	text.field("Note", step.Note)
	text.field("Result", step.Result)
	text.field("Changed", fmt.Sprintf("%.2f%% of the pixels", 100*step.Changed))
	text.field("URL", step.URL)
	text.field("Started", describePeriod(step.Started, step.Ended))
	text.field("Usage", describeUsage(step.Usage))
	for _, event := range events {
		text.field(string(event.Kind), describeEvent(event))
	}
	return text
}

func saveFrame(ctx context.Context, c console, reader session.Reader, step *session.Step, options showOptions) error {
	which, id := cmp.Or(options.frame.word, "after"), step.After
	if which == "before" {
		id = step.Before
	}
	missing := fmt.Errorf("step %d (%s) has no picture from %s it; try its other frame, or another step", step.ID, step.Status, which)
	if id == 0 {
		return missing
	}
	frame, err := reader.Frame(ctx, id)
	if err != nil {
		return err
	}
	if frame.Picture == nil {
		return missing
	}
	return c.writeOutput(options.output, func(out io.Writer) error {
		encoded, err := frame.Picture.PNG()
		if err == nil {
			_, err = out.Write(encoded)
		}
		return err
	})
}
