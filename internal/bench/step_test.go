package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// In smallForm every click on Add changes the page.
const smallForm = `<!doctype html><title>Order</title><form onsubmit="return false">
	<label>Name <input></label> <label>City <select><option>Oslo<option>Lima</select></label>
	<button type="button" id="add" onclick="count.textContent = 'Added ' + ++this.value">Add</button> <p id="count">Added 0</form>`

// warmUp is how many steps of each round go untimed.
const warmUp = 3

func serveForm(b *testing.B) string { return servePage(b, smallForm) }

func servePage(b *testing.B, html string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, html) }))
	b.Cleanup(server.Close)
	return server.URL
}

// clicks runs a script of clicks, and returns the time from each step's event
// to the next one's. A step's event is printed once it is durable.
func (u *user) clicks(url string, count int, afterStep func(pid int), flags ...string) (times []float64) {
	script := filepath.Join(u.dir, "clicks.jsonl")
	check(u, os.WriteFile(script, []byte(strings.Repeat(`{"action": "click", "selector": "#add"}`+"\n", count)), 0o600))
	command := u.tabstep(append([]string{"run", "--url", url, "--script", script, "--approve", "none", "--max-steps", "0", "--json",
		"--expect-text", fmt.Sprint("Added ", count)}, flags...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	check(u, err)
	check(u, command.Start())
	u.Cleanup(func() { _ = command.Process.Kill() })
	last := time.Now()
	for lines := bufio.NewScanner(events); lines.Scan(); {
		var event struct {
			Event string
			Step  session.Step
		}
		check(u, json.Unmarshal(lines.Bytes(), &event))
		if event.Event != "step" || !event.Step.Status.Finished() {
			continue
		}
		if event.Step.Status != session.OK {
			u.Fatalf("step %d is %s: %s", event.Step.ID, event.Step.Status, event.Step.Result)
		}
		times, last = append(times, since(last)), time.Now()
		if len(times) < count {
			afterStep(command.Process.Pid)
		}
	}
	check(u, command.Wait())
	return times
}

// BenchmarkStepBesidePeers gives the tools a round each in turn, with one
// browser running at a time, and reports each tool's median step.
func BenchmarkStepBesidePeers(b *testing.B) {
	// After a pause, as after a model's turn, tabstep must read the page again.
	const pause = 150 * time.Millisecond
	url, times := serveForm(b), map[string][]float64{}
	add := func(tool string, round []float64) { times[tool] = append(times[tool], round[warmUp:]...) }
	for b.Loop() {
		add("tabstep", newUser(b).clicks(url, warmUp+30, func(int) {}))
		add("agent-browser", newUser(b).agentBrowserClicks(url, warmUp+30, false))
		add("batch", newUser(b).agentBrowserClicks(url, warmUp+30, true))
		add("playwright", newUser(b).playwrightClicks(url, warmUp+7))
		add("paused", newUser(b).clicks(url, warmUp+10, func(int) {}, "--slow-mo", pause.String()))
	}
	for i := range times["paused"] {
		times["paused"][i] -= float64(pause.Milliseconds())
	}
	b.ReportMetric(0, "ns/op")
	for tool, all := range times {
		b.ReportMetric(median(all), tool+"-ms")
	}
}

// BenchmarkLargeTable clicks a button in the sixth row of a table, which changes the line above the table.
func BenchmarkLargeTable(b *testing.B) {
	for _, rows := range []int{2000, 20000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var html strings.Builder
			html.WriteString(`<!doctype html><title>Orders</title><p id="count">Added 0</p><table>`)
			for i := range rows {
				fmt.Fprintf(&html, `<tr><td>Order %d<td><a href="/orders/%[1]d">View</a><td><button id="add%[1]d" onclick="count.textContent = 'Added ' + ++this.value">Add</button>`, i)
			}
			url := servePage(b, strings.Replace(html.String(), `id="add5"`, `id="add"`, 1))
			var times []float64
			for b.Loop() {
				times = append(times, newUser(b).clicks(url, warmUp+7, func(int) {})[warmUp:]...)
			}
			reportMedian(b, times)
		})
	}
}

// BenchmarkLiveRun takes 1,000 steps in Chromium. Memory is compared from the
// second hundred, by when the heap has grown to its working size.
func BenchmarkLiveRun(b *testing.B) {
	url := serveForm(b)
	for b.Loop() {
		var resident []float64
		times := newUser(b).clicks(url, 1001, func(pid int) { resident = append(resident, memoryMB(b, pid, "VmRSS")) })
		b.ReportMetric(median(times[:100]), "first-ms")
		b.ReportMetric(median(times[900:1000]), "last-ms")
		b.ReportMetric(median(resident[100:200]), "early-MB")
		b.ReportMetric(median(resident[900:]), "last-MB")
	}
}
