package rodscreen

import (
	"context"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// peer is the DevTools session of a tab, a cross-site frame or a worker.
type peer struct {
	chrome.Session
	world    *world
	tab      *tab  // nil for service workers and shared workers
	parent   *peer // nil unless it was attached through another peer
	kind     string
	targetID proto.TargetTargetID
	// contexts are the main JavaScript contexts of its frames, under world.mu.
	contexts map[proto.PageFrameID]proto.RuntimeExecutionContextID
}

func (p *peer) rendersPage() bool { return p.kind == "page" || p.kind == "iframe" }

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

// route hands each of the browser's events to the world that it belongs to.
func (s *Screen) route(event chrome.Event) {
	source := s.peerOf(event.Session)
	if source == nil && event.Session != "" {
		return
	}
	s.gateEvent(event, source)
	var (
		attached proto.TargetAttachedToTarget
		detached proto.TargetDetachedFromTarget
	)
	switch {
	case event.As(&attached):
		s.welcome(&attached, source)
	case event.As(&detached):
		if gone := s.peerOf(detached.SessionID); gone != nil {
			gone.world.forget(gone)
		}
	case source != nil:
		source.hear(event)
	default:
		s.hearDownload(event)
	}
}

func (s *Screen) peerOf(id proto.TargetSessionID) *peer {
	for _, w := range s.allWorlds() {
		w.mu.Lock()
		found := w.peers[id]
		w.mu.Unlock()
		if found != nil {
			return found
		}
	}
	return nil
}

// worldOf returns a context's world. In an attached browser, every context that
// is not ours is the user's.
func (s *Screen) worldOf(id proto.BrowserBrowserContextID) *world {
	var users *world
	for _, w := range s.allWorlds() {
		switch w.id {
		case id:
			return w
		case "":
			users = w
		}
	}
	return users
}

func (s *Screen) welcome(attached *proto.TargetAttachedToTarget, parent *peer) {
	link := s.conn.Session(attached.SessionID)
	w := s.worldOf(attached.TargetInfo.BrowserContextID)
	if parent != nil {
		w = parent.world
	}
	if w != nil {
		if p := w.register(link, attached.TargetInfo, parent); p != nil {
			p.equip(s.life, !attached.WaitingForDebugger)
			p.arm(s.life)
		}
	}
	if attached.WaitingForDebugger {
		link.Start(s.life, proto.RuntimeRunIfWaitingForDebugger{})
	}
}

// register returns nil for a target that is no part of the world, or is known already.
func (w *world) register(link chrome.Session, info *proto.TargetTargetInfo, parent *peer) *peer {
	w.mu.Lock()
	defer w.mu.Unlock()
	known := slices.ContainsFunc(slices.Collect(maps.Values(w.peers)), func(p *peer) bool { return p.targetID == info.TargetID })
	if w.seeding || parent == nil && known || isBrowsersOwn(info.URL) || info.Type == proto.TargetTargetInfoTypeBrowser {
		return nil
	}
	p := &peer{
		Session: link.WithTimeout(w.screen.options.PageTimeout), world: w, parent: parent,
		kind: string(info.Type), targetID: info.TargetID, contexts: map[proto.PageFrameID]proto.RuntimeExecutionContextID{},
	}
	w.peers[link.ID] = p
	if parent != nil {
		p.tab = parent.tab
	} else if p.kind == "page" {
		p.tab = w.addTab(p, info)
	}
	if p.rendersPage() {
		w.frames[proto.PageFrameID(info.TargetID)] = p.tab
	}
	return p
}

// equip sets a new session up. It awaits nothing, since a paused target may not answer.
func (p *peer) equip(ctx context.Context, running bool) {
	p.Start(ctx, proto.RuntimeEnable{})
	p.StartRaw(ctx, "Target.setAutoAttach", autoAttach("iframe", "worker"))
	if !p.rendersPage() {
		return
	}
	p.Start(ctx, proto.PageEnable{})
	p.Start(ctx, proto.PageAddScriptToEvaluateOnNewDocument{Source: pageScript("watch"), RunImmediately: running})
	if p.tab.status().driven {
		p.takeControl(ctx)
	}
}

// takeControl makes the changes that a user's own tab is spared until it is used.
func (p *peer) takeControl(ctx context.Context) {
	p.Start(ctx, proto.PageSetInterceptFileChooserDialog{Enabled: true})
	p.Start(ctx, proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	if options := p.world.screen.options; p.kind == "page" {
		p.Start(ctx, proto.EmulationSetDeviceMetricsOverride{
			Width: options.Width, Height: options.Height, DeviceScaleFactor: 1,
			ScreenWidth: &options.Width, ScreenHeight: &options.Height,
		})
	}
}

func (w *world) forget(gone *peer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.peers, func(_ proto.TargetSessionID, p *peer) bool {
		for p != nil && p != gone {
			p = p.parent
		}
		return p == gone
	})
	w.traffic.abandon(func(r *request) bool { return w.peers[r.source.ID] == nil })
	if gone.kind == "page" {
		w.removeTab(gone.tab)
	}
}
