package network

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/session"
)

// requestGate puts a context's live requests to the session's gate, and holds
// each until the gate has answered.
type requestGate struct {
	context *Context

	mu       sync.Mutex
	outgoing map[proto.FetchRequestID]*outgoing
	// writes are those that have been through the gate, and lastRelease is when something held last left.
	writes      map[proto.NetworkRequestID]Write
	lastRelease time.Time
}

// outgoing is a request on its way through the gate.
type outgoing struct {
	paused *intercept.Request
	began  time.Time
	held   bool
	cancel context.CancelFunc
	// place is a beacon's among the messages, if those are held.
	place *queued
	// edited, if not nil, is sent in place of the page's body.
	edited *[]byte
}

// continueWithBody can send an empty body, which rod's own type leaves out.
type continueWithBody struct {
	proto.FetchContinueRequest
	PostData *[]byte `json:"postData,omitempty"`
}

// send sends a request on if the gate admits it. tapeID names it on the tape,
// if it is there already.
func (g *requestGate) send(paused *intercept.Request, tapeID string) {
	c := g.context
	ctx, cancel := context.WithCancel(c.life)
	request := &outgoing{paused: paused, began: time.Now(), cancel: cancel}
	g.mu.Lock()
	g.outgoing[paused.RequestID] = request
	g.mu.Unlock()
	c.recorder.Begin(paused, tapeID)
	if paused.IsBeacon() && c.messages.enabled {
		request.place = &queued{began: request.began}
		c.messages.enter(request.place)
	}

	go func() {
		defer cancel()
		described := paused.Described()
		described.Replace = func(body []byte) {
			request.edited = new(append([]byte{}, body...))
			c.recorder.Edited(paused, *request.edited)
		}
		described.Held = func() {
			c.messages.setHeld(request.place, true)
			g.mu.Lock()
			defer g.mu.Unlock()
			request.held = true
		}
		err := g.admit(ctx, request, described)
		if err != nil {
			if ctx.Err() == nil {
				c.recorder.Failed(paused, paused.Refusal())
			}
			paused.Fail(paused.Refusal())
		}
		g.finish(request, described, err == nil)
	}()
}

// admit waits out a stop twice: the operator is not asked about a stopped
// page's requests, and one that was approved does not leave during a stop.
func (g *requestGate) admit(ctx context.Context, out *outgoing, request session.Request) error {
	c, paused := g.context, out.paused
	if out.place != nil {
		defer c.messages.leave(out.place)
		if err := out.place.awaitTurn(ctx); err != nil {
			return err
		}
	}
	if err := c.latch.Pass(ctx, func() {}); err != nil {
		return err
	}
	if err := c.browser.gate.Admit(ctx, request); err != nil {
		return err
	}
	announced := netgate.Request{Method: request.Method, URL: request.URL}
	if !c.proxied {
		if err := c.proxy.Vet(ctx, announced); err != nil {
			return err
		}
	}
	return c.latch.Pass(ctx, func() {
		c.proxy.Expect(announced)
		paused.Reply(continueWithBody{PostData: out.edited, FetchContinueRequest: proto.FetchContinueRequest{
			RequestID: paused.RequestID, Headers: paused.ResumedHeaders(),
			InterceptResponse: c.recorder.Enabled && !paused.IsPreflight() || paused.Type == "Document",
		}})
	})
}

// cancel withdraws the question about a request that its page has cancelled.
func (g *requestGate) cancel(id proto.NetworkRequestID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, request := range g.outgoing {
		if request.paused.NetworkID == id {
			request.cancel()
		}
	}
}

// admitSocket tells the proxy about a WebSocket, which interception never sees.
func (g *requestGate) admitSocket(address string) {
	c := g.context
	if !c.proxied {
		return // a refusal would be recorded and could not be enforced
	}
	go func() {
		request := netgate.Request{Method: http.MethodGet, URL: address}
		if c.browser.gate.Admit(c.life, session.Request{Method: request.Method, URL: address}) == nil {
			c.proxy.Expect(request)
		} else {
			c.proxy.Reject(request)
		}
	}()
}

// receive tapes an answer and hands it to the page.
func (g *requestGate) receive(paused *intercept.Request) {
	c := g.context
	if paused.Failure == "" {
		c.recorder.Answered(paused)
	} else if cause := c.proxy.Failure(paused.Request.URL); cause != nil {
		c.recorder.Failed(paused, failureReason(paused, cause))
		paused.Fail(failureReason(paused, cause))
		return
	} else {
		c.recorder.Failed(paused, paused.Failure)
	}
	paused.Proceed()
}

// failureReason gives the error that the browser would have met without a proxy.
func failureReason(paused *intercept.Request, cause error) proto.NetworkErrorReason {
	_, refused := errors.AsType[netgate.Refusal](cause)
	_, unknownName := errors.AsType[*net.DNSError](cause)
	switch {
	case refused:
		return paused.Refusal()
	case unknownName:
		return proto.NetworkErrorReasonNameNotResolved
	case errors.Is(cause, syscall.ECONNREFUSED):
		return proto.NetworkErrorReasonConnectionRefused
	case errors.Is(cause, syscall.ENETUNREACH), errors.Is(cause, syscall.EHOSTUNREACH):
		return proto.NetworkErrorReasonAddressUnreachable
	case errors.Is(cause, context.DeadlineExceeded):
		return proto.NetworkErrorReasonTimedOut
	}
	return proto.NetworkErrorReasonConnectionFailed
}

func (g *requestGate) holding(since time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, request := range g.outgoing {
		if request.held && !request.began.Before(since) {
			return true
		}
	}
	return false
}

func (g *requestGate) failAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, request := range g.outgoing {
		request.paused.Fail(proto.NetworkErrorReasonAborted)
	}
}
