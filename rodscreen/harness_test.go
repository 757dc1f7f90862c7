package rodscreen_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// loopbackGate lets a page reach the test's own servers, and nothing else.
type loopbackGate struct{}

func (loopbackGate) Admit(context.Context, session.Request) error { return nil }
func (loopbackGate) Log(session.Event)                            {}
func (loopbackGate) Taping() bool                                 { return false }
func (loopbackGate) Tape(session.TapeEntry)                       {}

func (loopbackGate) AdmitHost(host string, _ netip.AddrPort) error {
	if host != "127.0.0.1" && host != "localhost" {
		return session.Miss("not the test's server")
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// servePages serves HTML by path. OTHER in a page stands for the same server as another site.
func servePages(t testing.TB, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		other := "http://" + strings.NewReplacer("127.0.0.1", "localhost", "localhost", "127.0.0.1").Replace(r.Host)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<!doctype html>"+strings.NewReplacer("OTHER", other, "COOKIES", r.Header.Get("Cookie")).Replace(pages[r.URL.Path]))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// bench drives a screen without a session.
type bench struct {
	testing.TB
	screen *rodscreen.Screen
}

func openBench(t testing.TB, options rodscreen.Options, url string) bench {
	t.Helper()
	screen, err := rodscreen.New(options)
	must(t, err)
	t.Cleanup(func() { must(t, screen.Close()) })
	must(t, screen.Open(t.Context(), url, loopbackGate{}))
	return bench{t, screen}
}

func (b bench) locate(text string) session.Order {
	b.Helper()
	action, err := session.ParseAction([]byte(text))
	must(b, err)
	target, err := b.screen.Locate(b.Context(), action)
	must(b, err)
	return session.Order{Action: action, Target: target}
}

// do returns all that the outcome says.
func (b bench) do(text string) string {
	b.Helper()
	outcome, err := b.screen.Do(b.Context(), b.locate(text))
	must(b, err)
	return strings.Join(append([]string{outcome.Text}, outcome.Effects...), " ")
}

func (b bench) visit(url string) string {
	b.Helper()
	return b.do(`{"action": "navigate", "value": "` + url + `"}`)
}

func (b bench) observe() *session.Frame {
	b.Helper()
	frame, err := b.screen.Observe(b.Context())
	must(b, err)
	return frame
}

func (b bench) contains(got string, wanted ...string) {
	b.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			b.Errorf("want %q in:\n%s", want, got)
		}
	}
}
