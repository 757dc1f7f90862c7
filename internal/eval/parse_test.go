package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/proptest"
)

const login = `[[task]]
name = "login"
url = "localhost:3000"
script = "scripts/login.json"
site = "auth.test"
expect_text = ["Welcome", "1042"]
max_steps = 9
`

func TestSuitesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "scripts"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "scripts", "login.json"), []byte(`{"action":"done"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, change := range [][2]string{
		{"", ""}, {"\n", "\r\n"}, {"[[task]]", "\ufeff[[ Task ]]"}, {"expect_text", "Expect-Text"}, {`"1042"`, "1042"}, {"9", `"9"`},
		{`"auth.test"`, `["auth.test", ""]`}, {`"scripts/login.json"`, `'scripts\login.json'`}, {`"scripts/login.json"`, `'{"action": "done"}'`},
	} {
		suite, err := Parse(filepath.Join(dir, "shop.toml"), []byte(strings.ReplaceAll(login, change[0], change[1])))
		if err != nil {
			t.Fatalf("%q: %v", change, err)
		}
		task := suite.Tasks[0]
		got := fmt.Sprint(suite.Name, " ", task.Name, task.Sites, task.Allow == nil, task.MaxSteps, task.Checks, len(task.Script.Actions))
		if want := "shop login[auth.test] true 9 [{text Welcome false } {text 1042 false }] 1"; got != want {
			t.Errorf("%q: got %s", change, got)
		}
	}
}

func TestSuiteErrorsNameTheLineAndTheFix(t *testing.T) {
	const good = "[[task]]\nname = 'a'\ntask = 'go'\n"
	for text, want := range map[string]string{
		"":                                    "has no tasks",
		"[task]\nname = 'a'":                  "in double brackets",
		"[[tasks]]\nname = 'a'":               `"tasks" stands outside any task`,
		good + "url = example.com":            `line 4: not valid TOML`,
		good + "url = “example.com”":          "use straight quotes",
		good + `script = "dir\login.json"`:    "backslashes in single quotes",
		good + "expect_text = ''":             "expect_text is empty",
		good + "expect_url = ['a', ' ']":      "expect_url is empty",
		good + "site = ['a',\u00a0'b']":       "no-break space",
		good + "url\u00a0=\u00a0'a'":          "replace each no-break space",
		"```toml\n" + good + "```\n":          "delete the lines of the Markdown code fence",
		`{"task": "a"}`:                       "tabstep eval --example",
		good + "expect_txt = 'x'":             `line 1: task "a": unknown key "expect_txt"`,
		good + "expect_text = 1.50":           "expect_text must be a text in quotes",
		good + "max_steps = 0":                "1 or more",
		good + good:                           `line 4: task "a": an earlier task has this name`,
		good + "[[task]]\ntask = 'go'":        "line 4: task 2: it has no name",
		good + "[[task]]\nname = 'b'":         "nothing to do",
		good + "script = 'x'\nmodel = 'y'":    "both a script and a model",
		good + "script = 'none.json'":         "there is no script at none.json",
		good + `script = '{"action":"clik"}'`: `its script: line 1: unknown action "clik"`,
	} {
		_, err := Parse("s.toml", []byte(text))
		if err == nil {
			t.Fatalf("%q was accepted", text)
		}
		modeltest.Contains(t, err.Error(), "s.toml: ", want)
	}
}

func TestEmptyAllowListRefusesEverything(t *testing.T) {
	suite, err := Parse("s.toml", []byte("[[task]]\nname = 'a'\ntask = 'go'\nallow = []"))
	if err != nil || suite.Tasks[0].Allow == nil {
		t.Errorf("got %+v, %v", suite, err)
	}
}

func TestDamagedSuitesAreRefusedOrWhole(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := string(assets.ExampleSuite())
		at := rapid.IntRange(0, len(text)-20).Draw(t, "at")
		patch := rapid.SampledFrom([]string{"", "\n", "'''", `"`, "[", "]]", "=", "\x00", "\n[[task.x]]\n", "\ntask = [1]\n", "\nsite = [[1]]\n"}).Draw(t, "patch")
		suite, err := Parse("s.toml", []byte(text[:at]+patch+text[at+rapid.IntRange(0, 20).Draw(t, "cut"):]))
		if err != nil {
			return
		}
		for _, task := range suite.Tasks {
			if task.Name == "" || task.Script == nil && task.Task == "" {
				t.Fatalf("%+v was accepted", task)
			}
		}
	})
}
