package rodscreen

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/relay"
	"github.com/tabstep/tabstep/session"
)

// Delegate makes executor send the input of later actions. A rewind still redoes
// steps with the screen's own, since the executor never sees the page being built.
func (s *Screen) Delegate(executor Executor) {
	s.pages.mu.Lock()
	defer s.pages.mu.Unlock()
	s.pages.executor = executor
}

// delegation is an executor while it is attached to one tab.
type delegation struct {
	executor Executor
	tab      *tab
	relay    *relay.Relay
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
func (a *act) attachExecutor(parent context.Context) error {
	state := &a.world.screen.pages
	state.mu.Lock()
	executor := state.executor
	state.mu.Unlock()
	// No client can attach to a page that is stuck. Navigating away is then our job.
	if status := a.tab.status(); executor == nil || !needsExecutor(a.Kind) || status.obstacle() != nil {
		return nil
	}
	if d := state.delegation; d == nil || d.tab != a.tab || d.spent {
		if d != nil {
			_ = d.relay.Close() // It never fails.
		}
		ctx, done := a.world.responsive(parent, a.tab)
		defer done()
		var err error
		if state.delegation, err = a.newDelegation(ctx, executor); err != nil {
			return a.world.rescue(parent, a.tab, err)
		}
	}
	a.delegation = state.delegation
	return nil
}

func (a *act) newDelegation(ctx context.Context, executor Executor) (*delegation, error) {
	w, t := a.world, a.tab
	if err := w.admitInput(func() {}); err != nil {
		return nil, err
	}
	if err := t.root.Start(ctx, proto.PageGetFrameTree{}).Wait(nil); err != nil {
		return nil, err
	}
	tabs, err := chrome.Tabs(ctx, w.screen.conn)
	if err != nil {
		return nil, err
	}
	page := relay.Page{Target: t.root.targetID, Tab: tabs[t.root.targetID].ID}
	wire, err := relay.Open(ctx, w.screen.conn, page, func(call chrome.Message, send func()) error {
		return w.admitInput(func() {
			send()
			w.hands.note(t.root.Session, inputOf(call))
		})
	})
	if err != nil {
		return nil, err
	}
	defer wire.Begin().End()
	if err := executor.Attach(ctx, wire); err != nil {
		_ = wire.Close() // It never fails.
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, missf("the backend could not attach to the page, so nothing was done: %v", err)
	}
	return &delegation{executor: executor, tab: t, relay: wire}, nil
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
func (a *act) delegate(ctx context.Context, gesture Gesture) (handled bool, err error) {
	d := a.delegation
	if d == nil {
		return false, nil
	}
	if ctx.Err() != nil {
		return true, context.Cause(ctx)
	}
	a.tab.readAt = time.Time{}
	performing, abandon := context.WithCancel(ctx)
	open, returned := d.relay.Begin(), make(chan struct{})
	var reported error
	go func() {
		defer close(returned)
		reported = d.executor.Perform(performing, gesture)
	}()
	err = a.followGesture(ctx, gesture.Kind, open, returned)
	open.End()
	abandon()
	<-returned
	a.relayed = open.Activity()
	if errors.Is(reported, errors.ErrUnsupported) && a.relayed.Inputs == 0 && err == nil {
		a.note("The backend has no way to do that here, so tabstep sent the input itself.")
		return false, nil
	}
	d.spent = reported != nil || err != nil
	if err != nil {
		return true, err
	}
	return true, judgeGesture(gesture.Kind, a.relayed, reported, !a.heldAt.IsZero())
}

// gestureQuiet is how long an executor may go on waiting, for a load or a held
// request, after the browser has taken its input.
const gestureQuiet = 3 * time.Second

// followGesture returns when the executor has, or its input is all in. Like
// await, it does not count the time that the operator or a server takes.
func (a *act) followGesture(ctx context.Context, kind session.Kind, open *relay.Gesture, returned <-chan struct{}) error {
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
		switch excused, err := a.excused(ctx); {
		case err != nil:
			return err
		case excused:
			excusedAt = time.Now()
		case min(time.Since(excusedAt), time.Since(sent.Last)) > a.world.screen.options.PageTimeout:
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
		return missf("the backend failed: %v", reported)
	case reported != nil && comesInParts(kind) && !held:
		return missf("the backend broke off part of the way through: %v", reported)
	case sent.Inputs == 0 && kind != session.Select:
		return session.Miss("the backend reported success, but sent the page nothing")
	}
	return nil
}
