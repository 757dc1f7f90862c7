package agent_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// site serves testdata, and notes each form that is submitted.
type site struct {
	url string

	mu        sync.Mutex
	submitted []string
}

func newSite(t *testing.T) *site {
	s := &site{}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/bill.txt", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "42") })
	mux.HandleFunc("POST /submit", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.submitted = append(s.submitted, r.PostFormValue("name")+" "+r.PostFormValue("city"))
		_, _ = io.WriteString(w, "<h1>Thank you</h1>")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) received(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.submitted, want) {
		t.Errorf("the site received %q, want %q", s.submitted, want)
	}
}

// visit configures an unattended run on a real browser.
func (s *site) visit(t *testing.T, page string, browser rodscreen.Options, actor session.Agent) session.Config {
	t.Helper()
	browser.NoSandbox, browser.PageTimeout = true, time.Minute
	screen, err := rodscreen.New(browser)
	if err != nil {
		t.Fatal(err)
	}
	return session.Config{
		Screen: screen, Agent: actor, Approval: session.ApproveNone,
		Run: session.Run{ID: session.NewRunID(), Task: "Sign 张三 of 上海 up", URL: s.url + page, Width: browser.Width, Height: browser.Height},
	}
}

func model(t *testing.T, options agent.Options) session.Agent {
	t.Helper()
	options.FirstRetry = time.Millisecond
	options.Getenv = func(name string) string {
		return map[string]string{"OPENAI_API_KEY": modeltest.Key, "ANTHROPIC_API_KEY": modeltest.Key}[name]
	}
	made, err := agent.NewModel(options)
	if err != nil {
		t.Fatal(err)
	}
	return made
}
