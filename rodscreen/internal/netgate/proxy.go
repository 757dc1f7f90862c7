// Package netgate is the proxy through which a browser context reaches the
// network. It opens only connections that a page asked for and that policy
// allows at the address dialled, never looks inside TLS, and can be stopped
// between any two bytes.
package netgate

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// LocalDomain ends the names that [Config.Local] answers. They are never resolved.
const LocalDomain = ".tabstep.invalid"

// Config describes a proxy. One with no Admit is a dead end: it dials nothing.
type Config struct {
	// Admit returns nil if host may be dialled at address. It is first asked
	// about the name alone, with the zero netip.Addr.
	Admit func(host string, address netip.AddrPort) error
	// Refused is told of each expected request that Admit or Own kept in.
	Refused func(request Request, reason error)
	// Local answers a plain HTTP request for a name in LocalDomain.
	Local func(request *http.Request, reply io.Writer)
	// Latch, if not nil, holds every look-up, dial and outgoing byte while shut.
	Latch *Latch
	// Own, if not nil, lists further loopback ports that no page may reach.
	Own *Ports
	Route
}

// Request is something that a page is about to send.
type Request struct{ Method, URL string }

// Proxy is an HTTP proxy on a loopback port.
type Proxy struct {
	config   Config
	listener net.Listener
	life     context.Context
	end      context.CancelFunc
	serving  sync.WaitGroup
	expected expectations
	vetted   sync.Map // endpoint to time.Time
}

// Listen starts a proxy.
func Listen(config Config) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the browser's proxy: %w", err)
	}
	if config.Latch == nil {
		config.Latch = &Latch{}
	}
	if config.Own == nil {
		config.Own = &Ports{}
	}
	config.Route = config.withDefaults()
	p := &Proxy{config: config, listener: listener}
	p.life, p.end = context.WithCancel(context.Background())
	config.Own.Add(p.port())
	p.serving.Go(p.accept)
	return p, nil
}

// URL is the proxy's address as Chromium takes it.
func (p *Proxy) URL() string { return "http://" + p.listener.Addr().String() }

func (p *Proxy) port() uint16 { return p.listener.Addr().(*net.TCPAddr).AddrPort().Port() }

// Seal ends every connection and drops the bytes that a stop was holding. The
// port stays taken until Close, so that the browser cannot find a stranger on it.
func (p *Proxy) Seal() { p.end() }

// Close seals the proxy and frees its port.
func (p *Proxy) Close() {
	p.Seal()
	if p.listener.Close() == nil {
		p.config.Own.remove(p.port())
	}
	p.serving.Wait()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err == nil {
			p.serving.Go(func() { p.serve(client) })
			continue
		}
		select {
		case <-p.life.Done():
			return
		case <-time.After(50 * time.Millisecond): // out of descriptors, for now
		}
	}
}

// serve handles one connection from the browser. A failure just closes it: an
// error page of ours would look to the page like the server's answer.
func (p *Proxy) serve(client net.Conn) {
	ctx, hangUp := context.WithCancel(p.life)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	reader := bufio.NewReader(client)
	first, err := readHead(reader)
	switch {
	case err != nil || ctx.Err() != nil:
	case first.method == http.MethodConnect:
		p.tunnel(ctx, first, reader, client, hangUp)
	case strings.HasSuffix(first.target.host, LocalDomain):
		if request, err := first.request(); err == nil && p.config.Local != nil {
			p.config.Local(request, client)
		}
	default:
		p.relay(ctx, first, reader, client, hangUp)
	}
}

// tunnel carries TLS and WebSockets, untouched.
func (p *Proxy) tunnel(ctx context.Context, first head, reader io.Reader, client net.Conn, hangUp func()) {
	server, _, err := p.connect(ctx, first.target, true)
	if err != nil {
		_, _ = io.WriteString(client, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	p.serving.Go(func() {
		_, _ = io.Copy(client, server)
		hangUp()
	})
	_, _ = io.Copy(server, reader)
}

// endpoint is a host, in lower case and without brackets, and a port.
type endpoint struct {
	host string
	port uint16
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, fmt.Sprint(e.port)) }

// endpointOf reads the endpoint of a URL that the browser has normalised. It
// leaves the path alone, where browsers allow more than net/url does.
func endpointOf(address string) (endpoint, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	parsed, err := url.Parse(scheme + "://" + authority[strings.LastIndex(authority, "@")+1:])
	if err != nil || parsed.Hostname() == "" {
		return endpoint{}, fmt.Errorf("%q names no host", address)
	}
	port := parsed.Port()
	switch {
	case port != "":
	case scheme == "https" || scheme == "wss":
		port = "443"
	case strings.HasPrefix(scheme, "socks"):
		port = "1080"
	default:
		port = "80"
	}
	number, err := netip.ParseAddrPort("0.0.0.0:" + port)
	return endpoint{strings.ToLower(parsed.Hostname()), number.Port()}, err
}
