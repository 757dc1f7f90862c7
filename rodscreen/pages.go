package rodscreen

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// pagesState is what a screen keeps for an outside agent.
type pagesState struct {
	mu       sync.Mutex
	executor Executor

	// The rest belongs to the goroutine that drives the screen.
	delegation *delegation
	cursor     cursor
}

// Placement says where a tab is in the browser's windows.
type Placement struct {
	Tab    string // a session.Tab's ID
	Window int
	// Index orders the tabs of a window, and so the panes of a split view.
	Index int
	// Split is the same for the panes of one split view, and otherwise empty.
	Split string
	// Visible is set for a tab that its window shows, and Focused for the one
	// that a person is using, or else the active one.
	Visible, Focused bool
}

// sighting is all that the browser says of one tab.
type sighting struct {
	Placement
	active bool // it is the tab that actions go to
	// pane is set if the page is shown in a part of its window only.
	pane bool
}

// Layout says where the open tabs are. Unlike the screen's other methods, it may
// be called at any time after Open.
func (s *Screen) Layout(ctx context.Context) ([]Placement, error) {
	w := s.current()
	if w == nil {
		return nil, errors.New("the screen is not open")
	}
	strip, err := chrome.Tabs(ctx, s.conn)
	if err != nil {
		return nil, err
	}
	tabs := w.allTabs()
	sightings := make([]*sighting, len(tabs))
	var looking sync.WaitGroup
	for i, t := range tabs {
		looking.Go(func() { sightings[i] = t.sight(ctx, i, strip[t.root.targetID]) })
	}
	looking.Wait()
	return arrange(slices.DeleteFunc(sightings, func(seen *sighting) bool { return seen == nil })), w.lost(ctx)
}

// sight returns nil for a tab that has just closed.
func (t *tab) sight(ctx context.Context, position int, record chrome.Tab) *sighting {
	w := t.root.world
	window, err := proto.BrowserGetWindowForTarget{TargetID: t.root.targetID}.Call(w.screen.conn.Browser().In(ctx))
	if err != nil && t.status().closed {
		return nil
	} else if err != nil {
		window = &proto.BrowserGetWindowForTargetResult{Bounds: &proto.BrowserBounds{}}
	}
	seen := &sighting{Placement: Placement{Tab: t.id, Window: int(window.WindowID), Index: position}, active: t == w.activeTab()}
	seen.Visible = seen.active
	if record.Strip != nil {
		seen.Index, seen.Visible = record.Strip.Index, record.Strip.Active
	}
	if shown, known := t.presence(ctx); known {
		seen.Focused = shown.Focused && shown.Visible
		seen.pane = shown.Visible && isPart(shown.Width, window.Bounds.Width) != isPart(shown.Height, window.Bounds.Height)
		seen.Visible = seen.Visible || record.Strip == nil && shown.Visible
	}
	seen.Visible = seen.Visible && window.Bounds.WindowState != proto.BrowserWindowStateMinimized
	return seen
}

// isPart allows for the window's frame and toolbars.
func isPart(length int, whole *int) bool { return whole != nil && 4*length < 3**whole }

type presence struct {
	Visible, Focused bool
	Width, Height    int
}

// presence asks the page. One that the run drives cannot tell: it is made to
// believe that it is in front, focused and of the run's size.
func (t *tab) presence(ctx context.Context) (shown presence, known bool) {
	const patience = time.Second
	if status := t.status(); status.driven || status.obstacle() != nil || t.root.world.frozen() {
		return shown, false
	}
	shown, err := valueOf[presence](t.root.WithTimeout(patience).Start(ctx, proto.RuntimeEvaluate{Expression: pageScript("presence"), ReturnByValue: true}))
	return shown, err == nil
}

// arrange finds the split views and the focus. DevTools does not name a split
// view, but it gives one away: a page that is on show in part of its window,
// though the tab next to it is the window's active one.
func arrange(sightings []*sighting) []Placement {
	for _, pane := range sightings {
		if !pane.pane || pane.Visible {
			continue
		}
		for _, front := range sightings {
			if beside := front.Index == pane.Index-1 || front.Index == pane.Index+1; beside && front.Window == pane.Window && front.Visible && front.Split == "" {
				pane.Split, front.Split, pane.Visible = front.Tab, front.Tab, true
				break
			}
		}
	}
	focus := slices.IndexFunc(sightings, func(seen *sighting) bool { return seen.Focused && seen.Visible })
	if focus < 0 {
		focus = slices.IndexFunc(sightings, func(seen *sighting) bool { return seen.active && seen.Visible })
	}
	placements := make([]Placement, len(sightings))
	for i, seen := range sightings {
		placements[i] = seen.Placement
		placements[i].Focused = i == focus
	}
	return placements
}
