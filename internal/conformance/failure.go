package conformance

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tabstep/tabstep/session"
)

func failureChecks() []check {
	return []check{
		{name: "crashed-renderer-and-dead-browser", run: crashes, alone: &conditions{browserFlags: "--js-flags=--max-old-space-size=64"}},
		{name: "endless-loop-and-silent-server", run: hangs, alone: &conditions{pageTimeout: 4 * time.Second}},
	}
}

func crashes(d *driver) {
	d.open(`<button onclick="for (const heap = [];;) heap.push(new Array(1e5).fill(0.5))">Exhaust</button>`)
	d.fails(click("Exhaust"), "crashed")
	if frame := d.seen(); frame.Problem == "" || frame.Picture == nil {
		d.Errorf("the frame has the problem %q and the picture %v", frame.Problem, frame.Picture)
	}
	d.fails(click("Exhaust"), "crashed")
	d.ok(`{"action": "navigate", "value": "reload"}`)
	d.shows("Exhaust")

	noted, err := os.ReadFile(d.path("pid"))
	browser, _ := strconv.Atoi(strings.TrimSpace(string(noted)))
	if browser == 0 {
		d.Fatalf("the browser's process id is unknown (%v)", err)
	}
	if err := syscall.Kill(browser, syscall.SIGKILL); err != nil {
		d.Fatal(err)
	}
	d.propose(click("Exhaust"))
	record := d.await("the run's end", func(s session.Snapshot) bool { return s.Status == session.RunFailed })
	d.has("the summary", record.Summary, "browser has closed")
	for _, step := range record.Steps[:4] {
		if _, err := d.session.Frame(d.Context(), step.Before); err != nil || !step.Status.Finished() {
			d.Errorf("step %d is %s (%v)", step.ID, step.Status, err)
		}
	}
}

func hangs(d *driver) {
	d.open(`<button onclick="for (;;);">Spin</button><button onclick="say('recovered')">Next</button><a href="/never">Silence</a>`)
	d.fails(click("Spin"), "not responding")
	d.ok(click("Next"), "recovered")
	d.fails(click("Silence"), "/never did not answer")
	d.shows("recovered")
	d.fails(fmt.Sprintf(`{"action": "navigate", "value": "%s/never"}`, d.site), "did not answer")
}
