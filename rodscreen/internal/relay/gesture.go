package relay

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Gesture is a time in which the client may act on the page.
type Gesture struct {
	policy *OnePage
	// The fields below are guarded by the policy's lock.
	activity   Activity
	unanswered map[callID]bool
}

type callID struct {
	session proto.TargetSessionID
	id      int
}

// Activity is what a client has done in a gesture. Unlike the client's own
// report, it is what really reached the browser.
type Activity struct {
	// Inputs counts input events and navigations, and Scripts calls of script.
	Inputs, Scripts int
	// Unanswered counts the inputs that the browser has not acknowledged.
	Unanswered int
	// Last is when an input was last sent or acknowledged, or else when the gesture began.
	Last time.Time
	// Answer is the browser's result for the input that it last acknowledged.
	Answer json.RawMessage
	// Refused is the error with which a stop kept a call from the page.
	Refused error
}

// Begin opens a gesture, in place of any other.
func (p *OnePage) Begin() *Gesture {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gesture = &Gesture{policy: p, activity: Activity{Last: time.Now()}, unanswered: map[callID]bool{}}
	return p.gesture
}

// End closes the gesture: once it returns, nothing more of it reaches the page.
func (g *Gesture) End() {
	g.policy.mu.Lock()
	defer g.policy.mu.Unlock()
	if g.policy.gesture == g {
		g.policy.gesture = nil
	}
}

// Activity returns what has happened so far.
func (g *Gesture) Activity() Activity {
	g.policy.mu.Lock()
	defer g.policy.mu.Unlock()
	activity := g.activity
	activity.Unanswered = len(g.unanswered)
	return activity
}

func (p *OnePage) sendInGesture(r *Relay, call chrome.Message, how treatment) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.gesture
	if g == nil {
		return errors.New("no step is running")
	}
	var sendErr error
	if err := p.admit(call, func() { sendErr = r.Forward(call) }); err != nil {
		g.activity.Refused = err
		return err
	} else if sendErr != nil {
		return sendErr
	}
	if how == script {
		g.activity.Scripts++
		return nil
	}
	g.activity.Inputs++
	g.activity.Last, g.unanswered[callID{call.Session, call.ID}] = time.Now(), true
	return nil
}

// note needs the policy's lock.
func (g *Gesture) note(message chrome.Message) {
	if id := (callID{message.Session, message.ID}); g.unanswered[id] {
		delete(g.unanswered, id)
		g.activity.Last, g.activity.Answer = time.Now(), message.Result
	}
}
