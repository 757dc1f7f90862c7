package rodscreen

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

const blankURL = "about:blank"

// tab is one page with its frames.
type tab struct {
	id     string
	root   *peer
	opener *tab
	tabStatus

	// The rest belongs to the goroutine that drives the screen.
	refs refTable
	// page is the latest reading, taken at readAt; frame is the latest observation.
	page   *dom.Page
	readAt time.Time
	// located is the reading in which a target was last looked for.
	located *dom.Page
	frame   *session.Frame
}

// tabStatus is what events say of a tab. It is under world.mu.
type tabStatus struct {
	url string
	// driven is unset for a user's own tab that the run has not touched.
	driven          bool
	closed, crashed bool
	dialog          *session.PageDialog
	chooser         *fileChooser
	// unloaded is set until the first navigation ends, and loading during any.
	unloaded, loading bool
	// awaited is the URL of a navigation that has no answer yet. Until it has,
	// Chromium holds back every call to the page.
	awaited      string
	awaitedSince time.Time
}

// fileChooser is a file input that has asked for files.
type fileChooser struct {
	source *peer
	input  proto.DOMBackendNodeID
}

func (t *tab) status() tabStatus {
	t.root.world.mu.Lock()
	defer t.root.world.mu.Unlock()
	return t.tabStatus
}

// obstacle says why the page cannot answer, if it cannot.
func (s tabStatus) obstacle() error {
	switch {
	case s.closed:
		return errTabGone
	case s.crashed:
		return errCrashed
	case s.dialog != nil:
		return errDialog
	}
	return nil
}

func (t *tab) mainFrame() proto.PageFrameID { return proto.PageFrameID(t.root.targetID) }

// renderers returns the sessions of the tab and of its cross-site frames.
func (t *tab) renderers() []*peer {
	return slices.DeleteFunc(t.root.world.allPeers(), func(p *peer) bool { return p.tab != t || !p.rendersPage() })
}

func isBrowsersOwn(url string) bool {
	return strings.HasPrefix(url, "devtools:") || strings.HasPrefix(url, "chrome-extension:") || strings.Contains(url, ".top-chrome/")
}

// addTab runs under w.mu.
func (w *world) addTab(root *peer, info *proto.TargetTargetInfo) *tab {
	w.opened++
	t := &tab{id: "t" + strconv.Itoa(w.opened), root: root, opener: w.frames[proto.PageFrameID(info.OpenerID)]}
	t.url, t.unloaded = info.URL, true
	t.driven = w.id != "" || t.opener != nil && t.opener.driven
	w.tabs = append(w.tabs, t)
	w.upstaged = w.upstaged || t.driven
	if w.trace != nil && (t.driven || w.trace.awaitsTab()) {
		w.trace.opened = append(w.trace.opened, t)
		w.trace.stir()
	}
	return t
}

// removeTab runs under w.mu.
func (w *world) removeTab(t *tab) {
	t.closed, t.dialog = true, nil
	w.tabs = slices.DeleteFunc(w.tabs, func(other *tab) bool { return other == t })
	maps.DeleteFunc(w.frames, func(_ proto.PageFrameID, owner *tab) bool { return owner == t })
	if w.trace != nil && t.driven {
		w.trace.closed = append(w.trace.closed, t)
	}
	w.interrupted(errTabGone)
}

// openTab opens a blank tab.
func (w *world) openTab(ctx context.Context, activate bool) (*tab, error) {
	s := w.screen
	request := proto.TargetCreateTarget{URL: blankURL, BrowserContextID: w.id}
	if s.options.Headful && len(w.allTabs()) == 0 {
		const toolbars = 140
		request.NewWindow, request.Width, request.Height = true, &s.options.Width, new(s.options.Height+toolbars)
	}
	created, err := request.Call(s.conn.Browser().In(ctx))
	if err != nil {
		return nil, fmt.Errorf("open a tab: %w", err)
	}
	for deadline := time.Now().Add(chrome.CallTimeout); time.Now().Before(deadline); {
		if t := w.tabOfFrame(proto.PageFrameID(created.TargetID)); t != nil {
			return t, w.setUp(ctx, t, activate)
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("open a tab: the browser did not report it")
}

// setUp returns once a new tab has taken in its set-up. A navigation that
// overtakes that loses events and the tape's script, and can crash the tab.
func (w *world) setUp(ctx context.Context, t *tab, activate bool) error {
	catchUp := func() error {
		w.screen.conn.Flush(ctx)
		return t.root.WithTimeout(chrome.CallTimeout).Start(ctx, proto.PageGetFrameTree{}).Wait(nil)
	}
	if err := catchUp(); err != nil || !activate {
		return err
	}
	if err := w.activate(ctx, t); err != nil || w.id != "" {
		return err
	}
	// In the user's own context, a tab comes behind the gate only once it is driven.
	w.armUsersTabs()
	return catchUp()
}

// activate makes t the tab that actions go to. A tab behind another is not
// painted, so it comes to the front.
func (w *world) activate(ctx context.Context, t *tab) error {
	w.mu.Lock()
	wasDriven := t.driven
	w.active, w.upstaged, t.driven = t, false, true
	w.mu.Unlock()
	if !wasDriven {
		for _, p := range t.renderers() {
			p.takeControl(w.screen.life)
		}
	}
	// A tab that has closed meanwhile is noticed by whatever uses it next.
	_ = proto.TargetActivateTarget{TargetID: t.root.targetID}.Call(w.screen.conn.Browser().In(ctx))
	return w.lost(ctx)
}

// front returns the tab to look at and act in. Unless the screen is pinned, a
// tab with a dialog comes first, and one that has closed gives way to another.
func (w *world) front(ctx context.Context) (*tab, error) {
	w.screen.conn.Flush(ctx)
	if err := w.lost(ctx); err != nil {
		return nil, err
	}
	w.mu.Lock()
	t := w.active
	if !w.screen.options.Pinned {
		t = w.successor()
	}
	inPlace := t == w.active && (!w.upstaged || t.obstacle() != nil)
	w.mu.Unlock()
	switch {
	case t == nil:
		return w.openTab(ctx, true)
	case inPlace:
		return t, nil
	}
	return t, w.activate(ctx, t)
}

func (w *world) successor() *tab {
	asking := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.driven && t.dialog != nil })
	switch active := w.active; {
	case active.dialog == nil && asking >= 0:
		return w.tabs[asking]
	case !active.closed:
		return active
	case active.opener != nil && !active.opener.closed:
		return active.opener
	}
	for _, t := range slices.Backward(w.tabs) {
		if t.driven {
			return t
		}
	}
	return nil
}

// tabFor returns the tab that an action names, or else the one in front.
func (w *world) tabFor(ctx context.Context, action session.Action) (*tab, error) {
	front, err := w.front(ctx)
	if err != nil || action.Tab == "" {
		return front, err
	}
	want := "t" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(action.Tab)), "t")
	var ids []string
	for _, t := range w.allTabs() {
		if ids = append(ids, t.id); t.id != want {
			continue
		}
		if t != front && w.screen.options.Pinned && action.Kind != session.SwitchTab && action.Kind != session.CloseTab {
			return nil, missf("actions go to the bound page, which is tab %s; bind tab %s first", front.id, t.id)
		}
		return t, nil
	}
	return nil, missf("there is no tab %q; the open tabs are %s", action.Tab, strings.Join(ids, ", "))
}

func (w *world) listTabs(ctx context.Context) []session.Tab {
	titles := map[proto.TargetTargetID]string{}
	if targets, err := (proto.TargetGetTargets{}).Call(w.screen.conn.Browser().In(ctx)); err == nil {
		for _, info := range targets.TargetInfos {
			titles[info.TargetID] = info.Title
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	tabs := make([]session.Tab, len(w.tabs))
	for i, t := range w.tabs {
		tabs[i] = session.Tab{ID: t.id, URL: t.url, Title: titles[t.root.targetID], Active: t == w.active}
	}
	return tabs
}

func (a *act) describeTabs(ctx context.Context) (string, error) {
	var lines []string
	for _, t := range a.world.listTabs(ctx) {
		line := fmt.Sprintf("%s %s %s", t.ID, quote(t.Title), t.URL)
		if t.Active {
			line += " (active)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), nil
}

func (a *act) newTab(ctx context.Context) (string, error) {
	if err := a.world.admitInput(func() {}); err != nil {
		return "", err
	}
	t, err := a.world.openTab(ctx, !a.world.screen.options.Pinned)
	if err != nil {
		return "", err
	}
	a.tab = t
	return fmt.Sprintf("Opened the blank tab %s.", t.id), nil
}

func (a *act) closeTab(ctx context.Context) (string, error) {
	w := a.world
	if len(w.allTabs()) == 1 {
		return "", missf("tab %s is the only one; open another before closing it", a.tab.id)
	}
	if err := a.send(ctx, w.screen.conn.Browser(), proto.TargetCloseTarget{TargetID: a.tab.root.targetID}); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(w.screen.options.PageTimeout); !a.tab.status().closed; {
		if time.Now().After(deadline) {
			return "", missf("tab %s did not close", a.tab.id)
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Closed tab %s.", a.tab.id), nil
}
