package nettest

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// site is a loopback server for the pages in testdata that notes all that it hears.
type site struct {
	*httptest.Server
	*http.ServeMux
	t          testing.TB
	listener   *listener
	hasDialogs bool

	mu    sync.Mutex
	heard []string
	last  time.Time // when it last heard anything
	// news is what the feeds have published; a reader may join at any point.
	news    []string
	changed chan struct{}
}

func serve(t testing.TB) *site { return start(t, false) }

func start(t testing.TB, secure bool) *site {
	s := &site{ServeMux: http.NewServeMux(), t: t, changed: make(chan struct{})}
	s.HandleFunc("/", s.page)
	s.HandleFunc("/socket/", s.socket)
	s.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	})
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/favicon.ico" {
			s.hear(strings.TrimSuffix(r.Method+" "+r.URL.Path+" "+string(body), " "))
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.ServeHTTP(w, r)
	}))
	s.listener = listen(s.Listener)
	s.Listener = s.listener
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if s.EnableHTTP2 = secure; secure {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// at returns the site's address under one of its names. Each is a site of its own to the browser.
func (s *site) at(name, path string) string {
	return strings.Replace(s.URL, "127.0.0.1", name+".localhost", 1) + path
}

func (s *site) page(w http.ResponseWriter, r *http.Request) {
	data, err := os.ReadFile(path.Join("testdata", path.Base(r.URL.Path)))
	if err != nil {
		_, _ = io.WriteString(w, "ok")
		return
	}
	w.Header().Set("Content-Type", map[string]string{".html": "text/html; charset=utf-8", ".js": "text/javascript"}[path.Ext(r.URL.Path)])
	w.Header().Set("Content-Encoding", "gzip")
	w.(http.Flusher).Flush() // like most real pages, it has no length
	zipped := gzip.NewWriter(w)
	_, _ = zipped.Write(data)
	_ = zipped.Close()
}

// socket answers each message, and passes on the news.
func (s *site) socket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true, Subprotocols: []string{"shop"}})
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer func() { _ = conn.CloseNow() }()
	go s.follow(ctx, -1, func(_ int, item string) { _ = conn.Write(ctx, websocket.MessageBinary, []byte(item)) })
	_ = conn.Write(ctx, websocket.MessageText, []byte("hello"))
	for {
		_, message, err := conn.Read(ctx)
		if err != nil {
			return
		}
		s.hear("FRAME " + string(message))
		_ = conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, "receipt %d for %s", s.count("FRAME"), message))
	}
}

func (s *site) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *site) hear(line string) {
	s.update(func() { s.heard, s.last = append(s.heard, line), time.Now() })
}
func (s *site) publish(item string) { s.update(func() { s.news = append(s.news, item) }) }

// follow passes on the news from an index, or from now if that is negative.
func (s *site) follow(ctx context.Context, from int, pass func(index int, item string)) {
	for ctx.Err() == nil {
		s.mu.Lock()
		news, changed := s.news, s.changed
		s.mu.Unlock()
		if from < 0 {
			from = len(news)
		}
		for ; from < len(news); from++ {
			pass(from, news[from])
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s *site) log() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.heard)
}

func (s *site) lines(prefix string) []string {
	return slices.DeleteFunc(s.log(), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func (s *site) count(prefix string) int { return len(s.lines(prefix)) }

// await returns once the site has heard n lines that begin with prefix.
func (s *site) await(n int, prefix string) {
	s.t.Helper()
	timeout := time.After(patience)
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if s.count(prefix) >= n {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			s.t.Fatalf("the site heard %q %d times, not %d; it heard %.2000q", prefix, s.count(prefix), n, s.log())
		}
	}
}

func (s *site) heardExactly(n int, prefix string) {
	s.t.Helper()
	s.await(n, prefix)
	if s.quiet(); s.count(prefix) != n {
		s.t.Fatalf("the site heard %q, want %d of them", s.lines(prefix), n)
	}
}

// quiet waits until the site has heard all that has been sent to it so far, and returns
// how much that is. To show that something is not sent, first wait for a later state of
// the page, such as the end of a step.
func (s *site) quiet() int {
	s.t.Helper()
	check(s.t, s.listener.drain())
	return s.count("")
}
