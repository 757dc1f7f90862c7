package session

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"time"
)

const (
	// freshFor is how long a frame is trusted to show the page without a new look.
	freshFor = time.Second
	// stoppedLookTime bounds the look at a stopped page, which may be hung.
	stoppedLookTime = 5 * time.Second
)

// livePage is the loop's view of the screen: it observes the page, numbers the
// frames and knows the newest one.
type livePage struct {
	*services
	goals *goals
	// frame is the newest recorded frame of the live page, last confirmed at observedAt.
	frame      *Frame
	observedAt time.Time
	lastFrame  FrameID
	// stopSeen is set once the page has been observed after a stop.
	stopSeen bool
	// goingLive is set from a rewind until its page has been thawed.
	goingLive *goingLive
}

// markStale makes the next look observe the page again.
func (p *livePage) markStale() { p.observedAt = time.Time{} }

// observe captures the live page.
func (p *livePage) observe(ctx context.Context) (*Frame, error) {
	return p.capture(ctx, p.config.Screen.Observe)
}

// capture observes a page and masks the frame. Nothing records it yet.
func (p *livePage) capture(ctx context.Context, observe func(context.Context) (*Frame, error)) (*Frame, error) {
	frame, err := observe(ctx)
	if err != nil {
		return nil, p.life.orInterrupted(ctx, err)
	}
	frame = p.inputs.masked(frame)
	frame.ID = p.lastFrame + 1
	if frame.At.IsZero() {
		frame.At = time.Now()
	}
	return frame, nil
}

// show commits frame, which becomes the live page's frame.
func (p *livePage) show(frame *Frame, edit func(*Run)) error {
	return p.showThen(frame, Change{}, edit, func(*liveState) {})
}

// showThen is journal.commitThen with a new live frame, if frame is not nil.
func (p *livePage) showThen(frame *Frame, change Change, edit func(*Run), publish func(*liveState)) error {
	if frame == nil {
		return p.journal.commitThen(change, edit, publish)
	}
	change.Frames = append(change.Frames, frame)
	p.lastFrame = frame.ID
	err := p.journal.commitThen(change, edit, func(st *liveState) {
		st.frame = frame.ID
		publish(st)
	})
	p.frame, p.observedAt = frame, time.Now()
	return err
}

// look returns the live frame if it is fresh or the page has not changed, and
// otherwise a new frame that is not recorded yet.
func (p *livePage) look() (*Frame, error) {
	if time.Since(p.observedAt) < freshFor {
		return p.frame, nil
	}
	frame, err := p.observe(p.state.run().work)
	if err != nil {
		return nil, err
	}
	if frame.fingerprint() != p.frame.fingerprint() || Changed(p.frame.Picture, frame.Picture) > 0 {
		return frame, nil
	}
	p.observedAt = time.Now()
	return p.frame, nil
}

// wasActive reports whether the page has put anything on the tape since it was last observed.
func (p *livePage) wasActive() bool { return p.journal.log.tapedSince(p.observedAt) }

// refresh brings the live frame up to date.
func (p *livePage) refresh() error {
	frame, err := p.look()
	if err != nil || frame == p.frame {
		return err
	}
	return p.show(frame, nil)
}

// followStop shows the page as a stop left it, and thaws it when the run goes on.
func (p *livePage) followStop() error {
	switch run := p.state.run(); {
	case run.stopped && !p.stopSeen:
		if frame := p.lookAtStoppedPage(); frame != nil {
			return p.show(frame, nil)
		}
	case run.frozen && !run.stopped && !run.paused:
		if err := p.thaw(); !errors.Is(err, errInterrupted) {
			return err
		}
	}
	return nil
}

// lookAtStoppedPage returns nil if the page cannot be seen.
func (p *livePage) lookAtStoppedPage() *Frame {
	p.stopSeen = true
	ctx, cancel := context.WithTimeout(p.life.ctx, stoppedLookTime)
	defer cancel()
	frame, err := p.observe(ctx)
	if err != nil || p.life.cause() != nil {
		return nil
	}
	return frame
}

// thaw undoes a freeze, unless another stop comes first.
func (p *livePage) thaw() error {
	run := p.state.run()
	if !run.frozen {
		return nil
	}
	err := p.config.Screen.Thaw(run.work)
	p.state.update(func(st *liveState) {
		if err == nil {
			err = run.work.Err()
		}
		if err == nil {
			st.apply(screenThawed)
		}
	})
	p.stopSeen = false
	p.markStale()
	if err != nil {
		return p.life.orInterrupted(run.work, err)
	}
	rebuilt := p.goingLive
	p.goingLive = nil
	return rebuilt.thawed()
}

// locate returns a rejection if the action's target is not on the page.
func (p *livePage) locate(action Action) (*Target, error) {
	if action.Kind.has(offScreen) {
		return nil, nil
	}
	work := p.state.run().work
	target, err := p.config.Screen.Locate(work, action)
	if miss, missed := errors.AsType[Miss](err); missed && work.Err() == nil {
		return nil, &rejection{Failed, ByPage, sentence(string(miss))}
	}
	if p.inputs.secretKind(target) == InputPassword {
		target.Password = true // "Show password" may have made it an ordinary field
	}
	return target, p.life.orInterrupted(work, err)
}

func (p *livePage) check(check Check) (Check, error) {
	work := p.state.run().work
	result, err := p.config.Screen.Check(work, check)
	if miss, missed := errors.AsType[Miss](err); missed {
		check.Passed, check.Detail = false, string(miss)
		return check, nil
	}
	return result, p.life.orInterrupted(work, err)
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
