// Package tapeformat defines the entries of a tape: what a run received from
// servers, the clock and the random number generator. It knows nothing of a browser.
package tapeformat

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/tabstep/tabstep/session"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 1

// Time is milliseconds since 1970, as a page counts them.
type Time float64

// At converts a time.
func At(t time.Time) Time { return Time(t.UnixMicro()) / 1000 }

// Go converts a time back.
func (t Time) Go() time.Time { return time.UnixMicro(int64(math.Round(float64(t) * 1000))) }

// Now returns the present time.
func Now() Time { return At(time.Now()) }

// Kind names what an [Entry] records.
type Kind string

// The kinds of entry.
const (
	KindStorage  Kind = "storage"  // Body is the storage state that the run began with
	KindRequest  Kind = "request"  // a request that has no answer yet; Body is what it sent, unless that was too large
	KindResponse Kind = "response" // an answer or a failure; Body is whole unless Streamed
	KindChunk    Kind = "chunk"    // part Index of a streamed body
	KindEnd      Kind = "end"      // the end of a streamed body
	KindCookies  Kind = "cookies"  // the Set-Cookie lines of the Index-th answer with this Status in chain ID
	KindSocket   Kind = "socket"   // a WebSocket was created
	KindSignal   Kind = "signal"   // something that a WebSocket received
	KindSent     Kind = "sent"     // a message that a WebSocket sent, with Signal and Body as for a received one
	KindEdited   Kind = "edited"   // Body is what the operator had a request send in place of its own
	KindSetup    Kind = "setup"    // Body is a script that was run in the page before the first step
	KindReadings Kind = "readings" // Body is a batch of what a document read from the clock and of random numbers
	KindObserved Kind = "observed" // the reading of a frame ended
	KindResumed  Kind = "resumed"  // a rebuilt page went live, having been played up to Played; Body has the cookies that it was given
	KindFrozen   Kind = "frozen"   // the page was frozen, and saw nothing more until KindThawed
	KindThawed   Kind = "thawed"
	// KindCheckpoint is the state of the browser when a tab's document, asked for at Request.At, began. Body describes it.
	KindCheckpoint Kind = "checkpoint"
)

// Entry is one record on the tape.
type Entry struct {
	Version int    `json:"v"`
	Kind    Kind   `json:"kind"`
	ID      string `json:"id,omitempty"` // the exchange, redirect chain or socket that it belongs to
	At      Time   `json:"at"`
	Index   int    `json:"index,omitempty"`

	Request    *Request `json:"request,omitempty"`
	Status     int      `json:"status,omitempty"`
	StatusText string   `json:"status_text,omitempty"`
	Headers    []Header `json:"headers,omitempty"`
	Failure    string   `json:"failure,omitempty"` // a DevTools error reason
	Streamed   bool     `json:"streamed,omitempty"`
	// Whole is set for a chunk that stands for all the others.
	Whole bool `json:"whole,omitempty"`
	// Missing is set if the body could not be kept.
	Missing bool `json:"missing,omitempty"`
	// Charset, if set, is the encoding that the body is in, whatever its headers say.
	Charset string `json:"charset,omitempty"`

	// Repeats names the earlier write whose recorded answer this request got. It was not sent.
	Repeats string `json:"repeats,omitempty"`

	// Signal is open, text, binary, error or close; or dropped and then revived, which a rewind does.
	Signal string `json:"signal,omitempty"`
	Played Time   `json:"played,omitempty"`

	Body  []byte `json:"-"`
	Media bool   `json:"-"`
}

// Header is one line of a request's or a response's head.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Request is what a response is found by.
type Request struct {
	At     Time   `json:"at"`
	Method string `json:"method"`
	URL    string `json:"url"`
	Digest string `json:"digest,omitempty"` // of the body
	Type   string `json:"type"`             // a DevTools resource type
	// Chain is shared by the hops of a redirect.
	Chain string `json:"chain,omitempty"`
	// Headers are for people to read, and play no part in matching. Format 1 kept none.
	Headers []Header `json:"headers,omitempty"`
}

// Digest stands for a request's body when requests are matched.
func Digest(body []byte) string {
	if len(body) == 0 {
		return ""
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:12])
}

// Scripted reports whether a script made the request and reads its answer.
func (r Request) Scripted() bool {
	return r.Type == "XHR" || r.Type == "Fetch" || r.Type == "EventSource"
}

// Static reports whether the request is for a part of a page, such as an image,
// that the browser's caches may spare it on one visit and not on another.
func (r Request) Static() bool {
	return r.Method == http.MethodGet && r.Type != "Document" && !r.Scripted()
}

// Encode returns the entry as a session keeps it.
func (e Entry) Encode() session.TapeEntry {
	e.Version = Version
	meta, _ := json.Marshal(e) // it holds only strings and finite numbers
	return session.TapeEntry{Meta: meta, Body: e.Body, Media: e.Media}
}

// HeaderValue returns the first value of a header, or "".
func HeaderValue(headers []Header, name string) string {
	for _, header := range headers {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}
