package program

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/program/shim"
)

// server is the loopback port at which the program reaches tabstep. Each
// instance has a token of its own, and no web page is served whatever it knows.
type server struct {
	http *http.Server
	port int

	mu        sync.Mutex
	instances []*instance
}

func listen() (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open a port for the program: %w", err)
	}
	s := &server{port: listener.Addr().(*net.TCPAddr).Port}
	routes := http.NewServeMux()
	routes.Handle("GET /devtools/browser/{token}", s.guarded(serveClient))
	routes.Handle("GET /devtools/browser/{token}"+shim.LaunchSuffix, s.guarded(serveShim))
	routes.Handle("/model/{token}/{upstream}/{path...}", s.guarded(serveModel))
	routes.Handle("GET /json/version", shim.VersionHandler(s.offeredEndpoint))
	s.http = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = s.http.Serve(listener) }() // it ends with close
	return s, nil
}

func (s *server) close() { _ = s.http.Close() }

func (s *server) devToolsURL(token string) string {
	return fmt.Sprintf("ws://127.0.0.1:%d/devtools/browser/%s", s.port, token)
}

func (s *server) modelURL(token string) string {
	return fmt.Sprintf("http://127.0.0.1:%d/model/%s/", s.port, token)
}

func (s *server) add(in *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instances = append(s.instances, in)
}

func (s *server) remove(in *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instances = slices.DeleteFunc(s.instances, func(other *instance) bool { return other == in })
}

func (s *server) find(token string) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.instances {
		if subtle.ConstantTimeCompare([]byte(token), []byte(in.token)) == 1 {
			return in
		}
	}
	return nil
}

func (s *server) offeredEndpoint() (endpoint string, onOffer bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.instances {
		if in.launches.unconnected.Load() > 0 {
			return s.devToolsURL(in.token), true
		}
	}
	return "", false
}

func (s *server) guarded(serve func(*instance, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if in := s.find(r.PathValue("token")); in != nil && !shim.FromPage(r) {
			serve(in, w, r)
		} else {
			http.Error(w, "forbidden", http.StatusForbidden)
		}
	}
}

func serveModel(in *instance, w http.ResponseWriter, r *http.Request) {
	i, err := strconv.Atoi(r.PathValue("upstream"))
	if err != nil || i < 0 || i >= len(in.upstreams) {
		http.NotFound(w, r)
		return
	}
	in.proxy.Serve(w, r, in.upstreams[i], "/"+r.PathValue("path"))
}
