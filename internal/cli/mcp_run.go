package cli

import (
	"context"

	"github.com/tabstep/tabstep/internal/mcpscreen"
	"github.com/tabstep/tabstep/internal/webuse"
)

// servedRun is a live run as web_use needs it.
type servedRun struct{ *liveRun }

func (r servedRun) Ended() <-chan struct{} { return r.done }

func (r servedRun) UseBackend(ctx context.Context, name string) error {
	if screen, isBrowser := r.screen.(*mcpscreen.Screen); isBrowser {
		if err := screen.Use(ctx, name); err != nil {
			return err
		}
	}
	if snapshot, _ := r.Snapshot(); snapshot.Backend == name {
		return nil
	}
	return r.SetBackend(name)
}

func (r servedRun) Layout(ctx context.Context) ([]webuse.Placement, error) {
	screen, isBrowser := r.screen.(*mcpscreen.Screen)
	if !isBrowser {
		return r.syntheticLayout(ctx)
	}
	layout, err := screen.Layout(ctx)
	placements := make([]webuse.Placement, len(layout))
	for i, placement := range layout {
		placements[i] = webuse.Placement(placement)
	}
	return placements, err
}

// syntheticLayout puts the tabs of a screen that has no windows into one.
func (r servedRun) syntheticLayout(ctx context.Context) ([]webuse.Placement, error) {
	snapshot, _ := r.Snapshot()
	frame, err := r.Frame(ctx, snapshot.Frame)
	if err != nil {
		return nil, err
	}
	var placements []webuse.Placement
	for i, tab := range frame.Tabs {
		placements = append(placements, webuse.Placement{Tab: tab.ID, Window: 1, Index: i, Visible: tab.Active, Focused: tab.Active})
	}
	return placements, nil
}
