package html

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// markup tries to get out of every place where text can stand.
const markup = `"'></title></style></script></svg></code><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{.}}` + "\u202e"

func withMarkup(sample session.Change) session.Change {
	step, frame, turn := sample.Steps[0], sample.Frames[0], sample.Turns[0]
	step.Proposed, step.Instructions, frame.Dialog = &session.Action{}, []string{""}, &session.PageDialog{}
	for _, text := range []*string{
		&sample.Run.Task, &sample.Run.Summary, &sample.Run.Agent, &sample.Run.Checks[0].Want, &sample.Run.Checks[0].Detail,
		&sample.Branches[1].Differences[0], &sample.Events[1].Text, &sample.Events[1].URL, &sample.Events[4].Text,
		&step.Reason, &step.Result, &step.Note, &step.Risk, &step.Action.Value, &step.Proposed.Value, &step.Target.Name, &step.Instructions[0],
		&frame.URL, &frame.Problem, &frame.Dialog.Type, &frame.Dialog.Message, &turn.Model, &turn.Reply, &turn.Sent[0].Role, &turn.Sent[0].Text,
	} {
		*text = markup
	}
	return sample
}

// export writes the page to a file, and returns its address.
func export(t *testing.T, sample session.Change) string {
	run := runtest.Load(sample)
	run.Problems = slices.DeleteFunc(slices.Clone(sample.Events), func(event session.Event) bool { return !event.IsProblem() })
	var page bytes.Buffer
	path := filepath.Join(t.TempDir(), "run.html")
	if err := (Report{}).Write(t.Context(), &page, &run.Recording, run.Line(2), run, nil); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

// startBrowser starts a browser that can resolve no host.
func startBrowser(t *testing.T) *rod.Browser {
	path, err := rodscreen.FindBrowser("")
	if err != nil {
		t.Fatal(err)
	}
	process := launcher.New().Bin(path).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND")
	browser := rod.New().ControlURL(process.MustLaunch()).NoDefaultDevice().MustConnect()
	t.Cleanup(func() {
		_ = browser.Close()
		process.Cleanup()
	})
	return browser.Timeout(3 * time.Minute)
}

func TestInChromium(t *testing.T) {
	browser, sample := startBrowser(t), runtest.Sample("run1")
	open := func(address string) *rod.Page {
		return browser.MustPage().MustSetViewport(1400, 800, 1, false).MustNavigate(address).MustWaitLoad()
	}
	expect := func(t *testing.T, page *rod.Page, expression, want string) {
		t.Helper()
		if got := page.MustEval("() => String(" + expression + ")").Str(); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	const shown = `[...document.querySelectorAll("figure")].filter(f => f.checkVisibility()).map(f => f.closest("article").id + " " + f.className)`

	t.Run("steps are browsed by key, click and address", func(t *testing.T) {
		page := open(export(t, sample))
		expect(t, page, shown, "step-1 before")
		page.Keyboard.MustType(input.KeyJ, input.ArrowRight, input.KeyF)
		expect(t, page, shown+" + location.hash", "step-3 after#step-3")
		page.Keyboard.MustType(input.KeyK)
		expect(t, page, shown, "step-2 before")
		expect(t, page, `["no extras", "submits a form", "Add warranty", "张三"].every(text => document.body.innerText.includes(text))`, "true")
		page.MustElement("nav a.rewound").MustClick()
		expect(t, page, shown+` + document.body.innerText.includes("POST http://shop.test/orders")`, "step-6 aftertrue")
		page.MustElement("#play").MustClick()
		page.MustWait(`() => location.hash === "#step-8" && document.getElementById("play").textContent === "Play"`)
		expect(t, page, `document.body.innerText.includes("No image was recorded")`, "true")
		expect(t, page, `performance.getEntriesByType("resource").length`, "0")
	})

	t.Run("every step of every branch has the recorded pixels", func(t *testing.T) {
		run := changingRun()
		everyStepHasItsPixels(t, open(export(t, run)).MustSetViewport(480, 360, 1, false), run)
	})

	t.Run("a failed run opens at its failure, and n finds a problem", func(t *testing.T) {
		failed := runtest.Sample("run1")
		failed.Run.Status, failed.Run.Summary = session.RunNeedsHuman, "the check for text failed: Sorry; the agent said: Order 1042 placed"
		failed.Run.Checks[0].Passed, failed.Run.Checks[0].Detail, failed.Steps[7].Result = false, "Sorry", failed.Run.Summary
		failed.Events[0].Step, failed.Events[0].Status = 1, 500
		page := open(export(t, failed))
		expect(t, page, shown, "step-8 before")
		expect(t, page, `document.body.innerText.match(/Sorry|agent said/g)`, "Sorry,agent said")
		page.Keyboard.MustType(input.KeyN)
		expect(t, page, shown+` + document.body.innerText.includes("HTTP 500 from GET")`, "step-1 beforetrue")
	})

	t.Run("text stays text", func(t *testing.T) {
		// The page's own policy would hide a fault in the escaping.
		page := browser.MustPage()
		if err := (proto.PageSetBypassCSP{Enabled: true}).Call(page); err != nil {
			t.Fatal(err)
		}
		page.MustNavigate(export(t, withMarkup(runtest.Sample("run1")))).MustWaitLoad()
		expect(t, page, `[window.ran, document.images.length, document.scripts.length, document.body.textContent.includes("\u202e")]`, ",0,1,false")
		expect(t, page, `document.querySelector(".summary").textContent`, strings.Replace(markup, "\u202e", "<U+202E>", 1))
	})

	t.Run("without scripts every step is there", func(t *testing.T) {
		page := browser.MustPage()
		if err := (proto.EmulationSetScriptExecutionDisabled{Value: true}).Call(page); err != nil {
			t.Fatal(err)
		}
		loaded := page.WaitNavigation(proto.PageLifecycleEventNameLoad)
		page.MustNavigate(export(t, sample))
		loaded()
		expect(t, page, shown+".length", "16")
	})
}
