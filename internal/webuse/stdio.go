package webuse

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout is how long calls get to report that the operator ended the run.
const drainTimeout = 2 * time.Second

// ServeStdio serves one client until it closes in, the operator quits the run
// or ctx ends. The end of ctx counts as the client's leaving, since some clients,
// such as Claude Code, end their servers with a signal. Call Close afterwards.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	client, err := s.mcp.Connect(context.WithoutCancel(ctx), orderedTransport{streams(in, out), s.queue}, nil)
	if err != nil {
		return err
	}
	gone := make(chan error, 1)
	go func() { gone <- client.Wait() }()
	select {
	case err = <-gone:
		s.leave(context.WithoutCancel(ctx))
	case <-s.quit:
		s.drainCalls(ctx)
	case <-ctx.Done():
		s.leave(context.WithoutCancel(ctx))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

func (s *Server) drainCalls(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	s.queue.drain(ctx)
}

func streams(in io.Reader, out io.Writer) mcp.Transport {
	return &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// orderedTransport gives each tool call its ticket as it is read.
type orderedTransport struct {
	mcp.Transport
	queue *callQueue
}

func (t orderedTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	inner, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &orderedConnection{Connection: inner, queue: t.queue}
	c.open, c.hangUp = context.WithCancel(context.Background())
	return c, nil
}

type orderedConnection struct {
	mcp.Connection
	queue   *callQueue
	open    context.Context
	hangUp  context.CancelFunc
	tickets sync.Map // jsonrpc.ID to *ticket
}

func (c *orderedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if err != nil {
		c.hangUp()
		return nil, err
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method == "tools/call" {
		p := c.queue.join(c.open, false)
		if _, duplicate := c.tickets.LoadOrStore(request.ID, p); duplicate {
			p.leave()
		}
		extra := &mcp.RequestExtra{Header: http.Header{}}
		p.stamp(extra.Header)
		request.Extra = extra
	}
	return message, nil
}

// Write frees the ticket of an answered call, which the SDK may have refused
// without running its handler.
func (c *orderedConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if p, found := c.tickets.LoadAndDelete(response.ID); found {
			defer p.(*ticket).leave()
		}
	}
	return c.Connection.Write(ctx, message)
}
