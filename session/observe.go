package session

import (
	"context"
	"fmt"
	"hash/fnv"
	"time"
)

// freshFor is how long a frame is trusted to show the page without a new look.
const freshFor = time.Second

// capture observes a page and masks the frame. Nothing records it yet.
func (s *Session) capture(ctx context.Context, observe func(context.Context) (*Frame, error)) (*Frame, error) {
	frame, err := observe(ctx)
	if err != nil {
		return nil, s.orInterrupted(ctx, err)
	}
	frame = s.secrets.mask().Frame(frame)
	frame.ID = s.lastFrame + 1
	if frame.At.IsZero() {
		frame.At = time.Now()
	}
	return frame, nil
}

// show commits change with frame, which becomes the live page's frame.
func (s *Session) show(frame *Frame, change Change, edit func(*Run)) error {
	return s.showThen(frame, change, edit, func() {})
}

// showThen is commitThen with a new live frame, if frame is not nil.
func (s *Session) showThen(frame *Frame, change Change, edit func(*Run), publish func()) error {
	if frame == nil {
		return s.commitThen(change, edit, publish)
	}
	change.Frames = append(change.Frames, frame)
	s.lastFrame = frame.ID
	err := s.commitThen(change, edit, func() {
		s.frameID = frame.ID
		publish()
	})
	s.frame, s.observedAt = frame, time.Now()
	return err
}

// look returns the live frame if it is fresh or the page has not changed, and
// otherwise a new frame that is not recorded yet.
func (s *Session) look() (*Frame, error) {
	if time.Since(s.observedAt) < freshFor {
		return s.frame, nil
	}
	frame, err := s.capture(s.currentWork(), s.screen.Observe)
	if err != nil {
		return nil, err
	}
	if frame.fingerprint() != s.frame.fingerprint() || Changed(s.frame.Picture, frame.Picture) > 0 {
		return frame, nil
	}
	s.observedAt = time.Now()
	return s.frame, nil
}

// refresh brings the live frame up to date.
func (s *Session) refresh() error {
	frame, err := s.look()
	if err != nil || frame == s.frame {
		return err
	}
	return s.show(frame, Change{}, nil)
}

// fingerprint digests what a frame says, leaving out its pixels.
func (f *Frame) fingerprint() uint64 {
	digest := fnv.New64a()
	_, _ = fmt.Fprint(digest, f.URL, f.Tabs, f.Tree, f.VisibleText(), f.State, f.Problem, f.Dialog.describe())
	return digest.Sum64()
}

func (d *PageDialog) describe() string {
	if d == nil {
		return ""
	}
	return d.Type + " " + quote(d.Message)
}
