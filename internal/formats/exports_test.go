package formats

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/internal/eval"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// awkward is a name that tries to get out of a string in each format.
const awkward = `Say "it's" <b>\n</b> ''' ${1} 张三`

const bankPage = `<!doctype html><meta charset="utf-8"><title>Bank</title>
<label>Say "it's" &lt;b>\n&lt;/b> ''' ${1} 张三 <input></label>
<label>Password <input type="password" id="word"></label>
<select aria-label="City"><option>Paris<option>上海</select>
<table><tr><td>Anna<td><button>Pay</button><tr><td>Ann<td><button>Pay</button></table>
<iframe srcdoc="<button onclick='parent.say(7)'>Inside</button>" height="50"></iframe>
<a href="/other" target="_blank">Other</a> <p id="log"></p>
<script>
const say = window.say = (text) => log.append(text + ";");
const socket = new WebSocket("ws://" + location.host + "/socket");
socket.onopen = () => socket.send("hello");
document.onkeydown = (event) => { if (event.ctrlKey && event.key === "k") say("key"); };
document.querySelector("select").onchange = (event) => say(event.target.value);
for (const button of document.querySelectorAll("td button")) button.onclick = async () => {
  const why = prompt("Why?");
  const answer = await fetch("/pay", {method: "POST", headers: {Authorization: "Bearer never-shown"}, body: JSON.stringify({word: word.value, why})});
  say(button.closest("tr").cells[0].textContent + why + answer.status + word.value.length);
};
</script>`

func bank(broken *atomic.Bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "never-shown"})
		_, _ = fmt.Fprint(w, bankPage)
	})
	mux.HandleFunc("/other", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<!doctype html><button>Private page</button>")
	})
	mux.HandleFunc("/pay", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(map[bool]int{false: http.StatusPaymentRequired, true: http.StatusGone}[broken.Load()])
		_, _ = fmt.Fprint(w, `{"error":"no </code> funds"}`)
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, nil); err == nil {
			_, text, _ := socket.Read(r.Context())
			_ = socket.Write(r.Context(), websocket.MessageText, append(text, " again"...))
			_, _, _ = socket.Read(r.Context())
		}
	})
	return mux
}

func holds(t *testing.T, what string, text []byte, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if unwanted, negated := strings.CutPrefix(want, "not "); strings.Contains(string(text), unwanted) == negated {
			t.Errorf("%s should have %q:\n%.3000s", what, want, text)
		}
	}
}

func validHAR(t *testing.T, har []byte) {
	t.Helper()
	const validate = `require(process.argv[1]).har(JSON.parse(require("fs").readFileSync(process.argv[2]))).catch(e => { console.log(e.errors); process.exit(1) })`
	if output, err := exec.CommandContext(t.Context(), "node", "-e", validate, testapps.HARValidator.Dir(t), saved(t, har)).CombinedOutput(); err != nil {
		t.Errorf("the HAR file is not valid: %v\n%s", err, output)
	}
}

func TestSlowExportsOfARealRun(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	library := libraryWith(t)
	browse(t, library, "bank", bank(&broken), parsed(t, []byte(`
		{"action":"type","name":`+plainjson.Text(awkward)+`,"value":`+plainjson.Text(awkward)+`}
		{"action":"type","name":"Password","value":"never-shown-2"}
		{"action":"select","name":"City","value":"上海"}
		{"action":"press","value":"ctrl+K"}
		{"action":"click","selector":"tr:nth-child(2) button"}
		{"action":"dialog","value":"accept","answer":"rent"}
		{"action":"click","name":"Inside"}
		{"action":"click","name":"Other"}
		{"action":"close_tab"}
		{"action":"done"}`)), "上海;key;Annrent40213;7;")

	har := exported(t, library, "bank", Options{Format: "har"})
	validHAR(t, har)
	holds(t, "the HAR file", har, `"status":402`, "no </code> funds", `\"why\":\"rent\"`, `"type":"send"`, "hello again", "Private page", "Set-Cookie", "not never-shown")
	holds(t, "the report", exported(t, library, "bank", Options{Format: "html"}),
		"HTTP 402 from POST", "no &lt;/code&gt; funds", "not &lt;button&gt;Private page", "not hello again", "not never-shown")
	holds(t, "the report with bodies", exported(t, library, "bank", Options{Format: "html", Bodies: true}), "&lt;button&gt;Private page", "hello again", "not never-shown")

	test := exported(t, library, "bank", Options{Format: "playwright"})
	holds(t, "the test", test, "getByRole('combobox', { name: 'City', exact: true })", "secret('PASSWORD_1')", "not TODO", "not never-shown")
	server := httptest.NewServer(bank(&broken))
	defer server.Close()
	if output, err := runPlaywright(t, test, server.URL); err != nil {
		t.Fatalf("%v\n%s\n%s", err, output, test)
	}
	broken.Store(true)
	if output, err := runPlaywright(t, test, server.URL); err == nil || !strings.Contains(output, "Annrent410") {
		t.Errorf("on a broken site: %v\n%s", err, output)
	}
}

func runPlaywright(t *testing.T, test []byte, start string) (string, error) {
	dir, runner := t.TempDir(), testapps.PlaywrightTest.Dir(t)
	browser, err := rodscreen.FindBrowser("")
	check(t, err)
	check(t, os.Symlink(filepath.Dir(filepath.Dir(runner)), filepath.Join(dir, "node_modules")))
	check(t, os.WriteFile(filepath.Join(dir, "run.spec.ts"), test, 0o600))
	config := `export default {timeout: 120000, expect: {timeout: 8000}, use: {actionTimeout: 30000, launchOptions: {executablePath: ` + plainjson.Text(browser) + `}}}`
	check(t, os.WriteFile(filepath.Join(dir, "playwright.config.mjs"), []byte(config), 0o600))
	command := exec.CommandContext(t.Context(), "node", filepath.Join(runner, "cli.js"), "test", "--reporter=line")
	command.Dir, command.Env = dir, append(os.Environ(), "START_URL="+start, "PASSWORD_1=never-shown-2")
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestAnExportedSuiteReadsBackTheSame(t *testing.T) {
	t.Parallel()
	const text = awkward + "\x1b\x7f\u202e'\n'"
	run := runtest.Sample("run1")
	run.Run.Task, run.Run.Allow, run.Steps[0].Action.Value, run.Steps[2].URL = text, []string{}, text, "https://pay.test:8443/"
	run.Run.Checks = append(run.Run.Checks, session.Check{Kind: session.CheckText, Want: text}, session.Check{Kind: session.CheckJS, Want: "1"})
	written := exported(t, libraryWith(t, run), "run1", Options{Format: "suite"})
	holds(t, "the suite", written, "not \x7f", "not \u202e")
	suite, err := eval.Parse("suite.toml", written)
	check(t, err)
	task := suite.Tasks[0]
	run.Run.Checks[0].Passed = false
	runtest.Same(t, "the task", []any{task.Task, task.URL, task.Allow, task.Sites, task.Checks, task.Script.Actions[0].Value, len(task.Script.Actions)},
		[]any{text, run.Run.URL, []string{}, []string{"pay.test"}, run.Run.Checks, text, 5})
}

func TestAnImportedTraceHasItsRequests(t *testing.T) {
	t.Parallel()
	library, dir := libraryWith(t), t.TempDir()
	trace, err := os.ReadFile("playwright/testdata/library-1.66.zip")
	check(t, err)
	files := unzipped(t, trace)
	files["resources/36cf16a88818a6b008ad0a2355502a189e8b6736.html"] = "<h1>Sign in here</h1>"
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	id, err := Import(t.Context(), library, dir)
	check(t, err)
	har := exported(t, library, id, Options{Format: "har", Warn: func(warning string) { t.Error(warning) }})
	holds(t, "the HAR file", har, "<h1>Sign in here</h1>", `"name":"User-Agent"`, `"postData"`, "The body was not recorded")
	if got, want := strings.Count(string(har), `"startedDateTime"`), strings.Count(files["trace.network"], "\n"); got != want {
		t.Errorf("%d requests, want %d", got, want)
	}
}
