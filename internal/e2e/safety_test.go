package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

func TestAHeldWriteIsDroppedOrSentThroughCtl(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	steps := formScript()
	script := u.file("twice.jsonl", steps[0], steps[1], steps[2], steps[2], steps[3])
	run := u.start("run", "--url", form.URL, "--script", script, "--approve", "risky", "--json")

	u.ok("ctl", "approve", run.event("waiting", 1).Pending.ID)
	run.event("waiting", 2)
	held := u.status().Pending
	equal(t, "kind", held.Kind, session.PendingRequest)
	contains(t, held.Summary, "POST", form.URL+"/submit", "张三")
	u.until("stderr says how to answer", func() bool { return strings.Contains(run.stderr.String(), "tabstep ctl approve "+held.ID) })
	u.ok("ctl", "veto", held.ID)
	u.start("ctl", "approve", held.ID).exits(1)

	u.ok("ctl", "approve", run.event("waiting", 3).Pending.ID)
	again := run.event("waiting", 4).Pending
	form.received(t)
	u.ok("ctl", "approve", again.ID)
	run.exits(0)
	form.received(t, formBody)
}

const chatterPage = `<title>Chatter</title><button>Idle</button>
<script>setInterval(() => fetch("/tick?" + Math.random()), 15); addEventListener("pagehide", () => navigator.sendBeacon("/bye", "bye"))</script>`

// startChatter returns once a page that keeps sending is up, with its first step waiting.
func startChatter(u *user, flags ...string) (*process, *site) {
	chatter := newSite(u.TB, chatterPage)
	script := u.file("idle.jsonl", `{"action": "click", "name": "Idle"}`, `{"action": "done"}`)
	run := u.start(append([]string{"run", "--url", chatter.URL, "--script", script, "--json"}, flags...)...)
	run.event("waiting", 1)
	chatter.chatters(u)
	return run, chatter
}

func (s *site) chatters(u *user) {
	u.Helper()
	before := s.count()
	u.until("the page sends", func() bool { return s.count() > before+3 })
}

// isSilent first lets the server take in what left before the stop.
func (s *site) isSilent(t testing.TB) {
	t.Helper()
	time.Sleep(500 * time.Millisecond)
	before := s.count()
	time.Sleep(500 * time.Millisecond)
	equal(t, "requests after the stop", s.count()-before, 0)
}

func TestStopFromAnotherShellSilencesThePageUntilResume(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run, chatter := startChatter(u)
	contains(t, u.ok("stop"), "stopped "+run.event("start", 1).Run)
	equal(t, "state", u.status().State, session.StateStopped)
	chatter.isSilent(t)
	u.start("ctl", "approve", run.event("waiting", 1).Pending.ID).exits(1)

	u.ok("ctl", "resume")
	chatter.chatters(u)
	u.ok("stop", "last")
	u.ok("ctl", "quit")
	equal(t, "status", u.show("last").Status, session.RunStopped)
	run.exits(4)
	chatter.received(t)
	u.leavesNothing()
}

func TestASignalStopsRecordsAndExits(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			run, chatter := startChatter(u)
			check(run.Process.Signal(signal))
			run.exits(4)
			equal(t, "the last event", run.event("end", 1).Status, session.RunStopped)
			stored := u.show("last")
			equal(t, "status", stored.Status, session.RunStopped)
			equal(t, "steps", statuses(stored.Steps), "withdrawn")
			chatter.received(t)
			u.leavesNothing()
		})
	}
}

func TestAHangUpIsAStopThatEndsByItself(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run, chatter := startChatter(u, "--keep-alive", "2s")
	check(run.Process.Signal(syscall.SIGHUP))
	equal(t, "state", run.event("state", 1).State, session.StateStopped)
	chatter.isSilent(t)
	run.exits(4)
	equal(t, "status", u.show("last").Status, session.RunStopped)
	u.leavesNothing()
}

func TestAClosedPipeEndsTheRunInGoodOrder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	reader, writer, err := os.Pipe()
	check(err)
	check(reader.Close())
	command := u.command("demo", "--backend", "fake")
	command.Stdout = writer
	run := u.launch(command)
	check(writer.Close())
	contains(t, run.exits(4).stderr.String(), "the output was closed")
	equal(t, "status", u.show("last").Status, session.RunStopped)
}
