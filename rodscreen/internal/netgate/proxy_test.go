package netgate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// internet is a made-up network: whatever is dialled, only server answers.
type internet struct {
	server net.Addr
	names  map[string][]string

	mu       sync.Mutex
	resolved []string
	dialled  []string
	refused  []string
}

func (n *internet) note(list *[]string, item string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*list = append(*list, item)
}

func (n *internet) want(t *testing.T, what string, list *[]string, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(*list, want) {
		t.Errorf("%s %q, want %q", what, *list, want)
	}
}

func (n *internet) config() Config {
	return Config{
		Admit: func(host string, address netip.AddrPort) error {
			if ip := address.Addr(); host == "denied.test" || ip.IsPrivate() || ip.IsLinkLocalUnicast() {
				return errors.New("not allowed")
			}
			return nil
		},
		Refused: func(request Request, reason error) { n.note(&n.refused, request.URL+": "+reason.Error()) },
		Route: Route{
			Resolve: func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
				n.note(&n.resolved, host)
				for _, address := range n.names[host] {
					addresses = append(addresses, netip.MustParseAddr(address))
				}
				return addresses, nil
			},
			Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
				n.note(&n.dialled, address.String())
				return net.Dial("tcp", n.server.String())
			},
			Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
		},
	}
}

func listen(t *testing.T, config Config) *Proxy {
	t.Helper()
	p, err := Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func hello(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
	t.Cleanup(server.Close)
	return server
}

func get(p *Proxy, transport *http.Transport, address string) (string, error) {
	transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(p.URL()) }
	defer transport.CloseIdleConnections()
	p.Expect(Request{http.MethodGet, address})
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// send opens a connection to the proxy and writes text to it.
func send(t *testing.T, p *Proxy, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", p.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	return conn
}

// rawServer returns a loopback address and a function that accepts on it.
func rawServer(t *testing.T) (net.Addr, func() net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr(), func() net.Conn {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return conn
	}
}

func expectText(t *testing.T, from io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(from, got); err != nil || string(got) != want {
		t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func TestHostsAreJudgedByNameAndByTheAddressDialled(t *testing.T) {
	for _, test := range []struct {
		url      string
		resolved []string
		dialled  []string
	}{
		{"http://public.test/", []string{"public.test"}, []string{"203.0.113.5:80"}},
		{"http://mixed.test:8080/", []string{"mixed.test"}, []string{"203.0.113.6:8080"}},
		{"http://app.localhost:81/", nil, []string{"127.0.0.1:81"}},
		{"http://denied.test/", nil, nil},
		{"https://denied.test/", nil, nil},
		{"http://intranet.test/", []string{"intranet.test"}, nil},
		{"https://mapped.test/", []string{"mapped.test"}, nil},
		{"http://[fe80::1]/", nil, nil},
	} {
		t.Run(test.url, func(t *testing.T) {
			n := &internet{server: hello(t).Listener.Addr(), names: map[string][]string{
				"public.test": {"203.0.113.5"}, "mixed.test": {"10.0.0.1", "203.0.113.6"},
				"intranet.test": {"192.168.0.9"}, "mapped.test": {"::ffff:10.1.1.1"},
			}}
			p := listen(t, n.config())
			body, err := get(p, &http.Transport{}, test.url)
			n.want(t, "resolved", &n.resolved, test.resolved...)
			if test.dialled != nil {
				if body != "hello" || n.dialled[0] != test.dialled[0] {
					t.Errorf("got %q, %v from %v", body, err, n.dialled)
				}
				return
			}
			n.want(t, "dialled", &n.dialled)
			n.want(t, "refused", &n.refused, test.url+": not allowed")
			if _, refused := errors.AsType[Refusal](p.Failure(test.url)); err == nil || !refused {
				t.Errorf("error %v and failure %v, want a refusal", err, p.Failure(test.url))
			}
		})
	}
}

func TestOwnPortsAreOutOfReach(t *testing.T) {
	n := &internet{server: hello(t).Listener.Addr(), names: map[string][]string{"rebound.test": {"127.0.0.1"}}}
	config := n.config()
	config.Own = &Ports{}
	p, other := listen(t, config), listen(t, config)
	for _, port := range []uint16{p.port(), other.port()} {
		for _, host := range []string{"127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]", "rebound.test"} {
			if _, err := get(p, &http.Transport{}, fmt.Sprintf("http://%s:%d/", host, port)); err == nil {
				t.Errorf("%s reached our port", host)
			}
		}
	}
	n.want(t, "dialled", &n.dialled)
}

func TestTheBrowsersOwnTrafficIsNeitherResolvedNorReported(t *testing.T) {
	t.Parallel()
	n := &internet{server: hello(t).Listener.Addr()}
	deadEnd := n.config()
	deadEnd.Admit = nil
	for _, config := range []Config{deadEnd, n.config()} {
		expectText(t, send(t, listen(t, config), "CONNECT updates.test:443 HTTP/1.1\r\n\r\n"), "HTTP/1.1 502")
	}
	n.want(t, "resolved", &n.resolved)
	n.want(t, "dialled", &n.dialled)
	n.want(t, "refused", &n.refused)
}

func TestAWebSocketMayBeAnnouncedAfterItConnects(t *testing.T) {
	n := &internet{server: hello(t).Listener.Addr()}
	p := listen(t, n.config())
	admitted := send(t, p, "CONNECT 203.0.113.1:80 HTTP/1.1\r\n\r\n")
	rejected := send(t, p, "CONNECT 203.0.113.2:80 HTTP/1.1\r\n\r\n")
	p.Expect(Request{http.MethodGet, "ws://203.0.113.1/feed"})
	p.Reject(Request{http.MethodGet, "ws://203.0.113.2/feed"})
	expectText(t, admitted, "HTTP/1.1 200")
	expectText(t, rejected, "HTTP/1.1 502")
	n.want(t, "dialled", &n.dialled, "203.0.113.1:80")
}

func TestHTTP2RunsThroughTheTunnel(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	n := &internet{server: server.Listener.Addr()}
	if body, err := get(listen(t, n.config()), server.Client().Transport.(*http.Transport), server.URL); body != "HTTP/2.0" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestPlainRequestsArriveAsTheBrowserWouldSendThem(t *testing.T) {
	address, accept := rawServer(t)
	p := listen(t, (&internet{server: address}).config())
	p.Expect(Request{http.MethodPost, "http://203.0.113.1/100%?a;b"})
	const rest = "Connection: keep-alive\r\nx-lower: 1\r\nContent-Length: 6\r\n\r\n\r\n\r\n\x00\xff"
	client := send(t, p, strings.Repeat("POST http://203.0.113.1/100%?a;b HTTP/1.1\r\nProxy-"+rest, 2)+"GET http://denied.test/ HTTP/1.1\r\n\r\n")
	got, err := io.ReadAll(accept())
	if want := strings.Repeat("POST /100%?a;b HTTP/1.1\r\n"+rest, 2); string(got) != want || err != nil {
		t.Errorf("the server read %q, %v; want %q and nothing meant for another host", got, err, want)
	}
	_ = client.Close()
}

func TestTheUsersProxyIsUsed(t *testing.T) {
	address, accept := rawServer(t)
	for name, value := range map[string]string{"HTTPS_PROXY": "http://ada:pw@10.0.0.1:3128", "HTTP_PROXY": "socks5://10.0.0.2", "NO_PROXY": "direct.test"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	n := &internet{server: address, names: map[string][]string{"direct.test": {"203.0.113.9"}}}
	config := n.config()
	config.Upstream = nil
	p := listen(t, config)
	for _, target := range []string{"https://shop.test/", "http://shop.test/", "https://direct.test/", "https://denied.test/"} {
		p.Expect(Request{http.MethodGet, target})
	}

	client, upstream := send(t, p, "CONNECT shop.test:443 HTTP/1.1\r\n\r\n"), accept()
	expectText(t, upstream, "CONNECT shop.test:443 HTTP/1.1\r\nHost: shop.test:443\r\nProxy-Authorization: Basic YWRhOnB3\r\n\r\n")
	_, _ = io.WriteString(upstream, "HTTP/1.1 200 Fine\r\n\r\nearly")
	expectText(t, client, "HTTP/1.1 200 OK\r\n\r\nearly")

	send(t, p, "GET http://shop.test/ HTTP/1.1\r\n\r\n")
	socks := accept()
	expectText(t, socks, "\x05\x01\x00")
	_, _ = io.WriteString(socks, "\x05\x00")
	expectText(t, socks, "\x05\x01\x00\x03\x09shop.test\x00\x50")
	_, _ = io.WriteString(socks, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	expectText(t, socks, "GET / HTTP/1.1\r\n\r\n")

	expectText(t, send(t, p, "CONNECT direct.test:443 HTTP/1.1\r\n\r\n"), "HTTP/1.1 200")
	expectText(t, send(t, p, "CONNECT denied.test:443 HTTP/1.1\r\n\r\n"), "HTTP/1.1 502")
	n.want(t, "resolved", &n.resolved, "direct.test")
	n.want(t, "dialled", &n.dialled, "10.0.0.1:3128", "10.0.0.2:1080", "203.0.113.9:443")
}

func TestPlainRequestsGoToAnHTTPProxyInAbsoluteForm(t *testing.T) {
	address, accept := rawServer(t)
	config := (&internet{server: address}).config()
	config.Upstream = func(*url.URL) (*url.URL, error) { return url.Parse("http://ada:pw@10.0.0.1") }
	p := listen(t, config)
	p.Expect(Request{http.MethodGet, "http://shop.test/a"})
	send(t, p, "GET http://shop.test/a HTTP/1.1\r\nHost: shop.test\r\n\r\n")
	expectText(t, accept(), "GET http://shop.test/a HTTP/1.1\r\nHost: shop.test\r\nProxy-Authorization: Basic YWRhOnB3\r\n\r\n")
}

func TestAnAddressThatHangsDoesNotBlockTheNext(t *testing.T) {
	n := &internet{server: hello(t).Listener.Addr(), names: map[string][]string{"shop.test": {"2001:db8::1", "203.0.113.1"}}}
	config := n.config()
	dial := config.Dial
	config.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		if address.Addr().Is6() {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return dial(ctx, address)
	}
	if body, err := get(listen(t, config), &http.Transport{}, "http://shop.test/"); body != "hello" {
		t.Errorf("got %q, %v", body, err)
	}
}

// stalledTunnel returns a proxy in the middle of writing payload to a peer that
// has read one byte. The pipe has no buffer, so what the peer reads is what left.
func stalledTunnel(t *testing.T, latch *Latch, payload []byte) (*Proxy, net.Conn) {
	near, peer := net.Pipe()
	config := (&internet{}).config()
	config.Latch = latch
	config.Dial = func(context.Context, netip.AddrPort) (net.Conn, error) { return near, nil }
	p := listen(t, config)
	p.Expect(Request{http.MethodGet, "wss://203.0.113.1/"})
	client := send(t, p, "CONNECT 203.0.113.1:443 HTTP/1.1\r\n\r\n")
	go func() { _, _ = client.Write(payload) }()
	expectText(t, peer, string(payload[:1]))
	return p, peer
}

func TestShutInterruptsAStalledWriteAndOpenLosesNothing(t *testing.T) {
	payload := make([]byte, 1<<20)
	_, _ = rand.Read(payload)
	latch := &Latch{}
	_, peer := stalledTunnel(t, latch, payload)
	got := bytes.NewBuffer(bytes.Clone(payload[:1]))
	for range 5 {
		latch.Shut()
		_ = peer.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
		if n, _ := peer.Read(make([]byte, 1)); n != 0 {
			t.Fatal("a byte left after Shut returned")
		}
		_ = peer.SetReadDeadline(time.Time{})
		latch.Open()
		_, _ = io.CopyN(got, peer, 1000)
	}
	_, _ = io.CopyN(got, peer, int64(len(payload)-got.Len()))
	if !bytes.Equal(got.Bytes(), payload) {
		t.Error("the stream changed across stops")
	}
}

func TestSealDropsWhatAStopWasHolding(t *testing.T) {
	latch := &Latch{}
	p, peer := stalledTunnel(t, latch, []byte("an order"))
	latch.Shut()
	p.Seal()
	latch.Open()
	if rest, _ := io.ReadAll(peer); len(rest) != 0 {
		t.Errorf("%q left", rest)
	}
}

func TestShutCancelsADialAndOpenMakesItAgain(t *testing.T) {
	config := (&internet{server: hello(t).Listener.Addr()}).config()
	config.Latch = &Latch{}
	dial, dialling := config.Dial, make(chan struct{})
	var first sync.Once
	config.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		first.Do(func() {
			close(dialling)
			<-ctx.Done()
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return dial(ctx, address)
	}
	p := listen(t, config)
	p.Expect(Request{http.MethodGet, "http://203.0.113.1/"})
	client := send(t, p, "GET http://203.0.113.1/ HTTP/1.1\r\nHost: a\r\n\r\n")
	<-dialling
	config.Latch.Shut()
	config.Latch.Open()
	expectText(t, bufio.NewReader(client), "HTTP/1.1 200")
}
