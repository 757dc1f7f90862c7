package rodscreen

import "context"

// Freeze implements [session.Screen].
func (s *Screen) Freeze() {}

// Thaw implements [session.Screen].
func (s *Screen) Thaw(ctx context.Context) error { return ctx.Err() }

func (w *world) frozen() bool { return false }

func (w *world) admitInput(send func()) error {
	send()
	return nil
}
