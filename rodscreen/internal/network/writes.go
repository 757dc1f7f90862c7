package network

import (
	"maps"
	"net/http"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/session"
)

const (
	// answerWait is how long the end of a run waits for the answer to a write, and
	// slowUpload the speed, in bytes a second, at which it allows for the body.
	answerWait = 2 * time.Second
	slowUpload = 1 << 20
	// unknownUploadWait stands in for that where the body's size is not known.
	unknownUploadWait = time.Minute
	// releaseTime lets a message or a beacon, which has no answer, pass the proxy.
	releaseTime = 200 * time.Millisecond
	// maxWrites is how many writes are remembered before the overdue are forgotten.
	maxWrites = 1000
)

// Write is what the gate knows of a request that may change something.
type Write struct {
	// Held is set while it waits for the operator, and Approved once it has left after that.
	Held, Approved bool
	// Due is when it should have its answer. It is zero until it has left.
	Due time.Time
}

// IsWrite reports whether a request with this method may change something.
func IsWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// Write returns the state of a write, if it has reached the gate. A large one takes seconds to.
func (c *Context) Write(id proto.NetworkRequestID) (write Write, arrived bool) {
	g := c.requests
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, request := range g.outgoing {
		if request.paused.NetworkID == id {
			return Write{Held: request.held}, true
		}
	}
	write, arrived = g.writes[id]
	return write, arrived
}

// Releasing reports whether a message or a beacon is on its way out.
func (c *Context) Releasing() bool {
	moving := c.messages.moving()
	c.requests.mu.Lock()
	defer c.requests.mu.Unlock()
	return moving || time.Since(c.requests.lastRelease) < releaseTime
}

func (g *requestGate) noteRelease() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastRelease = time.Now()
}

// finish takes a request out of the gate, and remembers when a write should have its answer.
func (g *requestGate) finish(request *outgoing, described session.Request, sent bool) {
	if sent && request.paused.IsBeacon() {
		g.context.logBeacon(request.paused)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.outgoing, request.paused.RequestID)
	if !IsWrite(described.Method) {
		return
	}
	now := time.Now()
	if len(g.writes) > maxWrites {
		maps.DeleteFunc(g.writes, func(_ proto.NetworkRequestID, write Write) bool { return write.Due.Before(now) })
	}
	wait := answerWait + time.Duration(int64(len(described.Body))+described.UnreadSize)*time.Second/slowUpload
	if described.Partial {
		wait += unknownUploadWait
	}
	g.writes[request.paused.NetworkID] = Write{Approved: sent && request.held, Due: now.Add(wait)}
	if sent && request.held {
		g.lastRelease = now
	}
}
