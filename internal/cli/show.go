package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
)

type showOptions struct {
	asJSON  bool
	step    string
	request count
	frame   choice
	output  string
}

func showCommand(a *app) *cobra.Command {
	options := showOptions{frame: oneOf("", "before", "after")}
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Print a run or one step, or save a frame",
		Example: `  tabstep show last
  tabstep show last --json
  tabstep show last:1
  tabstep show last --step 3 --request 1
  tabstep show last --step 3 --frame after -o after.png`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return show(cmd.Context(), a, args[0], options) },
	}
	flags := flagSet{cmd.Flags()}
	flags.on(&options.asJSON, "json", "print JSON")
	flags.text(&options.step, "step", "show only step `N`, in full; 0 is the opening page")
	flags.setting(&options.request, "request", "show only the step's request number `K`, with its headers and bodies")
	flags.setting(&options.frame, "frame", "`WHICH` frame of the step to save, without marks: before or after")
	flags.output(&options.output, "the PNG `FILE` to save the frame as")
	return cmd
}

func show(ctx context.Context, a *app, ref string, options showOptions) error {
	wantsFrame := options.frame.word != "" || options.output != ""
	if wantsFrame && (options.step == "" || options.output == "") {
		return usagef("to save a frame, give --step N --frame before|after -o FILE.png")
	}
	if options.request != 0 && options.step == "" {
		return usagef("requests are numbered within a step; give --step N too")
	}
	view, branch, err := a.data.viewBranch(ctx, ref)
	if err != nil {
		return err
	}
	defer closeRead(view)
	now, _ := view.Snapshot()
	run := &now.Recording
	if options.step == "" {
		return showRun(a.console, run, branch, options.asJSON)
	}
	if options.step == "0" && !wantsFrame {
		return showStep(ctx, a.console, view, nil, options)
	}
	step, err := stepOnBranch(run, branch, options.step)
	switch {
	case err != nil:
		return err
	case wantsFrame:
		return saveFrame(ctx, a.console, view, step, options)
	}
	return showStep(ctx, a.console, view, step, options)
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

// showRun prints the whole run or, if branch is not 0, that branch's outcome and path.
func showRun(c console, stored *session.Recording, branch session.BranchID, asJSON bool) error {
	run := stored
	if branch != 0 {
		run = new(stored.OnBranch(branch))
		run.Steps = stored.Path(stored.Tip(branch))
	}
	if asJSON {
		whole := *run
		whole.Steps, whole.Branches = array(run.Steps), array(run.Branches)
		return printJSON(c.Stdout, whole)
	}
	var text document
	text.field("Run", run.ID)
	if len(run.Branches) > 1 {
		text.field("Branch", fmt.Sprintf("%d of %d", run.Branch, len(run.Branches)))
	}
	text.field("Task", run.Task)
	whole := stored.OnBranch(branch) // run may lack the steps of other branches
	if outcome.ChecksFailed(run) {
		text.field("Status", string(run.Status)) // the checks and the agent's answer follow the steps
	} else {
		text.field("Status", withDetail(string(run.Status), run.Summary))
	}
	text.field("Agent", run.Agent)
	text.field("Page", fmt.Sprintf("%s (%s, %dx%d)", startPage(run.Run), run.Backend, run.Width, run.Height))
	text.field("Policy", describePolicy(session.Policy{Allow: run.Allow, Deny: run.Deny}))
	text.field("Started", describePeriod(run.Started, run.Ended))
	text.field("Usage", describeUsage(run.Usage))
	text.field("Tape", run.TapeGaps)
	text.printf("\n")
	describeBranches(&text, run, branch == 0)
	describeProblems(&text, &whole)
	describeChecks(&text, run.Checks)
	if claim := outcome.Summary(&whole); outcome.ChecksFailed(run) && claim != "" {
		text.printf("%s\n", claim)
	}
	for _, note := range run.Notes {
		if branch == 0 || slices.Contains(run.Steps, stored.Step(note.Step)) {
			text.printf("note on step %d: %s\n", note.Step, note.Text)
		}
	}
	return text.writeTo(c.Stdout)
}

// describeBranches lists the run's steps under their branches. With all, every
// branch is listed, and each but the last live one ends with its own outcome.
func describeBranches(text *document, run *session.Recording, all bool) {
	own := map[session.BranchID][]*session.Step{}
	for _, step := range run.Steps {
		own[max(step.Branch, 1)] = append(own[max(step.Branch, 1)], step)
	}
	for id := session.BranchID(1); int(id) <= max(len(run.Branches), 1); id++ {
		if id > 1 && (all || id == run.Branch || len(own[id]) > 0) {
			describeBranch(text, run.Branches[id-1])
		}
		for _, step := range own[id] {
			describeStep(text, step)
		}
		if all && len(run.Branches) > 1 && id != run.Branch {
			ended := run.OnBranch(id)
			describeChecks(text, ended.Checks)
			facts := slices.DeleteFunc([]string{string(ended.Status), ended.Agent, describeUsage(ended.Usage)}, func(fact string) bool { return fact == "" })
			text.printf("end of branch %d: %s\n", id, withDetail(strings.Join(facts, ", "), outcome.Summary(&ended)))
		}
	}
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
