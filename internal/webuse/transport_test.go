package webuse

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabstep/tabstep/session"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`

func toolCall(id int, name, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, name, args)
}

func TestConcurrentCallsAreTakenInOrder(t *testing.T) {
	r := newRig(t, approving(session.ApproveNone), Options{})
	in, out := r.pipes()
	const calls = 40
	lines := []string{initialize, toolCall(1000, "no_such_tool", "{}")}
	for i := 1; i <= calls; i++ {
		lines = append(lines, toolCall(i, toolName, fmt.Sprintf(`{"command":"act","action":{"action":"type","target":"E0","value":"%d"}}`, i)))
	}
	go func() { _, _ = io.WriteString(out, strings.Join(lines, "\n")+"\n") }() // A failure shows as missing answers.
	answers := bufio.NewScanner(in)
	for range lines {
		answers.Scan()
	}
	snapshot, _ := r.run().Snapshot()
	for i, step := range snapshot.Steps {
		if step.Action.Value != strconv.Itoa(i+1) {
			t.Errorf("step %d typed %s", step.ID, step.Action.Value)
		}
	}
	if len(snapshot.Steps) != calls {
		t.Errorf("%d steps, want %d", len(snapshot.Steps), calls)
	}
}

func (r *rig) bridged() *client {
	endpoint := r.listen()
	bridgeIn, clientOut := io.Pipe()
	clientIn, bridgeOut := io.Pipe()
	go func() {
		if err := Bridge(r.ctx, endpoint, testToken, "", bridgeIn, bridgeOut); err != nil {
			r.t.Error(err)
		}
	}()
	return r.connect(&mcp.IOTransport{Reader: clientIn, Writer: clientOut})
}

func TestACancelledCallWithdrawsItsStep(t *testing.T) {
	for name, connect := range map[string]func(*rig) *client{
		"stdio":               (*rig).stdio,
		"http":                func(r *rig) *client { return r.http(r.listen()) },
		"http with a session": func(r *rig) *client { r.protocol = lastSessionProtocol; return r.http(r.listen()) },
		"bridge":              (*rig).bridged,
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(newRig(t, approving(session.ApproveAll), Options{}))
			c.call(observe).ok()
			ctx, cancel := context.WithCancel(c.ctx)
			go func() { _, _ = c.try(ctx, typeHello) }() // It ends with the cancellation.
			question := c.question()
			cancel()
			c.awaitStatus(2, session.Withdrawn)
			if c.run().Send(c.ctx, session.Command{Verb: session.Approve, ID: question.ID}) == nil {
				t.Error("a late approval was accepted")
			}
			c.call(observe).ok("cancelled", `value=""`)
		})
	}
}

func TestAClientThatClosesStdinEndsTheRun(t *testing.T) {
	c := supervised(t, Options{})
	go func() { _, _ = c.try(c.ctx, typeHello) }() // It ends with the connection.
	c.question()
	if err := c.wire.Close(); err != nil {
		t.Fatal(err)
	}
	if err := <-c.served; err != nil {
		t.Fatal(err)
	}
	if snapshot, _ := c.run().Snapshot(); snapshot.Live || snapshot.Step(2).Status != session.Withdrawn {
		t.Errorf("live %v, step %s", snapshot.Live, snapshot.Step(2).Status)
	}
}

func post(ctx context.Context, endpoint, body string, header map[string]string) (int, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = header["Host"]
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // Only read.
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header, err
}

func TestHTTPAdmitsOnlyTheTokenAndNoPage(t *testing.T) {
	r := newRig(t, session.Config{}, Options{})
	endpoint, good := r.listen(), "Bearer "+testToken
	for name, test := range map[string]struct {
		header map[string]string
		status int
	}{
		"token":       {map[string]string{"Authorization": good}, http.StatusOK},
		"no token":    {nil, http.StatusUnauthorized},
		"wrong token": {map[string]string{"Authorization": good + "x"}, http.StatusUnauthorized},
		"page":        {map[string]string{"Authorization": good, "Origin": "http://shop.test"}, http.StatusForbidden},
		"local page":  {map[string]string{"Authorization": good, "Origin": "http://127.0.0.1:1"}, http.StatusForbidden},
		"opaque page": {map[string]string{"Authorization": good, "Origin": "null"}, http.StatusForbidden},
		"other name":  {map[string]string{"Authorization": good, "Host": "shop.test", "Origin": "http://shop.test"}, http.StatusForbidden},
	} {
		if status, _, err := post(r.ctx, endpoint, initialize, test.header); err != nil || status != test.status {
			t.Errorf("%s: %d, %v; want %d", name, status, err, test.status)
		}
	}
}

func TestListenRefusesWhatIsNotLoopback(t *testing.T) {
	for _, address := range []string{":8931", "0.0.0.0:8931", "example.test:8931", "8931"} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), "127.0.0.1:8931") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestADroppedRequestWithdrawsItsStep(t *testing.T) {
	r := newRig(t, approving(session.ApproveAll), Options{})
	r.protocol = lastSessionProtocol
	endpoint := r.listen()
	c := r.http(endpoint)
	c.call(observe).ok()
	ctx, drop := context.WithCancel(r.ctx)
	header := map[string]string{"Authorization": "Bearer " + testToken, sessionHeader: c.ID()}
	go func() { _, _, _ = post(ctx, endpoint, toolCall(99, toolName, typeHello), header) }() // It is dropped.
	r.question()
	drop()
	r.awaitStatus(2, session.Withdrawn)
}

func TestAPendingStepGoesWithItsHTTPClient(t *testing.T) {
	r := newRig(t, approving(session.ApproveAll), Options{Patience: short})
	r.protocol = lastSessionProtocol
	endpoint := r.listen()
	c, bystander := r.http(endpoint), r.http(endpoint)
	wait := c.pendingCall(typeHello)
	if err := bystander.Close(); err != nil {
		t.Fatal(err)
	}
	c.call(wait).ok("pending, not executed")
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	r.awaitStatus(1, session.Withdrawn)
}

func TestAPendingStepThatNobodyWaitsForExpires(t *testing.T) {
	r := newRig(t, approving(session.ApproveAll), Options{Patience: 4 * short, Lease: short})
	c := r.http(r.listen())
	c.settle(c.call(observe)).ok()
	wait := c.call(typeHello).waitCall()
	r.awaitStatus(2, session.Withdrawn)
	c.outcome(wait).fails("nobody waited")
}

func TestAClientOfTheProtocolWithoutSessionsIsServed(t *testing.T) {
	r := newRig(t, approving(session.ApproveAll), Options{Patience: short})
	c := r.http(r.listen())
	if got := c.InitializeResult().ProtocolVersion; got != "2026-07-28" {
		t.Fatalf("the protocol is %s", got)
	}
	wait := c.pendingCall(typeHello)
	r.send(session.Command{Verb: session.Approve, ID: r.question().ID})
	c.outcome(wait).ok("hello")
}

func TestLosingTheIdleStreamWithdrawsNothing(t *testing.T) {
	r := newRig(t, approving(session.ApproveAll), Options{Patience: short})
	r.protocol = lastSessionProtocol
	c := r.http(r.listen())
	wait := c.pendingCall(typeHello)
	dropped, drop := context.WithCancel(r.ctx)
	stream := httptest.NewRequestWithContext(dropped, http.MethodGet, "/mcp", nil)
	stream.Header.Set(sessionHeader, c.ID())
	r.server.watched(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { drop() })).ServeHTTP(httptest.NewRecorder(), stream)
	if why, _ := r.server.currentRun().newest.Load().Withdrawal(); why != "" {
		t.Fatalf("the step was withdrawn: %s", why)
	}
	r.send(session.Command{Verb: session.Approve, ID: r.question().ID})
	c.outcome(wait).ok("hello")
}

func TestAClientThatEndsItsServerWithASignalHasOnlyLeft(t *testing.T) {
	r := newRig(t, approving(session.ApproveNone), Options{})
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	signalled, signal := context.WithCancel(r.ctx)
	go func() { r.served <- r.server.ServeStdio(signalled, serverIn, serverOut) }()
	r.connect(&mcp.IOTransport{Reader: clientIn, Writer: clientOut}).call(observe).ok()
	signal()
	if err := <-r.served; err != nil {
		t.Fatal(err)
	}
	r.server.Close()
	if snapshot, _ := r.run().Snapshot(); snapshot.Status != session.RunDone || strings.Contains(snapshot.Summary, "operator") {
		t.Errorf("the run ended as %s: %s", snapshot.Status, snapshot.Summary)
	}
}
