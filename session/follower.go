package session

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// peekInterval is the least pause between two looks at a page that keeps changing.
	peekInterval = 50 * time.Millisecond
	// peekTimeout gives up on a hung or loading page, which is tried again after peekRetry.
	peekTimeout = 3 * time.Second
	peekRetry   = 500 * time.Millisecond
	// readerGrace is how long the page stays watched for a reader that is busy drawing.
	readerGrace = time.Second
	// thinkingGrace keeps previews out of the way of an agent that answers quickly.
	thinkingGrace = time.Second
)

// follower makes previews while the loop waits. The loop lends it the screen
// with start, and must call stop before it uses the screen again.
type follower struct {
	*services
	// waiting is the step that is with the operator, or nil.
	waiting *attempt
	// finish is nil while the loop has the screen. It reports whether the page changed meanwhile.
	finish func() (changed bool)
}

// start follows the page, whose newest recorded frame is base. It does nothing if that is under way.
func (f *follower) start(base *Frame) {
	watcher, canWatch := f.config.Screen.(Watcher)
	if !canWatch || f.finish != nil || base == nil {
		return
	}
	run := f.state.run()
	if run.frozen || run.stopped {
		return
	}
	ctx, cancel := context.WithCancel(run.work)
	watch := &pageWatch{services: f.services, watcher: watcher, base: base, waiting: f.waiting}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if run.phase == StateThinking {
			sleepOrEnd(ctx, thinkingGrace)
		}
		for watch.awaitReader(ctx, nil) {
			watch.follow(ctx)
		}
	}()
	f.finish = func() bool {
		cancel()
		<-done
		return watch.changed
	}
}

// stop takes the screen back, and reports whether the page was seen to differ from the recorded frame.
func (f *follower) stop() (changed bool) {
	if f.finish != nil {
		changed, f.finish = f.finish(), nil
	}
	return changed
}

// pageWatch is the work of one start of the follower, on a goroutine of its own.
type pageWatch struct {
	*services
	watcher Watcher
	base    *Frame
	waiting *attempt
	changed bool
}

// awaitReader reports whether someone waits for a preview before ctx ends or giveUp fires.
func (w *pageWatch) awaitReader(ctx context.Context, giveUp <-chan time.Time) bool {
	for ctx.Err() == nil && !w.previews.hasReader() {
		select {
		case <-w.previews.readersChanged:
		case <-giveUp:
			return false
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// follow publishes each change of the page, until ctx ends or nobody reads.
func (w *pageWatch) follow(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { w.previews.stopFollowing(time.Now()) }()
	changes, peek := w.watcher.Watch(ctx)
	// The first look is always made, since the page was not watched before it.
	for due := true; w.awaitReader(ctx, time.After(readerGrace)); {
		if !due {
			select {
			case <-changes:
				due = true
			case <-w.previews.readersChanged:
			case <-ctx.Done():
			}
			continue
		}
		select {
		case <-changes: // this look covers it
		default:
		}
		began := time.Now()
		preview, err := w.look(ctx, peek)
		if err != nil {
			w.previews.stopFollowing(began)
			sleepOrEnd(ctx, peekRetry)
			continue
		}
		due = false
		w.previews.publish(preview)
		// A page that is slow to read gets time for its own work.
		sleepOrEnd(ctx, max(peekInterval, time.Since(began)/2))
	}
}

func (w *pageWatch) look(ctx context.Context, peek func(context.Context) (*Frame, error)) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, peekTimeout)
	defer cancel()
	frame, err := w.maskedPeek(ctx, peek)
	if err != nil {
		return Preview{}, err
	}
	mask := w.secrets.mask()
	preview := Preview{Base: w.base.ID, Following: true}
	if !looksAlike(w.base, frame) {
		preview.Frame, w.changed = frame, true
		if last := w.previews.last().Frame; last != nil && looksAlike(last, frame) {
			preview.Frame = last
		}
	}
	// A page that looks as it did has its target where it was.
	if a := w.waiting; a != nil && (preview.Frame != nil || a.page != w.base) {
		target, problem, err := a.pageChange(frame, func(action Action) (*Target, error) { return w.locate(ctx, action) })
		if err != nil {
			return Preview{}, err
		}
		if preview.Step, preview.Problem = a.step.ID, mask.Text(problem); target != nil {
			preview.Target = target.Box
		}
	}
	return preview, ctx.Err()
}

// maskedPeek masks a picture by the text that was read before it and the text that
// is read after it, since a page that is changing may show a secret in between.
func (w *pageWatch) maskedPeek(ctx context.Context, peek func(context.Context) (*Frame, error)) (*Frame, error) {
	frame, err := peek(ctx)
	if err != nil {
		return nil, err
	}
	frame = w.inputs.masked(frame)
	if w.secrets.mask() == nil || looksAlike(w.base, frame) {
		return frame, nil
	}
	later, err := peek(ctx)
	if err != nil {
		return nil, err
	}
	later = new(*later)
	later.Picture = frame.Picture
	return w.inputs.masked(later), nil
}

func (w *pageWatch) locate(ctx context.Context, action Action) (*Target, error) {
	if action.Kind == Done {
		return nil, nil
	}
	target, err := w.config.Screen.Locate(ctx, action)
	if _, missed := errors.AsType[Miss](err); missed {
		return nil, &rejection{}
	}
	return target, err
}

// looksAlike reports whether two frames look the same to a person.
func looksAlike(a, b *Frame) bool {
	return a.URL == b.URL && a.Title == b.Title && len(a.Tabs) == len(b.Tabs) && a.Problem == b.Problem &&
		a.Dialog.describe() == b.Dialog.describe() && slices.Equal(a.Text, b.Text) && Changed(a.Picture, b.Picture) == 0
}

func sleepOrEnd(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
