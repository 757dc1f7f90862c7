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
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// BlankURL is the address of an empty tab.
const BlankURL = "about:blank"

// Tab is one page with its frames.
type Tab struct {
	ID     string
	Root   *Target
	opener *Tab
	tabStatus

	// The rest belongs to the goroutine that drives the screen.
	Refs refTable
	// Snapshot is the latest reading, taken at readAt; frame is the latest observation.
	Snapshot *dom.Page
	readAt   time.Time
	frame    *session.Frame
}

// tabStatus is what events say of a tab. It is under Context.mu.
type tabStatus struct {
	URL string
	// driven is unset for a user's own tab that the run has not touched.
	driven          bool
	Closed, Crashed bool
	Dialog          *session.PageDialog
	Chooser         *FileChooser
	// Unloaded is set until the first navigation ends, and loading during any.
	Unloaded, Loading bool
	// PendingURL is the URL of a navigation that has no answer yet. Until it has,
	// Chromium holds back every call to the page.
	PendingURL   string
	PendingSince time.Time
}

// FileChooser is a file input that has asked for files.
type FileChooser struct {
	Source *Target
	Input  proto.DOMBackendNodeID
}

// Status returns what events have said of the tab so far.
func (t *Tab) Status() tabStatus {
	t.Root.Context.mu.Lock()
	defer t.Root.Context.mu.Unlock()
	return t.tabStatus
}

// Obstacle says why the page cannot answer, if it cannot.
func (s tabStatus) Obstacle() error {
	switch {
	case s.Closed:
		return ErrTabGone
	case s.Crashed:
		return ErrCrashed
	case s.Dialog != nil:
		return ErrDialog
	}
	return nil
}

// MainFrame returns the id of the tab's outermost frame.
func (t *Tab) MainFrame() proto.PageFrameID { return proto.PageFrameID(t.Root.TargetID) }

// ForgetChooser notes that the tab's file chooser is no longer open.
func (t *Tab) ForgetChooser() {
	c := t.Root.Context
	c.mu.Lock()
	defer c.mu.Unlock()
	t.Chooser = nil
	if c.trace != nil {
		c.trace.notes = slices.DeleteFunc(c.trace.notes, func(note string) bool { return note == chooserOpened })
	}
}

// renderers returns the sessions of the tab and of its cross-site frames.
func (t *Tab) renderers() []*Target {
	return slices.DeleteFunc(t.Root.Context.allTargets(), func(target *Target) bool { return target.tab != t || !target.rendersPage() })
}

func isBrowsersOwn(url string) bool {
	return strings.HasPrefix(url, "devtools:") || strings.HasPrefix(url, "chrome-extension:") || strings.Contains(url, ".top-chrome/")
}

// addTab runs under w.mu.
func (c *Context) addTab(root *Target, info *proto.TargetTargetInfo) *Tab {
	c.opened++
	t := &Tab{ID: "t" + strconv.Itoa(c.opened), Root: root, opener: c.frames[proto.PageFrameID(info.OpenerID)]}
	t.URL, t.Unloaded = info.URL, true
	t.driven = c.ID != "" || t.opener != nil && t.opener.driven
	c.tabs = append(c.tabs, t)
	c.maybeCovered = c.maybeCovered || t.driven
	if c.trace != nil && (t.driven || c.trace.awaitsTab()) {
		c.trace.opened = append(c.trace.opened, t)
		c.trace.touch()
	}
	return t
}

// removeTab runs under w.mu.
func (c *Context) removeTab(t *Tab) {
	t.Closed, t.Dialog = true, nil
	c.tabs = slices.DeleteFunc(c.tabs, func(other *Tab) bool { return other == t })
	maps.DeleteFunc(c.frames, func(_ proto.PageFrameID, owner *Tab) bool { return owner == t })
	if c.trace != nil && t.driven {
		c.trace.closed = append(c.trace.closed, t)
	}
	c.interrupted(ErrTabGone)
}

// OpenTab opens a blank tab.
func (c *Context) OpenTab(ctx context.Context, activate bool) (*Tab, error) {
	b := c.Browser
	request := proto.TargetCreateTarget{URL: BlankURL, BrowserContextID: c.ID}
	if b.Options.Headful && len(c.AllTabs()) == 0 {
		const toolbars = 140
		request.NewWindow, request.Width, request.Height = true, &b.Options.Width, new(b.Options.Height+toolbars)
	}
	created, err := request.Call(b.Conn.Browser().In(ctx))
	if err != nil {
		return nil, fmt.Errorf("open a tab: %w", err)
	}
	for deadline := time.Now().Add(chrome.CallTimeout); time.Now().Before(deadline); {
		if t := c.tabOfFrame(proto.PageFrameID(created.TargetID)); t != nil {
			return t, c.awaitSetUp(ctx, t, activate)
		}
		if err := chrome.Sleep(ctx, PollInterval); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("open a tab: the browser did not report it")
}

// awaitSetUp returns once a new tab has taken in its set-up. A navigation that
// overtakes that loses events and the tape's script, and can crash the tab.
func (c *Context) awaitSetUp(ctx context.Context, t *Tab, activate bool) error {
	catchUp := func() error {
		c.Browser.Conn.Flush(ctx)
		return t.Root.WithTimeout(chrome.CallTimeout).Start(ctx, proto.PageGetFrameTree{}).Wait(nil)
	}
	if err := catchUp(); err != nil || !activate {
		return err
	}
	if err := c.Activate(ctx, t); err != nil || c.ID != "" {
		return err
	}
	// In the user's own context, a tab comes behind the gate only once it is driven.
	c.GateUserTabs()
	return catchUp()
}

// Activate makes t the tab that actions go to. A tab behind another is not
// painted, so it comes to the front.
func (c *Context) Activate(ctx context.Context, t *Tab) error {
	c.mu.Lock()
	wasDriven := t.driven
	c.active, c.maybeCovered, t.driven = t, false, true
	c.mu.Unlock()
	if !wasDriven {
		for _, target := range t.renderers() {
			target.takeControl(c.Browser.Life)
		}
	}
	// A tab that has closed meanwhile is noticed by whatever uses it next.
	_ = proto.TargetActivateTarget{TargetID: t.Root.TargetID}.Call(c.Browser.Conn.Browser().In(ctx))
	return c.Fatal(ctx)
}

// Front returns the tab to look at and act in. Unless the screen is pinned, a
// tab with a dialog comes first, and one that has closed gives way to another.
func (c *Context) Front(ctx context.Context) (*Tab, error) {
	c.Browser.Conn.Flush(ctx)
	if err := c.Fatal(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	t := c.active
	if !c.Browser.Options.Pinned {
		t = c.successor()
	}
	inPlace := t == c.active && (!c.maybeCovered || t.Obstacle() != nil)
	c.mu.Unlock()
	switch {
	case t == nil:
		return c.OpenTab(ctx, true)
	case inPlace:
		return t, nil
	}
	return t, c.Activate(ctx, t)
}

func (c *Context) successor() *Tab {
	asking := slices.IndexFunc(c.tabs, func(t *Tab) bool { return t.driven && t.Dialog != nil })
	switch active := c.active; {
	case active.Dialog == nil && asking >= 0:
		return c.tabs[asking]
	case !active.Closed:
		return active
	case active.opener != nil && !active.opener.Closed:
		return active.opener
	}
	for _, t := range slices.Backward(c.tabs) {
		if t.driven {
			return t
		}
	}
	return nil
}

// TabFor returns the tab that an action names, or else the one in front.
func (c *Context) TabFor(ctx context.Context, action session.Action) (*Tab, error) {
	front, err := c.Front(ctx)
	if err != nil || action.Tab == "" {
		return front, err
	}
	want := "t" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(action.Tab)), "t")
	var ids []string
	for _, t := range c.AllTabs() {
		if ids = append(ids, t.ID); t.ID != want {
			continue
		}
		if t != front && c.Browser.Options.Pinned && action.Kind != session.SwitchTab && action.Kind != session.CloseTab {
			return nil, Missf("actions go to the bound page, which is tab %s; bind tab %s first", front.ID, t.ID)
		}
		return t, nil
	}
	return nil, Missf("there is no tab %q; the open tabs are %s", action.Tab, strings.Join(ids, ", "))
}

// ListTabs describes the open tabs as the session does.
func (c *Context) ListTabs(ctx context.Context) []session.Tab {
	titles := map[proto.TargetTargetID]string{}
	if targets, err := (proto.TargetGetTargets{}).Call(c.Browser.Conn.Browser().In(ctx)); err == nil {
		for _, info := range targets.TargetInfos {
			titles[info.TargetID] = info.Title
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tabs := make([]session.Tab, len(c.tabs))
	for i, t := range c.tabs {
		tabs[i] = session.Tab{ID: t.ID, URL: t.URL, Title: titles[t.Root.TargetID], Active: t == c.active}
	}
	return tabs
}
