package nettest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/tabstep/tabstep/session"
)

func wizardSteps() (steps []string) {
	for page := range 5 {
		steps = append(steps, typeIn("Answer", fmt.Sprint("answer ", page, " 张")), click("Agree"), `{"action":"scroll","value":120}`, click("Next"))
	}
	return steps
}

func TestRewindAWizardWhoseStateIsInMemory(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/wizard.html"), setup{})
	r.do(wizardSteps()...)
	r.rewindExactly(s, 20, 1, 10)
	r.do(click("Next"), `{"action":"navigate","value":"back"}`, click("Finish"))
	const answers = `["answer 0 张","answer 1 张","answer 2 张"]`
	s.heardExactly(1, fmt.Sprintf(`POST /finish {"page":2,"memory":%s,"local":%[1]s,"session":%[1]s,"database":%[1]s}`, answers))
}

// addLogin gives a site a sign-in that passes through another site.
func addLogin(s *site) {
	token := rand.Text()
	s.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user"), MaxAge: 600})
		http.SetCookie(w, &http.Cookie{Name: "state", Value: rand.Text(), HttpOnly: true})
		http.Redirect(w, r, s.at("other", "/authorize"), http.StatusFound)
	})
	s.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "provider", Value: rand.Text(), HttpOnly: true})
		http.Redirect(w, r, "/bounce.html?to="+url.QueryEscape(s.at("shop", "/callback?code="+rand.Text())), http.StatusFound)
	})
	s.HandleFunc("/callback", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: token, HttpOnly: true, Secure: s.TLS != nil, SameSite: http.SameSiteLaxMode})
		http.SetCookie(w, &http.Cookie{Name: "state", MaxAge: -1})
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	s.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || cookie.Value != token {
			http.Error(w, "signed out", http.StatusForbidden)
			return
		}
		visit := s.count("GET /account")
		_, _ = fmt.Fprintf(w, `<!doctype html><p>signed in, visit %d over %s</p><a href="/account?%[1]d">Again</a>`, visit, r.Proto)
	})
}

func signIn() []string {
	return []string{typeIn("User", "ada"), typeIn("Password", "correct horse"), click("Sign in"), until("signed in")}
}

func TestRewindALoginWithCrossSiteRedirects(t *testing.T) {
	t.Parallel()
	for protocol, secure := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			s := start(t, secure)
			addLogin(s)
			r := open(t, s.at("shop", "/login.html"), setup{options: trusting(t, s.Server)})
			r.do(signIn()...)
			r.do(click("Again"), `{"action":"navigate","value":"back"}`, look)
			r.rewindExactly(s, 7, 3, 5)
			visits := s.count("GET /account")
			r.do(click("Again"))
			r.shows(fmt.Sprintf("signed in, visit %d over %s", visits+1, protocol))
			s.heardExactly(1, "POST /login user=ada&password=correct+horse")
		})
	}
}

func TestRewindAPageWithAWebFont(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/mono.ttf", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(gomono.TTF) })
	s.HandleFunc("/lettered", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><style>@font-face { font-family: own; src: url(/mono.ttf) } a { font: 30px own }</style>
			<a href="/lettered?again">Again</a>`)
	})
	r := open(t, s.at("shop", "/lettered"), setup{})
	r.do(click("Again"), look)
	s.await(1, "GET /mono.ttf")
	r.rewindExactly(s, 2)
}

func TestRewindAClickOnAButtonThatFadesUnderThePointer(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/fading", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><style>button { background: white; transition: background .4s linear } button:hover { background: navy }</style>
			<button onclick="this.after('pressed')">Press</button>`)
	})
	r := open(t, s.at("shop", "/fading"), setup{})
	pressed, later := r.do(click("Press")), r.do(`{"action":"wait","value":0.5}`)
	if share := session.Changed(r.frame(pressed.After).Picture, r.frame(later.After).Picture); share != 0 {
		t.Errorf("%g of the picture changed after the step had ended", share)
	}
	r.rewindExactly(s, later.ID)
}

func addCart(s *site) {
	s.HandleFunc("POST /cart", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"count":%d}`, s.count("POST /cart"))
	})
}

func TestRewindACartSendsNoPostTwice(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addCart(s)
	r := open(t, s.at("shop", "/cart.html"), setup{})
	r.do(slices.Repeat([]string{click("Add")}, 19)...)
	r.do(look)
	r.rewindExactly(s, 20, 12, 6)
	r.shows("5 in the cart")

	r.do(click("Add"))
	r.shows("20 in the cart")
	last := r.do(click("Add"), look)
	r.rewindExactly(s, last.ID)
	r.shows("21 in the cart")
	r.do(click("Add"))

	posts := s.lines("POST")
	ids := map[string]bool{}
	for _, post := range posts {
		ids[post[:strings.Index(post, ",")]] = true
	}
	if len(posts) != 22 || len(ids) != 22 {
		t.Errorf("22 clicks made %d posts with %d ids: %q", len(posts), len(ids), posts)
	}
}

func TestAButtonsRequestIsStillWaitedForAfterARewind(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/total", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300 * time.Millisecond)
		_, _ = fmt.Fprint(w, "total ", s.count("GET /total"))
	})
	s.HandleFunc("/basket", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><p id="out"></p>
			<button onclick="fetch('/add').then(() => fetch('/total')).then(async (reply) => out.textContent = await reply.text())">Add</button>`)
	})
	r := open(t, s.at("shop", "/basket"), setup{})
	r.rewindExactly(s, r.do(click("Add"), click("Add"), look).ID)
	r.do(click("Add"))
	r.shows("total 3")
}

func TestRewindAPageWithRandomIDsAndClocks(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/random.html"), setup{})
	second := r.do(until("worker"), click("Draw"), until("late"), click("Draw"))
	r.do(`{"action":"navigate","value":"reload"}`, until("worker"), click("Draw"), until("late"), look)
	r.rewindExactly(s, 9, second.ID)
	again := r.do(click("Draw"))
	drawn := func(step *session.Step) []string {
		_, line, _ := strings.Cut(r.frame(step.After).VisibleText(), "click 2 ")
		return strings.Fields(line)[:5]
	}
	for i, value := range drawn(again) {
		if value == drawn(second)[i] {
			t.Errorf("the live page drew %s again", value)
		}
	}
}

func TestRewindTwoTabsAndACrossSiteFrame(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addCart(s)
	r := open(t, s.at("shop", "/tabs.html"), setup{})
	r.do(click("Add"), typeIn("Coupon", "SPRING"), click("Open the cart"),
		`{"action":"switch_tab","tab":"t2"}`, click("Add"), `{"action":"switch_tab","tab":"t1"}`, click("Add"), look)
	r.rewindExactly(s, 8, 2, 6)
	r.do(click("Add"))
	r.shows("4 in the cart")
	r.do(`{"action":"switch_tab","tab":"t1"}`, click("Add"))
	r.shows("5 in the cart")
	s.heardExactly(5, "POST")
}

func addFeeds(s *site) {
	s.HandleFunc("/feed", func(w http.ResponseWriter, r *http.Request) {
		last, _ := strconv.Atoi(r.Header.Get("Last-Event-ID"))
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		s.follow(r.Context(), last, func(index int, item string) {
			_, _ = fmt.Fprintf(w, "id: %d\nevent: news\ndata: %s\n\n", index+1, item)
			w.(http.Flusher).Flush()
		})
	})
	s.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "streamed", Value: rand.Text()})
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.(http.Flusher).Flush()
		s.follow(r.Context(), 0, func(_ int, item string) {
			_, _ = io.WriteString(w, item)
			w.(http.Flusher).Flush()
		})
	})
	s.HandleFunc("/poll", func(w http.ResponseWriter, r *http.Request) {
		next, _ := strconv.Atoi(r.FormValue("next"))
		ctx, answered := context.WithCancel(r.Context())
		defer answered()
		s.follow(ctx, next, func(index int, item string) {
			if index == next {
				_, _ = io.WriteString(w, item)
			}
			answered()
		})
	})
}

// announce publishes an item in the middle of a step that waits for it.
func (r *run) announce(s *site, item string) {
	r.t.Helper()
	id := r.begin(until(item))
	r.await("the wait", func(s session.Snapshot) bool { return s.Step(id).Status != session.Waiting })
	s.publish(item)
	if step := r.finished(id); !step.Status.Succeeded() {
		r.t.Fatalf("%s\n%s", step.Result, r.text())
	}
}

func TestRewindAPageFedByEventsOrALongPoll(t *testing.T) {
	t.Parallel()
	for _, feed := range []struct {
		by     string
		secure bool
	}{{"events", false}, {"events", true}, {"poll", false}} {
		t.Run(fmt.Sprint(feed), func(t *testing.T) {
			t.Parallel()
			s := start(t, feed.secure)
			addFeeds(s)
			r := open(t, s.at("shop", "/feed.html?by="+feed.by), setup{options: trusting(t, s.Server)})
			for _, item := range []string{"one", "two", "three"} {
				r.announce(s, item)
				r.do(click("Mark"))
			}
			r.rewindExactly(s, 6, 1, 3)
			r.shows("[ one | ]")
			r.announce(s, "four")
			r.shows("[ one | two three four ]")

			r.rewindExactly(s, r.do(click("Mark"), look).ID)
			r.announce(s, "five")
			r.shows("[ one | two three four | five ]")
		})
	}
}

func TestAStreamStillStreamsAndIsRewoundPartByPart(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addFeeds(s)
	r := open(t, s.at("shop", "/feed.html?by=stream"), setup{})
	r.announce(s, "one")
	r.do(click("Mark"))
	r.announce(s, "two")
	r.do(look)
	r.rewindExactly(s, 4, 3)
	r.do(until("[ one | lost ]"))
	s.heardExactly(1, "POST /stream")
}

func TestRewindAPageFedByAWebSocket(t *testing.T) {
	t.Parallel()
	for _, secure := range []bool{false, true} {
		t.Run(fmt.Sprint("secure ", secure), func(t *testing.T) {
			t.Parallel()
			s := start(t, secure)
			r := open(t, s.at("shop", "/feed.html?by=socket"), setup{options: trusting(t, s.Server)})
			r.do(until("hello"), click("Buy"), until("receipt 1"))
			r.announce(s, "sale")
			r.do(click("Buy"), until("receipt 2"), look)
			r.rewindExactly(s, 7, 2, 5)
			r.do(click("Buy"), until("receipt 3"))
			// The page never reconnects, so its old socket gets a new connection after all.
			r.shows("[ shop hello receipt 1 for buy sale lost hello receipt 3 for buy ]")
			mentions(t, r.notes(), "the page did not reconnect")

			r.rewindExactly(s, r.do(look).ID)
			r.do(click("Buy"), until("receipt 4"))
			s.heardExactly(4, "FRAME buy")
		})
	}
}

func TestRewindFiresTheTimersThatExpiredWhileTheOperatorThought(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/price", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, s.count("GET /price")) })
	r := open(t, s.at("shop", "/timers.html"), setup{})
	r.do(click("Send later"))
	s.await(1, "POST /sent")
	s.await(1, "GET /shown")
	r.do(click("Underneath"), click("Remind"), look)
	r.rewindExactly(s, 4, 2)
	r.do(click("Underneath"))
	r.shows("price 3, clicked 1")
	s.heardExactly(1, "POST /sent")
}

func TestATimerThatIsPendingAtARewindFiresOnceLive(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/timers.html"), setup{})
	r.rewindExactly(s, r.do(click("Remind"), look).ID)
	r.rewindExactly(s, r.do(until("reminded"), look).ID)
	s.heardExactly(1, "POST /reminded")
}

func TestRewindDialogs(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.hasDialogs = true
	r := open(t, s.at("shop", "/dialogs.html"), setup{})
	r.do(click("Delete"), `{"action":"dialog","value":"accept","answer":"yes"}`, click("Leave"), `{"action":"dialog","value":"accept"}`, until("worker"), look)
	r.rewindExactly(s, 6, 2)
	r.do(`{"action":"dialog","value":"accept","answer":"no"}`, until("answered no"))
	r.rewindExactly(s, r.do(look).ID)
	s.heardExactly(2, "POST /answer")
}

func TestRewindAPageWithAServiceWorkerAndUploads(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addFeeds(s)
	r := open(t, s.at("shop", "/offline.html"), setup{})
	r.announce(s, "controlled")
	r.do(click("Ask"), until("worker says ok"), click("Upload"), until("uploaded"), look)
	r.rewindExactly(s, 6)
	r.do(click("Ask"))
	s.heardExactly(2, "GET /behind-worker")
	s.heardExactly(1, "POST /upload")
}

func TestRewindKeepsAPagesOwnEncoding(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/gbk", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.(http.Flusher).Flush()
		page, _ := simplifiedchinese.GBK.NewEncoder().String(`<meta charset=gbk><form method=post action=/order><input name=n value=张三><button>提交</button></form>`)
		_, _ = io.WriteString(w, page)
	})
	r := open(t, s.at("shop", "/gbk"), setup{})
	r.rewindExactly(s, r.do(look).ID)
	r.do(click("提交"))
	s.heardExactly(1, "POST /order n=%D5%C5%C8%FD")
}

func TestAPageThatCannotBeRebuiltIsReportedAsDiverged(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/unrepeatable.html"), setup{})
	r.do(click("Make a key"), look)
	s.heardExactly(1, "POST")
	comparison := r.rewind(2)
	if comparison.Fidelity != session.FidelityDiverged || comparison.DifferedAt != 1 || comparison.Recorded == 0 || comparison.Rebuilt == 0 {
		t.Errorf("got %+v, want diverged at step 1 with both frames", comparison)
	}
	if !strings.Contains(strings.Join(comparison.Differences, "\n"), "not on the tape, and not sent: POST "+s.at("shop", "/keys/")) {
		t.Errorf("the differences do not name the request: %q", comparison.Differences)
	}
	r.do(look)
	s.heardExactly(1, "POST")
}

func TestADroppedWriteStaysDroppedAndAHeldOneIsNeverSent(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{Config: session.Config{HoldWrites: true}})
	step := r.begin(click("Order as JSON"))
	r.send(session.Command{Verb: session.Veto, ID: r.pending(session.PendingRequest).ID})
	r.finished(step)
	r.do(click("Order in the background"))
	r.pending(session.PendingRequest)
	r.rewindExactly(s, r.do(look).ID)
	r.shows("1 failed")
	r.do(until("2 failed"))
	s.heardExactly(0, "POST")
}
