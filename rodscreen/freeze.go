package rodscreen

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/session"
)

const (
	// releaseWait is how long a page has to take the release of its keys before
	// it is paused. A paused page would drop those events.
	releaseWait = time.Second
	// patientWait bounds a call that may be queued behind a dialog or a stop.
	patientWait = 24 * time.Hour

	errFrozen = session.Miss("Not done: the run is stopped.")
)

// Freeze implements [session.Screen].
func (s *Screen) Freeze() {
	n := &s.net
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.frozen = true; n.live != nil {
		n.live.freeze()
	}
}

// Thaw implements [session.Screen].
func (s *Screen) Thaw(ctx context.Context) error {
	n := &s.net
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if n.frozen = false; n.live != nil {
		n.live.thaw()
	}
	return nil
}

// freeze shuts the line, and then has its scripts paused. The pause only keeps
// the page still: nothing can leave whether or not it succeeds.
func (l *line) freeze() {
	l.latch.Shut()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	releases := l.world.releaseHeld(l.life)
	if len(releases) == 0 {
		l.pauseScripts()
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(l.life, releaseWait)
		defer cancel()
		for _, release := range releases {
			select {
			case <-release.Done():
			case <-ctx.Done():
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.stopped {
			l.pauseScripts()
		}
	}()
}

// pauseScripts needs mu.
func (l *line) pauseScripts() {
	l.pausing = true
	for _, target := range l.targets {
		if !target.paused {
			l.pause(target)
		}
	}
}

// pause gives an idle page a statement to stop at. Left pending, the pause
// would catch the next script that inspects the page.
func (l *line) pause(target *lineTarget) {
	target.Start(l.life, proto.DebuggerPause{})
	if !target.worker {
		target.Start(l.life, proto.RuntimeEvaluate{Expression: "0"})
	}
}

func (l *line) thaw() {
	l.mu.Lock()
	l.stopped, l.pausing = false, false
	for _, target := range l.targets {
		if target.paused && !target.starting {
			target.Start(l.life, proto.DebuggerResume{})
		}
	}
	l.mu.Unlock()
	if player := l.player.Load(); player != nil {
		player.goLive()
	}
	l.latch.Open()
}

// followDebugger corrects a pause or a resume that took effect after the
// operator had changed their mind.
func (l *line) followDebugger(id proto.TargetSessionID, paused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	target := l.targets[id]
	if target == nil {
		return
	}
	target.paused = paused
	switch {
	case paused && target.starting:
		go l.startWorker(target)
	case paused && !l.pausing:
		target.Start(l.life, proto.DebuggerResume{})
	case !paused && l.pausing:
		l.pause(target)
	}
}

// frozen reports whether the page's scripts are paused. Plain evaluation still
// works then, but no promise, timer or animation frame does.
func (w *world) frozen() bool {
	l := w.net.line
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped && (l.pausing || l.player.Load() == nil)
}

// admitInput runs send, which must not block, unless the line is stopped.
func (w *world) admitInput(send func()) error {
	w.armUsersTabs()
	l := w.net.line
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return errFrozen
	}
	send()
	return nil
}
