package webuse

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// lastSessionProtocol is the newest protocol that has sessions.
	lastSessionProtocol = "2025-11-25"
	// idleSession frees the sessions of clients that left without closing them.
	idleSession = 24 * time.Hour
)

// Listen opens address for [Server.ServeStreamable]. It must be on loopback.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address with a port; write for example 127.0.0.1:8931, and use an SSH tunnel to reach it from elsewhere", address)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// ServeStreamable serves streamable HTTP to the clients that present token,
// until the operator quits the run or ctx ends. Call Close afterwards.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token string) error {
	if token == "" {
		return errors.New("the bearer token is empty")
	}
	server := &http.Server{Handler: guarded(token, s.watched(s.streamable())), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-s.quit:
		s.drainCalls(ctx)
	case <-ctx.Done():
	}
	return server.Close()
}

// streamable serves every protocol. The SDK needs one handler for those with
// sessions, and another for the later ones.
func (s *Server) streamable() http.Handler {
	server := func(*http.Request) *mcp.Server { return s.mcp }
	stateful := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{SessionTimeout: idleSession})
	stateless := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(versionHeader) > lastSessionProtocol && r.Header.Get(sessionHeader) == "" {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

// guarded refuses all web pages, and clients without the token.
func guarded(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" {
			if parsed, err := url.Parse(origin); err != nil || parsed.Host != r.Host {
				http.Error(w, "requests from web pages are refused", http.StatusForbidden)
				return
			}
		}
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="tabstep"`)
			http.Error(w, "send the header Authorization: Bearer TOKEN; tabstep mcp says at its start where the token is", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// watched queues calls and notices clients that leave. The SDK does
// neither: it lets a handler run on after its request was dropped. The loss of a
// client's idle GET stream means nothing: some clients drop it every five minutes.
func (s *Server) watched(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := r.Header.Get(sessionHeader)
		switch r.Method {
		case http.MethodPost:
			p := s.queue.join(r.Context(), true)
			defer p.leave()
			p.stamp(r.Header)
		case http.MethodDelete:
			s.abandon(client)
		}
		next.ServeHTTP(w, r)
	})
}

// abandon withdraws what a departed client left pending.
func (s *Server) abandon(client string) {
	if r := s.currentRun(); r != nil {
		if j := r.newest.Load(); j != nil && client != "" && j.ownedBy(client) {
			j.Withdraw("the client that sent it went away")
		}
	}
}
