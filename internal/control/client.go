package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/session"
)

// ErrGone means that the run's process has ended.
var ErrGone = errors.New("the run's process has ended")

const stopTimeout = 10 * time.Second

// call makes one request on a connection of its own.
func (e Endpoint) call(ctx context.Context, method, route string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://run/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return e.connect(ctx) },
	}
	response, err := transport.RoundTrip(request)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", ErrGone, err)
	case response.StatusCode != http.StatusOK:
		text, err := io.ReadAll(response.Body)
		return nil, errors.Join(errors.New(strings.TrimSpace(string(text))), err, response.Body.Close())
	}
	return response.Body, nil
}

func (e Endpoint) post(ctx context.Context, route string, body []byte) error {
	answer, err := e.call(ctx, http.MethodPost, route, body)
	if err != nil {
		return err
	}
	return answer.Close()
}

func getJSON[T any](ctx context.Context, e Endpoint, route string) (value T, err error) {
	body, err := e.call(ctx, http.MethodGet, route, nil)
	if err != nil {
		return value, err
	}
	err = errors.Join(json.NewDecoder(body).Decode(&value), body.Close())
	return value, err
}

// Stop is the run's emergency stop.
func (e Endpoint) Stop() error {
	silent := errors.New("the run's process does not answer; if it is suspended, bring it back with fg")
	ctx, cancel := context.WithTimeoutCause(context.Background(), stopTimeout, silent)
	defer cancel()
	return e.post(ctx, "stop", nil)
}

// Send returns once the run has carried out and recorded the command.
func (e Endpoint) Send(ctx context.Context, command session.Command) error {
	body, err := json.Marshal(command)
	if err != nil {
		return err
	}
	return e.post(ctx, "command", body)
}

// Frame implements [session.Reader].
func (e Endpoint) Frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	body, err := e.call(ctx, http.MethodGet, fmt.Sprint("frames/", id), nil)
	if err != nil {
		return nil, err
	}
	frame, err := readFrame(body)
	return frame, errors.Join(err, body.Close())
}

// Turn implements [session.Reader].
func (e Endpoint) Turn(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	return getJSON[*session.Turn](ctx, e, fmt.Sprint("turns/", id))
}

// Events implements [session.Reader].
func (e Endpoint) Events(ctx context.Context, step session.StepID) ([]session.Event, error) {
	return getJSON[[]session.Event](ctx, e, fmt.Sprint("events/", step))
}

// Client follows a run in another process. It is a [session.Controller]; when
// that process ends, its last snapshot is no longer live.
type Client struct {
	Endpoint
	// terminal names this client to the run, if an operator is behind it.
	terminal   string
	disconnect context.CancelFunc
	ended      chan struct{}

	mu       sync.Mutex
	snapshot session.Snapshot
	changed  broadcast.Signal
}

// Dial follows the run until ctx ends or the client is closed.
func (e Endpoint) Dial(ctx context.Context) (*Client, error) { return e.dial(ctx, "") }

func (e Endpoint) dial(ctx context.Context, terminal string) (*Client, error) {
	ctx, disconnect := context.WithCancel(ctx)
	body, err := e.call(ctx, http.MethodGet, "snapshots?terminal="+terminal, nil)
	if err != nil {
		disconnect()
		return nil, err
	}
	client := &Client{Endpoint: e, terminal: terminal, disconnect: disconnect, ended: make(chan struct{})}
	deltas := json.NewDecoder(body)
	if err := client.receive(deltas); err != nil {
		disconnect()
		return nil, fmt.Errorf("%w (%w)", ErrGone, err)
	}
	go func() {
		defer close(client.ended)
		for client.receive(deltas) == nil {
		}
		_ = body.Close()
		if ctx.Err() == nil {
			client.update(afterExit)
		}
	}()
	return client, nil
}

func (c *Client) receive(deltas *json.Decoder) error {
	var change delta
	if err := deltas.Decode(&change); err != nil {
		return err
	}
	c.update(change.applyTo)
	return nil
}

// afterExit returns the snapshot of a run once its process is gone.
func afterExit(last session.Snapshot) session.Snapshot {
	if !last.Live {
		return last
	}
	if last.Status == session.RunLive {
		last.Status = session.RunInterrupted
	}
	return session.Snapshot{Recording: last.Recording}
}

func (c *Client) update(next func(session.Snapshot) session.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.snapshot = next(c.snapshot)
	c.changed.Notify()
}

// Snapshot implements [session.Controller].
func (c *Client) Snapshot() (session.Snapshot, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshot, c.changed.Next()
}

// AwaitEnd returns when the run's process has closed the connection, or Dial's ctx has ended.
func (c *Client) AwaitEnd() { <-c.ended }

// Close stops following, and leaves the run as it is.
func (c *Client) Close() {
	c.disconnect()
	<-c.ended
}

// Peek returns the run's present snapshot.
func (e Endpoint) Peek(ctx context.Context) (session.Snapshot, error) {
	first, err := getJSON[delta](ctx, e, "snapshots")
	return first.Snapshot, err
}

// Quit ends the run, and returns once its process has closed the connection.
func (e Endpoint) Quit(ctx context.Context) error {
	client, err := e.Dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := e.Send(ctx, session.Command{Verb: session.Quit}); err != nil {
		return err
	}
	client.AwaitEnd()
	return ctx.Err()
}
