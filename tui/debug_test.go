package tui_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// brokenShop is the sample with a failed check, and a server error in step 3.
func brokenShop() session.Change {
	run := runtest.Sample("sample")
	run.Run.Status, run.Run.Summary = session.RunNeedsHuman, "the check failed: Sorry; the agent said: Order 1042 placed"
	run.Run.Checks[0].Passed, run.Run.Checks[0].Detail, run.Steps[7].Result = false, `the nearest text is "Sorry"`, run.Run.Summary
	run.Events = append(run.Events, session.Event{Kind: session.EventRequest, Step: 3, Branch: 1, Method: "POST", URL: "http://shop.test/api/balance", Status: 500})
	var long strings.Builder
	for line := range 3000 {
		fmt.Fprintln(&long, "line", line)
	}
	for i, answer := range []struct {
		method, path, body string
		status             int
	}{{"GET", "/big.txt", long.String(), 200}, {"POST", "/api/balance", "{\"error\":\"ledger \\u001b[2J is locked\"}", 500}} {
		entry := tapeformat.Entry{
			Kind: tapeformat.KindResponse, ID: answer.path, Status: answer.status, Body: []byte(answer.body),
			Request: &tapeformat.Request{At: tapeformat.Time(i), Method: answer.method, URL: "http://shop.test" + answer.path,
				Headers: []tapeformat.Header{{Name: "Cookie", Value: "sid=private"}}},
		}.Encode()
		entry.Step, entry.Branch = 3, 1
		run.Tape = append(run.Tape, entry)
	}
	return run
}

func TestFromAFailedCheckToTheServersAnswer(t *testing.T) {
	t.Parallel()
	u := view(t, stored(t, record(t, brokenShop()), "sample"), ptytest.Options{}, tui.Options{})
	u.WaitFor("Step 8 ", "the agent said")
	if screen := u.Screen(); strings.Count(screen, "Sorry") != 1 || strings.Index(screen, "Sorry") > strings.Index(screen, "the agent said") {
		t.Errorf("the check is not said once, and first:\n%s", screen)
	}
	u.Press("p", "p")
	u.WaitFor("✓ Step 3 ", "▲ HTTP 500 from POST")
	u.Press("4")
	u.WaitFor("200 GET", "500 POST")
	u.Press(enter, enter)
	u.WaitFor(`"error": "ledger \u001b[2J is locked"`, "Cookie: sid={{CREDENTIAL}}")
	u.Press("C")
	u.WaitUntil("the command is copied", func() bool {
		return strings.Contains(u.Raw(), base64.StdEncoding.EncodeToString([]byte("curl --globoff --compressed --url 'h")))
	})
	u.escapes("Response body")
	u.Press("/", "txt", enter)
	u.WaitFor("1 of 2")
	u.Press(enter)
	u.WaitFor("page 1 of 2", "line 0")
	u.Press(">")
	u.WaitFor("page 2 of 2")
	u.WaitGone("line 0")
}

func TestThePromptShowsWhatChangedAndIsSearchedOnEveryBranch(t *testing.T) {
	t.Parallel()
	run := runtest.Sample("sample")
	for _, turn := range run.Turns {
		turn.Sent[0].Text += "\nNever buy a warranty."
	}
	run.Turns[5].Sent[1].Text += "A guard's advice"
	u := view(t, stored(t, record(t, run), "sample"), ptytest.Options{}, tui.Options{Step: 2})
	u.WaitFor("REPLAY")
	u.Press("6", enter)
	u.WaitFor("2 lines in all", `+ textbox "Field 0" [E0] = "Ada"`, "lines as in turn 1", `− textbox "Field 0" [E0] = ""`)
	u.WaitGone("Never buy")
	u.Press("s")
	u.WaitFor("Never buy")
	u.Press("/", "guard's adv", enter)
	u.WaitFor("In the prompt", "Step 6 ")
}

func TestTheListSearchesInRunsAndComparesTwo(t *testing.T) {
	t.Parallel()
	first, second := runtest.Sample("first"), runtest.Sample("second")
	second.Run.Task = "Order a toaster"
	library, compared := record(t, first, second), make(chan string, 1)
	catalog := tui.Catalog{
		List: library.List,
		Search: func(_ context.Context, text string) (map[string]string, error) {
			return map[string]string{"first": "step 3, page: " + text}, nil
		},
		Compare: func(_ context.Context, a, b string) error {
			compared <- a + " " + b
			return nil
		},
	}
	u := sit(t, ptytest.Options{}, tui.Options{}, func(ctx context.Context, _ *user, options tui.Options) error {
		_, err := tui.Pick(ctx, catalog, options)
		return err
	})
	u.WaitFor("Order a toaster")
	u.Press("c")
	u.WaitFor("◆ Order a toaster")
	u.Press("/", "卡")
	u.WaitFor("1 of 2 runs", "step 3, page: 卡")
	u.escapes("1 of 2 runs")
	u.Press("c")
	u.WaitUntil("two runs are compared", func() bool { return len(compared) == 1 })
	if pair := <-compared; pair != "second first" {
		t.Error(pair)
	}
	u.WaitGone("◆ Order")
	u.WaitFor("Order a toaster")
}
