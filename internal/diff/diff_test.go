package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// clicks returns a run that clicks a button for each word. A "!" makes the click fail.
func clicks(site, words string) Side {
	run := &session.Recording{Run: session.Run{ID: "r", URL: site + "/start", Branch: 1}, Branches: []session.Branch{{ID: 1}}}
	for i, word := range strings.Fields(words) {
		name, failed := strings.CutSuffix(word, "!")
		step := &session.Step{
			ID: session.StepID(i + 1), Parent: session.StepID(i), Branch: 1, Status: session.OK, URL: site + "/page",
			Action: session.Action{Kind: session.Click, Target: fmt.Sprintf("E%d", i), Reason: site},
			Target: &session.Target{Element: session.Element{Role: "button", Name: name}},
		}
		if failed {
			step.Status = session.Failed
		}
		run.Steps = append(run.Steps, step)
	}
	return Side{Recording: run}
}

func shape(report Report) string {
	var rows []string
	for _, row := range report.Rows {
		rows = append(rows, "="+strings.Join(row.Differences, "+"))
	}
	return strings.Join(rows, " ")
}

func TestAlignment(t *testing.T) {
	for _, test := range []struct {
		a, b, want string
		first      int
	}{
		{"", "", "", -1},
		{"a b c", "a b c", "= = =", -1},
		{"a b c", "a x c", "= =action =", 1},
		{"a b c", "cookies a b c", "=only_b = = =", 0},
		{"a b c d", "a d", "= =only_a =only_a =", 1},
		{"a b", "a b!", "= =status", 1},
		{"a b c", "a b! b c", "= =only_b = =", 1},
		{"a", "", "=only_a", 0},
	} {
		report := Compare(clicks("http://127.0.0.1:1", test.a), clicks("https://staging.test", test.b))
		if got := shape(report); got != test.want || report.First != test.first {
			t.Errorf("%q and %q: %q from %d, want %q from %d", test.a, test.b, got, report.First, test.want, test.first)
		}
	}
}

func TestAnotherPageIsADivergence(t *testing.T) {
	a, b := clicks("http://a.test", "go"), clicks("http://a.test", "go")
	b.Recording.Steps[0].URL = "http://a.test.example/page"
	if got := shape(Compare(a, b)); got != "=url" {
		t.Error(got)
	}
}

func TestLongRunsKeepEveryStepInOrder(t *testing.T) {
	var a, b []string
	for i := range 5000 {
		a = append(a, fmt.Sprint(i))
		if b = append(b, fmt.Sprint(i)); i%1000 == 7 {
			b = append(b, "detour", "detour")
		}
	}
	report := Compare(clicks("", strings.Join(a, " ")), clicks("", strings.Join(b, " ")))
	for i, row := range report.Rows {
		if row.B == nil || int(row.B.ID) != i+1 || (row.A == nil) != (row.B.Target.Name == "detour") {
			t.Fatalf("row %d: %+v", i, row)
		}
	}
	if len(report.Rows) != len(b) || report.First != 8 {
		t.Errorf("%d rows, the first divergence at %d", len(report.Rows), report.First)
	}
}

func TestTwoBranchesAsTextAndJSON(t *testing.T) {
	sample := runtest.Sample("run1")
	sample.Steps[6].Reason = "slow \x1b[2Jis fine"
	run := &session.Recording{Run: *sample.Run, Steps: sample.Steps, Branches: sample.Branches}
	report := Compare(Side{run, 1}, Side{Recording: run})
	var text strings.Builder
	if err := report.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"A  run1:1  stopped  6 steps  660 tokens  $0.0150", "B  run1:2  done  7 steps",
		`-     6        ok         click button "Express order"`, `+           7  ok         click button "Place order"`,
		"First divergence: another action.", "reason  slow ␛[2Jis fine", "tabstep show run1 --step 7 --frame after -o b.png",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in\n%s", want, &text)
		}
	}
	var decoded struct {
		First int `json:"first_divergence"`
		Rows  []struct{ Differences []string }
	}
	encoded, _ := json.Marshal(report)
	if err := json.Unmarshal(encoded, &decoded); err != nil || decoded.First != 5 || !slices.Equal(decoded.Rows[6].Differences, []string{OnlyInB}) {
		t.Errorf("%+v, %v", decoded, err)
	}
	if err := (Side{run, 3}).Check(); err == nil || !strings.Contains(err.Error(), "from 1 to 2") {
		t.Errorf("branch 3: %v", err)
	}
}

func TestSplitRef(t *testing.T) {
	for ref, want := range map[string]string{"last": "last 0 true", "ab:2": "ab 2 true", "ab:": " 0 false", "ab:0": " 0 false", "ab:x": " 0 false"} {
		run, branch, err := SplitRef(ref)
		if got := fmt.Sprintf("%s %d %t", run, branch, err == nil); got != want {
			t.Errorf("%q: %s", ref, got)
		}
	}
}
