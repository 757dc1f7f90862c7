package rodscreen

import (
	"context"

	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/session"
)

// Gestures implements [session.GestureSource]. Call it once the screen is open.
func (s *Screen) Gestures(ctx context.Context) <-chan session.Gesture {
	gestures := make(chan session.Gesture)
	reports := s.current().Context.FollowPerson(ctx)
	go func() {
		for report := range reports {
			for _, gesture := range s.current().Gestures(report) {
				select {
				case gestures <- gesture:
				case <-ctx.Done():
				}
			}
		}
	}()
	return gestures
}

// StorageState returns the cookies and localStorage of the live page's context,
// in the form that [Options.StorageState] reads. It works while the screen is frozen.
func (s *Screen) StorageState(ctx context.Context) ([]byte, error) {
	return onLive(s, func(live *input.Driver) ([]byte, error) { return live.Context.Storage.State(ctx) })
}
