package page

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// Tabs opens a context's tabs and chooses the one in front. Its fields are under Context.mu.
type Tabs struct {
	context      *Context
	open         []*Tab
	active       *Tab
	opened       int  // tabs so far, which numbers them alike in every rebuild
	maybeCovered bool // a new tab may have come in front of the active one
}

// All returns the open tabs, oldest first.
func (s *Tabs) All() []*Tab {
	s.context.mu.Lock()
	defer s.context.mu.Unlock()
	return slices.Clone(s.open)
}

// Active returns the tab that actions go to. It may have closed.
func (s *Tabs) Active() *Tab {
	s.context.mu.Lock()
	defer s.context.mu.Unlock()
	return s.active
}

// add runs under Context.mu.
func (s *Tabs) add(root *Target, info *proto.TargetTargetInfo) *Tab {
	c := s.context
	s.opened++
	t := &Tab{ID: "t" + strconv.Itoa(s.opened), Root: root, opener: c.frames[proto.PageFrameID(info.OpenerID)]}
	t.URL, t.Unloaded = info.URL, true
	t.driven = c.ID != "" || t.opener != nil && t.opener.driven
	s.open = append(s.open, t)
	s.maybeCovered = s.maybeCovered || t.driven
	if c.trace != nil && (t.driven || c.trace.awaitsTab()) {
		c.trace.opened = append(c.trace.opened, t)
		c.trace.touch()
	}
	return t
}

// remove runs under Context.mu.
func (s *Tabs) remove(t *Tab) {
	c := s.context
	t.Closed, t.Dialog = true, nil
	s.open = slices.DeleteFunc(s.open, func(other *Tab) bool { return other == t })
	maps.DeleteFunc(c.frames, func(_ proto.PageFrameID, owner *Tab) bool { return owner == t })
	if c.trace != nil && t.driven {
		c.trace.closed = append(c.trace.closed, t)
	}
	c.Health.interrupted(ErrTabGone)
}

// Open opens a blank tab.
func (s *Tabs) Open(ctx context.Context, activate bool) (*Tab, error) {
	c := s.context
	b := c.Browser
	request := proto.TargetCreateTarget{URL: BlankURL, BrowserContextID: c.ID}
	if b.Options.Headful && len(s.All()) == 0 {
		const toolbars = 140
		request.NewWindow, request.Width, request.Height = true, &b.Options.Width, new(b.Options.Height+toolbars)
	}
	created, err := request.Call(b.Conn.Browser().In(ctx))
	if err != nil {
		return nil, fmt.Errorf("open a tab: %w", err)
	}
	for deadline := time.Now().Add(chrome.CallTimeout); time.Now().Before(deadline); {
		if t := c.tabOfFrame(proto.PageFrameID(created.TargetID)); t != nil {
			return t, s.awaitSetUp(ctx, t, activate)
		}
		if err := chrome.Sleep(ctx, PollInterval); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("open a tab: the browser did not report it")
}

// awaitSetUp returns once a new tab has taken in its set-up. A navigation that
// overtakes that loses events and the tape's script, and can crash the tab.
func (s *Tabs) awaitSetUp(ctx context.Context, t *Tab, activate bool) error {
	c := s.context
	catchUp := func() error {
		c.Browser.Conn.Flush(ctx)
		return t.Root.WithTimeout(chrome.CallTimeout).Start(ctx, proto.PageGetFrameTree{}).Wait(nil)
	}
	if err := catchUp(); err != nil || !activate {
		return err
	}
	if err := s.Activate(ctx, t); err != nil || c.ID != "" {
		return err
	}
	// In the user's own context, a tab comes behind the gate only once it is driven.
	c.GateUserTabs()
	return catchUp()
}

// Activate makes t the tab that actions go to. A tab behind another is not
// painted, so it comes to the front.
func (s *Tabs) Activate(ctx context.Context, t *Tab) error {
	c := s.context
	c.mu.Lock()
	wasDriven := t.driven
	s.active, s.maybeCovered, t.driven = t, false, true
	c.mu.Unlock()
	if !wasDriven {
		for _, target := range t.renderers() {
			target.takeControl(c.Browser.Life)
		}
	}
	// A tab that has closed meanwhile is noticed by whatever uses it next.
	_ = proto.TargetActivateTarget{TargetID: t.Root.TargetID}.Call(c.Browser.Conn.Browser().In(ctx))
	return c.Health.Fatal(ctx)
}

// Front returns the tab to look at and act in. Unless the screen is pinned, a
// tab with a dialog comes first, and one that has closed gives way to another.
func (s *Tabs) Front(ctx context.Context) (*Tab, error) {
	c := s.context
	c.Browser.Conn.Flush(ctx)
	if err := c.Health.Fatal(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	t := s.active
	if !c.Browser.Options.Pinned {
		t = s.successor()
	}
	inPlace := t == s.active && (!s.maybeCovered || t.Obstacle() != nil)
	c.mu.Unlock()
	switch {
	case t == nil:
		return s.Open(ctx, true)
	case inPlace:
		return t, nil
	}
	return t, s.Activate(ctx, t)
}

func (s *Tabs) successor() *Tab {
	asking := slices.IndexFunc(s.open, func(t *Tab) bool { return t.driven && t.Dialog != nil })
	switch active := s.active; {
	case active.Dialog == nil && asking >= 0:
		return s.open[asking]
	case !active.Closed:
		return active
	case active.opener != nil && !active.opener.Closed:
		return active.opener
	}
	for _, t := range slices.Backward(s.open) {
		if t.driven {
			return t
		}
	}
	return nil
}

// For returns the tab that an action names, or else the one in front.
func (s *Tabs) For(ctx context.Context, action session.Action) (*Tab, error) {
	front, err := s.Front(ctx)
	if err != nil || action.Tab == "" {
		return front, err
	}
	want := "t" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(action.Tab)), "t")
	var ids []string
	for _, t := range s.All() {
		if ids = append(ids, t.ID); t.ID != want {
			continue
		}
		if t != front && s.context.Browser.Options.Pinned && action.Kind != session.SwitchTab && action.Kind != session.CloseTab {
			return nil, Missf("actions go to the bound page, which is tab %s; bind tab %s first", front.ID, t.ID)
		}
		return t, nil
	}
	return nil, Missf("there is no tab %q; the open tabs are %s", action.Tab, strings.Join(ids, ", "))
}

// List describes the open tabs as the session does.
func (s *Tabs) List(ctx context.Context) []session.Tab {
	c := s.context
	titles := map[proto.TargetTargetID]string{}
	if targets, err := (proto.TargetGetTargets{}).Call(c.Browser.Conn.Browser().In(ctx)); err == nil {
		for _, info := range targets.TargetInfos {
			titles[info.TargetID] = info.Title
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tabs := make([]session.Tab, len(s.open))
	for i, t := range s.open {
		tabs[i] = session.Tab{ID: t.ID, URL: t.URL, Title: titles[t.Root.TargetID], Active: t == s.active}
	}
	return tabs
}
