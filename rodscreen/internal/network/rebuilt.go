package network

import (
	"context"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// NoteAction says that a step is about to act on the context's page.
func (c *Context) NoteAction() {
	if live := c.live.Load(); live != nil {
		live.Repeats.NoteAction()
	}
}

// AwaitReconnection gives a rebuilt page that has just gone live time to get its WebSockets back.
func (c *Context) AwaitReconnection(ctx context.Context) error {
	if live := c.live.Load(); live != nil {
		return live.Reconnection.Await(ctx)
	}
	return nil
}

// Reconnected says what became of each WebSocket of a rebuilt page.
func (c *Context) Reconnected() []string {
	if live := c.live.Load(); live != nil {
		return live.Reconnection.Outcome()
	}
	return nil
}

func (c *Context) mayRepeat(paused *intercept.Request) bool {
	live := c.live.Load()
	return live != nil && live.Repeats.Suspects(paused)
}

func (c *Context) sendUnlessRepeat(paused *intercept.Request) {
	if !c.live.Load().Repeats.Answer(c.life, paused) {
		c.requests.send(paused, "")
	}
}

// markFreeze notes on the tape that a live page stops or goes on.
func (c *Context) markFreeze(kind tapeformat.Kind) {
	if c.player.Load() == nil {
		c.recorder.Write(tapeformat.Entry{Kind: kind, At: tapeformat.Now()})
	}
}
