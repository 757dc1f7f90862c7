package webuse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrNotLoopback marks an endpoint that [Bridge] refuses to dial.
var ErrNotLoopback = errors.New("not a loopback URL")

// Bridge offers on in and out the web_use of the server at endpoint, so that a
// run can outlive a client that speaks only stdio.
func Bridge(ctx context.Context, endpoint, token, version string, in io.Reader, out io.Writer) error {
	if address, err := url.Parse(endpoint); err != nil || address.Scheme != "http" || !isLoopback(address.Hostname()) {
		return fmt.Errorf("%q is %w; write for example http://127.0.0.1:8931/mcp", endpoint, ErrNotLoopback)
	}
	b := &bridge{queue: newCallQueue()}
	client := mcp.NewClient(&mcp.Implementation{Name: "tabstep", Version: version},
		&mcp.ClientOptions{ProgressNotificationHandler: b.forwardProgress})
	var err error
	// With a session, the server learns when the bridge ends, and withdraws what it left pending.
	b.upstream, err = client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: bearerClient(token)},
		&mcp.ClientSessionOptions{ProtocolVersion: lastSessionProtocol})
	if err != nil {
		return fmt.Errorf("connect to %s: %w; is tabstep mcp --listen running there, with the same token?", endpoint, err)
	}
	defer b.upstream.Close() //nolint:errcheck // The server may have gone first.
	err = newToolServer(version, b.forward).Run(ctx, orderedTransport{streams(in, out), b.queue})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

type bridge struct {
	queue    *callQueue
	upstream *mcp.ClientSession

	mu         sync.Mutex
	downstream *mcp.ServerSession
}

func (b *bridge) forward(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ticket := b.queue.find(request.Extra)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ticket.connection, cancel)()
	leave, err := ticket.await(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	b.mu.Lock()
	b.downstream = request.Session
	b.mu.Unlock()
	params := &mcp.CallToolParams{Name: toolName, Arguments: request.Params.Arguments}
	if token := request.Params.GetProgressToken(); token != nil {
		params.Meta = mcp.Meta{"progressToken": token} // SetProgressToken panics on a decoded number.
	}
	return b.upstream.CallTool(ctx, params)
}

func (b *bridge) forwardProgress(ctx context.Context, request *mcp.ProgressNotificationClientRequest) {
	b.mu.Lock()
	downstream := b.downstream
	b.mu.Unlock()
	if downstream != nil {
		_ = downstream.NotifyProgress(ctx, request.Params) // A lost client ends the bridge anyway.
	}
}

// bearerClient never uses a proxy or follows a redirect: either would hand the token on.
func bearerClient(token string) *http.Client {
	return &http.Client{
		Transport:     bearer{token, &http.Transport{}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(request)
}
