package page

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Placement says where a tab is in the browser's windows. It has the fields of rodscreen.Placement.
type Placement struct {
	Tab              string
	Window, Index    int
	Split            string
	Visible, Focused bool
}

// tabReport is all that the browser says of one tab.
type tabReport struct {
	Placement
	active bool // it is the tab that actions go to
	// pane is set if the page is shown in a part of its window only.
	pane bool
}

// Layout says where the open tabs are. Any goroutine may call it.
func (o *Observer) Layout(ctx context.Context) ([]Placement, error) {
	c := o.context
	strip, err := chrome.Tabs(ctx, c.Browser.Conn)
	if err != nil {
		return nil, err
	}
	tabs := c.Tabs.All()
	reports := make([]*tabReport, len(tabs))
	var looking sync.WaitGroup
	for i, t := range tabs {
		looking.Go(func() { reports[i] = t.askPlacement(ctx, i, strip[t.Root.TargetID]) })
	}
	looking.Wait()
	return arrange(slices.DeleteFunc(reports, func(seen *tabReport) bool { return seen == nil })), c.Health.Fatal(ctx)
}

// askPlacement returns nil for a tab that has just closed.
func (t *Tab) askPlacement(ctx context.Context, position int, record chrome.Tab) *tabReport {
	c := t.Root.Context
	window, err := proto.BrowserGetWindowForTarget{TargetID: t.Root.TargetID}.Call(c.Browser.Conn.Browser().In(ctx))
	if err != nil && t.Status().Closed {
		return nil
	} else if err != nil {
		window = &proto.BrowserGetWindowForTargetResult{Bounds: &proto.BrowserBounds{}}
	}
	seen := &tabReport{Placement: Placement{Tab: t.ID, Window: int(window.WindowID), Index: position}, active: t == c.Tabs.Active()}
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
func (t *Tab) presence(ctx context.Context) (shown presence, known bool) {
	const patience = time.Second
	if status := t.Status(); status.driven || status.Obstacle() != nil || t.Root.Context.Network.Frozen() {
		return shown, false
	}
	shown, err := ValueOf[presence](t.Root.WithTimeout(patience).Start(ctx, proto.RuntimeEvaluate{Expression: script("presence"), ReturnByValue: true}))
	return shown, err == nil
}

// arrange finds the split views and the focus. DevTools does not name a split
// view, but it gives one away: a page that is on show in part of its window,
// though the tab next to it is the window's active one.
func arrange(reports []*tabReport) []Placement {
	for _, pane := range reports {
		if !pane.pane || pane.Visible {
			continue
		}
		for _, front := range reports {
			if beside := front.Index == pane.Index-1 || front.Index == pane.Index+1; beside && front.Window == pane.Window && front.Visible && front.Split == "" {
				pane.Split, front.Split, pane.Visible = front.Tab, front.Tab, true
				break
			}
		}
	}
	focus := slices.IndexFunc(reports, func(seen *tabReport) bool { return seen.Focused && seen.Visible })
	if focus < 0 {
		focus = slices.IndexFunc(reports, func(seen *tabReport) bool { return seen.active && seen.Visible })
	}
	placements := make([]Placement, len(reports))
	for i, seen := range reports {
		placements[i] = seen.Placement
		placements[i].Focused = i == focus
	}
	return placements
}
