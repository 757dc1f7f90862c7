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

// door is the WebSocket endpoint through which a backend reaches its relay.
type door struct {
	server *http.Server
	port   int

	mu sync.Mutex
	// path holds the token. It is good for one connection, to wire.
	path string
	wire rodscreen.Wire
}

func openDoor() (*door, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the backend's port: %w", err)
	}
	d := &door{port: listener.Addr().(*net.TCPAddr).Port}
	d.server = &http.Server{Handler: d, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = d.server.Serve(listener) }() // It ends with close.
	return d, nil
}

func (d *door) close() error { return d.server.Close() }

// invite returns the URL at which one client can reach wire. Earlier ones stop working.
func (d *door) invite(wire rodscreen.Wire) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.path, d.wire = "/devtools/browser/"+rand.Text(), wire
	return fmt.Sprintf("ws://127.0.0.1:%d%s", d.port, d.path)
}

// admit returns nil for a stranger, and for a web page whatever it knows.
func (d *door) admit(r *http.Request) rodscreen.Wire {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Header.Get("Origin") != "" || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(d.path)) != 1 {
		return nil
	}
	wire := d.wire
	d.wire = nil
	return wire
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wire := d.admit(r)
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
