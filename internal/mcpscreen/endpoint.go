package mcpscreen

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/rodscreen"
)

// maxMessage bounds a DevTools call; a backend's injected script is under 1 MiB.
const maxMessage = 16 << 20

// endpoint is the WebSocket endpoint through which a backend reaches its relay.
type endpoint struct {
	server *http.Server
	port   int

	mu sync.Mutex
	// path holds the token. It is good for one connection, to wire.
	path string
	wire rodscreen.Wire
}

func openEndpoint() (*endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the backend's port: %w", err)
	}
	e := &endpoint{port: listener.Addr().(*net.TCPAddr).Port}
	e.server = &http.Server{Handler: e, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = e.server.Serve(listener) }() // It ends with close.
	return e, nil
}

func (e *endpoint) close() error { return e.server.Close() }

// issueURL returns the URL at which one client can reach wire. Earlier ones stop working.
func (e *endpoint) issueURL(wire rodscreen.Wire) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.path, e.wire = "/devtools/browser/"+rand.Text(), wire
	return fmt.Sprintf("ws://127.0.0.1:%d%s", e.port, e.path)
}

// admit returns nil without the token, and for any web page.
func (e *endpoint) admit(r *http.Request) rodscreen.Wire {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.Header.Get("Origin") != "" || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(e.path)) != 1 {
		return nil
	}
	wire := e.wire
	e.wire = nil
	return wire
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wire := e.admit(r)
	if wire == nil {
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	socket.SetReadLimit(maxMessage)
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer socket.CloseNow() //nolint:errcheck // The backend may have gone first.
	go func() {
		defer hangUp()
		for {
			message, err := wire.Receive()
			if err != nil || socket.Write(ctx, websocket.MessageText, message) != nil {
				return
			}
		}
	}()
	for {
		_, message, err := socket.Read(ctx)
		if err != nil || wire.Send(message) != nil {
			return
		}
	}
}
