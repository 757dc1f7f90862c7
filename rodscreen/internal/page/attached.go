package page

import (
	"context"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/network"
)

// putBehindGate puts a new target behind the gate, unless it is one of the user's own.
func (target *Target) putBehindGate() {
	if target.Context.ID == "" {
		target.Context.GateUserTabs()
	} else {
		target.Context.Checkpoints.attach(target)
		target.Context.Network.Attach(target.forNetwork())
	}
}

func (target *Target) forNetwork() network.Target {
	return network.Target{
		Session: target.Session, TargetID: target.TargetID, Tab: target.kind == "page", Worker: !target.rendersPage(),
		HasDialog: func() bool { return target.tab != nil && target.tab.Status().Dialog != nil },
	}
}

// GateUserTabs puts behind the gate those of the user's own tabs that the run has
// touched or opened, and the workers that serve their sites. The rest are left alone.
func (c *Context) GateUserTabs() {
	if c.ID != "" {
		return
	}
	var (
		ours   []*Target
		frames []proto.PageFrameID
	)
	c.mu.Lock()
	for _, target := range c.targets {
		if target.tab != nil && (target.tab.driven || c.trace != nil && slices.Contains(c.trace.opened, target.tab)) {
			ours = append(ours, target)
			c.Network.NoteVisit(target.tab.URL)
		}
	}
	for _, target := range c.targets {
		if (target.kind == "service_worker" || target.kind == "shared_worker") && c.Network.Visited(target.firstURL) {
			ours = append(ours, target)
		}
	}
	for frame, t := range c.frames {
		if t != nil && t.driven {
			frames = append(frames, frame)
		}
	}
	c.mu.Unlock()
	for _, target := range ours {
		c.Network.Attach(target.forNetwork())
	}
	for _, frame := range frames {
		c.Network.Claim(frame)
	}
}

// CloseOpenedTabs closes the run's own tabs in the user's context, which cannot be
// disposed of. Left open, they would wake and go on sending when the run ends.
func (c *Context) CloseOpenedTabs(ctx context.Context) {
	if c.ID != "" {
		return
	}
	for _, t := range c.Tabs.All() {
		if !t.Root.preexisting && t.Status().driven {
			c.Browser.Conn.Browser().Start(ctx, proto.TargetCloseTarget{TargetID: t.Root.TargetID})
		}
	}
}
