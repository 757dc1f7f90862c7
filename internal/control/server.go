package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabstep/tabstep/session"
)

// closeGrace is how long Close lets clients take their last answers.
const closeGrace = 2 * time.Second

// Server offers one run to other processes. It speaks HTTP, one request to a
// connection at a time, so a stop never waits behind another request.
type Server struct {
	run       session.Controller
	path      string
	http      *http.Server
	closing   chan struct{}
	close     sync.Once
	watchers  atomic.Int64
	terminals terminals
}

// Serve offers run under runID in the data folder home, until Close.
func Serve(home, runID string, run session.Controller) (*Server, error) {
	_, _ = Find(context.Background(), home) // Find removes dead sockets.
	// A fork reuses its run's id; the random part keeps it clear of a dead socket.
	path := filepath.Join(socketDir(home), runID+"."+rand.Text()[:6]+socketSuffix)
	listener, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("open the run's control socket: %w; set TABSTEP_HOME to a writable folder on a local disk", err)
	}
	server := &Server{run: run, path: path, closing: make(chan struct{})}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/stop", handler(server.stop))
	routes.Handle("POST /v1/abandon", handler(server.abandon))
	routes.Handle("POST /v1/command", handler(server.command))
	routes.HandleFunc("GET /v1/snapshots", server.snapshots)
	routes.Handle("GET /v1/frames/{id}", numbered(server.frame))
	routes.Handle("GET /v1/turns/{id}", numbered(asJSON(run.Turn)))
	routes.Handle("GET /v1/events/{id}", numbered(asJSON(run.Events)))
	routes.HandleFunc("GET /v1/summaries", server.summaries)
	if previewer, ok := run.(session.Previewer); ok {
		routes.Handle("GET /v1/previews/{id}", numbered(previewAfter(previewer)))
	}
	server.http = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.http.Serve(listener) }()
	return server, nil
}

// Watched reports whether a client follows the run.
func (s *Server) Watched() bool { return s.watchers.Load() > 0 }

// Close sends every client the last snapshot and removes the socket.
func (s *Server) Close() {
	s.close.Do(func() {
		_ = os.Remove(s.path)
		close(s.closing)
		ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
		defer cancel()
		if s.http.Shutdown(ctx) != nil {
			_ = s.http.Close()
		}
	})
}

// handler answers an error with its text, which the client returns unchanged.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	if err := h(out, request); err != nil {
		http.Error(out, err.Error(), http.StatusConflict)
	}
}

type loader func(ctx context.Context, out http.ResponseWriter, id int) error

func numbered(load loader) handler {
	return func(out http.ResponseWriter, request *http.Request) error {
		id, err := strconv.Atoi(request.PathValue("id"))
		if err != nil {
			return err
		}
		return load(request.Context(), out, id)
	}
}

func asJSON[ID ~int, T any](load func(context.Context, ID) (T, error)) loader {
	return func(ctx context.Context, out http.ResponseWriter, id int) error {
		value, err := load(ctx, ID(id))
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(value)
	}
}

func (s *Server) stop(http.ResponseWriter, *http.Request) error { return s.run.Stop() }

func (s *Server) command(_ http.ResponseWriter, request *http.Request) error {
	var command session.Command
	if err := json.NewDecoder(request.Body).Decode(&command); err != nil {
		return err
	}
	return s.run.Send(request.Context(), command)
}

func (s *Server) frame(ctx context.Context, out http.ResponseWriter, id int) error {
	frame, err := s.run.Frame(ctx, session.FrameID(id))
	if err != nil {
		return err
	}
	return writeFrame(out, frame)
}

// snapshots streams deltas, to a client that counts as an operator.
func (s *Server) snapshots(out http.ResponseWriter, request *http.Request) {
	s.watchers.Add(1)
	defer s.watchers.Add(-1)
	if id := request.URL.Query().Get("terminal"); id != "" {
		s.terminals.add(id)
		defer s.terminals.remove(id)
	}
	var sent session.Snapshot
	stream(s, out, request, func(now session.Snapshot) delta {
		change := deltaBetween(sent, now)
		sent = now
		return change
	})
}

// summaries streams snapshots without their bulk, for a list of runs.
func (s *Server) summaries(out http.ResponseWriter, request *http.Request) {
	stream(s, out, request, func(now session.Snapshot) session.Snapshot {
		summary := session.Snapshot{
			Recording: session.Recording{Run: now.Run}, Live: now.Live,
			State: now.State, Since: now.Since, Notice: now.Notice, Pausing: now.Pausing,
		}
		for _, item := range now.Queue {
			summary.Queue = append(summary.Queue, session.Pending{
				ID: item.ID, Kind: item.Kind, Step: item.Step, Summary: item.Summary, Background: item.Background, Since: item.Since,
			})
		}
		return summary
	})
}

// stream writes a line for each change of the run. A slow client skips states, and holds up nobody.
func stream[Line any](s *Server, out http.ResponseWriter, request *http.Request, line func(session.Snapshot) Line) {
	for last := false; ; {
		now, changed := s.run.Snapshot()
		if json.NewEncoder(out).Encode(line(now)) != nil || http.NewResponseController(out).Flush() != nil || last {
			return
		}
		select {
		case <-changed:
		case <-s.closing:
			last = true
		case <-request.Context().Done():
			return
		}
	}
}
