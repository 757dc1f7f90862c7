package nettest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

func TestRewindSwaggerUIWhichIsBuiltOnReact(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Handle("other.localhost/", testapps.Swagger(t))
	r := open(t, s.at("other", "/"), setup{})
	r.do(until("Add a pet"), `{"action":"click","selector":".opblock-post .opblock-summary-control"}`, until("Try it out"), click("Try it out"),
		`{"action":"type","selector":"textarea","value":"{\"name\":\"Tom\"}"}`, click("Execute"), `{"action":"scroll","value":600}`, look)
	r.rewindExactly(s, 8, 3, 6)
	r.do(click("Execute"))
	s.heardExactly(2, `POST /api/pets {"name":"Tom"}`)
}

func TestSlowRewindTodoMVC(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"vue", "react", "backbone"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			s := serve(t)
			s.Handle("other.localhost/", testapps.Todos(t))
			r := open(t, s.at("other", "/examples/"+framework+"/"), setup{})
			add := func(todo string) {
				r.do(fmt.Sprintf(`{"action":"type","selector":"#new-todo","value":%q}`, todo), `{"action":"press","value":"Enter"}`)
			}
			add("milk")
			add("eggs")
			r.do(`{"action":"click","selector":"#todo-list li:first-child .toggle"}`, click("Active"), look)
			r.rewindExactly(s, 7, 3)
			add("bread")
			r.shows("milk")
			if text := r.text(); strings.Contains(text, "eggs") || !strings.Contains(text, "bread") {
				t.Errorf("the list is:\n%s", text)
			}
		})
	}
}

func TestAForkNeedsNeitherTheSiteNorTheStorageState(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addCart(s)
	state := filepath.Join(t.TempDir(), "state.json")
	check(t, os.WriteFile(state, fmt.Appendf(nil, `{"cookies":[{"name":"member","value":"ada","url":%q}],
		"origins":[{"origin":%q,"localStorage":[{"name":"theme","value":"dark"}]}]}`, s.at("shop", "/"), s.at("shop", "")), 0o600))
	s.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Cookies()) })
	library, err := recorder.Open(t.TempDir())
	check(t, err)
	defer func() { check(t, library.Close()) }()

	id := session.NewRunID()
	first, err := library.Create(t.Context(), id)
	check(t, err)
	r := open(t, s.at("shop", "/cart.html"), setup{
		Config: session.Config{Run: session.Run{ID: id}, Recorder: first}, options: rodscreen.Options{StorageState: state},
	})
	r.do(click("Add"), click("Add"), click("Add"))
	r.quit()
	check(t, first.Close())
	check(t, os.Remove(state))

	// The second fork plays a tape that two processes wrote.
	for _, fork := range []struct {
		at    session.StepID
		shows string
	}{{3, "2 in the cart"}, {5, "4 in the cart"}} {
		again, past, err := library.Reopen(t.Context(), id)
		check(t, err)
		before := s.quiet()
		r = open(t, "", setup{Config: session.Config{Past: past, ForkAt: fork.at, Recorder: again}})
		snapshot, _ := r.Snapshot()
		if branch := snapshot.Branches[len(snapshot.Branches)-1]; branch.Fidelity != session.FidelityExact || s.quiet() != before {
			t.Fatalf("the fork is %+v, and the server heard %q", branch, s.log()[before:])
		}
		r.shows(fork.shows)
		r.do(click("Add"), `{"action":"navigate","value":"/whoami"}`)
		r.shows("member=ada")
		r.quit()
		check(t, again.Close())
	}
}

func TestAStoppedRewindLeavesTheOldPageLive(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/feed.html?by=socket"), setup{})
	// Holding a key takes real time in a rewind too.
	r.do(until("hello"), `{"action":"hold_key","value":"x","duration":2}`, click("Buy"), until("receipt 1"))
	ended := make(chan error)
	go func() { ended <- r.Send(t.Context(), session.Command{Verb: session.Rewind, Step: 4}) }()
	r.await("progress", func(s session.Snapshot) bool { return s.Rewind != nil && s.Rewind.Done == 1 })
	check(t, r.Stop())
	if <-ended == nil {
		t.Fatal("the rewind went on")
	}
	r.await("the stop", func(s session.Snapshot) bool { return s.State == session.StateStopped })
	r.do(click("Buy"), until("receipt 2"))
	s.heardExactly(1, "GET /socket/")
}

// usersBrowser starts a browser as a user would, and returns its debugging address.
func usersBrowser(t *testing.T) (*chrome.Conn, string) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	conn, err := chrome.Launch(context.Background(), chrome.Options{Args: []string{
		"--remote-debugging-port=0", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
	}})
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close()) })
	port, _ := testapps.DebuggingPort(t, root)
	return conn, "127.0.0.1:" + port
}

func TestAnAttachedBrowserIsGatedStoppedAndRewound(t *testing.T) {
	for name, fresh := range map[string]bool{"the user's context": false, "a fresh context": true} {
		t.Run(name, func(t *testing.T) {
			s, own := serve(t), serve(t)
			addCart(s)
			browser, address := usersBrowser(t)
			check(t, proto.StorageSetCookies{Cookies: []*proto.NetworkCookieParam{{Name: "member", Value: "ada", URL: s.at("shop", "/")}}}.Call(browser.Browser().In(t.Context())))
			_, err := proto.TargetCreateTarget{URL: own.at("mine", "/sender.html?mine")}.Call(browser.Browser().In(t.Context()))
			check(t, err)
			r := open(t, s.at("shop", "/cart.html"), setup{
				Config: session.Config{HoldWrites: true}, options: rodscreen.Options{CDP: address, FreshContext: fresh},
			})
			add := func(verb session.Verb) session.StepID {
				step := r.begin(click("Add"))
				if held := r.pending(session.PendingRequest); verb != "" {
					r.send(session.Command{Verb: verb, ID: held.ID})
					r.finished(step)
				}
				return step
			}
			add(session.Approve)
			add(session.Veto)
			if step := r.finished(r.begin(fmt.Sprintf(`{"action":"navigate","value":%q}`, "/redirect?to="+own.at("forbidden", "/in")))); step.Status != session.Blocked {
				t.Errorf("a redirect to a forbidden host is %s", step.Status)
			}
			r.stop()
			own.await(own.count("POST /tick/mine")+2, "POST /tick/mine")

			before := s.quiet()
			comparison := r.rewind(3)
			// The user's own tabs are not rebuilt.
			differences := slices.DeleteFunc(comparison.Differences, func(text string) bool { return !fresh && strings.Contains(text, "tabs was") })
			if len(differences) > 0 || s.quiet() != before {
				t.Fatalf("the rewind differs:\n%s\nThe server heard %q", strings.Join(differences, "\n"), s.log()[before:])
			}
			add(session.Approve)
			r.do(until("2 in the cart"))
			add("")
			r.stop()
			r.quit()
			own.await(own.count("POST /tick/mine")+2, "POST /tick/mine")
			s.heardExactly(2, "POST")
			own.heardExactly(0, "GET /in")
		})
	}
}

// A page that waits for a server or shows a dialog answers no call, and two runs
// in one browser would each wait for the other's.
func TestOtherTabsOfAnAttachedBrowserLoadWhileOursIsStuck(t *testing.T) {
	s, own := serve(t), serve(t)
	s.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.HandleFunc("/stuck", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><button onclick="alert('wait')">Alert</button><a href="/never">Leave</a>`)
	})
	browser, address := usersBrowser(t)
	r := open(t, s.at("shop", "/stuck"), setup{options: rodscreen.Options{CDP: address, FreshContext: true, PageTimeout: patience}})
	userOpens := func(path string) {
		_, err := proto.TargetCreateTarget{URL: own.at("mine", path)}.Call(browser.Browser().In(t.Context()))
		check(t, err)
		own.await(1, "GET "+path)
	}
	r.do(click("Alert"))
	userOpens("/during-the-dialog")
	r.do(`{"action":"dialog","value":"accept"}`)
	r.begin(click("Leave"))
	s.await(1, "GET /never")
	userOpens("/during-the-navigation")
}

func TestARewindWhosePageCrashesFailsAndKeepsTheOldPage(t *testing.T) {
	s := serve(t)
	addSpinner(s)
	browser, address := usersBrowser(t)
	// With this time-out, a rewind that waited for the dead page would outlast the test.
	r := open(t, s.at("shop", "/counter"), setup{options: rodscreen.Options{CDP: address, FreshContext: true, PageTimeout: 2 * patience}})
	last := r.do(click("Add"), click("Add"), click("Add"))
	pages := func() map[proto.TargetTargetID]bool {
		targets, _ := proto.TargetGetTargets{}.Call(browser.Browser().In(t.Context()))
		found := map[proto.TargetTargetID]bool{}
		for _, info := range targets.TargetInfos {
			found[info.TargetID] = strings.HasSuffix(info.URL, "/counter")
		}
		return found
	}
	old := pages()
	r.screen.opened = func() {
		for id, ours := range pages() {
			if ours && !old[id] {
				attached, _ := proto.TargetAttachToTarget{TargetID: id, Flatten: true}.Call(browser.Browser().In(t.Context()))
				browser.Session(attached.SessionID).Start(t.Context(), proto.PageCrash{})
			}
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	mentions(t, fmt.Sprint(r.Send(ctx, session.Command{Verb: session.Rewind, Step: last.ID})), "crashed", "the page is as it was")
	r.do(click("Add"))
	r.shows("4")
}
