package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func manualCommand(a *app) *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:     "man",
		Short:   "Print the man page",
		Example: "  tabstep man | man -l -\n  tabstep man > tabstep.1",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			write := manPage
			if markdown {
				write = commandReference
			}
			_, err := io.WriteString(a.Stdout, write(cmd.Root()))
			return err
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print the command reference as Markdown instead")
	return cmd
}

// documented returns the commands that the manual describes, in the order of the help.
func documented(root *cobra.Command) (commands []*cobra.Command) {
	for _, group := range root.Groups() {
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.Name() != "help" {
				commands = append(commands, cmd)
			}
		}
	}
	return commands
}

// entry is one command in the manual.
type entry struct {
	title, synopsis, description, example string
	sections                              []section
}

// entries describes the commands. Flags that several share are listed once, under run.
func entries(root *cobra.Command) (all []entry) {
	for _, cmd := range documented(root) {
		e := entry{title: cmd.Name(), synopsis: cmd.UseLine(), description: cmd.Long, example: cmd.Example}
		if cmd.Long == "" || cmd.Name() == "completion" {
			e.description = cmd.Short + "."
		}
		if !cmd.Runnable() {
			e.title, e.synopsis = "Settings", "tabstep help "+cmd.Name()
		}
		for _, verb := range cmd.Commands() {
			meaning := verb.Short
			for _, flags := range flagSections(verb) {
				for _, flag := range flags.rows {
					if !strings.HasPrefix(flag.name, "--run") {
						meaning += fmt.Sprintf(". %s: %s", flag.name, flag.meaning)
					}
				}
			}
			e.sections = addRow(e.sections, "Commands", row{verb.Use, meaning})
		}
		var shared []string
		for _, flags := range flagSections(cmd) {
			if flags.title == "Flags" || cmd.Name() == "run" {
				e.sections = append(e.sections, flags)
				continue
			}
			shared = append(shared, sharedNames(flags, root)...)
		}
		if len(shared) > 0 {
			e.description += "\n\nAs for run: " + strings.Join(shared, ", ") + "."
		}
		all = append(all, e)
	}
	return all
}

// sharedNames names a whole group of run's flags by its title, and part of one flag by flag.
func sharedNames(flags section, root *cobra.Command) (names []string) {
	run, _, _ := root.Find([]string{"run"})
	if slices.ContainsFunc(flagSections(run), func(whole section) bool { return whole.title == flags.title && len(whole.rows) == len(flags.rows) }) {
		return []string{strings.ToLower(flags.title)}
	}
	for _, flag := range flags.rows {
		names = append(names, strings.Fields(flag.name)[0])
	}
	return names
}

func isIndented(paragraph string) bool { return strings.HasPrefix(paragraph, "  ") }

func unindent(block string) string {
	return strings.TrimPrefix(strings.ReplaceAll(block, "\n  ", "\n"), "  ")
}

// paragraphs splits a help text, and keeps indented ones that follow each other together.
func paragraphs(text string) (all []string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if last := len(all) - 1; last >= 0 && isIndented(paragraph) && isIndented(all[last]) {
			all[last] += "\n\n" + paragraph
		} else if paragraph != "" {
			all = append(all, paragraph)
		}
	}
	return all
}

func commandReference(root *cobra.Command) string {
	cell := strings.NewReplacer("|", `\|`, "*", `\*`)
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated from the commands' help by `make generate`. -->\n\n")
	page.WriteString("`RUN` is a run's id, a unique prefix of one, or `last`. Bare `tabstep` opens the list of runs.\n")
	page.WriteString("[Scripting](scripting.md) describes the JSON and the exit codes.\n\n| Command | Job |\n|---|---|\n")
	for _, cmd := range documented(root) {
		fmt.Fprintf(&page, "| [%s](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
	}
	for _, e := range entries(root) {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n", e.title, e.synopsis)
		for _, paragraph := range paragraphs(e.description) {
			if isIndented(paragraph) {
				paragraph = "```\n" + unindent(paragraph) + "\n```"
			}
			fmt.Fprintf(&page, "\n%s\n", paragraph)
		}
		if e.example != "" {
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", unindent(e.example))
		}
		for _, section := range e.sections {
			fmt.Fprintf(&page, "\n| %s | Meaning |\n|---|---|\n", section.title)
			for _, row := range section.rows {
				fmt.Fprintf(&page, "| `%s` | %s |\n", strings.ReplaceAll(row.name, "|", `\|`), cell.Replace(row.meaning))
			}
		}
	}
	return page.String()
}

func manPage(root *cobra.Command) string {
	escapes := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "…", "...", "\n.", "\n\\&.")
	roff := func(text string) string { return `\&` + escapes.Replace(text) }
	var page strings.Builder
	prose := func(text string) {
		for _, paragraph := range paragraphs(text) {
			if isIndented(paragraph) {
				fmt.Fprintf(&page, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
			} else {
				fmt.Fprintf(&page, ".PP\n%s\n", roff(paragraph))
			}
		}
	}
	fmt.Fprintf(&page, ".TH TABSTEP 1 \"\" \"tabstep %s\" \"User Commands\"\n.nh\n.ad l\n", root.Version)
	fmt.Fprintf(&page, ".SH NAME\ntabstep \\- %s\n.SH SYNOPSIS\n.B tabstep\n[COMMAND] [FLAGS]\n.SH DESCRIPTION\n", strings.TrimPrefix(root.Short, "A "))
	prose(root.Long + "\n\nRUN is a run's id, a unique prefix of one, or last.\n\n" + root.Example)
	page.WriteString(".SH COMMANDS\n")
	for _, e := range entries(root) {
		fmt.Fprintf(&page, ".SS %s\n", roff(e.synopsis))
		prose(e.description)
		prose(e.example)
		for _, section := range e.sections {
			fmt.Fprintf(&page, ".PP\n.I %s\n", section.title)
			for _, row := range section.rows {
				fmt.Fprintf(&page, ".TP\n.B %s\n%s\n", roff(row.name), roff(row.meaning))
			}
		}
	}
	return page.String()
}
