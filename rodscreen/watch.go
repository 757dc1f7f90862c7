package rodscreen

import (
	"context"

	"github.com/tabstep/tabstep/session"
)

// Watch implements [session.Watcher].
func (s *Screen) Watch(ctx context.Context) (changed <-chan struct{}, peek func(context.Context) (*session.Frame, error)) {
	live := s.current()
	if live == nil {
		return nil, func(context.Context) (*session.Frame, error) { return nil, errNotOpen }
	}
	watch := live.Context.Watch(ctx)
	return watch.Changed, watch.Peek
}
