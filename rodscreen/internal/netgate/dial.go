package netgate

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout = 30 * time.Second
	// nextAddressDelay is how long one address has before the next is tried too.
	nextAddressDelay = 250 * time.Millisecond
	// vettedFor is how long [Proxy.Vet] trusts a look-up.
	vettedFor = 10 * time.Second
)

// Route is the way out to the network. Each nil field is the system's own.
type Route struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Upstream returns the user's proxy for a URL, or nil. The default follows
	// HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Upstream func(target *url.URL) (*url.URL, error)
}

func (r Route) withDefaults() Route {
	if r.Resolve == nil {
		r.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if r.Dial == nil {
		r.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address.String())
		}
	}
	if r.Upstream == nil {
		r.Upstream = httpproxy.FromEnvironment().ProxyFunc()
	}
	return r
}

// Refusal is the failure of a connection that was not allowed.
type Refusal struct{ Reason error }

func (r Refusal) Error() string { return r.Reason.Error() }

var (
	errUnexpected = errors.New("no page asked for this host")
	errOwnPort    = errors.New("this port belongs to tabstep or its browser")
)

// connect opens a connection for the browser. If via is not nil the connection
// leads to that HTTP proxy, and plain requests go to it in absolute form.
func (p *Proxy) connect(ctx context.Context, target endpoint, tunnel bool) (server net.Conn, via *url.URL, err error) {
	if p.config.Admit == nil {
		return nil, nil, errUnexpected
	}
	wanted, secure := p.expected.await(ctx, target)
	if !wanted {
		return nil, nil, errUnexpected
	}
	server, via, err = p.route(ctx, target, tunnel, tunnel && secure)
	request, found := p.expected.noteOutcome(target, err)
	if refusal, refused := errors.AsType[Refusal](err); refused && found && p.config.Refused != nil {
		p.config.Refused(request, refusal.Reason)
	}
	return server, via, err
}

func (p *Proxy) route(ctx context.Context, target endpoint, tunnel, secure bool) (net.Conn, *url.URL, error) {
	literal, _ := netip.ParseAddr(target.host)
	if err := p.admit(target, literal); err != nil {
		return nil, nil, err
	}
	scheme := "http"
	if secure {
		scheme = "https"
	}
	upstream, err := p.config.Upstream(&url.URL{Scheme: scheme, Host: target.String()})
	if err != nil {
		return nil, nil, err
	}
	if upstream != nil && !isLocalhost(target.host) {
		return p.viaUpstream(ctx, upstream, target, tunnel)
	}
	addresses, err := p.resolve(ctx, target.host)
	if err != nil {
		return nil, nil, err
	}
	var allowed []netip.Addr
	for _, address := range addresses {
		if err = p.admit(target, address); err == nil {
			allowed = append(allowed, address)
		}
	}
	if len(allowed) == 0 {
		return nil, nil, err
	}
	server, err := p.dial(ctx, allowed, target.port)
	return server, nil, err
}

// Vet judges a request that the browser will send without this proxy, by where
// its name leads from here. A name that is unknown here passes.
func (p *Proxy) Vet(ctx context.Context, request Request) error {
	target, err := endpointOf(request.URL)
	if err != nil {
		return err
	}
	if checked, known := p.vetted.Load(target); known && time.Since(checked.(time.Time)) < vettedFor {
		return nil
	}
	addresses, _ := p.resolve(ctx, target.host)
	for _, address := range addresses {
		// The browser may pick any of them.
		if refusal, refused := errors.AsType[Refusal](p.admit(target, address)); refused {
			p.config.Refused(request, refusal.Reason)
			return refusal
		}
	}
	p.vetted.Store(target, time.Now())
	return nil
}

func (p *Proxy) admit(target endpoint, address netip.Addr) error {
	dialled := netip.AddrPortFrom(address.Unmap(), target.port)
	if p.config.Own.holds(dialled) {
		return Refusal{errOwnPort}
	}
	if err := p.config.Admit(target.host, dialled); err != nil {
		return Refusal{err}
	}
	return nil
}

// resolve returns at least one address. Like a browser, it asks no name server
// about localhost or its subdomains.
func (p *Proxy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	if isLocalhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := attempt(ctx, p.config.Latch, dialTimeout, func(ctx context.Context) ([]netip.Addr, error) {
		return p.config.Resolve(ctx, host)
	})
	if err == nil && len(addresses) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addresses, err
}

// dial returns a connection to the first address that answers. The attempts
// overlap, so that a broken IPv6 route costs a moment and not a time-out.
func (p *Proxy) dial(life context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(life)
	defer cancel()
	won, lost := make(chan net.Conn), make(chan error, len(addresses))
	try := func(address netip.Addr) {
		conn, err := attempt(ctx, p.config.Latch, dialTimeout, func(ctx context.Context) (net.Conn, error) {
			return p.config.Dial(ctx, netip.AddrPortFrom(address.Unmap(), port))
		})
		if err != nil {
			lost <- err
			return
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			_ = conn.Close()
			lost <- ctx.Err()
		}
	}
	var failures []error
	for started := 0; len(failures) < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go try(addresses[started])
			started++
			next = time.After(nextAddressDelay)
		}
		select {
		case conn := <-won:
			return latchedConn{Conn: conn, latch: p.config.Latch, life: life}, nil
		case err := <-lost:
			failures = append(failures, err)
		case <-next:
		}
	}
	return nil, failures[0]
}

func isLocalhost(host string) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost")
}

func isSecure(address string) bool {
	return strings.HasPrefix(address, "https:") || strings.HasPrefix(address, "wss:")
}
