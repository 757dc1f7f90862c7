package netgate

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
)

const (
	// announceWait is how long a connection waits to be expected. The browser
	// reports a WebSocket and connects it at the same time.
	announceWait = 5 * time.Second
	// maxUnsent bounds the requests remembered for one endpoint.
	maxUnsent = 64
)

// expectations are the endpoints that pages have asked for. Whatever else the
// browser wants, such as its vendor's services, is its own traffic.
type expectations struct {
	mu      sync.Mutex
	known   map[endpoint]*expectation
	changed broadcast.Signal
}

type expectation struct {
	unsent  []Request // announced since the last connection
	secure  bool
	refused bool // policy refused the last request before it got here
	failure error
}

// Expect announces a request that policy has admitted.
func (p *Proxy) Expect(request Request) { p.expected.announce(request, false) }

// Reject announces a WebSocket that policy has refused, and recorded as such.
func (p *Proxy) Reject(request Request) { p.expected.announce(request, true) }

// Failure returns why the last connection for a URL's host failed, or nil. The
// browser only knows that its proxy hung up.
func (p *Proxy) Failure(address string) error {
	target, _ := endpointOf(address)
	p.expected.mu.Lock()
	defer p.expected.mu.Unlock()
	if known := p.expected.known[target]; known != nil {
		return known.failure
	}
	return nil
}

func (e *expectations) announce(request Request, refused bool) {
	target, err := endpointOf(request.URL)
	if err != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known == nil {
		e.known = map[endpoint]*expectation{}
	}
	known := e.known[target]
	if known == nil {
		known = &expectation{}
		e.known[target] = known
	}
	known.refused, known.secure = refused, isSecure(request.URL)
	if !refused {
		known.unsent = append(known.unsent[max(0, len(known.unsent)-maxUnsent):], request)
	}
	e.changed.Notify()
}

// await reports whether a page has asked for target, and whether over TLS.
func (e *expectations) await(ctx context.Context, target endpoint) (wanted, secure bool) {
	ctx, cancel := context.WithTimeout(ctx, announceWait)
	defer cancel()
	for ctx.Err() == nil {
		e.mu.Lock()
		if known := e.known[target]; known != nil {
			defer e.mu.Unlock()
			return !known.refused, known.secure
		}
		changed := e.changed.Next()
		e.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false, false
}

// noteOutcome notes how a connection to target ended up. After a failure it returns
// the request that the connection was for, unless that is already accounted for.
func (e *expectations) noteOutcome(target endpoint, failure error) (Request, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := e.known[target]
	known.failure = failure
	if failure == nil || len(known.unsent) == 0 {
		known.unsent = nil
		return Request{}, false
	}
	request := known.unsent[0]
	known.unsent = known.unsent[1:]
	return request, true
}

// Ports is a set of loopback ports that belong to us or to the browser.
type Ports struct {
	mu    sync.Mutex
	taken map[uint16]bool
}

// Add puts a port out of every page's reach.
func (p *Ports) Add(port uint16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.taken == nil {
		p.taken = map[uint16]bool{}
	}
	p.taken[port] = true
}

func (p *Ports) remove(port uint16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, port)
}

func (p *Ports) holds(address netip.AddrPort) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken[address.Port()] && (address.Addr().IsLoopback() || address.Addr().IsUnspecified())
}
