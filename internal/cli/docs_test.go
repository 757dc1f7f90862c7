package cli

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/eval"
)

const repository = "../.."

// manualPages returns each page's text by its path from the repository's root.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := fs.Glob(os.DirFS(repository), "*.md")
	docs, _ := fs.Glob(os.DirFS(repository), "docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual is missing")
	}
	pages := map[string]string{}
	for _, page := range append(top, docs...) {
		text, err := os.ReadFile(filepath.Join(repository, page))
		if err != nil {
			t.Fatal(err)
		}
		pages[page] = string(text)
	}
	return pages
}

// captures returns what the pattern's first group matches, each time.
func captures(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func blocks(language, page string) []string { return captures("(?s)```"+language+"\n(.*?)```", page) }

func prose(page string) string { return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "") }

func TestEveryCommandInTheManualParses(t *testing.T) {
	for page, text := range manualPages(t) {
		if page != "docs/commands.md" { // whose synopses are no commands
			text += "\n```sh\n" + strings.Join(captures("`(tabstep [^`]+)`", prose(text)), "\n") + "\n```"
		}
		for _, block := range blocks("sh", text) {
			for _, words := range commandLines(strings.ReplaceAll(block, " $", " ")) {
				if err := parses(words); err != nil {
					t.Errorf("%s: tabstep %s: %v", page, strings.Join(words, " "), err)
				}
			}
		}
	}
}

func TestEveryFlagThatTheManualNamesExists(t *testing.T) {
	known := map[string]bool{"help": true, "expect-": true}
	walk(commandTree(), func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { known[flag.Name] = true })
	})
	for page, text := range manualPages(t) {
		for _, name := range captures("`--([a-z][a-z-]*)", prose(text)) {
			if !known[name] {
				t.Errorf("%s names --%s", page, name)
			}
		}
	}
}

func TestEveryLinkInTheManualResolves(t *testing.T) {
	pages := manualPages(t)
	hasHeading := func(page, anchor string) bool {
		return slices.ContainsFunc(captures(`(?m)^#+ (.*)`, prose(pages[page])), func(heading string) bool {
			plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), "")
			return strings.ReplaceAll(plain, " ", "-") == anchor
		})
	}
	for page, text := range pages {
		for _, link := range captures(`\]\(([^):]+)\)`, prose(text)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || anchor != "" && !hasHeading(target, anchor) {
				t.Errorf("%s links to %s, which is not there", page, link)
			}
		}
		if page != "README.md" && !strings.Contains(pages["README.md"], "]("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

func TestTheManualsExampleFilesWork(t *testing.T) {
	pages, s := manualPages(t), newShell(t)
	for _, page := range []string{"docs/actions.md", "docs/scripts.md"} {
		if _, err := agent.ParseScript(page, []byte(blocks("json", pages[page])[0])); err != nil {
			t.Error(err)
		}
	}
	s.write("scripts/login.json", blocks("json", pages["docs/scripts.md"])[0])
	if _, err := eval.Load(s.write("suite.toml", strings.Join(blocks("toml", pages["docs/eval.md"]), "\n"))); err != nil {
		t.Error(err)
	}

	settings, err := s.settings(blocks("toml", pages["docs/configuration.md"])[0], "--backend", "fake")
	if err == nil {
		_, err = planner{s.getenv}.planRun(settings, "a task")
	}
	if err != nil {
		t.Errorf("config.toml: %v", err)
	}
}
