package conformance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// run is a live session, with the site that it visits. It is its own agent,
// which proposes whatever a case hands it.
type run struct {
	session *session.Session
	actions chan session.Action
	ended   chan struct{}
	end     func()
	folder  string

	// site and otherSite are one server under two names, which are cross-site to a browser.
	site, otherSite string
	mu              sync.Mutex
	routes          map[string]http.Handler
	frame           *session.Frame
}

func startRun(t *testing.T, backend Backend, needs conditions) *run {
	r := &run{actions: make(chan session.Action), ended: make(chan struct{}), folder: t.TempDir(), routes: map[string]http.Handler{}}
	server := httptest.NewServer(r)
	r.site, r.otherSite = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	setup := Setup{Browser: r.wrapBrowser(t, needs.browserFlags), DownloadDir: r.path("downloads"), PageTimeout: needs.pageTimeout}
	var err error
	r.session, err = session.New(session.Config{
		Screen: backend.New(t, setup), Agent: r, Approval: cmp.Or(needs.approval, session.ApproveNone),
		Run:    session.Run{Task: "conform", URL: r.site + "/start", Width: 1280, Height: 720},
		Policy: session.Policy{Allow: []string{"127.0.0.1", "localhost"}, UploadDir: r.folder, JavaScript: true},
		Guards: session.Guards{Repeats: -1, Stalls: -1, Cycles: -1},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.route("/start", page("<h1>Start</h1>"))
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(r.ended)
		_ = r.session.Run(ctx) // the snapshot has the outcome
	}()
	r.end = func() {
		cancel()
		<-r.ended
		server.CloseClientConnections()
		server.Close()
	}
	return r
}

func (r *run) stop() {
	if r != nil {
		r.end()
	}
}

func (r *run) path(name string) string { return filepath.Join(r.folder, name) }

// wrapBrowser returns a script that starts the browser with more flags, and notes its process id.
func (r *run) wrapBrowser(t *testing.T, flags string) string {
	browser, err := rodscreen.FindBrowser("")
	if err == nil {
		script := fmt.Sprintf("#!/bin/sh\necho $$ > '%s'\nexec '%s' %s \"$@\"\n", r.path("pid"), browser, flags)
		err = os.WriteFile(r.path("browser"), []byte(script), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r.path("browser")
}

// Next implements [session.Agent].
func (r *run) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	r.mu.Lock()
	r.frame = situation.Frame
	r.mu.Unlock()
	for {
		select {
		case action := <-r.actions:
			if action.Kind != "" { // an empty one only asks whether the agent's turn has come
				return &session.Turn{Proposals: []session.Proposal{{Action: action}}}, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *run) route(path string, handler http.Handler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.routes[path] = handler
}

// ServeHTTP serves the cases' routes; "/" stands for any other path. /slow?ms=N
// answers late and /never does not.
func (r *run) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	handler := r.routes[request.URL.Path]
	if handler == nil {
		handler = r.routes["/"]
	}
	r.mu.Unlock()
	switch {
	case request.URL.Path == "/never":
		<-request.Context().Done()
	case request.URL.Path == "/slow":
		delay, _ := strconv.Atoi(request.FormValue("ms"))
		time.Sleep(time.Duration(delay) * time.Millisecond)
		page("late answer").ServeHTTP(w, request)
	case handler != nil:
		handler.ServeHTTP(w, request)
	default:
		http.Error(w, "no such page", http.StatusNotFound)
	}
}

// page is HTML to serve. Its scripts may call say to show a line of text.
type page string

func (p page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	const head = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body style="margin:0">` +
		`<div id="said" style="position:fixed;right:0;bottom:0;pointer-events:none"></div>` +
		`<script>function say(text) { said.appendChild(document.createElement("div")).textContent = text }</script>`
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, head+string(p)) // the browser may have left
}
