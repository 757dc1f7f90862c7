package session

import (
	"context"
	"sync"
	"time"
)

// Watcher is a [Screen] that can tell when its page changes. The session uses it
// to show the page while the run waits.
type Watcher interface {
	// Watch follows the page until ctx ends. changed has a value whenever the page
	// may look different from the last Observe or peek. peek is like Observe,
	// but is no part of the run: it leaves no mark on the tape, and fails if the
	// page cannot be seen as it is now. It counts as one of the Screen's methods,
	// which are called one at a time.
	Watch(ctx context.Context) (changed <-chan struct{}, peek func(context.Context) (*Frame, error))
}

// Previewer is a [Controller] that can show the live page between recorded frames.
type Previewer interface {
	// NextPreview returns the newest preview, once its Serial is not after. The
	// page is followed only while someone keeps calling, and no faster.
	NextPreview(ctx context.Context, after int) (Preview, error)
}

// Preview is the live page while the run waits. It is masked like a recorded
// frame, and is never recorded.
type Preview struct {
	// Serial counts a run's previews from 1.
	Serial int `json:"serial"`
	// Base is the newest recorded frame. The preview is void once there is a newer one.
	Base FrameID `json:"base"`
	// Frame is the page, or nil if it looks as it does in Base.
	Frame *Frame `json:"-"`
	// Following is set while any change of the page brings another preview.
	// Otherwise At is when the page was last known to look like this.
	Following bool      `json:"following"`
	At        time.Time `json:"at"`

	// Step is the step that waits, if one does, and Target is where its target is now.
	Step   StepID `json:"step,omitempty"`
	Target Box    `json:"target,omitzero"`
	// Problem says why that step would be withdrawn if it were approved now.
	Problem string `json:"problem,omitempty"`
}

// NextPreview implements [Previewer].
func (s *Session) NextPreview(ctx context.Context, after int) (Preview, error) {
	reply := s.previews.await(after)
	defer s.previews.leave(reply)
	select {
	case preview := <-reply:
		return preview, nil
	case <-ctx.Done():
		return Preview{}, ctx.Err()
	case <-s.life.ctx.Done():
		return Preview{}, errOver
	}
}

// previewBoard holds the newest preview, and knows whether anyone waits for the next.
type previewBoard struct {
	// readersChanged has a value after a reader has come or gone.
	readersChanged chan struct{}

	mu      sync.Mutex
	newest  Preview
	readers map[chan Preview]struct{}
}

func newPreviewBoard() *previewBoard {
	return &previewBoard{readersChanged: make(chan struct{}, 1), readers: map[chan Preview]struct{}{}}
}

// await returns a channel that receives the first preview whose serial is not after.
func (b *previewBoard) await(after int) chan Preview {
	reply := make(chan Preview, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.newest.Serial != after {
		reply <- b.newest
		return reply
	}
	b.readers[reply] = struct{}{}
	b.noteReaders()
	return reply
}

func (b *previewBoard) leave(reply chan Preview) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.readers, reply)
	b.noteReaders()
}

func (b *previewBoard) noteReaders() {
	select {
	case b.readersChanged <- struct{}{}:
	default:
	}
}

func (b *previewBoard) hasReader() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.readers) > 0
}

func (b *previewBoard) last() Preview {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.newest
}

// publish gives every reader a preview, unless it says nothing new.
func (b *previewBoard) publish(preview Preview) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if preview.Serial = b.newest.Serial; preview == b.newest {
		return
	}
	preview.Serial++
	b.newest = preview
	for reply := range b.readers {
		reply <- preview
	}
	clear(b.readers)
}

// stopFollowing tells the readers that the newest preview may be out of date since that moment.
func (b *previewBoard) stopFollowing(since time.Time) {
	if preview := b.last(); preview.Following {
		preview.Following, preview.At = false, since
		b.publish(preview)
	}
}
