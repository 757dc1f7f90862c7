package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
)

const formPage = `<title>Sign up</title><h1>Sign up</h1>
<form method="post" action="/submit">
  <p><label>Name <input id="name" name="name"></label>
  <p><label>City <select id="city" name="city"><option>北京<option>上海<option>深圳</select></label>
  <p><button>Submit</button>
</form>`

const formBody = "name=%E5%BC%A0%E4%B8%89&city=%E4%B8%8A%E6%B5%B7"

func formScript() []string {
	return []string{
		`{"action": "type", "target": "E0", "value": "张三", "reason": "the name field is empty"}`,
		`{"action": "select", "selector": "#city", "value": "上海"}`,
		`{"action": "click", "name": "Submit", "role": "button"}`,
		`{"action": "done", "value": "Signed up"}`,
	}
}

// site serves one page, echoes what is posted to it, and remembers every request.
type site struct {
	*httptest.Server
	mu       sync.Mutex
	requests int
	bodies   []string
}

func newSite(t testing.TB, page string) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		if request.URL.Path == "/favicon.ico" {
			return
		}
		s.requests++
		out.Header().Set("Content-Type", "text/html; charset=utf-8")
		if request.Method != http.MethodPost {
			_, _ = io.WriteString(out, "<!doctype html>"+page)
			return
		}
		s.bodies = append(s.bodies, string(body))
		if request.Header.Get("Content-Type") == "application/json" {
			out.Header().Set("Content-Type", "application/json")
			_, _ = out.Write(body)
			return
		}
		readable, _ := url.QueryUnescape(string(body))
		_, _ = fmt.Fprintf(out, "<!doctype html><title>Thanks</title><h1>Thank you</h1><p>%s<p>%s",
			html.EscapeString(readable), html.EscapeString(string(body)))
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *site) posted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

// received checks that exactly these bodies were posted.
func (s *site) received(t testing.TB, want ...string) {
	t.Helper()
	if got := s.posted(); !slices.Equal(got, want) {
		t.Errorf("the server received %q, want %q", got, want)
	}
}
