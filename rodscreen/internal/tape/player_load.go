package tape

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// pageLoad knows what a played page is still taking in, and what keeps it from running.
type pageLoad struct {
	player   *Player
	dialogs  map[proto.TargetSessionID]bool
	loading  map[proto.PageFrameID]bool
	inFlight map[proto.NetworkRequestID]bool
}

// HandleEvent follows what the page is doing.
func (p *Player) HandleEvent(event *intercept.Event) {
	if event.Method == "Runtime.bindingCalled" {
		p.scripts.handleReport(event)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Method {
	case "Network.requestWillBeSent":
		if strings.HasPrefix(event.Request.URL, "http") {
			p.load.inFlight[event.RequestID] = true
		}
	case "Network.responseReceived":
		// A fetch may never read its body; the page's script waits for one that does.
		if event.Type == "Fetch" || p.responder.streamOf(event.RequestID) != nil {
			delete(p.load.inFlight, event.RequestID)
		}
	case "Network.dataReceived":
		if stream := p.responder.streamOf(event.RequestID); stream != nil {
			stream.unread -= event.DataLength
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		delete(p.load.inFlight, event.RequestID)
		p.responder.drop(event.RequestID)
	case "Page.frameStartedLoading", "Page.frameRequestedNavigation":
		if event.Disposition == "" || event.Disposition == "currentTab" {
			p.load.loading[event.FrameID] = true
		}
	case "Page.frameStoppedLoading", "Page.frameDetached":
		delete(p.load.loading, event.FrameID)
	case "Page.javascriptDialogOpening":
		p.load.dialogs[event.Session] = true
	case "Page.javascriptDialogClosed":
		delete(p.load.dialogs, event.Session)
	case "Runtime.executionContextDestroyed":
		delete(p.scripts.hosts, scriptHost{event.Session, event.Context})
	case "Runtime.executionContextsCleared":
		p.scripts.forgetHosts(event.Session)
	default:
		return
	}
	p.touch()
}

// Forget drops what is known of a target that has gone.
func (p *Player) Forget(id proto.TargetSessionID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripts.forgetHosts(id)
	delete(p.load.dialogs, id)
	p.touch()
}

// await waits until the page has all that it has been given.
func (l *pageLoad) await(ctx context.Context) (activity int, cursor Time) {
	p := l.player
	p.mu.Lock()
	defer p.mu.Unlock()
	for l.busy() && ctx.Err() == nil {
		before := p.activity
		p.mu.Unlock()
		moved := p.await(ctx, stallWait, func() bool { return p.activity != before })
		p.mu.Lock()
		if !moved {
			clear(l.inFlight)
			clear(l.loading)
			for host, stream := range p.responder.streams {
				if stream.unread = 0; stream.ended {
					delete(p.responder.streams, host)
				}
			}
		}
	}
	return p.activity, p.cursor
}

// busy needs mu.
func (l *pageLoad) busy() bool {
	if l.blocked() {
		return false
	}
	inFlight, loadWaits := maps.Clone(l.inFlight), false
	for _, request := range l.player.responder.waiting {
		delete(inFlight, request.paused.NetworkID)
		loadWaits = loadWaits || !request.exchange.Scripted()
	}
	for _, stream := range l.player.responder.streams {
		if stream.unread > 0 || stream.ended {
			return true
		}
	}
	return len(inFlight) > 0 || len(l.loading) > 0 && !loadWaits
}

// blocked reports whether the page cannot run a script of ours. It needs mu.
func (l *pageLoad) blocked() bool {
	return len(l.dialogs) > 0 || slices.ContainsFunc(l.player.responder.waiting, func(request *playedRequest) bool {
		return request.paused.TopLevel
	})
}
