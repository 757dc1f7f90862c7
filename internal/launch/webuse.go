package launch

import (
	"context"

	"github.com/tabstep/tabstep/internal/mcpscreen"
	"github.com/tabstep/tabstep/internal/webuse"
)

// ForWebUse returns the run as the web_use server needs it.
func (r *Run) ForWebUse() webuse.Run { return webUseRun{r} }

type webUseRun struct{ *Run }

func (r webUseRun) UseBackend(ctx context.Context, name string) error {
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

func (r webUseRun) Layout(ctx context.Context) ([]webuse.Placement, error) {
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
func (r webUseRun) syntheticLayout(ctx context.Context) ([]webuse.Placement, error) {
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
