package cli

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md and testdata/surface.txt")

func commandTree() *cobra.Command { return rootCommand(newApp(Process{})) }

// matchesFile compares text with a generated file, line by line.
func matchesFile(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err == nil && string(stored) == text {
		return
	}
	t.Errorf("%s is out of date; if the change is meant, run `make generate`", path)
	was, is := strings.Split(string(stored), "\n"), strings.Split(text, "\n")
	for label, sides := range map[string][2][]string{"gone": {was, is}, "new": {is, was}} {
		for _, line := range sides[0] {
			if !slices.Contains(sides[1], line) {
				t.Logf("%s: %s", label, line)
			}
		}
	}
}

func TestGeneratedCommandReference(t *testing.T) {
	matchesFile(t, "../../docs/commands.md", newShell(t).ok("man", "--markdown"))
}

// commandLines returns the words after each "tabstep" that starts a command in shell text.
func commandLines(text string) (lines [][]string) {
	command := regexp.MustCompile(`(?m)(?:^\s*|[(|]\s*|server )(?:bin/)?tabstep((?: +(?:"[^"\n]*"|'[^'\n]*'|[^\s|&;<>()#$"']+))*)`)
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	for _, match := range command.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		var words []string
		for _, word := range word.FindAllString(match[1], -1) {
			words = append(words, strings.Trim(word, `"'`))
		}
		lines = append(lines, words)
	}
	return lines
}

// parses checks a command's name and flags without running it.
func parses(words []string) error {
	cmd, rest, err := commandTree().Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || !cmd.HasSubCommands() {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryHelpHasAnExampleThatParses(t *testing.T) {
	s := newShell(t)
	walk(commandTree(), func(cmd *cobra.Command) {
		if !cmd.Runnable() {
			return
		}
		help := s.ok(append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		examples := commandLines(cmd.Example)
		if len(examples) == 0 || !strings.Contains(help, "Examples:\n"+cmd.Example) {
			t.Errorf("%s --help has no example", cmd.CommandPath())
		}
		for _, words := range examples {
			if err := parses(words); err != nil {
				t.Errorf("the example %q: %v", words, err)
			}
		}
	})
}

func TestTheManPageCompletionsAndVersion(t *testing.T) {
	s := newShell(t)
	wantText(t, s.ok("man"), ".TH TABSTEP 1", `.SS \&tabstep fork RUN \-\-at STEP`, `\-\-hold\-writes`)
	wantText(t, s.ok("completion", "bash"), "__start_tabstep")
	wantText(t, s.ok("__complete", "run", "--approve", ""), "all\nrisky\nwrites\nnone\n")
	wantText(t, s.ok("help", "settings"), "max_steps", "TABSTEP_HOME")
	if version := s.ok("--version"); !regexp.MustCompile(`^tabstep \S+\n$`).MatchString(version) {
		t.Errorf("--version printed %q", version)
	}
}
