package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestHeldWritesAreEditedAndRuledFromAShell(t *testing.T) {
	bodies := make(chan string, 9)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			bodies <- string(body)
		}
		_, _ = fmt.Fprint(w, `<!doctype html><form method=post><input name=qty value=100><input type=hidden name=do value=buy><button>Order</button></form>`)
	}))
	defer site.Close()
	s := newShell(t)
	script := s.write("order.jsonl", strings.Repeat(`{"action": "click", "name": "Order"}`+"\n", 5))
	run := s.start("run", "--url", site.URL, "--script", script, "--approve", "writes", "--guard-repeats", "0", "--guard-stalls", "0")

	first := s.waitingAt(1)
	wantText(t, s.ok("ctl", "status"), "--always would cover POST "+site.URL+"/ with do=buy and any values in just the fields qty")
	body := s.ok("ctl", "body", first)
	wantText(t, s.start("ctl", "body", first, "--send", "-").exits(exitUsage).stderr.String(), "is empty")
	s.ok("ctl", "body", first, "--send", s.write("body.txt", "\ufeff"+strings.NewReplacer("100", "1", "\n", "\r\n").Replace(body)))
	s.ok("ctl", "approve", s.waitingAt(2))
	s.waitingAt(3)
	s.ok("ctl", "pause")
	s.ok("ctl", "approve", s.waitingAt(3), "--always")
	s.statusWhen("the run pauses", func(status runStatus) bool { return status.State == session.StatePaused })
	wantText(t, s.ok("ctl", "rules"), "r1  always send POST")
	s.ok("ctl", "forget", "r1")
	wantText(t, s.ok("ctl", "rules", "--json"), "[]")
	s.ok("ctl", "resume")
	s.waitingAt(4)
	s.ok("ctl", "quit")
	run.exits(exitStopped)

	if got := fmt.Sprint(<-bodies, " ", <-bodies, " ", <-bodies, " ", len(bodies)); got != "qty=1&do=buy qty=100&do=buy qty=100&do=buy 0" {
		t.Errorf("the site got %s", got)
	}
	wantText(t, s.ok("show", "last", "--step", "1"), "qty=100", "Sent instead")
	wantText(t, s.start("run", "--script", script, "--approve", "writes", "--hold-writes=false").exits(exitUsage).stderr.String(), "leave out --hold-writes=false")
}
