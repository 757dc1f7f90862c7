package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

const cartPage = `<!doctype html><title>Cart</title>
<input type="password" aria-label="Key" id="key"> <button>Tea</button> <button>Milk</button> <button>Jam</button>
<p>Total: <b id="shown">0</b></p><div id="host"></div>
<script>
let total = 0;
const cart = { items: new Map() };
cart.self = cart;
host.attachShadow({ mode: "open" }).innerHTML = "<i>in the shadow</i>";
for (const button of document.querySelectorAll("button")) button.onclick = async () => {
  const { price } = await (await fetch("/price/" + button.textContent, { method: "POST", body: key.value })).json();
  cart.items.set(button.textContent, price);
  shown.textContent = total += price;
};
</script>`

// cartSite has no price for milk. It counts its requests.
func cartSite(t *testing.T) (address string, requests *atomic.Int32) {
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, cartPage)
		case "/price/Milk":
			http.Error(w, `{"error":"no price for milk"}`, http.StatusInternalServerError)
		default:
			_, _ = io.WriteString(w, `{"price":3}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestAFaultIsFoundWithoutTheSite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site, requests := cartSite(t)
	u.env = append(u.env, "KEY=open-sesame-42")
	script := u.file("cart.jsonl", `{"action":"type","name":"Key","value":"{{KEY}}"}`,
		`{"action":"click","name":"Tea"}`, `{"action":"click","name":"Milk"}`, `{"action":"click","name":"Jam"}`, `{"action":"done"}`)
	run := u.start("run", "--url", site, "--script", script, "--approve", "none", "--secret", "KEY", "--expect-text", "Total: 9").exits(3)
	contains(t, run.stdout.String(), "problem in step 3: HTTP 500 from POST", `the nearest text is "Total: NaN"`)
	before, recorded := requests.Load(), u.ok("show", "last", "--json")

	contains(t, u.ok("show", "last", "--step", "3"), `"error": "no price for milk"`, "{{KEY}}")
	watch := u.start("inspect", "last", "--watch", "total", "--json").exits(0)
	equal(t, "the watch", watch.stdout.String(), `{"step":0,"value":0}`+"\n"+`{"step":2,"value":3}`+"\n"+`{"step":3,"value":"NaN"}`+"\n")
	contains(t, watch.stderr.String(), "exact")
	equal(t, "the value", u.ok("inspect", "last", "--at", "3", "--js", `[cart, key.value, await fetch("/new", {method: "POST"}).then(() => "sent", () => "failed")]`),
		`[{"items":{"Tea":3},"self":"[circular]"},"{{KEY}}","failed"]`+"\n")
	contains(t, u.ok("inspect", "last", "--at", "end", "--html"), "<!DOCTYPE html>", `<b id="shown">NaN</b>`, "<i>in the shadow</i>", "</html>")

	term := u.inTerminal("replay", "last")
	term.WaitFor("REPLAY", "Step 5 ")
	term.Press("p")
	term.WaitFor("HTTP 500")
	term.Press("E")
	term.WaitFor("Console, before step 3")
	term.Press("nothing", ptytest.Enter)
	term.WaitFor("threw ReferenceError", "is exact")
	term.Press("total * 7", ptytest.Enter)
	term.WaitFor("  21")
	term.Press("total", "\t")
	term.WaitFor(`after step 3: "NaN"`)
	term.Press(ptytest.Escape)
	term.WaitFor(`= total is then "NaN"`)
	term.Press("q")
	equal(t, "the exit code", term.Wait(), 0)

	equal(t, "requests to the site", requests.Load(), before)
	equal(t, "the run", u.ok("show", "last", "--json"), recorded)
	u.leavesNothing()
}

func TestARunWithASetupScriptCanBeRebuilt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site, _ := cartSite(t)
	u.ok("eval", u.file("suite.toml", "[[task]]", "name = 'a'", fmt.Sprintf("url = %q", site),
		`setup_js = "shown.textContent = total = Math.floor(100 + 900 * Math.random())"`, `script = '{"action":"click","name":"Tea"}{"action":"done"}'`))
	u.ok("fork", "last", "--at", "2", "--approve", "none")
	equal(t, "the fork", u.show("last").Branches[1].Fidelity, session.FidelityExact)
}

func TestAReaskInAReplayForksWithTheChosenAnswer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var calls atomic.Int32
	model := modeltest.NewChat(t, func(prompt modeltest.Prompt) modeltest.Completion {
		move := modeltest.Move{Action: "click", Name: "Submit"}
		if prompt.Steps() == 0 && calls.Add(1) > 2 {
			move = modeltest.Move{Action: "type", Name: "Text", Value: "Ada"}
		}
		return modeltest.Follow(move)(prompt)
	})
	u.ok("run", "Greet", "--backend", "fake", "--model", "openai/m", "--base-url", model.URL, "--approve", "none")
	u.env = append(u.env, "EDITOR=sed -i.old s/^Greet$/Welcome/")
	term := u.inTerminal("replay", "last")
	term.WaitFor("REPLAY")
	answer(term, "R", "\x0f") // ctrl+o
	term.WaitFor("Your edited prompt is sent")
	term.Press(ptytest.Enter)
	term.WaitFor(`2× type "Ada"`, `1× click button "Submit"`, "as then", "3 answers")
	contains(t, model.Requests()[2].Text, "Welcome")
	term.Press("r")
	waitsAt(term, 3)
	term.Press("a")
	u.until("the model has gone on", func() bool { return len(u.show("last").Steps) == 4 })
	equal(t, "the fork's first step", u.show("last").Step(3).Headline(), `type "Ada" in textbox "Text"`)
}
