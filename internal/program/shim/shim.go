// Package shim is the program that a browser library starts in place of
// Chromium. It starts no browser: it joins the library to the run that
// supervises it, over the pipe or the port that the library asked for.
package shim

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

const (
	// Command is the hidden tabstep command that runs the shim.
	Command = "browser-shim"
	// LaunchSuffix follows the run's DevTools URL in the address where a shim reports.
	LaunchSuffix = "/launch"
	// InUse is sent to a shim once its library has made a first call.
	InUse = "in use"
	// LibraryVariable is set by a preload, to the name and version of the library that launches.
	LibraryVariable = "TABSTEP_LIBRARY"
	// MaxMessage bounds a DevTools call, which may carry a file or a response body.
	MaxMessage = 256 << 20
)

// Launch is what a shim tells the run.
type Launch struct {
	Args    []string `json:"args"`
	Library string   `json:"library"`
}

// Flag returns the value of a browser flag, and whether it was given.
func (l Launch) Flag(name string) (value string, given bool) {
	for _, arg := range l.Args {
		if flag, text, _ := strings.Cut(arg, "="); flag == name {
			value, given = text, true
		}
	}
	return value, given
}

// Run acts as a browser until the library closes it or the run ends. Endpoint is the run's DevTools URL.
func Run(ctx context.Context, endpoint string, launch Launch, stderr io.Writer) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	control, err := dial(ctx, endpoint+LaunchSuffix)
	if err != nil {
		return err
	}
	defer control.CloseNow()          //nolint:errcheck // The run may have gone first.
	report, _ := json.Marshal(launch) // it holds only text
	if err := control.Write(ctx, websocket.MessageText, report); err != nil {
		return err
	}
	if _, _, err := control.Read(ctx); err != nil { // the run has taken note
		return err
	}
	var inUse atomic.Bool
	go func() {
		defer end()
		for {
			if _, _, err := control.Read(ctx); err != nil {
				return
			}
			inUse.Store(true)
		}
	}()
	if _, piped := launch.Flag("--remote-debugging-pipe"); piped {
		return servePipe(ctx, endpoint, os.NewFile(3, "calls"), os.NewFile(4, "answers"))
	}
	return servePort(ctx, endpoint, launch, &inUse, stderr)
}

func dial(ctx context.Context, address string) (*websocket.Conn, error) {
	direct := &http.Client{Transport: &http.Transport{}}
	socket, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, errors.New("the run that this browser belongs to has ended; start the program with tabstep exec")
	}
	socket.SetReadLimit(-1)
	return socket, nil
}

// servePipe passes on messages that end with a zero byte, as Chromium's pipe does.
func servePipe(ctx context.Context, endpoint string, calls io.Reader, answers io.Writer) error {
	socket, err := dial(ctx, endpoint)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // The run may have gone first.
	// The answer to Browser.close must be passed on first, so the end of the
	// socket ends this function, and the end of ctx only shortly afterwards.
	reading, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	go func() {
		defer stop()
		for in := bufio.NewReader(calls); ; {
			call, err := in.ReadBytes(0)
			if err != nil || socket.Write(reading, websocket.MessageText, call[:len(call)-1]) != nil {
				return
			}
		}
	}()
	for {
		_, message, err := socket.Read(reading)
		if err != nil {
			return nil // either side has closed the browser
		}
		if _, err := answers.Write(append(message, 0)); err != nil {
			return nil
		}
	}
}

// servePort announces the run's own endpoint, in each way that libraries look for one.
func servePort(ctx context.Context, endpoint string, launch Launch, inUse *atomic.Bool, stderr io.Writer) error {
	if port, _ := launch.Flag("--remote-debugging-port"); port != "" && port != "0" {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port))
		if err != nil {
			return err
		}
		offered := func() (string, bool) { return endpoint, !inUse.Load() }
		server := &http.Server{Handler: VersionHandler(offered), ReadHeaderTimeout: 10 * time.Second}
		defer server.Close() //nolint:errcheck // The process is ending.
		go func() { _ = server.Serve(listener) }()
	} else if profile, _ := launch.Flag("--user-data-dir"); profile != "" {
		address, err := url.Parse(endpoint)
		if err != nil {
			return err
		}
		file := filepath.Join(profile, "DevToolsActivePort")
		if os.WriteFile(file, []byte(address.Port()+"\n"+address.Path), 0o600) == nil {
			defer os.Remove(file) //nolint:errcheck // The library may have removed its profile.
		}
	}
	if _, err := fmt.Fprintf(stderr, "\nDevTools listening on %s\n", endpoint); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// VersionHandler serves /json/version with the endpoint, which holds the token.
// Some libraries have no other way to learn it. So it is on offer only from a
// launch until that library has connected, and never to a web page.
func VersionHandler(offered func() (endpoint string, onOffer bool)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch endpoint, onOffer := offered(); {
		case !onOffer || FromPage(r):
			http.Error(w, "forbidden", http.StatusForbidden)
		case strings.TrimSuffix(r.URL.Path, "/") != "/json/version":
			http.NotFound(w, r)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]string{"Browser": "tabstep", "Protocol-Version": "1.3", "webSocketDebuggerUrl": endpoint})
		}
	}
}

// FromPage reports whether a request to a loopback port may come from a web page.
func FromPage(r *http.Request) bool {
	host, _, _ := net.SplitHostPort(r.Host)
	return r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" || host != "127.0.0.1" && host != "localhost"
}
