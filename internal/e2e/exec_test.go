package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/session"
)

const gesturesPage = `<title>Gestures</title><h1>Gestures</h1>
<form method="post" action="/submit">
  <label>Name <input name="name"></label> <label>Password <input type="password" name="password"></label>
  <label>Token <input name="token"></label> <label>Gift <input type="checkbox" name="gift"></label>
  <label>City <select name="city"><option>北京<option>上海</select></label> <label>Photo <input type="file"></label>
  <input type="hidden" name="log"> <button>Submit</button>
</form>
<button onclick="note('click')" ondblclick="note('double')">Twice</button>
<button onclick="note(prompt('Who?'))" onmouseenter="this.style.background='red'">Ask</button> <button onclick="note('deleted')">Delete all</button>
<a href="/help" target="_blank">Help</a>
<p id="card" draggable="true" role="button" style="width:9em">Card</p>
<p id="bin" ondragover="event.preventDefault()" ondrop="note('dropped')">Bin</p>
<iframe srcdoc="<button onclick='parent.note(&quot;framed&quot;)'>Inner</button>"></iframe>
<output></output><div style="height:2000px"></div>
<script>function note(text) { document.querySelector('output').append(text + ' '); document.forms[0].log.value += text + '.' }</script>`

func TestExecMakesAStepOfEachKindOfAction(t *testing.T) {
	t.Parallel()
	makesEachKindOfStep(t, testapps.Playwright)
}

func TestSlowExecReadsAnOlderPlaywrightAndSaysThatItIsOne(t *testing.T) {
	t.Parallel()
	contains(t, makesEachKindOfStep(t, testapps.OlderPlaywright), "the program uses Playwright 1.55.0")
}

// makesEachKindOfStep returns what was printed on stderr.
func makesEachKindOfStep(t *testing.T, playwright testapps.Package) string {
	const token = "tok-5566778899"
	u, site := newUser(t), newSite(t, gesturesPage)
	u.install(playwright)
	u.file("files/photo.txt", "a photo")
	u.env = append(u.env, "TOKEN="+token, "OPENAI_API_KEY="+dummyKey, "OPENAI_BASE_URL="+site.URL)
	run := u.start("exec", "--json", "--hold-writes=false", "--upload-dir", "files", "--secret", "TOKEN", "--",
		"node", u.copyProgram("testdata/programs/gestures.mjs"), site.URL+"/")
	run.answer(1, `type "…" in textbox "Password"`, "approve")
	run.answer(2, "file_upload", "approve")
	contains(t, run.event("waiting", 3).Pending.Summary, "Delete all")
	ticks := strings.Count(run.stderr.String(), "tick")
	time.Sleep(2500 * time.Millisecond) // two turns of the program's timer, of which one may have been under way
	if during := strings.Count(run.stderr.String(), "tick") - ticks; during > 1 {
		t.Errorf("the program's timer fired %d times during a hold", during)
	}
	run.answer(3, "Delete all", "veto", "--note", "Keep them")
	run.answer(4, "press Enter", "veto", "--note", "Not yet")
	run.answer(5, "Submit", "approve")
	run.exits(7)

	recorded := u.show("last")
	// Where the bin lies depends on the machine's fonts. The page's log shows that the card reached it.
	steps := regexp.MustCompile(`(?m) to \(\d+, \d+\)$`).ReplaceAllString(headlines(recorded.Steps), " to a point")
	equal(t, "the steps", steps, `
ok navigate `+site.URL+`/
ok type "张三" in textbox "Name"
ok type "{{PASSWORD_1}}" in textbox "Password"
ok type "{{TOKEN}}" in textbox "Token"
ok press ctrl+a on textbox "Name"
ok click checkbox "Gift"
ok select "上海" in combobox "City"
ok file_upload `+filepath.Join(must(filepath.EvalSymlinks(u.dir)), "files/photo.txt")+` to button "Photo"
ok double_click button "Twice"
ok hover button "Ask"
ok left_click_drag button "Card" to a point
ok click button "Ask"
ok dialog accept
ok click button "Inner"
ok scroll 30 on button "Inner"
ok javascript_exec (({ mark }) => document.body.append(mark))({"mark": "!"})
vetoed click button "Delete all"
vetoed press Enter on textbox "Name"
ok click link "Help"
ok click button "Twice"
ok close_tab tab t2
ok click button "Submit"`)
	equal(t, "the script's decider", recorded.Step(16).DecidedBy, session.Observed)
	site.received(t, "name=%E5%BC%A0%E4%B8%89&password=hunter2-hunter2&token="+token+"&gift=on&city=%E4%B8%8A%E6%B5%B7&log=click.click.double.dropped.Ada.framed.")
	equal(t, "the outcome", recorded.Status, session.RunFailed)
	printed := run.stderr.String()
	contains(t, printed, "Their note: Keep them", "Their note: Not yet", "title Gestures", "{{TOKEN}} {{OPENAI_API_KEY}}", "--lang", "no model call was seen", "exit code 7")
	equal(t, "a vetoed call succeeded", strings.Contains(printed, "not refused"), false)
	u.ok("export", "last", "-o", "run.html")
	everything := run.stdout.String() + printed + u.ok("show", "last", "--json") + string(must(os.ReadFile(filepath.Join(u.dir, "run.html"))))
	for _, secret := range []string{token, dummyKey, "hunter2"} {
		equal(t, secret+" is shown", strings.Contains(everything, secret), false)
	}
	contains(t, u.ok("show", "last", "--step", fmt.Sprint(len(recorded.Steps))), "stdout", "{{TOKEN}}")
	u.leavesNothing()

	// Another's archive never starts a command.
	u.ok("export", "last", "--tape", "-o", "run.tabstep")
	colleague := newUser(t)
	colleague.ok("import", filepath.Join(u.dir, "run.tabstep"))
	contains(t, colleague.start("fork", "last", "--at", "2").exits(2).stderr.String(), "name the program")
	return printed
}

// plainAgent fills a field with what the model says, as often as it is told to.
const plainAgent = `import { chromium } from "playwright-core";
const browser = await chromium.connectOverCDP(process.env.TABSTEP_CDP_URL);
const [page] = browser.contexts()[0].pages();
console.log("endpoint", process.env.TABSTEP_CDP_URL, process.env.OPENAI_BASE_URL, "pid", process.pid);
await page.goto(process.argv[2]);
for (const field of ["#name", "#name"]) {
	const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "PROMPT" }] });
	const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
	await page.fill(field, (await response.json()).choices[0].message.content);
	await page.selectOption("#city", "上海");
}
await page.evaluate(() => document.title);
await browser.close();`

// countingModel answers its nth call with "reply n".
func countingModel(t *testing.T) *countingServer {
	calls := make(chan int, 1)
	calls <- 1
	return newCountingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		n := <-calls
		calls <- n + 1
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":"reply %d"}}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`, n)
	}))
}

func TestExecRewindsAChangedProgram(t *testing.T) {
	t.Parallel()
	u, site, model := newUser(t), newSite(t, formPage), countingModel(t)
	u.install(testapps.Playwright)
	u.env = append(u.env, "OPENAI_BASE_URL="+model.URL)
	u.file("agent.mjs", plainAgent)
	run := u.start("exec", "--json", "--hold-scripts", "--max-tokens", "100", "--", "node", "agent.mjs", site.URL+"/")

	// The budget holds the second model call.
	u.until("the budget pauses the run", func() bool { return len(run.events("state")) > 0 })
	u.ok("ctl", "resume")
	u.until("the second call is over the budget too", func() bool { return len(model.seenSoFar()) == 2 && u.status().State == session.StatePaused })
	u.ok("ctl", "resume")
	contains(t, run.event("waiting", 1).Pending.Summary, "javascript_exec", "document.title")

	// No page and no stranger gets in.
	words := strings.Fields(run.stderr.String()[strings.Index(run.stderr.String(), "endpoint"):])
	endpoint, pid := strings.Replace(words[1], "ws:", "http:", 1), decode[int](t, words[4])
	for _, try := range []struct{ url, origin string }{{endpoint + "x", ""}, {endpoint, site.URL}, {words[2] + "/models", site.URL}} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, try.url, nil))
		request.Header.Set("Origin", try.origin)
		response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // It is closed below.
		_, _ = io.Copy(io.Discard, response.Body)
		check(response.Body.Close())
		equal(t, "the answer to "+try.url, response.StatusCode, http.StatusForbidden)
	}

	// Step 5 followed the same model call as step 4. A changed prompt is only a note.
	u.file("agent.mjs", strings.Replace(plainAgent, "PROMPT", "A better prompt", 1))
	contains(t, u.ok("ctl", "rewind", "5"), "just before step 4")
	equal(t, "the first program is still there", syscall.Kill(pid, 0) == nil, false)
	contains(t, run.stderr.String(), "prompt of model call 1 differs")
	equal(t, "requests to the site", site.count(), 1)
	equal(t, "model calls", len(model.seenSoFar()), 2)
	u.ok("ctl", "resume")
	u.until("the new branch has typed", func() bool {
		if u.status().State == session.StatePaused {
			u.ok("ctl", "resume")
		}
		return strings.Contains(headlines(u.show("last").Steps), `ok type "reply 3"`)
	})

	// A changed action is a divergence, and is not done.
	u.file("agent.mjs", strings.Replace(plainAgent, "上海", "深圳", 1))
	contains(t, u.ok("ctl", "rewind", "4"), "diverged", "in place of step 3", "深圳")
	equal(t, "the state", u.status().State, session.StatePaused)

	run.kill()
	u.until("the program's folder is gone", func() bool { return len(must(filepath.Glob(filepath.Join(u.tmp, "tabstep-exec-*")))) == 0 })
	words = strings.Fields(run.stderr.String()[strings.LastIndex(run.stderr.String(), "endpoint"):])
	u.until("the program is gone", func() bool {
		state, _ := os.ReadFile("/proc/" + words[4] + "/stat") // a container may never reap it
		return syscall.Kill(decode[int](t, words[4]), 0) != nil || strings.Contains(string(state), ") Z ")
	})
}

func (s *countingServer) seenSoFar() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

func TestExecSaysWhenAProgramWasNotSupervised(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.start("exec", "--", "sh", "-c", "echo hello").exits(1)
	contains(t, run.stdout.String(), "hello")
	contains(t, run.stderr.String(), "never reached", "TABSTEP_CDP_URL")
	contains(t, u.start("exec", "--", "no-such-program").exits(2).stderr.String(), "cannot be started")
	u.leavesNothing()
}

func TestEvalRunsACommand(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.install(testapps.Puppeteer)
	u.file("suite/open.mjs", `import puppeteer from "puppeteer-core";
		const browser = await puppeteer.connect({ browserWSEndpoint: process.env.TABSTEP_CDP_URL });
		const page = await browser.newPage();
		await page.goto(process.argv[2]);
		await page.close();
		await browser.close();`)
	u.file("suite/suite.toml", `[[task]]`, `name = "cart"`, `url = "demo:/cart"`, `command = 'node open.mjs "$TABSTEP_TASK_URL"'`, `expect_text = "Your cart is empty"`,
		`[[task]]`, `name = "no-browser"`, `command = ["true"]`)
	report := u.start("eval", "suite/suite.toml").exits(3).stdout.String()
	contains(t, report, "never reached")
	runs := decode[[]session.ListedRun](t, u.ok("ls", "--json"))
	equal(t, "the outcomes", fmt.Sprint(runs[1].Status, " ", runs[1].Checks[0].Passed, " ", runs[0].Status), "done true failed")
}
