package e2e

import (
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

func TestAScriptFillsInAFormThatArrivesOnce(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	schemeless := strings.TrimPrefix(form.URL, "http://")
	run := u.start("run", "--url", schemeless, "--script", u.file("form.jsonl", formScript()...), "--approve", "none", "--json",
		"--expect-text", "张三", "--expect-url", "/submit", "--expect-js", "document.title === 'Thanks'").exits(0)
	form.received(t, formBody)

	stored := u.show("last")
	equal(t, "steps", statuses(stored.Steps), "ok ok ok ok")
	equal(t, "status", stored.Status, session.RunDone)
	equal(t, "checks", len(stored.Checks), 3)
	equal(t, "printed steps", len(run.events("step")), 4)
	equal(t, "the URL after the click", run.event("step", 3).Step.URL, form.URL+"/submit")

	u.ok("show", stored.ID[:4], "--step", "3", "--frame", "after", "-o", "after.png")
	picture := must(png.DecodeConfig(strings.NewReader(string(must(os.ReadFile(filepath.Join(u.dir, "after.png")))))))
	equal(t, "the frame's size", [2]int{picture.Width, picture.Height}, [2]int{1280, 720})
	u.leavesNothing()
}

func TestAFailedCheckNeedsAHuman(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	script := u.file("claim.jsonl", `{"action": "done", "value": "Signed up"}`)
	run := u.start("run", "--url", form.URL, "--script", script, "--expect-text", "Thank you").exits(3)
	contains(t, run.stdout.String(), `check FAILED: text "Thank you"`, "needs_human")
}

func TestTheDemoRunsUnattended(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	printed := u.ok("demo", "--approve", "none", "--expect-text", "Order 1042 placed")
	contains(t, printed, "scripted demo", `  10 ok         click button "Place order"`, "done after 11 steps")
	equal(t, "steps", statuses(u.show("last").Steps), strings.TrimSpace(strings.Repeat("ok ", 11)))
	u.leavesNothing()
}

func TestDoctorTriesTheBrowserAndNamesEachFix(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	contains(t, u.ok("doctor"), "opens a page and takes a screenshot", "tabstep.db is sound")
	u.leavesNothing()

	u.file("data/config.toml", "aprove = 'none'")
	faults := u.start("doctor", "--browser", "/no/such/browser", "--model", "anthropic/claude-sonnet-5-5").exits(1).stdout.String()
	contains(t, faults, "did you mean approve?", "/no/such/browser", "ANTHROPIC_API_KEY")
	equal(t, "faults", strings.Count(faults, "FAULT"), 3)

	term := newUser(t).inTerminal("doctor")
	equal(t, "exit code in a terminal", term.Wait(), 0)
	term.WaitUntil("the test image is drawn", func() bool { return len(term.Images()) == 1 })
}

func TestAModelFillsInAFormThatArrivesOnce(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	model := modeltest.NewChat(t, modeltest.Follow(
		modeltest.Move{Action: "type", Name: "Name", Value: "张三"},
		modeltest.Move{Action: "select", Name: "City", Value: "上海"},
		modeltest.Move{Action: "click", Name: "Submit"},
	))
	u.env = append(u.env, "OPENAI_API_KEY="+modeltest.Key)
	u.file("data/config.toml", `model = "openai/mock"`, `base_url = "`+model.URL+`"`, `[prices."openai/mock"]`, "input = 2", "output = 8")
	printed := u.ok("run", "Sign up as 张三 from 上海", "--url", form.URL, "--approve", "none", "--max-cost", "1", "--expect-text", "Thank you")
	form.received(t, formBody)
	contains(t, printed, "done after 4 steps", "tokens, $0.")
	spent := u.show("last").Usage.Tokens()
	equal(t, "tokens", spent, 4*(modeltest.InputTokens+modeltest.OutputTokens))

	// What the first run spent counts against the second's daily limit.
	u.start("run", "Again", "--url", form.URL, "--approve", "none", "--max-day-tokens", strconv.Itoa(spent)).exits(3)
	equal(t, "model calls", len(model.Requests()), 4)
}
