package tape

import (
	"encoding/base64"
	"strings"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/html/charset"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// capture copies a body while the page reads it, so that a stream stays a stream.
type capture struct {
	head Entry
	// tap is the call that asked for a copy of each chunk. It answers with what
	// came before it, and fails if the body had ended by then.
	tap          *chrome.Pending
	chunks, size int
	// untapped counts the bytes that came before the tap.
	untapped int
}

func (r *Recorder) capture(paused *intercept.Request, head Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stream := &capture{head: head}
	r.streams[paused.NetworkID] = stream
	// A document belongs to no renderer until it is shown.
	if session, known := r.askedBy[paused.NetworkID]; known && head.Request.Scripted() {
		r.startTap(stream, session, paused.NetworkID)
	}
}

// startTap needs mu.
func (r *Recorder) startTap(stream *capture, session proto.TargetSessionID, id proto.NetworkRequestID) {
	stream.tap = r.conn.Session(session).Start(r.life, proto.NetworkStreamResourceContent{RequestID: id})
	r.copyBody(func() {
		var earlier proto.NetworkStreamResourceContentResult
		if stream.tap.Wait(&earlier) == nil && len(earlier.BufferedData) > 0 {
			r.Write(Entry{Kind: tapeformat.KindChunk, ID: stream.head.ID, At: stream.head.At, Body: earlier.BufferedData, Media: stream.head.Media})
		}
	})
}

// copyBody runs work in the background, where flush can wait for it. It needs mu.
func (r *Recorder) copyBody(work func()) {
	done := make(chan struct{})
	r.copying[done] = struct{}{}
	go func() {
		defer close(done)
		work()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.copying, done)
	}()
}

// followStream needs mu.
func (r *Recorder) followStream(event *intercept.Event, at Time) {
	stream := r.streams[event.RequestID]
	if stream == nil {
		return
	}
	at = max(at, stream.head.At)
	end := Entry{Kind: tapeformat.KindEnd, ID: stream.head.ID, At: at}
	switch event.Method {
	case "Network.responseReceived":
		if stream.tap == nil {
			r.startTap(stream, event.Session, event.RequestID)
		}
	case "Network.dataReceived":
		if len(event.Data) == 0 {
			stream.untapped += event.DataLength
		}
		if stream.size += len(event.Data); stream.size > maxBody {
			end.Missing = true
			r.Write(end)
			delete(r.streams, event.RequestID)
		} else if len(event.Data) > 0 {
			stream.chunks++
			r.Write(Entry{Kind: tapeformat.KindChunk, ID: end.ID, At: at, Index: stream.chunks, Body: event.Data, Media: stream.head.Media})
		}
	default:
		if event.Method == "Network.loadingFailed" {
			end.Failure = string(proto.NetworkErrorReasonFailed)
		}
		delete(r.streams, event.RequestID)
		r.copyBody(func() {
			var earlier proto.NetworkStreamResourceContentResult
			if stream.tap == nil || stream.tap.Wait(&earlier) != nil || len(earlier.BufferedData) < stream.untapped {
				end.Missing = !r.copyEndedBody(stream.head, stream.untapped, event)
			}
			r.Write(end)
		})
	}
}

// copyEndedBody tapes a body of which the tap missed the start, or all.
func (r *Recorder) copyEndedBody(head Entry, untapped int, event *intercept.Event) bool {
	ended, err := proto.NetworkGetResponseBody{RequestID: event.RequestID}.Call(r.conn.Session(event.Session).In(r.life))
	if err != nil || ended.Body == "" && untapped > 0 {
		return false
	}
	chunk := Entry{Kind: tapeformat.KindChunk, ID: head.ID, At: head.At, Media: head.Media, Whole: true}
	if ended.Base64Encoded {
		chunk.Body, err = base64.StdEncoding.DecodeString(ended.Body)
	} else {
		chunk.Body, chunk.Charset = encodeAsSent(ended.Body, tapeformat.HeaderValue(head.Headers, "Content-Type"))
	}
	r.Write(chunk)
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
