package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/internal/ptytest"
)

// signalPage shows each message of its socket. Once told "go", it counts at the
// display's rate, and sends a message every 2 ms.
const signalPage = `<!doctype html><h1 id="status">Approve on your phone</h1><button>Go on</button><script>
const socket = new WebSocket("ws://" + location.host + "/socket"), shown = document.getElementById("status");
const count = time => { shown.textContent = time; requestAnimationFrame(count) };
socket.onmessage = ({data}) => {
  shown.textContent = data;
  if (data === "go") { count(0); setInterval(() => socket.send("ping"), 2) }
};
</script>`

// signalSite serves signalPage, and knows when it last heard from it.
type signalSite struct {
	socket *websocket.Conn
	heard  atomic.Pointer[time.Time]
}

// openSignalPage returns once a step waits on signalPage.
func (u *user) openSignalPage() (window, *signalSite) {
	site, connected := &signalSite{}, make(chan *websocket.Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/socket" {
			_, _ = io.WriteString(out, signalPage)
			return
		}
		socket, err := websocket.Accept(out, request, nil)
		if err == nil {
			connected <- socket
		}
		for err == nil {
			if _, _, err = socket.Read(u.Context()); err == nil {
				site.heard.Store(new(time.Now()))
			}
		}
	}))
	u.Cleanup(server.Close)
	script := filepath.Join(u.dir, "wait.jsonl")
	check(u, os.WriteFile(script, []byte(`{"action": "click", "name": "Go on"}`), 0o600))
	w, _ := u.open("run", "--url", server.URL, "--script", script)
	w.WaitFor("WAITING FOR YOU", "● live")
	site.socket = <-connected
	return w, site
}

func (s *signalSite) show(b *testing.B, text string) {
	check(b, s.socket.Write(b.Context(), websocket.MessageText, []byte(text)))
}

// BenchmarkLivePicture goes from a server's message, which changes the page, to
// the last byte of the new image in the terminal.
func BenchmarkLivePicture(b *testing.B) {
	u := newUser(b)
	w, site := u.openSignalPage()
	defer u.quitLive(w)
	var times []float64
	for b.Loop() {
		time.Sleep(3 * readingTime)
		next, changed := len(w.Images())+1, time.Now()
		site.show(b, fmt.Sprint("Approved ", len(times)))
		w.awaitImage(next)
		times = append(times, since(changed))
	}
	reportMedian(b, times)
}

// BenchmarkStopWhileStreaming goes from ctrl+c to the last message that the
// server hears, while the picture of a changing page streams.
func BenchmarkStopWhileStreaming(b *testing.B) {
	u := newUser(b)
	w, site := u.openSignalPage()
	defer u.quitLive(w)
	site.show(b, "go")
	var times []float64
	for b.Loop() {
		w.awaitImage(len(w.Images()) + 3)
		time.Sleep(rand.N(readingTime)) // so that the key falls anywhere between two images
		w.WaitUntil("the page is heard", func() bool { return site.heard.Load() != nil && time.Since(*site.heard.Load()) < 20*time.Millisecond })
		pressed := time.Now()
		w.Press(ptytest.CtrlC)
		w.WaitFor("STOPPED")
		time.Sleep(readingTime) // how long the server listens
		times = append(times, max(site.heard.Load().Sub(pressed).Seconds()*1000, 0))
		w.Press("c")
		w.WaitFor("WAITING FOR YOU")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(times), "worst-ms")
}
