package tape

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/heartbeat"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/session"
)

const (
	// reconnectWait is how long a page that has gone live gets to have its WebSockets back.
	reconnectWait = 8 * time.Second
	// A reconnected socket has signed in once it has been quiet for greetingQuiet, or
	// for replyWait after a message that had no answer. greetingLimit bounds that.
	greetingQuiet = 150 * time.Millisecond
	replyWait     = 750 * time.Millisecond
	greetingLimit = 3 * time.Second
)

// openSocket is a WebSocket that the rebuilt page has open, as sockets.js describes it.
type openSocket struct {
	ID     int    `json:"id"`
	TapeID string `json:"tapeId"`
	URL    string `json:"url"`
	// Sent are some of the short texts that the page has sent. SentMore is set if there was anything else.
	Sent     []string `json:"sent"`
	SentMore bool     `json:"sentMore"`
	// Listens is set if the page would notice that it closed.
	Listens bool `json:"listens"`

	host scriptHost
}

func (s *openSocket) hasSent() bool {
	return s.SentMore || slices.ContainsFunc(s.Sent, func(text string) bool { return !heartbeat.Is([]byte(text)) })
}

// dropped reports whether the page is told that the socket closed. The server
// may have learnt from it who the page is, and only the page can say that again.
// Any other gets a new connection unseen, since some pages reload when theirs closes.
func (s *openSocket) dropped() bool { return s.Listens && s.hasSent() }

// Reconnection follows the WebSockets of a rebuilt page as it goes live.
type Reconnection struct {
	player  *Player
	sockets []*openSocket
	// outcome belongs to the goroutine that drives the screen.
	outcome []string

	mu sync.Mutex
	// opening has the URLs of new sockets until they are open, and opened then.
	opening map[proto.NetworkRequestID]string
	opened  []string
	failed  []string
	// quietAt is when the new sockets will have been quiet for long enough.
	quietAt time.Time
	over    bool
	changed broadcast.Signal
}

// HandleEvent follows the page's new sockets.
func (r *Reconnection) HandleEvent(event *intercept.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return
	}
	address, isOpening := r.opening[event.RequestID]
	switch event.Method {
	case "Network.webSocketCreated":
		r.opening[event.RequestID] = event.URL
	case "Network.webSocketHandshakeResponseReceived":
		r.opened, r.quietAt = append(r.opened, address), time.Now().Add(greetingQuiet)
		delete(r.opening, event.RequestID)
	case "Network.webSocketClosed":
		if isOpening {
			r.failed = append(r.failed, address)
		}
	case "Network.webSocketFrameSent":
		r.quietAt = time.Now().Add(replyWait)
	case "Network.webSocketFrameReceived":
		r.quietAt = time.Now().Add(greetingQuiet)
	default:
		return
	}
	r.changed.Notify()
}

// Await returns once the page has its sockets back, or the time for that is up,
// and logs what became of each. If ctx ends first, it may be called again.
func (r *Reconnection) Await(ctx context.Context) error {
	if r.outcome != nil {
		return nil
	}
	settled := func() bool {
		back, failed := r.pairs(r.opened), r.pairs(r.failed)
		return !slices.ContainsFunc(r.sockets, func(s *openSocket) bool { return !back[s] && (s.dropped() || !failed[s]) })
	}
	r.await(ctx, reconnectWait, settled)
	if slices.ContainsFunc(r.sockets, (*openSocket).dropped) {
		r.await(ctx, greetingLimit, func() bool { return time.Now().After(r.quietAt) })
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.mu.Lock()
	back, tried := r.pairs(r.opened), r.pairs(slices.Collect(maps.Values(r.opening)))
	r.over = true
	r.mu.Unlock()
	r.outcome = []string{}
	for _, socket := range r.sockets {
		sentence := fmt.Sprintf("The WebSocket %s %s.", addressOf(socket.URL), r.conclude(socket, back[socket], tried[socket]))
		r.outcome = append(r.outcome, sentence)
		r.player.link.Recorder.gate.Log(session.Event{Kind: session.EventNotice, Text: sentence})
	}
	return nil
}

// Outcome returns a sentence on each socket, once Await has succeeded.
func (r *Reconnection) Outcome() []string { return r.outcome }

// conclude says what became of a socket. One that the page has made no attempt to replace gets a new connection after all.
func (r *Reconnection) conclude(socket *openSocket, back, tried bool) string {
	const unsigned = "nothing was sent again, so reload the page if its server needs a sign-in or a subscription"
	switch p := r.player; {
	case socket.dropped() && back:
		return "was closed, and the page has reconnected"
	case socket.dropped() && !tried:
		p.link.Recorder.Write(Entry{Kind: tapeformat.KindSignal, ID: socket.TapeID, At: tapeformat.Now(), Signal: "revived"})
		_ = p.scripts.call(p.life, socket.host, "reviveSocket", socket.ID) // its document may have gone
		return fmt.Sprintf("was closed, and the page did not reconnect within %s. It was given a new connection; %s", reconnectWait, unsigned)
	case !back:
		return "could not connect again"
	case socket.hasSent():
		return "has a new connection; " + unsigned
	}
	return "has a new connection, unseen by the page"
}

// await waits until holds, which is called under mu, is true.
func (r *Reconnection) await(ctx context.Context, limit time.Duration, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for ctx.Err() == nil {
		r.mu.Lock()
		held, changed := holds(), r.changed.Next()
		r.mu.Unlock()
		if held {
			return
		}
		select {
		case <-changed:
		case <-time.After(greetingQuiet / 5):
		case <-ctx.Done():
		}
	}
}

// pairs says which sockets the new ones at these URLs stand for. It goes by the
// path, and then by the host alone, since some libraries put a random id in the path.
func (r *Reconnection) pairs(urls []string) map[*openSocket]bool {
	hostOf := func(address string) string {
		_, rest, _ := strings.Cut(address, "://")
		host, _, _ := strings.Cut(rest, "/")
		return host
	}
	paired, left := map[*openSocket]bool{}, slices.Clone(urls)
	for _, key := range []func(string) string{addressOf, hostOf} {
		for _, socket := range r.sockets {
			if at := slices.IndexFunc(left, func(address string) bool { return key(address) == key(socket.URL) }); at >= 0 && !paired[socket] {
				paired[socket], left = true, slices.Delete(left, at, at+1)
			}
		}
	}
	return paired
}

// addressOf leaves out a URL's query, which often holds a token.
func addressOf(url string) string {
	address, _, _ := strings.Cut(url, "?")
	return address
}
