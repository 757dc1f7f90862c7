package program

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/internal/program/shim"
)

// launches follows the browsers that the program believes it has started.
type launches struct {
	// closed is told when the program closes its browser, and used when a client makes its first call.
	closed, used broadcast.Signal
	// unconnected counts the launches on a port whose library has made no call yet.
	unconnected atomic.Int32

	mu      sync.Mutex
	library recognize.Library
	running int
}

func (l *launches) closeAll() { l.closed.Notify() }

// libraryOf returns the library of the last launch, or else the one that a client names itself.
func (l *launches) libraryOf(userAgent string) recognize.Library {
	l.mu.Lock()
	defer l.mu.Unlock()
	if library := recognize.Identify(userAgent); library.Name != "" && l.library.Name == "" {
		return library
	}
	return l.library
}

// begin reports whether no other launch is still running.
func (l *launches) begin(launch shim.Launch) (alone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.library = recognize.Identify(launch.Library)
	l.running++
	return l.running == 1
}

func (l *launches) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
}

// serveShim keeps a shim alive for as long as its browser should seem to run.
func serveShim(in *instance, w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // The shim may have gone first.
	socket.SetReadLimit(shim.MaxMessage)
	_, report, err := socket.Read(in.ctx)
	if err != nil {
		return
	}
	launch := devtools.Decode[shim.Launch](json.RawMessage(report))
	closed, used := in.launches.closed.Next(), in.launches.used.Next()
	if !in.launches.begin(launch) {
		in.log.notice("the program started a second browser; both are the run's one browser, with the same tabs and cookies")
	}
	defer in.launches.end()
	if dropped := launch.Dropped(); len(dropped) > 0 {
		in.log.notice("these launch options were dropped: " + strings.Join(dropped, ", "))
	}
	if launch.WantsWindow() && !in.Headful {
		in.log.notice("the program asked for a browser window, which was dropped; give --headful to see one")
	}
	connected := func() {}
	if _, piped := launch.Flag("--remote-debugging-pipe"); !piped {
		in.launches.unconnected.Add(1)
		connected = sync.OnceFunc(func() { in.launches.unconnected.Add(-1) })
	}
	defer connected()
	ctx := socket.CloseRead(in.ctx)
	for message := "noted"; socket.Write(ctx, websocket.MessageText, []byte(message)) == nil; message, used = shim.InUse, nil {
		select {
		case <-used:
			connected()
		case <-closed:
			return
		case <-ctx.Done():
			return
		}
	}
}
