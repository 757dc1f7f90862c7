package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestEachWayOfTakingTheNewestCookiesAfterARewind(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	var asked atomic.Value
	u, site := newUser(t), newCountingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/renew" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: strconv.Itoa(int(issued.Add(1))), HttpOnly: true})
		}
		if r.URL.Path == "/who" {
			asked.Store(r.Header.Get("Cookie"))
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><a href="/renew">Renew</a> <a href="/who">Who</a> <p>%s came with %s.`, r.URL.Path, r.Header.Get("Cookie"))
	}))
	const renew, who, done = `{"action": "click", "name": "Renew"}`, `{"action": "click", "name": "Who"}`, `{"action": "done"}`
	u.ok("run", "--url", site.URL, "--script", u.file("renew.jsonl", renew, renew, done), "--approve", "none")
	fork := func(sid string, flags ...string) []string {
		return slices.Concat([]string{"fork", "last:1", "--at", "2", "--script", u.file("who.jsonl", who, done), "--expect-text", "/who came with sid=" + sid}, flags)
	}

	contains(t, u.ok(fork("1", "--approve", "none")...), "has since replaced", "sid", "--newest-cookies")
	u.ok(fork("2", "--approve", "none", "--newest-cookies")...)

	// The live run renews the cookie at its step 2. After each rewind, that step asks who it is instead.
	term := u.inTerminal("run", "--url", site.URL, "--script", u.file("live.jsonl", renew, renew, who, done))
	for step := 1; step <= 2; step++ {
		waitsAt(term, step)
		u.ok("ctl", "approve", u.status().Pending.ID)
	}
	waitsAt(term, 3)
	for _, renewCookies := range []func(){func() { term.Press("C") }, func() { u.ok("ctl", "newest-cookies") }} {
		contains(t, u.ok("ctl", "rewind", "2"), "has since replaced")
		term.WaitFor("C newest cookies")
		renewCookies()
		term.WaitGone("C newest cookies")
		u.ok("ctl", "resume")
		u.reaches(session.StateWaiting)
		asked.Store("")
		u.ok("ctl", "edit", u.status().Pending.ID, who)
		u.until("the site is asked", func() bool { return asked.Load() != "" })
		equal(t, "the cookie that was sent", fmt.Sprint(asked.Load()), "sid=4")
	}
}
