package cli

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/session"
)

// ctlVerb is a session verb as a command. Its use line names its arguments,
// and flags lists the fields of the command that it offers.
type ctlVerb struct {
	use, short, example string
	flags               []string
}

func ctlVerbs() []ctlVerb {
	return []ctlVerb{
		{"approve ID", "Let a waiting step, request or site go ahead", "approve p3", []string{"always"}},
		{"veto ID", "Refuse a waiting step, request or site", `veto p3 --note "Not the warranty"`, []string{"note", "always"}},
		{"edit ID JSON", "Run another action in a waiting step's place", `edit p3 '{"action":"click","name":"Cancel"}'`, nil},
		{"again ID", "Withdraw a waiting step and ask the agent anew", `again p3 --hint "Use the search box"`, []string{"hint", "model"}},
		{"answer ID [TEXT]", "Answer the agent's question", `answer p3 "The work account"`, []string{"secret"}},
		{"say TEXT", "Give the agent an instruction, or after the end its next task", `say "Pick the blue one"`, nil},
		{"pause", "Pause at the next step boundary", "pause", nil},
		{"resume", "Leave a pause or a stop", "resume", nil},
		{"continue [ID]", "Approve ID, and run on until something risky or a breakpoint", "continue p3", nil},
		{"rewind STEP", "Go back to just before STEP on a new branch, and pause", `rewind 7 --hint "Skip the warranty"`, []string{"hint", "model", "cautious"}},
		{"newest-cookies", "After a rewind, renew the cookies that a server has since replaced", "newest-cookies", nil},
		{"do JSON", "Take over: withdraw the waiting step, do an action yourself, and pause", `do '{"action":"press","value":"Escape"}'`, nil},
		{"break BREAKPOINT", "Wait at action:KIND, url:PATTERN, text:TEXT, step:N or error", "break url:/checkout", nil},
		{"unbreak BREAKPOINT", "Clear a breakpoint", "unbreak url:/checkout", nil},
		{"forget RULE", `Revoke a standing answer that "ctl rules" lists`, "forget r1", nil},
		{"note STEP TEXT", "Keep a note on a step", `note 7 "It went wrong here"`, nil},
		{"quit", "End the run and its process", "quit", nil},
	}
}

func ctlCommand(a *app) *cobra.Command {
	var ref string
	cmd := &cobra.Command{
		Use:   "ctl VERB",
		Short: "Steer a live run from a shell",
		Long: `Steer a live run from a shell. It acts on the only live run, or on --run RUN.
Exit code 0 means that it was done and recorded. "ctl status" gives the ID of
what waits; an ID can be answered once.`,
		Example: "  tabstep ctl status --json\n  tabstep ctl approve p3\n  tabstep ctl rewind 7 --run last",
		Args:    noSuchCommand,
		RunE:    needsVerb,
	}
	cmd.PersistentFlags().StringVar(&ref, "run", "", "the `RUN` to steer, if several are live")
	_ = cmd.RegisterFlagCompletionFunc("run", a.data.completeRuns(math.MaxInt))
	cmd.AddCommand(statusCommand(a, &ref))
	for _, verb := range ctlVerbs() {
		cmd.AddCommand(verbCommand(a, verb, &ref))
	}
	cmd.AddCommand(rulesCommand(a, &ref), bodyCommand(a, &ref))
	return cmd
}

func verbCommand(a *app, verb ctlVerb, ref *string) *cobra.Command {
	words := strings.Fields(verb.use)
	command, parameters := session.Command{Verb: session.Verb(words[0])}, words[1:]
	least, most := len(parameters)-strings.Count(verb.use, "["), len(parameters)
	if strings.HasSuffix(strings.TrimSuffix(verb.use, "]"), "TEXT") {
		most = math.MaxInt
	}
	cmd := &cobra.Command{
		Use: verb.use, Short: verb.short, Example: "  tabstep ctl " + verb.example,
		Args: takes(least, most), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readArguments(&command, parameters, args); err != nil {
				return badUsage(err)
			}
			if command.Verb == session.Answer {
				if err := completeAnswer(a.console, &command); err != nil {
					return err
				}
			}
			endpoint, err := a.data.liveEndpoint(cmd.Context(), *ref)
			if err != nil {
				return err
			}
			return sendCommand(cmd.Context(), a.console, endpoint, command)
		},
	}
	for _, name := range verb.flags {
		switch flags := cmd.Flags(); name {
		case "always":
			flags.BoolVar(&command.Always, name, false, `answer so from now on for this site, or for the requests that "ctl status" describes`)
		case "note":
			flags.StringVar(&command.Text, name, "", "a `TEXT` that tells the agent why")
		case "hint":
			flags.StringVar(&command.Text, name, "", "a `TEXT` that the agent gets with its next observation")
		case "model":
			flags.StringVar(&command.Model, name, "", "switch to the model `PROVIDER/NAME`")
		case "secret":
			flags.BoolVar(&command.Secret, name, false, "read the answer from standard input; the agent and the record get only a placeholder")
		case "cautious":
			flags.BoolVar(&command.Cautious, name, false, "keep the old page, and fail, if the rebuilt one diverges")
		}
	}
	return cmd
}

func readArguments(command *session.Command, parameters, args []string) (err error) {
	for i := 0; i < min(len(parameters), len(args)) && err == nil; i++ {
		switch strings.Trim(parameters[i], "[]") {
		case "ID", "RULE":
			command.ID = args[i]
		case "TEXT":
			command.Text = strings.Join(args[i:], " ")
		case "STEP":
			command.Step, err = parseStep(args[i])
		case "BREAKPOINT":
			command.Breakpoint, err = session.ParseBreakpoint(args[i])
		case "JSON":
			command.Action = new(session.Action)
			*command.Action, err = session.ParseAction([]byte(args[i]))
		}
	}
	return err
}

func parseStep(text string) (session.StepID, error) {
	id, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	if err != nil || id < 1 {
		return 0, usagef("%q is not a step; give its number, from 1, as `tabstep show last` prints it", text)
	}
	return session.StepID(id), nil
}

func sendCommand(ctx context.Context, c console, endpoint control.Endpoint, command session.Command) error {
	if command.Verb == session.Quit {
		return endpoint.Quit(ctx)
	}
	if err := endpoint.Send(ctx, command); err != nil || command.Verb != session.Rewind && command.Verb != session.TakeOver {
		return err
	}
	now, err := endpoint.Peek(ctx)
	switch {
	case err != nil:
		return nil // the command was done, and the run has ended since
	case command.Verb == session.TakeOver:
		return printOwnStep(c, now.Steps)
	}
	var text document
	describeBranch(&text, now.Branches[len(now.Branches)-1])
	for _, write := range now.WritesUndoneBy(now.Branches[len(now.Branches)-1].ForkStep) {
		text.printf("%s\n", describeKeptWrite(write))
	}
	return text.writeTo(c.Stdout)
}

// printOwnStep prints the operator's newest step with its whole result, which is
// the point of a look. Someone else may have let the agent go on since.
func printOwnStep(c console, steps []*session.Step) error {
	for _, step := range slices.Backward(steps) {
		if !step.Manual {
			continue
		}
		var text document
		describeHeadline(&text, step)
		for line := range strings.Lines(step.Result) {
			text.printf(stepIndent+"%s\n", strings.TrimSuffix(line, "\n"))
		}
		if err := text.writeTo(c.Stdout); err != nil || step.Status.Succeeded() {
			return err
		}
		return exitError
	}
	return nil
}
