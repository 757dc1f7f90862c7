package page

import (
	"context"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/consolelimit"
)

// Target is the DevTools session of a tab, a cross-site frame or a worker.
type Target struct {
	chrome.Session
	Context  *Context
	tab      *Tab    // nil for service workers and shared workers
	parent   *Target // nil unless it was attached through another target
	kind     string
	TargetID proto.TargetTargetID
	firstURL string
	// preexisting is set if it was running before we attached.
	preexisting bool
	// realms are the main JavaScript contexts of its frames, under Context.mu.
	realms map[proto.PageFrameID]proto.RuntimeExecutionContextID
}

func (target *Target) rendersPage() bool { return target.kind == "page" || target.kind == "iframe" }

type targetFilter struct {
	Type string `json:"type"`
}

type autoAttachRequest struct {
	AutoAttach bool           `json:"autoAttach"`
	Wait       bool           `json:"waitForDebuggerOnStart"`
	Flatten    bool           `json:"flatten"`
	Filter     []targetFilter `json:"filter"`
}

// autoAttach asks for new targets of those kinds, paused before their first script.
func autoAttach(kinds ...string) autoAttachRequest {
	request := autoAttachRequest{AutoAttach: true, Wait: true, Flatten: true}
	for _, kind := range kinds {
		request.Filter = append(request.Filter, targetFilter{kind})
	}
	return request
}

// register returns nil for a target that is no part of the context, or is known already.
func (c *Context) register(link chrome.Session, attached *proto.TargetAttachedToTarget, parent *Target) *Target {
	info := attached.TargetInfo
	c.mu.Lock()
	defer c.mu.Unlock()
	known := slices.ContainsFunc(slices.Collect(maps.Values(c.targets)), func(target *Target) bool { return target.TargetID == info.TargetID })
	if c.seeding || parent == nil && known || isBrowsersOwn(info.URL) || info.Type == proto.TargetTargetInfoTypeBrowser {
		return nil
	}
	target := &Target{
		Session: link.WithTimeout(c.Browser.Options.PageTimeout), Context: c, parent: parent,
		kind: string(info.Type), TargetID: info.TargetID, firstURL: info.URL, preexisting: !attached.WaitingForDebugger,
		realms: map[proto.PageFrameID]proto.RuntimeExecutionContextID{},
	}
	c.targets[link.ID] = target
	if parent != nil {
		target.tab = parent.tab
	} else if target.kind == "page" {
		target.tab = c.Tabs.add(target, info)
	}
	if target.rendersPage() {
		c.frames[proto.PageFrameID(info.TargetID)] = target.tab
	}
	return target
}

// setUp sets a new session up. It awaits nothing, since a paused target may not answer.
func (target *Target) setUp(ctx context.Context) {
	target.Start(ctx, proto.RuntimeEnable{})
	target.StartRaw(ctx, "Target.setAutoAttach", autoAttach("iframe", "worker"))
	if !target.rendersPage() {
		return
	}
	target.Start(ctx, proto.PageEnable{})
	target.Start(ctx, proto.PageAddScriptToEvaluateOnNewDocument{Source: consolelimit.Script(), RunImmediately: target.preexisting})
	target.Start(ctx, proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watch"), RunImmediately: target.preexisting})
	if target.tab.Status().driven {
		target.takeControl(ctx)
	}
}

// takeControl makes the changes that a user's own tab is spared until it is used.
func (target *Target) takeControl(ctx context.Context) {
	target.Start(ctx, proto.PageSetInterceptFileChooserDialog{Enabled: true})
	target.Start(ctx, proto.PageAddScriptToEvaluateOnNewDocument{Source: script("surfaces"), RunImmediately: true})
	target.Start(ctx, proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	target.emulate(ctx)
}

func (c *Context) forget(gone *Target) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.targets, func(_ proto.TargetSessionID, target *Target) bool {
		for target != nil && target != gone {
			target = target.parent
		}
		return target == gone
	})
	c.Traffic.abandon(func(r *Request) bool { return c.targets[r.source.ID] == nil })
	if gone.kind == "page" {
		c.Tabs.remove(gone.tab)
	}
}

// Realm returns the realm of the target's outermost frame.
func (target *Target) Realm() Realm { return Realm{Session: target.Session} }
