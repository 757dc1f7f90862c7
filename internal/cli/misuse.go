package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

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
	if cmd.Flags().Lookup(args[0]) != nil {
		return usagef("there is no command %q; did you mean `%s --%[1]s`?", args[0], cmd.CommandPath())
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
		if invalid.GetFlag().Value.Type() == "bool" {
			return usagef("--%s cannot be %q; %w", invalid.GetFlag().Name, invalid.GetValue(), errNotBool)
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

// nearest returns the known word that a mistyped one most likely means, or "".
func nearest(word string, known []string) string {
	best, bestDistance := "", 3
	for _, candidate := range known {
		if distance := editDistance(word, candidate); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
