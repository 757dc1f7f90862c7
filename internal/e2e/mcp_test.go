package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

func TestSlowRealMCPClientsBuyAKettleWithAVetoAndARewind(t *testing.T) {
	t.Parallel()
	tabstep := os.Getenv(binaryVariable)
	for _, test := range []struct {
		name, backend string
		connect       func(u *user, flags ...string) webUse
	}{
		{"SDK over stdio", "devtools-mcp", func(u *user, flags ...string) webUse {
			return u.sdkClient(append([]string{tabstep, "mcp"}, flags...)...)
		}},
		{"SDK over HTTP", "playwright-mcp", func(u *user, flags ...string) webUse {
			_, url := u.listenForMCP(flags...)
			return u.sdkClient(url)
		}},
		{"Inspector over HTTP", "cdp", func(u *user, flags ...string) webUse {
			_, url := u.listenForMCP(flags...)
			return u.inspectorClient(url, "--header", "Authorization: Bearer "+mcpToken)
		}},
		// The Inspector starts its server anew for each call, so the run lives behind the bridge.
		{"Inspector over stdio", "cdp", func(u *user, flags ...string) webUse {
			_, url := u.listenForMCP(flags...)
			return u.inspectorClient(tabstep, "mcp", "--connect", url)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var writes []string
			handler := assets.Shop()
			shop := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
				if request.Method == http.MethodPost {
					mu.Lock()
					writes = append(writes, request.URL.Path)
					mu.Unlock()
				}
				handler.ServeHTTP(out, request)
			}))
			t.Cleanup(shop.Close)
			u := newUser(t).withNPM()
			buyAKettle(test.connect(u, "--url", shop.URL), test.backend)

			mu.Lock()
			defer mu.Unlock()
			equal(t, "writes", strings.Join(writes, " "), "/cart /orders")
			stored := u.show("last")
			equal(t, "the run", fmt.Sprintf("%s %s %s", stored.Agent, stored.Backend, stored.Status), "mcp "+test.backend+" done")
			equal(t, "fidelity", stored.Branches[1].Fidelity, session.FidelityExact)
		})
	}
}

func buyAKettle(c webUse, backend string) {
	operator := c.inTerminal("attach")
	submit := func(button string, wants ...string) {
		result := c.send(clickOn(button))
		operator.WaitFor("WAITING FOR YOU", button, "submits")
		operator.Press("a")
		operator.WaitFor("WAITING FOR YOU", "Send?")
		operator.Press("a")
		c.expect(result, false, wants...)
	}
	typeIn := func(field, text string) string {
		return act(fmt.Sprintf(`{"action":"type","name":%q,"value":%q}`, field, text))
	}
	c.call(bind(c.pages().Pages[0].Token, backend), `link "Blue Kettle" [E4]`)
	c.call(act(`{"action":"click","target":"E4","reason":"it is blue"}`), `button "Add to cart"`)
	submit("Add to cart", "Your cart")

	warranty := c.send(clickOn("Add warranty"))
	operator.WaitFor("WAITING FOR YOU", "Add warranty")
	answer(operator, "v", "no extras", ptytest.Enter)
	c.expect(warranty, true, "vetoed", "no extras")

	checkout := c.send(clickOn("Checkout"))
	operator.WaitFor("WAITING FOR YOU", `click link "Checkout"`)
	operator.Press("a")
	c.expect(checkout, false, `textbox "Full name"`)
	c.call(typeIn("Full name", "Bob"), "Step 7 ok")
	operator.WaitFor("Step 7 ", "Bob")
	answer(operator, "r", "it is for Ada", ptytest.Enter)
	operator.WaitFor("PAUSED", "Rewound to before step 7")
	c.expect(c.send(typeIn("Street address", "12 Mill Lane")), true, "rewound", "not executed", `textbox "Full name"`)
	operator.Press("c")
	operator.WaitGone("PAUSED")

	c.call(typeIn("Full name", "Ada Lovelace"), "The operator says: it is for Ada")
	c.call(typeIn("Street address", "12 Mill Lane"))
	c.call(act(`{"action":"select","name":"Country","value":"Japan"}`))
	submit("Place order", "Order 1042 placed", "Ada Lovelace", "Japan")
	c.call(`{"command":"verify","text":"Order 1042 placed"}`, "Yes")
	c.call(`{"command":"close"}`, "ended as done")
}

// twinPage shows its count of clicks in its title.
const twinPage = `<title>0</title><button onclick="document.title = +document.title + 1">Count</button>
<button onclick="window.open('/twin')">Tab</button><button onclick="window.open('/popup', '', 'popup,width=500,height=400')">Window</button>
<button onclick="window.close()">Close</button>`

func TestActionsOnTheBoundPageTouchNoOther(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"cdp", "playwright-mcp", "devtools-mcp"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			u, site := newUser(t).withNPM(), newSite(t, twinPage)
			_, url := u.listenForMCP("--url", site.URL, "--approve", "none", "--backend", backend)
			c := u.sdkClient(url)
			c.call(clickOn("Tab"), "Another page is open")
			c.call(clickOn("Tab"), "Another page is open")
			c.call(clickOn("Window"), "Another page is open")
			listed := c.pages()
			equal(t, "windows, entries and pages", fmt.Sprint(len(listed.Windows), len(listed.TabEntries), len(listed.Pages)), "2 4 4")
			at := func(path string) []listedPage {
				return slices.DeleteFunc(slices.Clone(listed.Pages), func(page listedPage) bool { return page.URL != site.URL+path })
			}
			start, twins, popup := at("/")[0], at("/twin"), at("/popup")[0]
			equal(t, "the start page is still bound", start.Bound && popup.Visible && popup.Window != start.Window, true)
			counts := func() string {
				titles := map[string]string{}
				for _, page := range c.pages().Pages {
					titles[page.Token] = page.Title
				}
				return titles[start.Token] + titles[twins[0].Token] + titles[twins[1].Token] + titles[popup.Token]
			}

			c.call(clickOn("Count"))
			c.call(bind(twins[1].Token, ""), "Bound")
			c.call(clickOn("Count"))
			c.call(clickOn("Count"))
			equal(t, "counts", counts(), "1020")
			c.call(bind(popup.Token, backend), "/popup")
			c.call(clickOn("Count"))
			equal(t, "counts", counts(), "1021")

			// Step 8 is the second click on the twin: the bind before it is redone.
			contains(t, u.ok("ctl", "rewind", "8"), "exact")
			u.ok("ctl", "resume")
			c.call(`{"command":"observe"}`, "rewound", "/twin")
			equal(t, "counts after the rewind", counts(), "1010")
			c.call(clickOn("Count"))
			equal(t, "counts", counts(), "1020")

			c.expect(c.send(clickOn("Close")), true, "closed")
			c.expect(c.send(clickOn("Count")), true, "closed", "bind")
			c.expect(c.send(bind(twins[1].Token, "")), true)
			equal(t, "counts after the close", counts(), "100")
			c.call(bind(twins[0].Token, ""), "Bound")
			c.call(clickOn("Count"))
			equal(t, "counts", counts(), "110")
			c.call(`{"command":"close"}`)
		})
	}
}

func TestTheSupervisedBrowserCannotReachTheMCPPort(t *testing.T) {
	t.Parallel()
	u := newUser(t).withNPM()
	server, url := u.listenForMCP("--approve", "none", "--site", "127.0.0.1")
	c := u.sdkClient(url)
	c.expect(c.send(act(fmt.Sprintf(`{"action":"navigate","value":%q}`, url))), true, "blocked")
	u.ok("ctl", "quit")
	server.exits(4)
	u.leavesNothing()
}

func TestAnAgentWithoutAStartPageAsksForItsFirstSite(t *testing.T) {
	t.Parallel()
	u, form := newUser(t).withNPM(), newSite(t, formPage)
	c := u.sdkClient(os.Getenv(binaryVariable), "mcp")
	c.call(`{"command":"observe"}`, "about:blank")
	going := c.send(act(fmt.Sprintf(`{"action":"navigate","value":%q}`, form.URL)))
	u.reaches(session.StateWaiting)
	asked := u.status().Pending
	equal(t, "what waits", asked.Kind, session.PendingSite)
	equal(t, "requests before the answer", form.count(), 0)
	u.ok("ctl", "approve", asked.ID)
	c.expect(going, false, "Sign up")
}

func TestTheTokenFileIsPrivateAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	path := filepath.Join(u.home, "mcp-token")
	first, _ := u.listenForMCP("--backend", "fake")
	contains(t, first.stderr.String(), path)
	token := string(must(os.ReadFile(path)))
	equal(t, "mode", must(os.Stat(path)).Mode().Perm(), 0o600)
	_, url := u.listenForMCP("--backend", "fake")
	equal(t, "token", string(must(os.ReadFile(path))), token)
	u.sdkClient(os.Getenv(binaryVariable), "mcp", "--connect", url).call(`{"command":"list_pages"}`, "synthetic")
	contains(t, u.start("mcp", "--listen", "0.0.0.0:0").exits(2).stderr.String(), "loopback")
}

func TestABackendGetsNoKeysAndDiesWithTabstep(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"playwright-mcp", "devtools-mcp"} {
		t.Run(backend, func(t *testing.T) {
			u, form := newUser(t).withNPM(), newSite(t, formPage)
			u.env = append(u.env, "OPENAI_API_KEY=sk-not-for-children")
			run := u.start("run", "--url", form.URL, "--script", u.file("form.jsonl", formScript()...), "--approve", "risky", "--backend", backend, "--json")
			run.event("waiting", 1)
			children := func() (lines []string) {
				// The e option adds each process's environment.
				for line := range strings.Lines(string(must(exec.Command("ps", "axeww").Output()))) {
					if strings.Contains(line, " HOME="+u.home+"/") {
						lines = append(lines, line)
					}
				}
				return lines
			}
			if found := children(); len(found) != 1 || strings.Contains(found[0], "sk-not") || strings.Contains(found[0], "ws://") {
				t.Errorf("the backend's processes: %q", found)
			}
			run.kill()
			u.until("the backend has exited", func() bool { return len(children()) == 0 })
			form.received(t)
		})
	}
}
