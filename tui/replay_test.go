package tui_test

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// reads presses keys and waits for what they should bring up.
func (u *user) reads(keys string, texts ...string) {
	u.t.Helper()
	u.Press(keys)
	u.WaitFor(texts...)
}

func TestReplayShowsEverySideOfAStep(t *testing.T) {
	u := replay(t, ptytest.Options{Cols: 160, Rows: 44}, tui.Options{})
	u.WaitFor("✓ done", "Order a kettle for 张三", "880 tokens", "$0.0200", "before #1", "# look here")
	u.reads("a", "this is a replay")
	u.reads("f", "after #1")
	u.reads("f", "difference #1")
	u.reads("fm", "before #1 with marks")
	u.reads("m++", "before #1 at 2×")
	u.escapes("at 2×")
	u.reads(ptytest.Tab, "12.5% of the pixels", "by operator")
	u.reads(ptytest.Tab, "Elements", "Visible text")
	u.reads(ptytest.Tab, "No requests.")
	u.reads(ptytest.Tab, "error: <b>no kettle</b>")
	u.reads(ptytest.Tab, "Turn 1 · qwen3-vl", "Answered", "Sent as user")
	u.reads("\x04", "image/png")
	u.reads(ptytest.Tab, "“Thank you” passed", "POST http://shop.test/orders (step 6)")
	u.reads("g4", "◇ Start", "200 GET http://shop.test/")
	u.reads(":7"+enter, "download completed: bill.pdf")
	u.reads("1", "Branch 2, in place of step 6: close", "a clock differs")
	u.reads("x", "The rebuilt page is close", "recorded │ rebuilt")
	u.escapes("The rebuilt page")
	u.reads("Gf", "Run done: Order 1042 placed", "No image was recorded", "the page crashed")
	u.Press(ctrlC)
	u.leaves()
}

func TestReplayJumpsToProblemsStepsAndBranches(t *testing.T) {
	u := replay(t, ptytest.Options{Cols: 80, Rows: 24}, tui.Options{Step: 3})
	u.WaitFor("✓ Step 3")
	u.reads("p", "! Step 5")
	u.reads("p", "✗ Step 2", "vetoed")
	u.reads("P", "! Step 5")
	u.reads(":99"+enter, "a number from 0 to 8")
	u.reads(ptytest.CtrlU+"6"+enter, "Step 6", "branch 1/2")
	u.reads("]", "Step 7", "branch 2/2")
}

func TestReplaySearchesStepsAndPageText(t *testing.T) {
	t.Parallel()
	sample := runtest.Sample("sample")
	sample.Frames[5].Text = append(sample.Frames[5].Text, session.TextBox{Text: "Only 三 kettles"}, session.TextBox{Text: "left in stock"})
	u := view(t, stored(t, record(t, sample), "sample"), ptytest.Options{}, tui.Options{})
	u.WaitFor("REPLAY")
	u.reads("/KETTLES left"+enter, "Step 7", "In the page:", "三 kettles left in stock")
	u.reads("/textbox \"q"+enter, "Step 4", "In the action:")
	u.reads("/comes next"+enter, "Step 5", "In the reason:")
	u.reads("n", "Step 7")
	u.reads("N", "Step 5")
	u.reads("/a(toaster"+enter, "No match")
}

func TestReplayPlaysToTheEnd(t *testing.T) {
	u := replay(t, ptytest.Options{}, tui.Options{})
	u.reads(" ", "playing 1×")
	u.reads(">>>", "Step 8")
	u.WaitGone("playing")
}

func TestReplayKeepsANoteAndCopies(t *testing.T) {
	u := replay(t, ptytest.Options{}, tui.Options{})
	u.reads("j#错在这里"+enter, "# 错在这里")
	if notes := u.snapshot().Notes; len(notes) != 2 || notes[1].Step != 2 {
		t.Errorf("the notes are %+v", notes)
	}
	u.reads("y", "Copied")
	_, copied, _ := strings.Cut(u.Raw(), "\x1b]52;c;")
	copied, _, _ = strings.Cut(copied, "\a")
	if text, _ := base64.StdEncoding.DecodeString(copied); !strings.Contains(string(text), `"target": "E0"`) {
		t.Errorf("copied %q", text)
	}
}

func TestReplayAnswersTheMouse(t *testing.T) {
	u := replay(t, ptytest.Options{Cols: 160, Rows: 40}, tui.Options{})
	u.clicksOn(`click (0, 199)`)
	u.WaitFor("! Step 5")
	u.clicksOn("Model")
	u.WaitFor("Turn 5")
	u.Click(150, 38) // the end of the timeline
	u.WaitFor("Turn 8")
}

func TestRInAReplayAsksTheCallerToFork(t *testing.T) {
	u := replay(t, ptytest.Options{}, tui.Options{Forkable: true, Step: 4})
	u.reads("r", "Fork before step 4", "POST http://shop.test/orders")
	u.Press("only one", ptytest.Tab, "ollama/other", enter)
	u.leaves()
	if want := (tui.Result{ForkAt: 4, Hint: "only one", Model: "ollama/other"}); u.result != want {
		t.Errorf("the result is %+v, want %+v", u.result, want)
	}
}

func TestAnImportWithoutFramesOrKnownActionsIsShown(t *testing.T) {
	t.Parallel()
	library := record(t, session.Change{
		Run:      &session.Run{ID: "bare", Status: session.RunInterrupted, Branch: 1, Usage: session.Usage{InputTokens: new(1500)}},
		Branches: []session.Branch{{ID: 1}},
		Steps:    []*session.Step{{ID: 1, Branch: 1, Action: session.Action{Kind: "page.emulateMedia", Value: "print"}, Status: session.Unknown}},
	})
	u := view(t, stored(t, library, "bare"), ptytest.Options{}, tui.Options{})
	u.WaitFor("? Step 1 page.emulateMedia print", "No image was recorded", "1.5k tokens", "cost unknown", "interrupted")
	u.reads("3", "No page was recorded")
	u.reads("6", "No model call")
	u.reads("o", "there is no image here")
}

func TestReplayFollowsARunThatIsStillLive(t *testing.T) {
	library := record(t)
	writer, err := library.Create(t.Context(), "going")
	must(t, err)
	t.Cleanup(func() { _ = writer.Close() })
	operator := supervise(t, scene{config: func(config *session.Config) { config.Run.ID, config.Recorder = "going", writer }})
	operator.isAsked(1)
	reader := view(t, stored(t, library, "going"), ptytest.Options{}, tui.Options{})
	reader.WaitFor("REPLAY", "still live, following", "Step 1")
	operator.approves(1)
	reader.WaitFor("▶ Step 2")
	reader.reads("k", "✓ Step 1")
	operator.approves(2)
	reader.WaitFor("✓ Step 1", "3 steps")
}

func TestTheListOfRunsFiltersPreviewsAndOpens(t *testing.T) {
	t.Parallel()
	failed := runtest.Sample("second")
	failed.Run.Task, failed.Run.Status, failed.Run.Summary = "Renew the passport", session.RunFailed, "the browser was lost"
	library := record(t, runtest.Sample("first"), failed)
	catalog := tui.Catalog{
		Selected: "first",
		List:     library.List,
		Open:     func(ctx context.Context, id string) (session.Controller, error) { return library.View(ctx, id) },
	}
	var picked string
	u := sit(t, ptytest.Options{Cols: 160, Rows: 40}, tui.Options{}, func(ctx context.Context, _ *user, options tui.Options) (err error) {
		picked, err = tui.Pick(ctx, catalog, options)
		return err
	})
	u.WaitFor("2 runs", "✓ done", "! failed", "ollama/qwen3-vl", "$0.0200", "─ first ", `click button "Place order"`)
	u.reads("/nothing", "No run matches")
	u.reads(ptytest.CtrlU+"failed PASS", "1 of 2 runs", "the browser was lost")
	u.Press(enter)
	u.leaves()
	if picked != "second" || u.err != nil {
		t.Errorf("picked %q, error %v", picked, u.err)
	}
}

func TestDiffOpensAtTheFirstDivergence(t *testing.T) {
	t.Parallel()
	run := stored(t, record(t, runtest.Sample("sample")), "sample")
	u := sit(t, ptytest.Options{Cols: 160, Rows: 44, Sixel: true}, tui.Options{}, func(ctx context.Context, _ *user, options tui.Options) error {
		return tui.Diff(ctx, tui.Side{Controller: run, Branch: 1}, tui.Side{Controller: run, Branch: 2}, options)
	})
	u.WaitFor("DIFF", "they part at row 6", "sample:1", "sample:2", "A after #6 │ B after #7", "Express order", "Place order", "$0.0025")
	u.WaitUntil("both pages are drawn", func() bool { return len(u.Images()) > 0 })
	u.reads("f", "A before #6 │ B before #7")
	u.reads(ptytest.Tab, "─ difference")
	u.reads("n", "A has no such step")
	u.reads("g", "= alike")
	u.Press("q")
	u.leaves()
	must(t, u.err)
}

func TestAWideListShowsALongHeadlineWhole(t *testing.T) {
	t.Parallel()
	const name = "Add the blue enamel kettle with a whistle to the shopping basket"
	sample := runtest.Sample("sample")
	sample.Run.Width, sample.Run.Height, sample.Steps[6].Target.Name = 1280, 720, name
	u := view(t, stored(t, record(t, sample), "sample"), ptytest.Options{Cols: 200, Rows: 60}, tui.Options{})
	u.WaitFor(`7 ✓ click button "` + name + `"  it comes next`)
}

func TestThePictureSaysWhereATargetOutOfViewIs(t *testing.T) {
	t.Parallel()
	sample := runtest.Sample("sample")
	sample.Steps[0].Target.Box.Y, sample.Steps[2].Target.Box.X = 200, -86
	u := view(t, stored(t, record(t, sample), "sample"), ptytest.Options{Cols: 80, Rows: 24}, tui.Options{})
	u.WaitFor("before #1", "↓ the target is below this view")
	u.reads("j", "before #2")
	u.WaitGone("the target is")
	u.reads("j", "← the target is left of this view")
}
