package chrome

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/coder/websocket"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// ParseEndpoint reads the value of --cdp: an http or ws URL, HOST:PORT or a port.
func ParseEndpoint(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.ParseUint(text, 10, 16); err == nil {
		text = "127.0.0.1:" + text
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Hostname() == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, endpoint.Scheme) {
		return nil, errors.New("--cdp needs an http or ws address, such as http://127.0.0.1:9222")
	}
	return endpoint, nil
}

// Connect reaches a running browser, which closing the connection leaves running.
func Connect(ctx context.Context, address string) (*Conn, error) {
	endpoint, err := ParseEndpoint(address)
	if err != nil {
		return nil, err
	}
	conn, err := dial(ctx, endpoint)
	if err == nil {
		return conn, nil
	}
	// Hosted browsers carry a token in the URL, so the error names the host alone.
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		err = withURL.Err
	}
	return nil, fmt.Errorf("no browser answers at %s (%w); start one with --remote-debugging-port and --user-data-dir, or correct --cdp",
		endpoint.Host, err)
}

func dial(ctx context.Context, endpoint *url.URL) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	address := endpoint.String()
	if strings.HasPrefix(endpoint.Scheme, "http") {
		var err error
		if address, err = discover(ctx, endpoint); err != nil {
			return nil, err
		}
	}
	link, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, err
	}
	link.SetReadLimit(-1)
	conn := newConn(socket{link}, func() error { return nil })
	if _, err := (proto.BrowserGetVersion{}).Call(conn.Browser().In(ctx)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// discover asks a debugging port for its socket. Behind a tunnel or in a
// container the browser does not know its own address, so the given host is kept.
func discover(ctx context.Context, endpoint *url.URL) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.JoinPath("json", "version").String(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) != nil || version.Socket == "" {
		return "", fmt.Errorf("its answer, HTTP %d, names no DevTools socket", response.StatusCode)
	}
	address, err := url.Parse(version.Socket)
	if err != nil {
		return "", err
	}
	address.Scheme, address.Host, address.User = strings.Replace(endpoint.Scheme, "http", "ws", 1), endpoint.Host, endpoint.User
	if address.RawQuery == "" {
		address.RawQuery = endpoint.RawQuery
	}
	return address.String(), nil
}

// socket is a WebSocket transport. Closing it ends any read or write under way.
type socket struct{ link *websocket.Conn }

func (s socket) Send(message []byte) error {
	return s.link.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) Read() ([]byte, error) {
	_, reader, err := s.link.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	message, err := readMessage(bufio.NewReader(io.MultiReader(reader, strings.NewReader("\x00"))))
	if err != nil {
		return nil, err
	}
	// rod's client panics on a message of another shape, and --cdp may name any server.
	var shape struct {
		cdp.Event
		cdp.Response
	}
	return message, json.Unmarshal(message, &shape)
}

func (s socket) Close() error { return s.link.CloseNow() }
