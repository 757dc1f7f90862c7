package tape

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
)

// playedStream is a body that the page gets part by part. DevTools can only
// answer with a whole one, so the request is turned, unseen by the page, to a
// name that the context's own proxy answers. The player's mu guards it.
type playedStream struct {
	*playedRequest
	host string
	// next is the first chunk that is not due yet, and unread counts the bytes
	// before it that the page has not had.
	next, unread  int
	ended, broken bool
}

// startStream needs mu.
func (r *responder) startStream(request *playedRequest) {
	stream := &playedStream{playedRequest: request, host: strings.ToLower(rand.Text()) + netgate.LocalDomain}
	r.streams[stream.host] = stream
	stream.advance(r.player.cursor)
	r.setCookies(request)
	request.paused.Reply(proto.FetchContinueRequest{RequestID: request.paused.RequestID, URL: "http://" + stream.host + "/"})
}

// setCookies does what the stream's Set-Cookie lines would do at its real address.
func (r *responder) setCookies(request *playedRequest) {
	for _, line := range request.exchange.setCookies() {
		cookie, err := http.ParseSetCookie(line)
		if err != nil {
			continue
		}
		set := proto.NetworkSetCookie{
			URL: request.exchange.URL, Name: cookie.Name, Value: cookie.Value, Domain: cookie.Domain, Path: cookie.Path,
			Secure: cookie.Secure, HTTPOnly: cookie.HttpOnly,
			SameSite: map[http.SameSite]proto.NetworkCookieSameSite{
				http.SameSiteStrictMode: "Strict", http.SameSiteLaxMode: "Lax", http.SameSiteNoneMode: "None",
			}[cookie.SameSite],
		}
		if cookie.MaxAge != 0 {
			set.Expires = proto.TimeSinceEpoch(time.Now().Unix() + int64(cookie.MaxAge))
		} else if !cookie.Expires.IsZero() {
			set.Expires = proto.TimeSinceEpoch(max(1, cookie.Expires.Unix()))
		}
		if target, found := r.player.link.Network.AnySession(); found {
			target.Start(r.player.life, set)
		}
	}
}

func (r *responder) streamOf(id proto.NetworkRequestID) *playedStream {
	for _, stream := range r.streams {
		if stream.paused.NetworkID == id {
			return stream
		}
	}
	return nil
}

func (s *playedStream) advance(to Time) {
	for chunks := s.exchange.Chunks; s.next < len(chunks) && chunks[s.next].At <= to; s.next++ {
		s.unread += len(chunks[s.next].Data)
	}
	if s.exchange.Ended <= to {
		s.ended, s.broken = true, s.exchange.Broken
	}
}

// handOver ends a stream that has no server behind it. An EventSource is left to
// its stand-in, which connects anew; any other reader sees a lost connection.
func (s *playedStream) handOver(recorder *Recorder) {
	s.advance(tapeformat.Now())
	if !s.ended && intercept.Header(s.paused.Request.Headers, "Accept") != "text/event-stream" {
		s.ended, s.broken = true, true
		recorder.Write(Entry{Kind: tapeformat.KindEnd, ID: s.exchange.ID, At: tapeformat.Now(), Failure: string(proto.NetworkErrorReasonFailed)})
	}
}

// ServeStream writes a stream to the browser as the clock moves on.
func (p *Player) ServeStream(request *http.Request, reply io.Writer) {
	p.mu.Lock()
	stream := p.responder.streams[request.Host]
	p.mu.Unlock()
	if stream == nil {
		return
	}
	_, err := io.WriteString(reply, stream.head(request))
	for sent, ended := 0, false; err == nil && !ended; {
		p.mu.Lock()
		chunks, broken, changed := stream.exchange.Chunks[sent:stream.next], stream.broken, p.changed.Next()
		sent, ended = stream.next, stream.ended
		p.mu.Unlock()
		for _, chunk := range chunks {
			if len(chunk.Data) > 0 && err == nil {
				_, err = fmt.Fprintf(reply, "%x\r\n%s\r\n", len(chunk.Data), chunk.Data)
			}
		}
		if ended && !broken {
			_, err = io.WriteString(reply, "0\r\n\r\n")
		} else if !ended {
			select {
			case <-changed:
			case <-p.life.Done():
				return
			}
		}
	}
}

func (s *playedStream) head(request *http.Request) string {
	header := http.Header{}
	var names []string
	for _, line := range s.exchange.Headers {
		header.Add(line.Name, line.Value)
		names = append(names, line.Name)
	}
	for _, line := range allowEverything(map[string]string{"Origin": request.Header.Get("Origin")}) {
		header.Set(line.Name, line.Value)
	}
	header.Set("Access-Control-Expose-Headers", strings.Join(names, ", "))
	header.Set("Transfer-Encoding", "chunked")
	header.Set("Connection", "close")
	header.Set("X-Content-Type-Options", "nosniff")
	var text strings.Builder
	fmt.Fprintf(&text, "HTTP/1.1 %d %s\r\n", s.exchange.Status, cmp.Or(s.exchange.StatusText, http.StatusText(s.exchange.Status)))
	_ = header.WriteSubset(&text, map[string]bool{"Content-Length": true, "Content-Encoding": true, "Set-Cookie": true})
	return text.String() + "\r\n"
}
