package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
)

// settings returns what run would work with.
func (s *shell) settings(config string, args ...string) (*settings, error) {
	s.write("data/config.toml", config)
	got, cmd := newSettings(), &cobra.Command{}
	configSource{s.getenv}.bind(cmd, got)
	if err := cmd.ParseFlags(args); err != nil {
		return nil, err
	}
	return got, cmd.PreRunE(cmd, nil)
}

func TestAFlagBeatsAVariableWhichBeatsTheConfig(t *testing.T) {
	s := newShell(t)
	s.env["TABSTEP_MAX_STEPS"], s.env["TABSTEP_APPROVE"], s.env["TABSTEP_DENY"], s.env["TABSTEP_SITE"] = "2", "bad but overruled", "b, c", "b"
	got, err := s.settings(`
max_steps = 1
approve = "none"
max_time = "2m"
deny = ["a"]
site = ["a", "aa"]
hold_writes = true
headful = true
upload_dir = "uploads"
`, "--approve", "risky", "--site", "d", "--hold-writes=false", "--headful=false")
	if err != nil {
		t.Fatal(err)
	}
	summary := fmt.Sprintln(got.MaxSteps, got.Approve.word, time.Duration(got.MaxTime), got.Deny, got.Site, got.HoldWrites.or(true), got.Headful)
	if summary != "2 risky 2m0s [b c] [d] false false\n" || got.UploadDir != filepath.Join(s.dir, "data", "uploads") {
		t.Errorf("got %s%s", summary, got.UploadDir)
	}
}

func TestAnEmptyAllowListIsAListStill(t *testing.T) {
	s := newShell(t)
	for _, c := range []struct {
		config string
		args   []string
		isList bool
	}{{"", nil, false}, {"allow = []", nil, true}, {"", []string{"--allow", ""}, true}, {`allow = ["a"]`, []string{"--allow", ""}, true}} {
		got, err := s.settings(c.config, c.args...)
		if err != nil || len(got.Allow) != 0 || (got.Allow != nil) != c.isList {
			t.Errorf("%q with %q: %#v, %v", c.config, c.args, got.Allow, err)
		}
	}
}

func TestAConfigWorksAsPeopleSaveIt(t *testing.T) {
	const config = "approve = 'Risky'\r\nmax_tokens = 20_000\r\nmax_steps = \"7\"\r\nmax_cost = 2\r\nrisky_words = ['付款']\r\nviewport = '800 × 600'\r\n" +
		"\r\n[prices.\"openai/x\"]\r\ninput = 3\r\noutput = 0.5"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(config)
	for _, saved := range []string{config, "\ufeff" + config, utf16} {
		got, err := newShell(t).settings(saved)
		if err != nil {
			t.Fatal(err)
		}
		summary := fmt.Sprintln(got.Approve.word, got.MaxTokens, got.MaxSteps, got.MaxCost, got.RiskyWords, &got.Viewport, len(got.Prices))
		if summary != "risky 20000 7 2 [付款] 800x600 1\n" {
			t.Errorf("got %s", summary)
		}
	}
}

func TestAConfigErrorNamesTheLineAndTheFix(t *testing.T) {
	for config, want := range map[string]string{
		"alow = []":                   `line 2: there is no setting "alow"; did you mean allow?`,
		"max-steps = 3":               "did you mean max_steps?",
		"colour = 3":                  "tabstep help settings",
		"[policy]\nallow = []":        `line 2: there is no setting "policy"`,
		"[prices.x]\nallow = []":      "move allow above the first [table]",
		"[prices.x]\ninpt = 1":        "input, output",
		"[prices.x]\ninput = '$1'":    "line 3: prices.x.input: write a number such as 1.25",
		"model = “a”":                 "line 2: it has curly quotes",
		"model =\u00a0'a'":            "line 2: it has a no-break",
		`browser = "C:\Users"`:        "single quotes",
		"allow = 'a'":                 "line 2: allow: write a list of texts",
		"headful = 'yes'":             "true or false",
		"approve = 'some'":            "line 2: approve: use all, risky, writes or none",
		"approve = true":              "line 2: approve: use all, risky, writes or none",
		"max_time = 30":               "with its unit",
		"max_steps = -3":              "whole number",
		"max_cost = -0.5":             "not below 0",
		"model = ollama/x":            "line 2",
		"deny = ['a']\ndeny = ['b']":  "line 3",
		"[approve]\nmode = 'none'":    "line 2: approve: use all",
		"[viewport]\nwidth = 800":     "line 2: viewport: use WIDTHxHEIGHT",
		"url = 'https://example.com'": "no setting",
	} {
		_, err := newShell(t).settings("# mine\n" + config)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.toml") {
			t.Errorf("%s: got %v, want %q", config, err, want)
		}
	}
}

func TestABadVariableIsNamed(t *testing.T) {
	s := newShell(t)
	s.env["TABSTEP_HEADFUL"] = "please"
	if _, err := s.settings(""); err == nil || err.Error() != `TABSTEP_HEADFUL is "please": use true or false` {
		t.Errorf("got %v", err)
	}
}

func TestEveryConfigKeyButTheTablesIsAFlag(t *testing.T) {
	got, _ := newShell(t).settings("")
	for _, key := range configKeys() {
		if got.flags.Lookup(flagFor(key)) == nil && key != "prices" && key != "risky_words" {
			t.Errorf("%s has no flag", key)
		}
	}
}

func TestABaseURLServesOnlyTheProviderThatItWasSetFor(t *testing.T) {
	const config = "model = 'openai/a'\nbase_url = 'http://file.test'"
	for _, c := range []struct{ flags, model, want string }{
		{"", "openai/b", "http://file.test"},
		{"--model anthropic/b", "anthropic/b", ""},
		{"--model anthropic/b --base-url http://flag.test", "anthropic/b", "http://flag.test"},
		{"--model anthropic/b --base-url http://flag.test", "openai/switched-to", ""},
	} {
		got, err := newShell(t).settings(config, strings.Fields(c.flags)...)
		if err != nil || got.baseURLFor(c.model) != c.want {
			t.Errorf("%s with %q: got %q, %v; want %q", c.model, c.flags, got.baseURLFor(c.model), err, c.want)
		}
	}
}

func TestDoctorFindsWhatWouldStopEveryRun(t *testing.T) {
	s := newShell(t)
	for config, want := range map[string]string{
		`alow = []`:         "did you mean allow?",
		`allow = ["a b"]`:   "is not a host",
		`break = ["soon"]`:  "is not a breakpoint",
		`secret = ["GONE"]`: "export it first",
		`upload_dir = "no"`: "--upload-dir",
	} {
		s.write("data/config.toml", config)
		a, settings := newApp(Process{Getenv: s.getenv}), newSettings()
		a.config.bind(&cobra.Command{}, settings)
		if _, err := (&doctor{app: a}).checkSettings(t.Context(), settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", config, err, want)
		}
	}
}

func TestMCPStartsUnderADailyBudget(t *testing.T) {
	s := newShell(t)
	s.write("data/config.toml", "max_day_cost = 5")
	s.ok("mcp", "--backend", "fake")
}
