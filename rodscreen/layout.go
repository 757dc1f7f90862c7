package rodscreen

import (
	"context"

	"github.com/tabstep/tabstep/rodscreen/internal/input"
)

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

// Layout says where the open tabs are. Unlike the screen's other methods, it may
// be called at any time after Open.
func (s *Screen) Layout(ctx context.Context) ([]Placement, error) {
	return onLive(s, func(live *input.Driver) ([]Placement, error) {
		found, err := live.Context.Observer.Layout(ctx)
		var placements []Placement
		for _, placement := range found {
			placements = append(placements, Placement(placement))
		}
		return placements, err
	})
}
