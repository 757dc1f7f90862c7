package playwright

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/formats/intake/intaketest"
	"github.com/tabstep/tabstep/session"
)

const shop = "http://127.0.0.1:18431"

var format = intaketest.Format{Detect: Detect, Read: Read}

// imported has this format's assertions.
type imported struct{ intaketest.Loaded }

func mustLoad(t *testing.T, input *intake.Input) imported {
	t.Helper()
	return imported{format.MustLoad(t, input)}
}

// withoutImages spares a test the seconds that scaling and encoding them takes.
func withoutImages(t *testing.T, input *intake.Input) *intake.Input {
	t.Helper()
	names, err := fs.Glob(input.FS, "*.*")
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{}
		if files[name].Data, err = fs.ReadFile(input.FS, name); err != nil {
			t.Fatal(err)
		}
	}
	return &intake.Input{Name: input.Name, FS: files}
}

func (i imported) wantSteps(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, step := range i.Steps {
		got = append(got, string(step.Status)+" "+strings.ReplaceAll(step.Headline(), shop, ""))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("steps:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (i imported) wantNowhere(t *testing.T, secret string) {
	t.Helper()
	all, err := json.Marshal([]any{i.Run.Run, i.Steps, i.Events, i.Frames})
	if err != nil || strings.Contains(string(all), secret) {
		t.Errorf("%q is in the run (%v)", secret, err)
	}
}

func TestEveryReleaseGivesTheSameRun(t *testing.T) {
	for _, release := range []string{"1.20", "1.33", "1.42", "1.54", "1.66"} {
		t.Run(release, func(t *testing.T) {
			run := mustLoad(t, withoutImages(t, intaketest.Open(t, "testdata/library-"+release+".zip")))
			run.wantSteps(t,
				"ok navigate /login", `ok type "ada" in #user`, `ok type "{{PASSWORD_1}}" in #code`,
				"ok navigate /product/blue-kettle", `ok select "2" in select`, "ok click text=Add to cart",
				`ok wait until "#total is visible"`, "failed click #coupon", "ok press Tab on [name=q]", "unknown click #never")
			run.wantNowhere(t, "correct-horse")
			if run.Status != session.RunInterrupted || run.URL != shop+"/login" || run.Width != 1280 || run.Started.Year() != 2026 {
				t.Errorf("run %+v", run.Run.Run)
			}
			if result := run.Steps[7].Result; !strings.HasPrefix(result, "Timeout 400ms exceeded.") || !strings.Contains(run.Steps[6].Result, "textContent") {
				t.Errorf("results %q and %q", run.Steps[6].Result, result)
			}
			if !slices.ContainsFunc(run.Events, func(e session.Event) bool { return e.Text == "error: no session" && e.Step == 1 }) {
				t.Error("step 1 lacks its console error")
			}
			if !slices.ContainsFunc(run.Events, func(e session.Event) bool { return e.Kind == session.EventWrite && e.Step == 6 }) {
				t.Error("step 6 lacks its POST")
			}
		})
	}
}

func TestAClickShowsItsTargetBeforeAndItsEffectAfter(t *testing.T) {
	for name, number := range map[string]int{"library-1.20": 6, "test-runner-1.66": 2} {
		run, err := Read(intaketest.Open(t, "testdata/"+name+".zip"))
		if err != nil {
			t.Fatal(err)
		}
		click := run.Steps[number-1]
		before, err := run.Frames[click.Before-1]()
		if err != nil {
			t.Fatal(err)
		}
		pixels, err := before.Picture.Pixels()
		if box := click.Target.Box; err != nil || pixels.Rect.Dx() != 1280 || pixels.RGBAAt(box.X+box.Width/2-150, box.Y+box.Height/2).R > 80 {
			t.Errorf("%s: the target %v is not on the blue button (%v)", name, box, err)
		}
		if click.Changed < 0.3 || click.URL != shop+"/cart" || !strings.HasSuffix(before.Title, " · Hob & Kiln") {
			t.Errorf("%s: the click on %q changed %g and led to %s", name, before.Title, click.Changed, click.URL)
		}
	}
}

func TestATestRunnersTraceHasItsStepTitlesAndAssertions(t *testing.T) {
	run := mustLoad(t, withoutImages(t, intaketest.Open(t, "testdata/test-runner-1.66.zip")))
	run.wantSteps(t, "ok navigate /product/honey-mug", `ok click button "Add to cart"`, "ok expect toContain cart", `failed expect #total to have text "$11"`)
	run.wantNowhere(t, `\u001b`)
	if run.Steps[1].Reason != "Put it in the cart" || !strings.Contains(run.Steps[3].Result, `Received: "$12"`) {
		t.Errorf("reason %q, result %q", run.Steps[1].Reason, run.Steps[3].Result)
	}
	if run.Status != session.RunFailed || !strings.HasSuffix(run.Task, "a mug costs $11") {
		t.Errorf("run %+v", run.Run.Run)
	}
}

func TestPlaywrightMCPsNoiseIsFoldedAway(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, withoutImages(t, intaketest.Open(t, "testdata/mcp-0.0.86.zip")).FS); err != nil {
		t.Fatal(err)
	}
	names, err := fs.Glob(os.DirFS(folder), "*.trace")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{folder, filepath.Join(folder, names[0])} {
		run := mustLoad(t, intaketest.Open(t, path))
		run.wantSteps(t, "ok navigate /", `ok type "kettle" in searchbox "Find a product"`, `ok click button "Search"`, `ok click link "Blue Kettle"`,
			"ok javascript_exec () => document.title", "ok screenshot", `ok wait until "text="In stock" >> nth=0 is visible"`, "ok navigate back")
		if after := run.Frames[run.Steps[2].After-1]; !strings.Contains(after.Problem, "screencast/") || !strings.Contains(after.Tree, "3 results") || run.Status != session.RunDone {
			t.Errorf("after the search: %+v; status %s", after, run.Status)
		}
	}
}

func TestNoImageIsReadFromOutsideTheFolder(t *testing.T) {
	outside := t.TempDir()
	folder, private := filepath.Join(outside, "trace"), filepath.Join(outside, "private.png")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(private, blankPNG(t, 8), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(private, filepath.Join(folder, "link.png")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"../private.png", private, "link.png", "gone.png"} {
		text := opening(10) + fmt.Sprintf(`{"type":"screencast-frame","pageId":"p","file":%q,"timestamp":5}`+"\n", name) + called(1, "Frame.click", `{"selector":"a"}`)
		if err := os.WriteFile(filepath.Join(folder, "trace.trace"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if frame := mustLoad(t, intaketest.Open(t, folder)).Frames[0]; frame.Picture != nil || !strings.HasPrefix(frame.Problem, "no image") {
			t.Errorf("%s: got %+v", name, frame)
		}
	}
}
