package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addHelp sets up help and usage errors for the whole tree.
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
	walk(root, func(cmd *cobra.Command) {
		cmd.Flags().SortFlags = false
		cmd.DisableFlagsInUseLine = true
	})
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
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
