package network

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

const (
	// releaseWait is how long a page has to take the release of its keys before
	// it is paused. A paused page would drop those events.
	releaseWait = time.Second

	errFrozen = session.Miss("Not done: the run is stopped.")
)

// TakeOver is called when the context becomes the live one. A rebuilt page takes
// no input until Thaw. It needs no pause: its clock stands still, and its
// requests go to the tape. Any other is frozen if the screen is.
func (c *Context) TakeOver(frozen bool) {
	if c.player.Load() != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stopped = true
	} else if frozen {
		c.Freeze()
	}
}

// Freeze stops all traffic and input, and then pauses the scripts. The pause only
// keeps the page still: nothing can leave whether or not it succeeds.
func (c *Context) Freeze() {
	c.latch.Shut()
	c.markFreeze(tapeformat.KindFrozen)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	releases := c.config.ReleaseInput(c.life)
	if len(releases) == 0 {
		c.pauseScripts()
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(c.life, releaseWait)
		defer cancel()
		for _, release := range releases {
			select {
			case <-release.Done():
			case <-ctx.Done():
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.stopped {
			c.pauseScripts()
		}
	}()
}

// pauseScripts needs mu.
func (c *Context) pauseScripts() {
	c.pausing = true
	for _, target := range c.targets {
		if !target.paused {
			c.pause(target)
		}
	}
}

// pause gives an idle page a statement to stop at. Left pending, the pause
// would catch the next script that inspects the page.
func (c *Context) pause(target *attachedTarget) {
	target.Start(c.life, proto.DebuggerPause{})
	if !target.Worker {
		target.Start(c.life, proto.RuntimeEvaluate{Expression: "0"})
	}
}

// Thaw undoes a freeze, and takes a rebuilt page live.
func (c *Context) Thaw() {
	c.markFreeze(tapeformat.KindThawed)
	c.mu.Lock()
	c.stopped, c.pausing = false, false
	for _, target := range c.targets {
		if target.paused && !target.starting {
			target.Start(c.life, proto.DebuggerResume{})
		}
	}
	c.mu.Unlock()
	if player := c.player.Load(); player != nil {
		player.GoLive()
	}
	c.latch.Open()
}

// followDebugger corrects a pause or a resume that took effect after the
// operator had changed their mind.
func (c *Context) followDebugger(id proto.TargetSessionID, paused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	target := c.targets[id]
	if target == nil {
		return
	}
	target.paused = paused
	switch {
	case paused && target.starting:
		go c.startWorker(target)
	case paused && !c.pausing:
		target.Start(c.life, proto.DebuggerResume{})
	case !paused && c.pausing:
		c.pause(target)
	}
}

// Frozen reports whether the page's scripts are paused. Plain evaluation still
// works then, but no promise, timer or animation frame does.
func (c *Context) Frozen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stopped && (c.pausing || c.player.Load() == nil)
}

// AdmitInput runs send, which must not block, unless the context is frozen.
func (c *Context) AdmitInput(send func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return errFrozen
	}
	send()
	return nil
}
