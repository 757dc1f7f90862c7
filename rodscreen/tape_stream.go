package rodscreen

import (
	"encoding/base64"
	"strings"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/html/charset"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

// capture copies a body while the page reads it, so that a stream stays a stream.
type capture struct {
	head tape.Entry
	// tap is the call that asked for a copy of each chunk. It answers with what
	// came before it, and fails if the body had ended by then.
	tap          *chrome.Pending
	chunks, size int
	// untapped counts the bytes that came before the tap.
	untapped int
}

func (t *taper) capture(paused *pausedRequest, head tape.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stream := &capture{head: head}
	t.streams[paused.NetworkID] = stream
	// A document belongs to no renderer until it is shown.
	if session, known := t.askedBy[paused.NetworkID]; known && head.Request.Scripted() {
		t.startTap(stream, session, paused.NetworkID)
	}
}

// startTap needs mu.
func (t *taper) startTap(stream *capture, session proto.TargetSessionID, id proto.NetworkRequestID) {
	stream.tap = t.line.net.conn.Session(session).Start(t.line.life, proto.NetworkStreamResourceContent{RequestID: id})
	t.copyBody(func() {
		var earlier proto.NetworkStreamResourceContentResult
		if stream.tap.Wait(&earlier) == nil && len(earlier.BufferedData) > 0 {
			t.write(tape.Entry{Kind: tape.KindChunk, ID: stream.head.ID, At: stream.head.At, Body: earlier.BufferedData, Media: stream.head.Media})
		}
	})
}

// copyBody runs work in the background, where flush can wait for it. It needs mu.
func (t *taper) copyBody(work func()) {
	done := make(chan struct{})
	t.copying[done] = struct{}{}
	go func() {
		defer close(done)
		work()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.copying, done)
	}()
}

// followStream needs mu.
func (t *taper) followStream(event *netEvent, at tape.Time) {
	stream := t.streams[event.RequestID]
	if stream == nil {
		return
	}
	at = max(at, stream.head.At)
	end := tape.Entry{Kind: tape.KindEnd, ID: stream.head.ID, At: at}
	switch event.method {
	case "Network.responseReceived":
		if stream.tap == nil {
			t.startTap(stream, event.session, event.RequestID)
		}
	case "Network.dataReceived":
		if len(event.Data) == 0 {
			stream.untapped += event.DataLength
		}
		if stream.size += len(event.Data); stream.size > maxBody {
			end.Missing = true
			t.write(end)
			delete(t.streams, event.RequestID)
		} else if len(event.Data) > 0 {
			stream.chunks++
			t.write(tape.Entry{Kind: tape.KindChunk, ID: end.ID, At: at, Index: stream.chunks, Body: event.Data, Media: stream.head.Media})
		}
	default:
		if event.method == "Network.loadingFailed" {
			end.Failure = string(proto.NetworkErrorReasonFailed)
		}
		delete(t.streams, event.RequestID)
		t.copyBody(func() {
			var earlier proto.NetworkStreamResourceContentResult
			if stream.tap == nil || stream.tap.Wait(&earlier) != nil || len(earlier.BufferedData) < stream.untapped {
				end.Missing = !t.copyEndedBody(stream.head, stream.untapped, event)
			}
			t.write(end)
		})
	}
}

// copyEndedBody tapes a body of which the tap missed the start, or all.
func (t *taper) copyEndedBody(head tape.Entry, untapped int, event *netEvent) bool {
	ended, err := proto.NetworkGetResponseBody{RequestID: event.RequestID}.Call(t.line.net.conn.Session(event.session).In(t.line.life))
	if err != nil || ended.Body == "" && untapped > 0 {
		return false
	}
	chunk := tape.Entry{Kind: tape.KindChunk, ID: head.ID, At: head.At, Media: head.Media, Whole: true}
	if ended.Base64Encoded {
		chunk.Body, err = base64.StdEncoding.DecodeString(ended.Body)
	} else {
		chunk.Body, chunk.Charset = encodeAsSent(ended.Body, tape.HeaderValue(head.Headers, "Content-Type"))
	}
	t.write(chunk)
	return err == nil
}

// encodeAsSent undoes the browser's decoding of a text, since a page submits its
// forms in its own encoding. Where that is in doubt it returns UTF-8, and says so.
func encodeAsSent(text, contentType string) (body []byte, label string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
		return []byte(text), ""
	}
	encoding, name, _ := charset.DetermineEncoding([]byte(text), contentType)
	if encoded, err := encoding.NewEncoder().String(text); err == nil && name != "utf-8" && name != "windows-1252" {
		return []byte(encoded), ""
	}
	if strings.Contains(strings.ToLower(contentType), "utf-8") {
		return []byte(text), ""
	}
	return []byte(text), "utf-8"
}
