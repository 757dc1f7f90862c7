package nettest

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// routes are the ways in which routes.html tries to reach another server.
func routes() []string {
	return strings.Fields(`image script style font media frame frame-fetch frame-form redirect-image redirect-fetch fetch xhr
		keepalive beacon ping events prefetch preload popup blank worker shared-worker service-worker socket/page socket/worker`)
}

func tryRoutes(t *testing.T, secure bool, policy session.Policy) (*run, *site) {
	home, forbidden := start(t, secure), start(t, secure)
	r := open(t, home.at("shop", "/routes.html?to="+url.QueryEscape(forbidden.at("forbidden", "/"))),
		setup{Config: session.Config{Policy: policy}, options: trusting(t, home.Server)})
	for _, name := range []string{"Ping", "Popup", "Blank"} {
		r.finished(r.begin(fmt.Sprintf(`{"action":"click","name":%q,"tab":"t1"}`, name)))
	}
	r.do(`{"action":"switch_tab","tab":"t1"}`)
	return r, forbidden
}

func TestNoRouteReachesAForbiddenServer(t *testing.T) {
	t.Parallel()
	for scheme, secure := range map[string]bool{"http": false, "https": true} {
		t.Run(scheme+" without the policy", func(t *testing.T) {
			t.Parallel()
			_, forbidden := tryRoutes(t, secure, session.Policy{Sites: []string{"other.localhost", "forbidden.localhost"}})
			for _, route := range routes() {
				method := "GET"
				if slices.Contains([]string{"beacon", "ping", "frame-form", "keepalive"}, route) {
					method = "POST"
				}
				forbidden.await(1, method+" /"+route)
			}
		})
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			r, forbidden := tryRoutes(t, secure, session.Policy{Allow: []string{"shop.localhost", "other.localhost"}})
			r.do(until("all tried"))
			unrecorded := routes()
			for tries := 0; len(unrecorded) > 0 && tries < 50; tries++ {
				r.do(`{"action":"wait","value":0.1}`)
				for _, event := range r.events(session.EventRefused) {
					if !strings.Contains(event.URL, "//forbidden.localhost") {
						t.Errorf("%s was reported, and no page asked for it", event.URL)
					}
					unrecorded = slices.DeleteFunc(unrecorded, func(route string) bool { return strings.HasSuffix(event.URL, "/"+route) })
				}
			}
			if len(unrecorded) > 0 {
				t.Errorf("no refusal was recorded for %v", unrecorded)
			}
			if r.finished(r.begin(click("Speculated"))).Status != session.Blocked {
				t.Error("a click on a prefetched link was not blocked")
			}
			r.shows("all tried")
			if forbidden.quiet() != 0 {
				t.Errorf("the forbidden server heard %q", forbidden.log())
			}
		})
	}
}

func TestWebRTCSendsNoDatagram(t *testing.T) {
	t.Parallel()
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = stun.Close() }()
	s := serve(t)
	go func() {
		if _, _, err := stun.ReadFrom(make([]byte, 2000)); err == nil {
			s.hear("DATAGRAM")
		}
	}()
	open(t, s.at("shop", "/webrtc.html?stun="+stun.LocalAddr().String()), setup{}).do(until("gathered"))
	s.heardExactly(0, "DATAGRAM")
}

func TestADroppedOrderNeverArrivesAndASentOneArrivesOnce(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{Config: session.Config{HoldWrites: true}})
	for _, order := range []struct{ button, shown, body string }{
		{"Order as JSON", "张三", `{"name":"张三","count":2}`},
		{"Order as bytes", "", "\x00\xff\r\n\x80"},
		{"Order by form", "a&b", "item=kettle&note=a%26b+%E5%BC%A0"},
	} {
		earlier := s.count("POST")
		for _, verb := range []session.Verb{session.Veto, session.Approve} {
			step := r.begin(click(order.button))
			held := r.pending(session.PendingRequest)
			if !strings.Contains(held.Summary, "POST "+s.at("shop", "/orders")) || !strings.Contains(held.Detail, order.shown) || held.Background {
				t.Errorf("%s is shown as %+v", order.button, held)
			}
			s.heardExactly(earlier, "POST")
			r.send(session.Command{Verb: verb, ID: held.ID})
			if result := r.finished(step).Result; (verb == session.Veto) != strings.Contains(result, "not sent") {
				t.Errorf("after %s the agent was told %q", verb, result)
			}
		}
		s.heardExactly(earlier+1, "POST")
		if got := s.lines("POST")[earlier]; got != "POST /orders "+order.body {
			t.Errorf("the server got %q, want the body %q", got, order.body)
		}
	}
}

func TestAWriteThatItsPageCancelsLeavesTheQueue(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{Config: session.Config{HoldWrites: true}})
	r.finished(r.begin(click("Order and give up")))
	r.await("an empty queue", func(s session.Snapshot) bool { return len(s.Queue) == 0 })
	s.heardExactly(0, "POST")
}

func TestAFailedConnectionHasItsRealName(t *testing.T) {
	t.Parallel()
	s, gone := serve(t), serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{})
	gone.Close()
	step := r.finished(r.begin(fmt.Sprintf(`{"action":"navigate","value":%q}`, gone.at("shop", "/"))))
	if !strings.Contains(step.Result, "CONNECTION_REFUSED") {
		t.Errorf("the agent was told %q", step.Result)
	}
}

func TestTheUsersProxyCarriesThePage(t *testing.T) {
	upstream := serve(t)
	upstream.HandleFunc("shop.test/", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, "proxied ", r.RequestURI) })
	for name, value := range map[string]string{"HTTP_PROXY": upstream.URL, "HTTPS_PROXY": upstream.URL, "NO_PROXY": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	open(t, "http://shop.test/door", setup{}).shows("proxied http://shop.test/door")
	if upstream.quiet() != 1 {
		t.Errorf("the proxy heard %q, want only the page", upstream.log())
	}
}
