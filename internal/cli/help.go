package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addHelp sets up help, completions and usage errors for the whole tree.
func addHelp(root *cobra.Command, group string) {
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage(cmd))
		return err
	})
	root.SetFlagErrorFunc(explainFlagError)
	root.SetVersionTemplate("tabstep {{.Version}}\n")
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]", Short: "Explain a command", Example: "  tabstep help run", GroupID: group,
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, rest, _ := root.Find(args)
			if err := noSuchCommand(cmd, rest); err != nil {
				return err
			}
			return cmd.Help()
		},
	})
	root.InitDefaultHelpCmd()
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	walk(root, func(cmd *cobra.Command) {
		cmd.Flags().SortFlags = false
		cmd.DisableFlagsInUseLine = true
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { completeFlag(cmd, flag) })
		if cmd.Name() == "completion" {
			cmd.Short, cmd.Example = "Print the completion script for a shell", "  source <(tabstep completion bash)"
			cmd.Args, cmd.RunE = noSuchCommand, needsVerb
			for _, shell := range cmd.Commands() {
				shell.Args, shell.Example = takes(0, 0), "  tabstep completion "+shell.Name()+" > tabstep."+shell.Name()
			}
		}
	})
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

func completeFlag(cmd *cobra.Command, flag *pflag.Flag) {
	if value, ok := flag.Value.(flagValue); ok {
		var words []string
		if choice, ok := value.setting.(*choice); ok {
			words = choice.words
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
}

// completeRuns offers run ids, with their tasks, for the first limit arguments.
func (a *app) completeRuns(limit int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= limit {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		runs, _ := a.runs(cmd.Context()) // a completion has nowhere to report
		offers := []cobra.Completion{"last"}
		for _, run := range runs[:min(len(runs), 50)] {
			var offer document
			offer.printf("%s\t%s", run.ID, shorten(run.Task, 50))
			offers = append(offers, offer.String())
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// takes accepts from least to most arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
		switch {
		case len(args) < least:
			return usagef("an argument is missing; write `%s`, as in: %s", cmd.UseLine(), example)
		case len(args) > most:
			return usagef("%q is one argument too many; write `%s`, as in: %s", args[most], cmd.UseLine(), example)
		}
		return nil
	}
}

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
		return usagef("there is no command %q; did you mean `%s %s`?", args[0], cmd.CommandPath(), meant[0])
	}
	return usagef("there is no command %q; `%s --help` lists them", args[0], cmd.CommandPath())
}

func needsVerb(cmd *cobra.Command, _ []string) error {
	var verbs []string
	for _, child := range cmd.Commands() {
		verbs = append(verbs, child.Name())
	}
	return usagef("follow `%s` with %s", cmd.CommandPath(), either(verbs))
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, ours := invalid.GetFlag().Value.(flagValue); ours {
			return usagef("--%s cannot be %q; %w", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
			return noSuchCommand(cmd, cmd.Flags().Args())
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if meant := nearest(unknown.GetSpecifiedName(), names); meant != "" && unknown.GetSpecifiedShortnames() == "" {
			return usagef("%w; did you mean --%s?", err, meant)
		}
	}
	return usagef("%w; `%s --help` lists the flags", err, cmd.CommandPath())
}

// section is a titled list of names and what they mean. Help, the man page and
// the command reference are all made from sections.
type section struct {
	title string
	rows  []row
}

type row struct{ name, meaning string }

func addRow(sections []section, title string, entry row) []section {
	at := slices.IndexFunc(sections, func(s section) bool { return s.title == title })
	if at < 0 {
		return append(sections, section{title, []row{entry}})
	}
	sections[at].rows = append(sections[at].rows, entry)
	return sections
}

func commandSections(cmd *cobra.Command) (sections []section) {
	for _, group := range cmd.Groups() {
		sections = append(sections, section{title: group.Title})
	}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			title := child.GroupID
			if title == "" {
				title = "Commands"
			}
			sections = addRow(sections, title, row{child.Use, child.Short})
		} else if child.IsAdditionalHelpTopicCommand() {
			sections = addRow(sections, child.GroupID, row{"help " + child.Use, child.Short})
		}
	}
	return sections
}

func flagSections(cmd *cobra.Command) (sections []section) {
	_ = cmd.InheritedFlags() // merges them into Flags
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "help" || flag.Hidden {
			return
		}
		title := "Flags"
		if group := flag.Annotations[groupAnnotation]; group != nil {
			title = group[0] + " flags"
		}
		sections = addRow(sections, title, flagRow(flag))
	})
	return sections
}

func flagRow(flag *pflag.Flag) row {
	placeholder, meaning := pflag.UnquoteUsage(flag)
	if word := strings.ToLower(placeholder); !slices.Contains([]string{"n", "url", "usd", "name", "provider/name", "wxh"}, word) {
		meaning = strings.Replace(meaning, placeholder, word, 1)
	}
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	if flag.NoOptDefVal == "" {
		name += " " + placeholder
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		meaning += " (default " + flag.DefValue + ")"
	}
	return row{name, meaning}
}

func usage(cmd *cobra.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	sections, width := slices.Concat(commandSections(cmd), flagSections(cmd)), 0
	for _, section := range sections {
		for _, row := range section.rows {
			width = max(width, len(row.name))
		}
	}
	for _, section := range sections {
		fmt.Fprintf(&text, "\n%s:\n", section.title)
		for _, row := range section.rows {
			fmt.Fprintf(&text, "  %-*s  %s\n", width, row.name, row.meaning)
		}
	}
	if cmd.HasSubCommands() {
		fmt.Fprintf(&text, "\n`%s COMMAND --help` explains one.\n", cmd.CommandPath())
	}
	return text.String()
}
