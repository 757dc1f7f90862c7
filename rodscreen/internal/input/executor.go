package input

import (
	"context"
	"encoding/json"
	"errors"
	"image"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/relay"
	"github.com/tabstep/tabstep/session"
)

// Executor sends input in the driver's place. rodscreen.Executor has the contract.
type Executor interface {
	Attach(ctx context.Context, wire *relay.Relay) error
	Perform(ctx context.Context, gesture Gesture) error
}

// Gesture is the input for one action. It has the fields of rodscreen.Gesture.
type Gesture struct {
	Kind          session.Kind
	At, To        image.Point
	Element, Drop session.Element
	Text          string
	Modifiers     []string
}

// delegator has the screen's executor, if there is one, send a step's input.
type delegator struct {
	*step
	sender *sender
	driver *Driver
	// delegation is set if an executor sends the input; relayed is what it last sent.
	delegation *delegation
	relayed    relay.Activity
}

// delegation is an executor while it is attached to one tab.
type delegation struct {
	executor Executor
	tab      *page.Tab
	relay    *relay.Relay
	policy   *relay.OnePage
	// spent is set once the executor may still be inside a gesture that has ended.
	spent bool
}

// needsExecutor reports whether an executor has a part in that kind of action.
func needsExecutor(kind session.Kind) bool {
	return !kind.Passive() && !slices.Contains([]session.Kind{
		session.ScrollTo, session.JavaScript, session.Dialog, session.NewTab, session.SwitchTab, session.CloseTab,
	}, kind)
}

// attachExecutor readies the screen's executor, if it has one, for the action.
// It comes before the aim, which a slow start would leave out of date.
func (d *delegator) attachExecutor(parent context.Context) error {
	executor := d.driver.executor()
	// No client can attach to a page that is stuck. Navigating away is then our job.
	if status := d.tab.Status(); executor == nil || !needsExecutor(d.Kind) || status.Obstacle() != nil {
		return nil
	}
	if attached := d.driver.delegation; attached == nil || attached.tab != d.tab || attached.spent {
		if attached != nil {
			_ = attached.relay.Close() // It never fails.
		}
		ctx, done := d.context.Health.WhileResponsive(parent, d.tab)
		defer done()
		var err error
		if d.driver.delegation, err = d.newDelegation(ctx, executor); err != nil {
			return d.context.Health.ExplainAndRecover(parent, d.tab, err)
		}
	}
	d.delegation = d.driver.delegation
	return nil
}

func (d *delegator) newDelegation(ctx context.Context, executor Executor) (*delegation, error) {
	c, t := d.context, d.tab
	if err := c.AdmitInput(func() {}); err != nil {
		return nil, err
	}
	if err := t.Root.Start(ctx, proto.PageGetFrameTree{}).Wait(nil); err != nil {
		return nil, err
	}
	tabs, err := chrome.Tabs(ctx, c.Browser.Conn)
	if err != nil {
		return nil, err
	}
	shown := relay.Page{Target: t.Root.TargetID, Tab: tabs[t.Root.TargetID].ID}
	policy := relay.NewOnePage(shown, func(call chrome.Message, send func()) error {
		return c.AdmitInput(func() {
			send()
			c.Held.Note(t.Root.Session, inputOf(call))
		})
	})
	wire, err := relay.Open(ctx, c.Browser.Conn, policy)
	if err != nil {
		return nil, err
	}
	defer policy.Begin().End()
	if err := executor.Attach(ctx, wire); err != nil {
		_ = wire.Close() // It never fails.
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, page.Missf("the backend could not attach to the page, so nothing was done: %v", err)
	}
	return &delegation{executor: executor, tab: t, relay: wire, policy: policy}, nil
}

// inputOf returns a relayed mouse or key event, so that a stop can let go of
// what the executor holds down.
func inputOf(call chrome.Message) proto.Request {
	var mouse proto.InputDispatchMouseEvent
	var key proto.InputDispatchKeyEvent
	switch {
	case call.Method == mouse.ProtoReq() && json.Unmarshal(call.Params, &mouse) == nil:
		return mouse
	case call.Method == key.ProtoReq() && json.Unmarshal(call.Params, &key) == nil:
		return key
	}
	return nil
}

// delegate has the executor, if there is one, perform a gesture. If it did not,
// the caller sends the input itself.
func (d *delegator) delegate(ctx context.Context, gesture Gesture) (handled bool, err error) {
	attached := d.delegation
	if attached == nil {
		return false, nil
	}
	if ctx.Err() != nil {
		return true, context.Cause(ctx)
	}
	d.tab.Invalidate()
	performing, abandon := context.WithCancel(ctx)
	open, returned := attached.policy.Begin(), make(chan struct{})
	var reported error
	go func() {
		defer close(returned)
		reported = attached.executor.Perform(performing, gesture)
	}()
	err = d.followGesture(ctx, gesture.Kind, open, returned)
	open.End()
	abandon()
	<-returned
	d.relayed = open.Activity()
	if errors.Is(reported, errors.ErrUnsupported) && d.relayed.Inputs == 0 && err == nil {
		d.trace.Note("The backend has no way to do that here, so tabstep sent the input itself.")
		return false, nil
	}
	attached.spent = reported != nil || err != nil
	if err != nil {
		return true, err
	}
	return true, judgeGesture(gesture.Kind, d.relayed, reported, !d.sender.heldAt.IsZero())
}

// gestureQuiet is how long an executor may go on waiting, for a load or a held
// request, after the browser has taken its input.
const gestureQuiet = 3 * time.Second

// followGesture returns when the executor has, or its input is all in. Like
// await, it does not count the time that the operator or a server takes.
func (d *delegator) followGesture(ctx context.Context, kind session.Kind, open *relay.Gesture, returned <-chan struct{}) error {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for excusedAt := time.Now(); ; {
		select {
		case <-returned:
			returned = nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		sent := open.Activity()
		quiet := sent.Inputs > 0 && time.Since(sent.Last) > gestureQuiet && !comesInParts(kind)
		if sent.Unanswered == 0 && (returned == nil || quiet) {
			return nil
		}
		switch excused, err := d.sender.waitingOutside(ctx); {
		case err != nil:
			return err
		case excused:
			excusedAt = time.Now()
		case min(time.Since(excusedAt), time.Since(sent.Last)) > d.browser.Options.PageTimeout:
			return chrome.ErrTimeout
		}
	}
}

// comesInParts reports whether a gesture can break off with some input sent.
func comesInParts(kind session.Kind) bool { return kind == session.Type || kind == session.Drag }

// judgeGesture goes by what passed the relay. The executor's own report counts
// for little: it calls a held request a time-out, or a success.
func judgeGesture(kind session.Kind, sent relay.Activity, reported error, held bool) error {
	switch {
	case sent.Refused != nil:
		return sent.Refused
	case reported != nil && sent.Inputs == 0 && !held:
		return page.Missf("the backend failed: %v", reported)
	case reported != nil && comesInParts(kind) && !held:
		return page.Missf("the backend broke off part of the way through: %v", reported)
	case sent.Inputs == 0 && kind != session.Select:
		return session.Miss("the backend reported success, but sent the page nothing")
	}
	return nil
}
