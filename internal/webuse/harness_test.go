package webuse

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

const testTimeout = 30 * time.Second

// testRun is a real session on the synthetic screen.
type testRun struct {
	*session.Session
	ended chan struct{}
}

func (r *testRun) Ended() <-chan struct{} { return r.ended }

func (r *testRun) Layout(context.Context) ([]Placement, error) {
	snapshot, _ := r.Snapshot()
	frame, err := r.Frame(context.Background(), snapshot.Frame)
	if err != nil {
		return nil, err
	}
	return []Placement{{Tab: boundTab(frame), Window: 1, Visible: true}}, nil
}

func (r *testRun) UseBackend(_ context.Context, name string) error { return r.SetBackend(name) }

// rig is a server, with the operator's side of its runs.
type rig struct {
	t      *testing.T
	ctx    context.Context
	server *Server
	served chan error

	mu       sync.Mutex
	runs     []*testRun
	progress chan string
	// protocol is the one that clients ask for; empty is the newest.
	protocol string
}

func newRig(t *testing.T, config session.Config, options Options) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	r := &rig{t: t, ctx: ctx, served: make(chan error, 1), progress: make(chan string, 1000)}
	options.Start = func(ctx context.Context, agent session.Agent, _ string) (Run, error) {
		config := config
		config.Screen, config.Agent, config.Linger = fakescreen.New(), agent, true
		live, err := session.New(config)
		if err != nil {
			return nil, err
		}
		run := &testRun{live, make(chan struct{})}
		go func() {
			defer close(run.ended)
			if err := live.Run(ctx); err != nil {
				t.Errorf("the run failed: %v", err)
			}
		}()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.runs = append(r.runs, run)
		return run, nil
	}
	r.server = New(options)
	t.Cleanup(func() {
		cancel()
		r.server.Close()
	})
	return r
}

// pipes serves stdio, and returns the client's ends.
func (r *rig) pipes() (io.ReadCloser, io.WriteCloser) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { r.served <- r.server.ServeStdio(r.ctx, serverIn, serverOut) }()
	return clientIn, clientOut
}

func (r *rig) stdio() *client {
	in, out := r.pipes()
	c := r.connect(&mcp.IOTransport{Reader: in, Writer: out})
	c.wire = out
	return c
}

const testToken = "sesame"

func (r *rig) listen() string {
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	go func() { r.served <- r.server.ServeStreamable(r.ctx, listener, testToken) }()
	return "http://" + listener.Addr().String() + "/mcp"
}

func (r *rig) http(endpoint string) *client {
	return r.connect(&mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: bearerClient(testToken), MaxRetries: -1})
}

func (r *rig) connect(transport mcp.Transport) *client {
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, note *mcp.ProgressNotificationClientRequest) {
		select {
		case r.progress <- note.Params.Message:
		default:
		}
	}}
	connected, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(r.ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: r.protocol})
	if err != nil {
		r.t.Fatal(err)
	}
	return &client{rig: r, ClientSession: connected}
}

func (r *rig) started() []*testRun {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.runs
}

func (r *rig) run() *testRun {
	runs := r.started()
	return runs[len(runs)-1]
}

func (r *rig) await(what string, reached func(*session.Snapshot) bool) session.Snapshot {
	r.t.Helper()
	for {
		snapshot, changed := r.run().Snapshot()
		if reached(&snapshot) {
			return snapshot
		}
		select {
		case <-changed:
		case <-r.ctx.Done():
			r.t.Fatalf("waited in vain for %s; the run is %s with %d steps", what, snapshot.State, len(snapshot.Steps))
		}
	}
}

func (r *rig) question() session.Pending {
	r.t.Helper()
	return r.await("a question", func(s *session.Snapshot) bool { return len(s.Queue) > 0 }).Queue[0]
}

func (r *rig) awaitStatus(id session.StepID, status session.Status) {
	r.t.Helper()
	r.await("a step that is "+string(status), func(s *session.Snapshot) bool { return s.Step(id) != nil && s.Step(id).Status == status })
}

func (r *rig) send(command session.Command) {
	r.t.Helper()
	if err := r.run().Send(r.ctx, command); err != nil {
		r.t.Fatalf("%s: %v", command.Verb, err)
	}
}

type client struct {
	*rig
	*mcp.ClientSession
	wire io.Closer
}

type reply struct {
	t *testing.T
	*mcp.CallToolResult
	text string
}

func (c *client) try(ctx context.Context, args string) (reply, error) {
	params := &mcp.CallToolParams{Name: toolName, Arguments: json.RawMessage(args)}
	params.SetProgressToken(7)
	result, err := c.CallTool(ctx, params)
	if err != nil {
		return reply{c.t, &mcp.CallToolResult{IsError: true}, err.Error()}, err
	}
	return reply{c.t, result, result.Content[0].(*mcp.TextContent).Text}, nil
}

func (c *client) call(args string) reply {
	c.t.Helper()
	got, err := c.try(c.ctx, args)
	if err != nil {
		c.t.Errorf("%s: %v", args, err)
	}
	return got
}

// begin makes a call that is going to block.
func (c *client) begin(args string) <-chan reply {
	done := make(chan reply, 1)
	go func() { done <- c.call(args) }()
	return done
}

func (r reply) ok(parts ...string) reply {
	r.t.Helper()
	return r.is(false, parts)
}

func (r reply) fails(parts ...string) reply {
	r.t.Helper()
	return r.is(true, parts)
}

func (r reply) is(failed bool, parts []string) reply {
	r.t.Helper()
	if r.IsError != failed {
		r.t.Fatalf("isError = %v for:\n%s", r.IsError, r.text)
	}
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Fatalf("%q is missing from:\n%s", part, r.text)
		}
	}
	return r
}

func (r reply) lacks(part string) {
	r.t.Helper()
	if strings.Contains(r.text, part) {
		r.t.Fatalf("%q should not be in:\n%s", part, r.text)
	}
}

func (r reply) decode(into any) {
	r.t.Helper()
	encoded, err := json.Marshal(r.StructuredContent)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

// waitCall returns the call that fetches a pending action's outcome.
func (r reply) waitCall() string {
	r.t.Helper()
	var pending struct{ Status, ID string }
	if r.decode(&pending); pending.Status != "pending" {
		r.t.Fatalf("not pending:\n%s", r.text)
	}
	return `{"command":"wait","id":"` + pending.ID + `"}`
}

const (
	observe   = `{"command":"observe"}`
	typeHello = `{"command":"act","action":{"action":"type","target":"E0","value":"hello","reason":"it is empty"}}`
	submit    = `{"command":"act","action":{"action":"click","name":"Submit"}}`
)

func approving(mode session.Approval) session.Config { return session.Config{Approval: mode} }

// pendingCall leaves args waiting for approval, however slow the machine is.
func (c *client) pendingCall(args string) string {
	c.t.Helper()
	wait := c.call(args).ok("pending, not executed").waitCall()
	c.question()
	return wait
}

// outcome repeats a call to wait until it is no longer pending.
func (c *client) outcome(wait string) reply {
	c.t.Helper()
	return c.settle(c.call(wait))
}

func (c *client) settle(got reply) reply {
	c.t.Helper()
	for strings.Contains(got.text, "Get its outcome with") {
		got = c.call(got.waitCall())
	}
	return got
}
