package rodscreen

import (
	"context"

	"github.com/tabstep/tabstep/session"
)

// Drain implements [session.Drainer].
func (s *Screen) Drain(ctx context.Context) []session.Request {
	if live := s.current(); live != nil {
		return live.Context.Traffic.Drain(ctx)
	}
	return nil
}
