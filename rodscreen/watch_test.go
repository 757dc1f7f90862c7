package rodscreen_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

type watch struct {
	bench
	changed <-chan struct{}
	peek    func(context.Context) (*session.Frame, error)
}

func (b bench) watch() watch {
	changed, peek := b.screen.Watch(b.Context())
	return watch{b, changed, peek}
}

// sees peeks once, and then at each change, until a frame is as wanted.
func (w watch) sees(what string, wanted func(*session.Frame) bool) {
	w.Helper()
	for frame, err := w.peek(w.Context()); err != nil || !wanted(frame); frame, err = w.peek(w.Context()) {
		select {
		case <-w.changed:
		case <-time.After(time.Minute):
			w.Fatalf("no change was reported that shows %s; the last error is %v", what, err)
		}
	}
}

// comesToRest fails if every peek is followed by a change, as when peeking causes one.
func (w watch) comesToRest() {
	w.Helper()
	for range 10 {
		_, err := w.peek(w.Context())
		must(w, err)
		select {
		case <-w.changed:
		case <-time.After(500 * time.Millisecond):
			return
		}
	}
	w.Error("a still page keeps reporting changes")
}

func TestAWatchReportsEveryKindOfChangeAndThenRests(t *testing.T) {
	t.Parallel()
	next := make(chan string)
	scripts := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		out.Header().Set("Access-Control-Allow-Origin", "*")
		select {
		case script := <-next:
			_, _ = io.WriteString(out, script)
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(scripts.Close)
	// The page runs what the test gives it, as if by itself.
	listen := `<script>(async () => { for (;;) eval(await (await fetch("` + scripts.URL + `")).text()) })()</script>`
	site := servePages(t, map[string]string{"/": `<h1>Waiting</h1><input autofocus>` + listen, "/next": `<h1>Arrived</h1>` + listen})
	w := openBench(t, rodscreen.Options{}, site).watch()
	shows := func(text string) func(*session.Frame) bool {
		return func(frame *session.Frame) bool { return strings.Contains(frame.VisibleText(), text) }
	}
	w.comesToRest()
	next <- `setTimeout(() => document.querySelector("h1").textContent = "Approved", 300)`
	w.sees("new text", shows("Approved"))
	next <- `(function count(n) { document.querySelector("h1").textContent = n + "%"; n < 30 && requestAnimationFrame(() => count(n + 1)) })(0)`
	w.sees("the end of an animation", shows("30%"))
	w.comesToRest()
	next <- `location = location.origin.replace("127.0.0.1", "localhost") + "/next"; throw "leaving"`
	w.sees("another site", shows("Arrived"))
	next <- `setTimeout(() => document.querySelector("h1").textContent = "Later", 300)`
	w.sees("new text on that site", shows("Later"))
	next <- `alert("Session expired")`
	w.sees("a dialog", func(frame *session.Frame) bool { return frame.Dialog != nil && shows("Later")(frame) })
}
