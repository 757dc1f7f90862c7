package tape

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/session"
)

const (
	// inheritedMark is the function under which inherited.js runs what a rebuilt page
	// had scheduled before it went live. It shows in the stack of what that sends.
	inheritedMark = "tabstepInherited"
	// causeWait is how long a write waits for its page to say what caused it.
	causeWait = 2 * time.Second
)

// Repeats keeps a rebuilt page that has gone live from sending a write again,
// such as an autosave that was pending at the step. Each undone write answers, from
// the tape, one equal write that no new action caused. It is safe for concurrent use.
type Repeats struct {
	recorder *Recorder

	mu sync.Mutex
	// writes are the undone ones that have not been used, by method and path.
	writes map[string][]*Exchange
	// acted is set once anyone has acted on the live page.
	acted bool
	// uncaused says, of each write under way, whether no new action caused it.
	uncaused map[proto.NetworkRequestID]bool
	changed  broadcast.Signal
}

func newRepeats(recorder *Recorder, undone *Undone) *Repeats {
	return &Repeats{recorder: recorder, writes: undone.writes(), uncaused: map[proto.NetworkRequestID]bool{}}
}

// NoteAction says that the page is about to be acted on.
func (r *Repeats) NoteAction() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acted = true
}

// HandleEvent follows what causes the page's writes.
func (r *Repeats) HandleEvent(event chrome.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var (
		sent   proto.NetworkRequestWillBeSent
		called proto.RuntimeBindingCalled
	)
	switch {
	case len(r.writes) == 0:
	case event.As(&called):
		// A person at the browser's window acts without a step.
		r.acted = r.acted || called.Name == Binding && called.Payload == `{"input":true}`
	case event.As(&sent) && r.writes[placeOf(Request{Method: sent.Request.Method, URL: sent.Request.URL})] != nil:
		const most = 1000
		if len(r.uncaused) > most {
			clear(r.uncaused)
		}
		r.uncaused[sent.RequestID] = !r.acted || sent.Initiator != nil && sent.Initiator.Stack != nil &&
			slices.ContainsFunc(sent.Initiator.Stack.CallFrames, func(frame *proto.RuntimeCallFrame) bool { return frame.FunctionName == inheritedMark })
		r.changed.Notify()
	}
}

// Suspects reports whether an undone write went to the same address. It does not block.
func (r *Repeats) Suspects(paused *intercept.Request) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writes[placeOf(Request{Method: paused.Request.Method, URL: paused.Request.URL})] != nil
}

// Answer gives a write its recorded answer if it is a repeat, and reports whether it did.
func (r *Repeats) Answer(ctx context.Context, paused *intercept.Request) bool {
	if !r.awaitUncaused(ctx, paused.NetworkID) {
		return false
	}
	original := r.take(requestOf(paused), paused.Body())
	if original != nil {
		r.recorder.answerFromTape(paused, "", original)
	}
	return original != nil
}

func (r *Repeats) awaitUncaused(ctx context.Context, id proto.NetworkRequestID) bool {
	ctx, cancel := context.WithTimeout(ctx, causeWait)
	defer cancel()
	for {
		r.mu.Lock()
		uncaused, known := r.uncaused[id]
		acted, changed := r.acted, r.changed.Next()
		r.mu.Unlock()
		if known {
			return uncaused
		} else if id == "" || ctx.Err() != nil {
			return !acted
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// take uses up the first undone write that equals a request, and returns it.
func (r *Repeats) take(request Request, body []byte) *Exchange {
	place, timeless := placeOf(request), withoutClock(request.URL, request.At)
	r.mu.Lock()
	candidates := slices.DeleteFunc(slices.Clone(r.writes[place]), func(e *Exchange) bool { return e.URL != request.URL && e.timelessURL() != timeless })
	r.mu.Unlock()
	for _, candidate := range candidates {
		if (candidate.Digest == request.Digest || candidate.sentAlike(body, request.At)) && r.remove(place, candidate) {
			if candidate.readBody(); !candidate.Missing {
				return candidate
			}
		}
	}
	return nil
}

// remove reports false if another request has used the write meanwhile.
func (r *Repeats) remove(place string, write *Exchange) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.Index(r.writes[place], write)
	if at < 0 {
		return false
	}
	if r.writes[place] = slices.Delete(r.writes[place], at, at+1); len(r.writes[place]) == 0 {
		delete(r.writes, place)
	}
	return true
}

// formBoundary matches what separates the parts of a form. The browser draws it anew each time.
var formBoundary = regexp.MustCompile(`WebKitFormBoundary[[:alnum:]]{16}`)

// sentAlike reports whether the exchange sent a body, apart from clock readings and a form's boundary.
func (e *Exchange) sentAlike(body []byte, now Time) bool {
	if e.sent == nil || len(body) == 0 || len(body) > maxSent {
		return false
	}
	sent, err := e.sent()
	plain := func(body []byte, at Time) string {
		return withoutClock(formBoundary.ReplaceAllString(string(body), ""), at)
	}
	return err == nil && plain(sent, e.At) == plain(body, now)
}

// answerFromTape gives a request of a live page a recorded answer, and records
// that. id is the request's name on the tape, if it has one.
func (r *Recorder) answerFromTape(paused *intercept.Request, id string, answer *Exchange) {
	request, body := requestOf(paused), answer.Body(Never)
	r.Write(Entry{
		Kind: tapeformat.KindResponse, ID: cmp.Or(id, r.prefix+string(paused.RequestID)), At: tapeformat.Now(), Request: &request,
		Status: answer.Status, StatusText: answer.StatusText, Headers: answer.Headers, Body: body, Repeats: answer.ID,
	})
	if isWrite(request.Method) {
		r.gate.Log(session.Event{
			Kind: session.EventNotice, Method: request.Method, URL: request.URL,
			Text: request.Method + " " + request.URL + " was sent before the rewind, so it got its recorded answer and was not sent again",
		})
	}
	fulfil(paused, answer.Status, answer.StatusText, answer.Headers, body)
}
