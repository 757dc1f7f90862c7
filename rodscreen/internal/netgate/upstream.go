package netgate

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// viaUpstream connects through the user's own proxy. That proxy is the user's
// choice and no page's, so policy does not judge its address.
func (p *Proxy) viaUpstream(ctx context.Context, upstream *url.URL, target endpoint, tunnel bool) (net.Conn, *url.URL, error) {
	conn, err := p.dialUpstream(ctx, upstream)
	if err != nil {
		return nil, nil, fmt.Errorf("reach the proxy %s: %w", upstream.Host, err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	switch {
	case upstream.Scheme == "socks5" || upstream.Scheme == "socks5h":
		dialer, err := proxy.FromURL(upstream, connected{conn})
		if err == nil {
			_, err = dialer.Dial("tcp", target.String())
		}
		return conn, nil, err
	case tunnel:
		through, err := requestTunnel(conn, upstream, target)
		return through, nil, err
	}
	return conn, upstream, nil
}

func (p *Proxy) dialUpstream(ctx context.Context, upstream *url.URL) (net.Conn, error) {
	at, err := endpointOf(upstream.Scheme + "://" + upstream.Host)
	if err != nil {
		return nil, err
	}
	addresses, err := p.resolve(ctx, at.host)
	if err != nil {
		return nil, err
	}
	conn, err := p.dial(ctx, addresses, at.port)
	if err == nil && upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: at.host})
	}
	return conn, err
}

func requestTunnel(conn net.Conn, upstream *url.URL, target endpoint) (net.Conn, error) {
	if _, err := fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", target, credentials(upstream)); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	reply, err := http.ReadResponse(reader, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the proxy %s answered %s", upstream.Host, reply.Status)
	}
	return bufferedConn{conn, reader}, nil
}

// credentials returns the header line that signs in to upstream, if it needs one.
func credentials(upstream *url.URL) string {
	if upstream.User == nil {
		return ""
	}
	password, _ := upstream.User.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(upstream.User.Username()+":"+password)) + "\r\n"
}

// connected is a dialler whose connection is already open.
type connected struct{ conn net.Conn }

func (c connected) Dial(string, string) (net.Conn, error) { return c.conn, nil }

// bufferedConn reads on from a reader that may have read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }
