package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/testapps"
)

// timedProgram prints the median times of a click, back to back with the next, and of a model reply's first byte.
const timedProgram = `import { chromium } from "playwright-core";
const browser = await chromium.launch({ executablePath: process.env.BROWSER });
const page = await browser.newPage();
await page.goto(process.env.SITE);
async function median(work) {
	const times = [];
	for (let i = 0; i < 31; i++) {
		const start = performance.now();
		await work();
		times.push(performance.now() - start);
	}
	return times.sort((a, b) => a - b)[15];
}
const step = await median(() => page.getByRole("button").click());
const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "page ".repeat(4000) }] });
const firstByte = await median(() => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body }).then((r) => r.text()));
console.log(JSON.stringify({ step, firstByte }));
await browser.close();`

// BenchmarkExec runs one Playwright program on a bare Chromium and under tabstep exec, in turns.
func BenchmarkExec(b *testing.B) {
	u := newUser(b)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodPost {
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"click"}}]}`)
		} else {
			_, _ = io.WriteString(w, `<!doctype html><h1>Counter</h1><button onclick="count.value++">More</button> <output id="count">0</output>`)
		}
	}))
	defer server.Close()
	check(b, os.WriteFile(filepath.Join(u.dir, "timed.mjs"), []byte(timedProgram), 0o600))
	check(b, os.Symlink(filepath.Dir(testapps.Playwright.Dir(b)), filepath.Join(u.dir, "node_modules")))
	measure := func(command *exec.Cmd) (times struct{ Step, FirstByte float64 }) {
		command.Env = append(command.Env, "BROWSER="+u.browser, "SITE="+server.URL, "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=dummy")
		output := u.output(command)
		check(b, json.NewDecoder(strings.NewReader(output[strings.Index(output, `{"step"`):])).Decode(&times))
		return times
	}
	var steps, firstBytes []float64
	for b.Loop() {
		bare, supervised := measure(u.command("node", "timed.mjs")), measure(u.tabstep("exec", "--approve", "none", "--", "node", "timed.mjs"))
		steps, firstBytes = append(steps, supervised.Step-bare.Step), append(firstBytes, supervised.FirstByte-bare.FirstByte)
	}
	b.ReportMetric(median(steps), "ms/step")
	b.ReportMetric(median(firstBytes), "ms/reply")
}
