package rodscreen

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/session"
)

// waitingAgent waits for a text, and is done.
type waitingAgent string

func (a waitingAgent) Next(_ context.Context, situation session.Situation) (*session.Turn, error) {
	action := session.Action{Kind: session.Wait, Until: string(a), Value: "60"}
	if len(situation.Path) > 0 {
		action = session.Action{Kind: session.Done}
	}
	return &session.Turn{Proposals: []session.Proposal{{Action: action}}}, nil
}

// The names here exist only in the test's resolver, and its dialler reaches
// nothing but its own server. internal/nettest has the gate's other tests.
func TestANameThatLeadsToALocalAddressIsRefusedAndRecorded(t *testing.T) {
	screen, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	var wanted, dialled sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		targets := []string{"http://intranet.test/", "https://linklocal.test/", "ws://intranet.test:81/", screen.network.DeadEndURL() + "/"}
		for _, target := range targets {
			wanted.Store(target, true)
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><body><script>
			const attempt = (to) => to.startsWith("ws") ? new Promise((done) => (new WebSocket(to).onclose = done)) : fetch(to);
			Promise.allSettled(%q.split(" ").map(attempt)).then(() => document.body.append("all tried"));
			</script>`, strings.Join(targets, " "))
	}))
	defer server.Close()
	names := map[string]string{"shop.test": "203.0.113.1", "intranet.test": "10.0.0.7", "linklocal.test": "fe80::7"}
	screen.route = netgate.Route{
		Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
			address, err := netip.ParseAddr(names[host])
			return []netip.Addr{address}, err
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			dialled.Store(address.String(), true)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
	}
	run, err := session.New(session.Config{
		Screen: screen, Agent: waitingAgent("all tried"), Approval: session.ApproveNone,
		Run: session.Run{URL: "http://shop.test/"}, Policy: session.Policy{Sites: []string{"127.0.0.1"}},
	})
	if err == nil {
		err = run.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}

	for address := range dialled.Range {
		if address != "203.0.113.1:80" {
			t.Errorf("%s was dialled", address)
		}
	}
	opening, _ := run.Events(t.Context(), 0)
	waiting, _ := run.Events(t.Context(), 1)
	for _, event := range slices.Concat(opening, waiting) {
		if _, expected := wanted.Load(event.URL); event.Kind == session.EventRefused && !expected {
			t.Errorf("unexpected refusal %+v", event)
		} else if event.Kind == session.EventRefused {
			wanted.Store(event.URL, false)
		}
	}
	for target, missing := range wanted.Range {
		if missing == true {
			t.Errorf("no refusal of %s was recorded", target)
		}
	}
}
