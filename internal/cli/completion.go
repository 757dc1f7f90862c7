package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addCompletion adds cobra's completion command, in our words, and completes every flag.
func addCompletion(root *cobra.Command, group string) {
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Example = "Print the completion script for a shell", "  source <(tabstep completion bash)"
	completion.Args, completion.RunE = noSuchCommand, needsVerb
	for _, shell := range completion.Commands() {
		shell.Args, shell.Example = takes(0, 0), "  tabstep completion "+shell.Name()+" > tabstep."+shell.Name()
	}
	walk(root, func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { completeFlag(cmd, flag) })
	})
}

// completeRuns offers run ids, with their tasks, for the first limit arguments.
func (d *dataFolder) completeRuns(limit int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= limit {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		runs, _ := d.runs(cmd.Context()) // a completion has nowhere to report
		offers := []cobra.Completion{"last"}
		for _, run := range runs[:min(len(runs), 50)] {
			var offer document
			offer.printf("%s\t%s", run.ID, shorten(run.Task, 50))
			offers = append(offers, offer.String())
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeFlag offers a choice's words, and no file names for any value of our own types.
func completeFlag(cmd *cobra.Command, flag *pflag.Flag) {
	if _, ours := flag.Value.(flagValue); ours {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choicesOf(flag), cobra.ShellCompDirectiveNoFileComp))
	}
}

func choicesOf(flag *pflag.Flag) []string {
	value, _ := flag.Value.(flagValue)
	if choice, ok := value.setting.(*choice); ok {
		return choice.words
	}
	return nil
}
