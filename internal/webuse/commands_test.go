package webuse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

func TestThereIsOneSmallTool(t *testing.T) {
	c := newRig(t, session.Config{}, Options{}).stdio()
	listed, err := c.ListTools(c.ctx, nil)
	if err != nil || len(listed.Tools) != 1 || listed.Tools[0].Name != "web_use" {
		t.Fatalf("tools = %v, %v", listed, err)
	}
	encoded, err := json.Marshal(listed.Tools[0])
	// JSON takes at least 2.5 bytes a token, so this is under 1,500 tokens.
	if err != nil || len(encoded) > 3750 {
		t.Errorf("the tool takes %d bytes (%v)", len(encoded), err)
	}
	if len(c.started()) != 0 {
		t.Error("a run was started before its first use")
	}
}

func TestATaskFromObserveToClose(t *testing.T) {
	c := newRig(t, approving(session.ApproveNone), Options{}).stdio()
	c.call(observe).ok(`textbox "Text" [E0]`, `button "Submit" [E1]`)
	c.call(`{"command":"verify","text":"hello"}`).ok("No:")
	c.call(typeHello).ok("Step 2 ok", `+ textbox "Text" [E0] value="hello"`).lacks("Submit")
	var verified struct{ Verified bool }
	if c.call(`{"command":"verify","text":"hello","url":"synthetic"}`).ok("Yes:").decode(&verified); !verified.Verified {
		t.Error("verified is false")
	}
	c.call(`{"command":"act","action":{"action":"click","target":"E9"}}`).fails("failed", "no element E9")
	c.call(`{"command":"act","action":{"action":"done","value":"typed"}}`).ok("marked done")
	c.call(`{"command":"verify","text":"hello"}`).ok("Yes:")
	c.call(observe).ok(`value="hello"`)
	c.call(submit).fails("not executed", "Send close")
	c.call(`{"command":"close"}`).ok("tabstep replay")

	first, _ := c.run().Snapshot()
	if first.Status != session.RunDone || first.Summary != "typed" || first.Step(2).Reason != "it is empty" {
		t.Errorf("the run is %s, %q", first.Status, first.Summary)
	}
	c.call(observe).ok(`value=""`)
	c.call(`{"command":"close"}`).ok("ended as done")
	c.call(`{"command":"close"}`).ok("no run")
	if len(c.started()) != 2 {
		t.Errorf("%d runs, want 2", len(c.started()))
	}
}

func TestImages(t *testing.T) {
	c := newRig(t, session.Config{}, Options{}).stdio()
	for args, width := range map[string]int{
		`{"command":"observe","screenshot":true}`:                             fakescreen.Width,
		`{"command":"act","action":{"action":"screenshot"}}`:                  fakescreen.Width,
		`{"command":"act","action":{"action":"zoom","region":[0,0,100,100]}}`: fakescreen.Height,
	} {
		got := c.call(args).ok()
		decoded, err := png.Decode(bytes.NewReader(got.Content[1].(*mcp.ImageContent).Data))
		if err != nil || decoded.Bounds().Dx() != width {
			t.Errorf("%s: %v, %v", args, decoded.Bounds(), err)
		}
	}
	if got := c.call(observe); len(got.Content) != 1 {
		t.Error("an image was sent unasked")
	}
}

func TestBadCallsNameTheFixAndStartNothing(t *testing.T) {
	c := newRig(t, session.Config{}, Options{}).stdio()
	for args, fix := range map[string]string{
		`{}`:                                          "use observe, act",
		`{"command":"approve","id":"1"}`:              "unknown command",
		`{"command":"act"}`:                           `"action":{"action":"click"`,
		`{"command":"act","action":"click"}`:          "needs an object",
		`{"command":"act","target":"E0"}`:             `go inside "action"`,
		`{"command":"act","action":{"action":"fly"}}`: "unknown action",
		`{"command":"observe","screenshot":"yes"}`:    "must be a bool",
		`{"command":"verify"}`:                        `"text" or "url"`,
		`{"command":"bind"}`:                          "list_pages",
		`{"command":"wait","id":"a7"}`:                "no action with the id",
	} {
		c.call(args).fails(fix)
	}
	if len(c.started()) != 0 {
		t.Error("a bad call started a run")
	}
	c.call(`{"command":"act","action":"{\"action\":\"wait\",\"value\":0}"}`).ok("Step 1 ok")
	c.call(`{"command":"act","action":{"action":"click","target":"E0","tab":"T2"}}`).fails("use bind")
}

func TestSecretsAreNamedAndNeverShown(t *testing.T) {
	config := approving(session.ApproveAll)
	config.Secrets = []session.Secret{{Name: "PIN", Value: "correct horse"}}
	c := newRig(t, config, Options{}).stdio()
	c.call(observe).ok("{{PIN}}")
	typing := c.begin(`{"command":"act","action":{"action":"type","target":"E0","value":"{{PIN}}"}}`)
	c.send(session.Command{Verb: session.Approve, ID: c.question().ID})
	(<-typing).ok(`value="{{PIN}}"`).lacks("horse")
	c.call(`{"command":"verify","text":"nothing"}`).ok("No:").lacks("horse")
}

func TestTheFirstBindFixesTheBackend(t *testing.T) {
	c := newRig(t, session.Config{}, Options{}).stdio()
	var pages listing
	c.call(`{"command":"list_pages"}`).ok().decode(&pages)
	bind := func(backend string) reply {
		return c.call(fmt.Sprintf(`{"command":"bind","page":%q,"backend":%q}`, pages.Pages[0].Token, backend))
	}
	bind("playwright-mcp").ok("playwright-mcp backend", "[E0]")
	bind("cdp").fails("whole life")
	bind("").ok("playwright-mcp backend")
	if snapshot, _ := c.run().Snapshot(); snapshot.Backend != "playwright-mcp" {
		t.Errorf("the recorded backend is %q", snapshot.Backend)
	}
	c.call(`{"command":"close"}`).ok()
	bind("cdp").fails("no page of this run has the token")
	c.call(observe).ok()
	c.call(`{"command":"bind","backend":"devtools-mcp"}`).fails("uses the cdp backend")

	fixed := newRig(t, session.Config{}, Options{Backend: "devtools-mcp", Fixed: true}).stdio()
	fixed.call(`{"command":"bind","backend":"cdp"}`).fails("uses the devtools-mcp backend")
}

func TestASplitViewIsOneEntryInPaneOrder(t *testing.T) {
	names := newTokens()
	got := names.list([]session.Tab{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "d"}}, []Placement{
		{Tab: "d", Window: 9, Focused: true},
		{Tab: "a", Window: 4, Index: 2, Split: "s"},
		{Tab: "b", Window: 4, Index: 1, Split: "s"},
		{Tab: "c", Window: 4},
		{Tab: "opened meanwhile", Window: 4, Index: 3},
	})
	entries := []tabEntry{
		{"single", 4, []string{names.of("c")}},
		{"split", 4, []string{names.of("b"), names.of("a")}},
		{"single", 9, []string{names.of("d")}},
	}
	if !reflect.DeepEqual(got.TabEntries, entries) || !reflect.DeepEqual(got.Windows, []listedWindow{{4, false}, {9, true}}) {
		t.Errorf("got %+v", got)
	}
}

func TestDescribeChange(t *testing.T) {
	page := func(lines ...string) *session.Frame {
		return &session.Frame{URL: "http://a.test/", Tree: strings.Join(append(lines, "one", "two", "three"), "\n")}
	}
	const legend = "Changes (+ new, - gone):\n"
	before := page(`checkbox "Gift" [E0]`, `text "row"`, `text "row"`)
	for name, test := range map[string]struct {
		before, after *session.Frame
		want          string
	}{
		"same":                     {before, before, ""},
		"state":                    {before, page(`checkbox "Gift" [E0] checked`, `text "row"`, `text "row"`), legend + `+ checkbox "Gift" [E0] checked`},
		"focus alone":              {before, page(`checkbox "Gift" [E0] focused`, `text "row"`, `text "row"`), ""},
		"a new line has its place": {before, page(`checkbox "Gift" [E0]`, `text "row"`, `text "row"`, `text "row"`), legend + "  text \"row\"\n+ text \"row\""},
		"a move":                   {page("x", "y"), page("y", "x"), legend + "- x\n  y\n+ x"},
		"unseen":                   {nil, page(), "Page: http://a.test/\none\ntwo\nthree"},
		"another page":             {before, &session.Frame{URL: "http://b.test/", Title: "B", Tree: "new"}, "Page: http://b.test/ \"B\"\nnew"},
	} {
		if got := describeChange(test.before, test.after); got != test.want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
	long := describeChange(nil, &session.Frame{Tree: strings.Repeat("line\n", 500)})
	if strings.Count(long, "line\n") != maxLines || !strings.Contains(long, "420 more") {
		t.Errorf("a long page gave\n%s", long)
	}
}
