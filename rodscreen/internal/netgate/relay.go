package netgate

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// maxHead is a little over the longest URL that Chromium sends.
const maxHead = 3 << 20

// head is a request up to its body. It is kept as text, because net/http would
// reorder and respell the headers and refuse URLs that browsers allow.
type head struct {
	method, address, version string
	headers                  []string // whole lines
	target                   endpoint
	length                   int64
}

func readHead(reader *bufio.Reader) (head, error) {
	lines, err := readLines(reader)
	if err != nil {
		return head{}, err
	}
	words := strings.Fields(lines[0])
	if len(words) != 3 {
		return head{}, errors.New("malformed request line")
	}
	h := head{method: words[0], address: words[1], version: words[2], headers: lines[1:]}
	if h.method == http.MethodConnect {
		h.target, err = endpointOf("https://" + h.address)
		return h, err
	}
	if !strings.HasPrefix(h.address, "http://") {
		return head{}, errors.New("not a request to a proxy")
	}
	if h.target, err = endpointOf(h.address); err != nil {
		return head{}, err
	}
	for _, line := range h.headers {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Content-Length") {
			h.length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		}
	}
	return h, err
}

// readLines returns at least one line, with its ending, up to an empty one.
func readLines(reader *bufio.Reader) ([]string, error) {
	var lines []string
	var line []byte
	for size := 0; size < maxHead; {
		part, err := reader.ReadSlice('\n')
		line, size = append(line, part...), size+len(part)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return nil, err
		case string(line) == "\r\n" && len(lines) > 0:
			return lines, nil
		default:
			lines, line = append(lines, string(line)), line[:0]
		}
	}
	return nil, errors.New("request head too long")
}

// onward returns the head as the browser would have sent it to the server, or
// to the proxy via if that is not nil.
func (h head) onward(via *url.URL) string {
	if via != nil {
		return h.method + " " + h.address + " " + h.version + "\r\n" + strings.Join(h.headers, "") + credentials(via) + "\r\n"
	}
	_, path, _ := strings.Cut(strings.TrimPrefix(h.address, "http://"), "/")
	var text strings.Builder
	text.WriteString(h.method + " /" + path + " " + h.version + "\r\n")
	for _, line := range h.headers {
		if strings.HasPrefix(line, "Proxy-Connection:") {
			line = strings.TrimPrefix(line, "Proxy-")
		}
		text.WriteString(line)
	}
	return text.String() + "\r\n"
}

func (h head) request() (*http.Request, error) {
	return http.ReadRequest(bufio.NewReader(strings.NewReader(h.onward(nil))))
}

// relay carries plain HTTP. Chromium keeps a connection to its proxy for one
// origin, so each is paired with one connection to the server: nothing is
// retried here, and answers pass back unread.
func (p *Proxy) relay(ctx context.Context, next head, reader *bufio.Reader, client net.Conn, hangUp func()) {
	target := next.target
	server, via, err := p.connect(ctx, target, false)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	p.serving.Go(func() {
		_, _ = io.Copy(client, server)
		hangUp()
	})
	for err == nil && next.target == target {
		if _, err = io.WriteString(server, next.onward(via)); err == nil {
			_, err = io.CopyN(server, reader, next.length)
		}
		if err != nil {
			// The server may have answered without reading it all: let that arrive.
			_, _ = io.Copy(io.Discard, reader)
			return
		}
		next, err = readHead(reader)
	}
}
