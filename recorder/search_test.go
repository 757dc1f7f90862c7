package recorder

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// found lists the matches as "RUN STEP FIELD".
func found(t testing.TB, library *Library, text string) string {
	t.Helper()
	var places []string
	check(t, library.Search(t.Context(), text, func(matches []Match) bool {
		for _, match := range matches {
			places = append(places, fmt.Sprint(match.Run, " ", match.Step, " ", match.Field))
		}
		return true
	}))
	return strings.Join(places, ", ")
}

func boxAt(text string, x, y int) session.TextBox {
	return session.TextBox{Text: text, Box: session.Box{X: x, Y: y, Width: 50, Height: 20}}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	sample := runtest.Sample("run1")
	sample.Frames[1].Text = []session.TextBox{boxAt("Total:", 0, 0), boxAt("12", 60, 0), boxAt("Ärger", 0, 30), boxAt("lich", 50, 30)}
	sample.Frames[2].Text = []session.TextBox{boxAt("Total:", 0, 0), boxAt("NaN", 60, 0), boxAt("Ärger", 0, 30), boxAt("lich", 50, 30)}
	sample.Frames[4].Text = []session.TextBox{boxAt("您的订单", 0, 0), boxAt("已提交", 0, 30)}
	sample.Steps[6].Action.Value, sample.Steps[6].Reason = `say "50%" in C:\temp`, "ПРИВЕТ\n  мир"
	library := openLibrary(t, t.TempDir())
	record(t, library, sample)
	for text, want := range map[string]string{
		"张三":                     "run1 0 task",
		"no extras":              "run1 2 note",
		"look here":              "run1 1 note",
		"ship to":                "run1 3 instruction",
		"express ORDER":          "run1 6 action",
		"total: nan":             "run1 3 page",
		"a\u0308rgerlich":        "run1 1 page",
		"订单已提交":                  "run1 6 page",
		"привет мир":             "run1 7 reason",
		`say "50%" in c:\temp`:   "run1 7 action",
		"5_%":                    "",
		"value":                  "",
		"'; DROP TABLE runs; --": "",
	} {
		if got := found(t, library, text); got != want {
			t.Errorf("%q is at %q, want %q", text, got, want)
		}
	}
}

func TestMaskingAndRemovingReachTheSearch(t *testing.T) {
	t.Parallel()
	sample := runtest.Sample("run1")
	sample.Frames[1].Text = []session.TextBox{boxAt("hunter", 0, 0), boxAt("2000", 50, 0)}
	library := openLibrary(t, t.TempDir())
	recorder := record(t, library, sample)
	if got := found(t, library, "hunter2000"); got != "run1 1 page" {
		t.Fatal(got)
	}
	absent := func(text string) {
		t.Helper()
		file, err := os.ReadFile(library.Path())
		check(t, err)
		if got := found(t, library, text); got != "" || strings.Contains(string(file), text) {
			t.Errorf("%q is still at %q, or in the file", text, got)
		}
	}
	check(t, recorder.Commit(t.Context(), session.Change{Secrets: []session.Secret{{Name: "PIN", Value: "hunter2000"}}}))
	absent("hunter")
	if got := found(t, library, "{{PIN}}"); got != "run1 1 page" {
		t.Error(got)
	}
	check(t, recorder.Close())
	check(t, library.Remove(t.Context(), "run1"))
	absent("{{PIN}}")
}

func TestSearchIndexesARunOfFormat1(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	check(t, os.CopyFS(home, os.DirFS("../internal/formats/testdata/format1/home")))
	library := openLibrary(t, home)
	if got := found(t, library, "结账"); !strings.HasPrefix(got, "fixture 0 page") {
		t.Errorf("the title is at %q", got)
	}
	if left, err := library.db.Unindexed(t.Context()); len(left) > 0 || err != nil {
		t.Errorf("still without an index: %v, %v", left, err)
	}
}
